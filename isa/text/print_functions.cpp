// Prints a function's signature and body.
#include <fmt/core.h>

#include <algorithm>

#include "isa/allocated_form.h"
#include "isa/text/origins.h"
#include "isa/text/printer.h"
#include "isa/text/printing.h"

namespace ptxemu::isa::text {
namespace {

constexpr std::string_view indent = "    ";
constexpr std::size_t instruction_width = 56;  // origins line up after it

// Up to PTX 1.3, a kernel declares its parameters in its body.
bool has_parameters_in_body(const Module& module, const Function& function) {
  return function.is_kernel && module.effective_version() < Version{1, 4};
}

std::string print_directive(std::string_view name, bool is_present) {
  return is_present ? fmt::format("\n.{}", name) : "";
}

std::string print_directive(std::string_view name, std::optional<std::uint32_t> count) {
  return count ? fmt::format("\n.{} {}", name, *count) : "";
}

std::string print_directive(std::string_view name, std::optional<Dim3> extents) {
  return extents ? fmt::format("\n.{} {}, {}, {}", name, extents->x, extents->y, extents->z) : "";
}

std::string print_tuning(const Module& module, const Tuning& tuning) {
  const bool is_old = module.effective_version() < Version{2, 0};
  return print_directive("maxnreg", tuning.maxnreg) + print_directive("maxntid", tuning.maxntid) +
         print_directive("reqntid", tuning.reqntid) +
         print_directive(is_old ? "maxnctapersm" : "minnctapersm", tuning.minnctapersm) +
         print_directive("explicitcluster", tuning.explicitcluster) +
         print_directive("reqnctapercluster", tuning.reqnctapercluster) +
         print_directive("maxclusterrank", tuning.maxclusterrank) +
         print_directive("blocksareclusters", tuning.blocksareclusters);
}

// `callee` is a Function or a Prototype.
std::string print_calling_directives(const auto& callee) {
  return print_directive("noreturn", callee.no_return) + print_directive("abi_preserve", callee.preserved.data) +
         print_directive("abi_preserve_control", callee.preserved.control);
}

std::string print_location(const SourceLocation& location) {
  const auto position = [](SourceLocation::Position at) {
    return fmt::format("{} {} {}", at.file, at.line, at.column);
  };
  std::string text = ".loc " + position(location.position);
  if (location.inlined_at)
    text += fmt::format(", function_name {}, inlined_at {}", location.function_name, position(*location.inlined_at));
  return text;
}

class BodyPrinter {
 public:
  BodyPrinter(const Module& module, const Function& function) : module_(module), function_(function) {}

  std::string print(const TakenPrefixes& module_prefixes) {
    add_registers(module_prefixes);
    add_variables();
    add_tables();
    if (!text_.empty()) text_ += '\n';
    if (function_.allocated_registers)
      text_ += fmt::format("{}{}:\n", allocated_label_prefix, *function_.allocated_registers);
    add_code();
    return "{\n" + text_ + "}\n";
  }

 private:
  void add_line(std::string_view line) { text_.append(indent).append(line) += '\n'; }

  // Which of the function's registers or variables its signature declares.
  std::vector<bool> in_signature(Space space) const {
    std::vector<bool> declared(space == Space::reg ? function_.registers.size() : function_.variables.size());
    for (const auto* list : {&function_.results, &function_.parameters}) {
      for (const Parameter& parameter : *list) {
        if (parameter.space == space) declared[parameter.index] = !has_parameters_in_body(module_, function_);
      }
    }
    return declared;
  }

  void add_registers(const TakenPrefixes& module_prefixes) {
    TakenPrefixes taken(&module_prefixes);
    const auto take_names = [&](const auto&... lists) {
      (std::ranges::for_each(lists, [&](const auto& item) { taken.add(item.name); }), ...);
    };
    take_names(function_.variables, function_.labels, function_.branch_tables, function_.call_targets,
               function_.prototypes);
    const std::vector<bool> is_parameter = in_signature(Space::reg);
    std::vector<const Register*> own;
    for (RegisterId id = 0; id < function_.registers.size(); ++id) {
      const Register& reg = function_.registers[id];
      if (is_parameter[id] || reg.module_scope) {
        taken.add(reg.name);
      } else {
        own.push_back(&reg);
      }
    }
    text_ += print_registers(own, taken, indent);
  }

