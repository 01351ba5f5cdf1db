// Prints a module, in an order that declares each name before its use and gives it the same index when read back.
#include "isa/text/printer.h"

#include <fmt/core.h>

#include <algorithm>

#include "isa/symbol_uses.h"
#include "isa/text/printing.h"

namespace ptxemu::isa {
namespace {

std::string print_header(const Module& module) {
  std::string text;
  if (module.version) text += fmt::format(".version {}.{}\n", module.version->major, module.version->minor);
  if (module.target) {
    text += fmt::format(".target sm_{}{}", module.target->sm, module.target->suffix);
    for (const std::string& option : module.target->options) text += ", " + option;
    text += '\n';
  }
  if (module.address_size) text += fmt::format(".address_size {}\n", *module.address_size);
  for (const SourceFile& file : module.files) {
    text += fmt::format(".file {} \"{}\"", file.index, file.path);
    text += file.timestamp != 0 || file.size != 0 ? fmt::format(", {}, {}\n", file.timestamp, file.size) : "\n";
  }
  return text + text::print_pragmas(module.pragmas, "");
}

std::string print_debug_value(const DebugValue& value) {
  if (value.label.empty()) return std::to_string(value.number);
  return value.label + (value.subtracted_label.empty() ? "" : "-") + value.subtracted_label +
         text::print_offset(static_cast<std::int64_t>(value.number));
}

std::string print_section(const DebugSection& section) {
  constexpr std::size_t numbers_per_line = 24;
  std::string text = fmt::format("\n.section {}\n{{", section.name);
  std::size_t numbers_on_line = 0;
  std::uint8_t line_bytes = 0;
  for (const auto& item : section.items) {
    const auto* value = std::get_if<DebugValue>(&item);
    // A line holds numbers of one width, or one label.
    const bool is_number = value && value->label.empty();
    if (!value) {
      text += fmt::format("\n{}:", std::get<DebugLabel>(item).name);
    } else if (is_number && value->bytes == line_bytes && numbers_on_line++ < numbers_per_line) {
      text += ", " + print_debug_value(*value);
    } else {
      text += fmt::format("\n    .b{} {}", 8 * value->bytes, print_debug_value(*value));
      numbers_on_line = 1;
    }
    line_bytes = is_number ? value->bytes : 0;
  }
  return text + "\n}\n";
}

// How many of the module's functions and variables must be declared before something can be defined.
struct Needs {
  std::size_t functions = 0;
  std::size_t variables = 0;
};

Needs needs_of(const auto& definition) {
  Needs needs;
  for_each_module_symbol(definition, [&](Symbol::Kind kind, std::size_t index) {
    std::size_t& count = kind == Symbol::Kind::function ? needs.functions : needs.variables;
    count = std::max(count, index + 1);
  });
  return needs;
}

// Functions and variables each keep their order. One that refers to a later one is declared at its position, and
// defined at the end.
class ModulePrinter {
 public:
  explicit ModulePrinter(const Module& module) : module_(module) {
    for (const auto& special : special_registers()) prefixes_.add(special.first);
    for (const Function& function : module.functions) prefixes_.add(function.name);
    for (const Variable& variable : module.variables) {
      prefixes_.add(variable.name);
      variable_needs_.push_back(needs_of(variable));
    }
  }

  std::string print() {
    text_ = print_header(module_);
    add_module_registers();
    add_ready_variables();
    for (const Function& function : module_.functions) {
      add_function(function);
      add_ready_variables();
    }
    text_ += postponed_;
    for (const Function& function : module_.functions) {
      if (function.alias_of)
        text_ += fmt::format(".alias {}, {};\n", function.name, module_.functions[*function.alias_of].name);
    }
    for (const DebugSection& section : module_.sections) text_ += print_section(section);
    for (const std::string& line : module_.dwarf_lines) text_ += line + '\n';
    return std::move(text_);
  }

 private:
  void add_module_registers() {
    std::vector<const Register*> registers;
    for (const Function& function : module_.functions) {
      for (const Register& reg : function.registers) {
        if (reg.module_scope) registers.push_back(&reg);
      }
    }
    if (!registers.empty()) text_ += '\n' + text::print_registers(registers, prefixes_, "");
  }

  void add_ready_variables() {
    const std::size_t first = declared_.variables;
    for (std::size_t& index = declared_.variables; index < module_.variables.size(); ++index) {
      if (variable_needs_[index].functions > declared_.functions) return;
      if (index == first) text_ += '\n';
      const Variable& variable = module_.variables[index];
      if (variable_needs_[index].variables <= index) {
        text_ += print_variable(variable);
        continue;
      }
      Variable declaration = variable;
      declaration.linkage = Linkage::external;
      declaration.initializer.clear();
      text_ += print_variable(declaration);
      postponed_ += print_variable(variable);
    }
  }

  std::string print_variable(const Variable& variable) const {
    return text::print_variable(module_, {}, variable) + ";\n";
  }

  void add_function(const Function& function) {
    ++declared_.functions;
    const std::string signature = '\n' + text::print_signature(module_, function);
    const Needs needs = needs_of(function);
    const bool is_ready = needs.functions <= declared_.functions && needs.variables <= declared_.variables;
    if (!function.is_defined || !is_ready) text_ += signature + ";\n";
    if (function.is_defined)
      (is_ready ? text_ : postponed_) += signature + '\n' + text::print_body(module_, function, prefixes_);
  }

  const Module& module_;
  text::TakenPrefixes prefixes_;
  std::vector<Needs> variable_needs_;
  Needs declared_;
  std::string text_;
  std::string postponed_;
};

}  // namespace

std::string print(const Module& module) { return ModulePrinter(module).print(); }

}  // namespace ptxemu::isa