  void add_variables() {
    const std::vector<bool> is_parameter = in_signature(Space::param);
    for (std::size_t index = 0; index < function_.variables.size(); ++index) {
      if (!is_parameter[index]) add_line(print_variable(module_, function_, function_.variables[index]) + ';');
    }
  }

  void add_tables() {
    for (const BranchTable& table : function_.branch_tables) {
      const std::string targets = join(table.targets, [&](LabelId label) { return function_.labels[label].name; });
      add_line(fmt::format("{}: .branchtargets {};", table.name, targets));
    }
    for (const CallTargets& list : function_.call_targets) {
      const std::string targets = join(list.functions, [&](FunctionId id) { return module_.functions[id].name; });
      add_line(fmt::format("{}: .calltargets {};", list.name, targets));
    }
    const auto print_each = [&](const Variable& variable) { return print_variable(module_, function_, variable); };
    for (const Prototype& prototype : function_.prototypes) {
      const std::string results = prototype.results.empty() ? "" : '(' + join(prototype.results, print_each) + ") ";
      std::string directives = print_calling_directives(prototype);
      std::ranges::replace(directives, '\n', ' ');
      add_line(fmt::format("{}: .callprototype {}_ ({}){};", prototype.name, results,
                           join(prototype.parameters, print_each), directives));
    }
  }

  void add_code() {
    std::vector<const Label*> labels;
    labels.reserve(function_.labels.size());
    for (const Label& label : function_.labels) labels.push_back(&label);
    std::ranges::sort(labels, {}, [](const Label* each) { return std::pair(each->position, each); });
    auto label = labels.begin();
    for (std::size_t position = 0; position <= function_.body.size(); ++position) {
      for (; label != labels.end() && (*label)->position == position; ++label) text_ += (*label)->name + ":\n";
      if (position < function_.body.size()) add_instruction(function_.body[position]);
    }
    add_unseen_locations(function_.locations.size());
    text_ += print_pragmas(function_.final_pragmas, indent);
  }

  // A .loc with no instruction of its own still matters: the inlined_at of a later one may refer to it.
  void add_unseen_locations(std::size_t past) {
    for (; seen_locations_ < past; ++seen_locations_) add_line(print_location(function_.locations[seen_locations_]));
  }

  void add_instruction(const Instruction& instruction) {
    if (instruction.location && instruction.location != location_) {
      location_ = instruction.location;
      if (*location_ < seen_locations_) add_line(print_location(function_.locations[*location_]));
      add_unseen_locations(*location_ + 1);
    }
    text_ += print_pragmas(instruction.pragmas, indent);
    const std::string code = isa::print(module_, function_, instruction) + ';';
    const auto& origin = instruction.origin;
    add_line(origin ? fmt::format("{:{}} // {}", code, instruction_width, print_origin(*origin)) : code);
  }

  const Module& module_;
  const Function& function_;
  std::string text_;
  std::optional<std::uint32_t> location_;
  std::size_t seen_locations_ = 0;
};

}  // namespace

std::string print_pragmas(const std::vector<std::string>& pragmas, std::string_view line_indent) {
  return join(
      pragmas, [&](const std::string& pragma) { return fmt::format("{}.pragma \"{}\";\n", line_indent, pragma); }, "");
}

std::string print_signature(const Module& module, const Function& function) {
  const auto print_parameter = [&](Parameter parameter) {
    if (parameter.space == Space::param) return print_variable(module, function, function.variables[parameter.index]);
    const Register& reg = function.registers[parameter.index];
    return fmt::format(".reg .{} {}", name_of(reg.type), reg.name);
  };
  const auto on_own_line = [&](Parameter parameter) {
    return fmt::format("\n{}{}", indent, print_parameter(parameter));
  };

  std::string text = print_linkage(function.linkage) + (function.is_kernel ? ".entry " : ".func ") +
                     print_attributes(function.attributes);
  if (!function.results.empty()) text += '(' + join(function.results, print_parameter) + ") ";
  text += function.name;
  if (!has_parameters_in_body(module, function)) {
    text += function.parameters.empty() ? "()" : '(' + join(function.parameters, on_own_line, ",") + "\n)";
  }
  return text + print_tuning(module, function.tuning) + print_calling_directives(function);
}

std::string print_body(const Module& module, const Function& function, const TakenPrefixes& module_prefixes) {
  return print_pragmas(function.pragmas, "") + BodyPrinter(module, function).print(module_prefixes);
}

}  // namespace ptxemu::isa::text
