// Prints the declarations of variables and registers.
#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "isa/numbered_name.h"
#include "isa/text/printing.h"

namespace ptxemu::isa::text {
namespace {

constexpr std::size_t values_per_line = 16;
constexpr std::uint32_t largest_printed_range = 1 << 20;

struct InitializerPrinter {
  const Module& module;
  const Function& function;

  std::string operator()(Immediate constant) const { return print_constant(constant); }
  std::string operator()(const InitialAddress& address) const {
    const std::string& name = module.name_of(function, address.symbol);
    const std::string sum = (address.generic ? "generic(" + name + ')' : name) + print_offset(address.offset);
    return address.byte ? fmt::format("0x{:X}({})", std::uint64_t{0xff} << (8 * *address.byte), sum) : sum;
  }

  // `extents` has the length of the list at this level of braces, then those of the lists inside it.
  std::string nested(std::span<const InitialValue> values, std::span<const std::uint64_t> extents) const {
    if (extents.empty()) return std::visit(*this, values.front());
    std::size_t stride = 1;
    for (const std::uint64_t extent : extents.subspan(1)) stride *= extent;
    std::string text = "{";
    for (std::size_t first = 0; first < values.size(); first += stride) {
      if (first > 0) text += first % values_per_line < stride ? ",\n    " : ", ";
      text += nested(values.subspan(first, std::min(stride, values.size() - first)), extents.subspan(1));
    }
    return text + '}';
  }
};

std::string print_initializer(const Module& module, const Function& function, const Variable& variable) {
  if (!variable.fields.empty()) {
    return " = {" + join(variable.fields, [](const OpaqueField& field) { return field.name + " = " + field.value; }) +
           '}';
  }
  if (variable.initializer.empty()) return {};
  std::vector<std::uint64_t> extents = variable.dimensions;
  if (variable.vector_size > 1) extents.push_back(variable.vector_size);
  return " = " + InitializerPrinter{module, function}.nested(variable.initializer, extents);
}

std::string print_alignment(std::optional<std::uint32_t> alignment) {
  return alignment ? fmt::format(".align {} ", *alignment) : "";
}

std::string print_pointee(const Pointee& pointee) {
  const std::string space = pointee.space == Space::generic ? "" : fmt::format(".{} ", name_of(pointee.space));
  return ".ptr " + space + print_alignment(pointee.alignment);
}

// The registers whose names differ only in a final number.
struct Family {
  std::vector<const Register*> members;
  std::uint32_t highest = 0;
  bool is_regular = true;  // they have one type, and each has a number that a range would spell the same way

  void add(const Register& reg, const std::optional<NumberedName>& split) {
    members.push_back(&reg);
    is_regular = is_regular && split && !split->has_leading_zero && reg.type == members.front()->type;
    if (split) highest = std::max(highest, split->number);
  }

  bool can_be_range(std::string_view prefix, const TakenPrefixes& taken) const {
    const bool reads_better = members.size() > 1 || prefix.starts_with('%');
    return is_regular && reads_better && prefix.size() > (is_sigil(prefix.front()) ? 1 : 0) &&
           highest < largest_printed_range && !taken.contains(prefix);
  }

  // Alone, these are not names.
  static bool is_sigil(char c) { return c == '%' || c == '$' || c == '_'; }
};

}  // namespace

std::string print_linkage(Linkage linkage) {
  return linkage == Linkage::internal ? "" : fmt::format(".{} ", name_of(linkage));
}

std::string print_attributes(const Attributes& attributes) {
  std::string list = attributes.managed ? ".managed" : "";
  if (const auto& id = attributes.unified)
    list += fmt::format("{}.unified({:#x}, {:#x})", list.empty() ? "" : ", ", id->first, id->second);
  return list.empty() ? "" : ".attribute(" + list + ") ";
}

std::string print_variable(const Module& module, const Function& function, const Variable& variable) {
  std::string text = fmt::format("{}.{}", print_linkage(variable.linkage), name_of(variable.space));
  text += variable.bank ? fmt::format("[{}] ", *variable.bank) : " ";
  text += print_attributes(variable.attributes) + print_alignment(variable.declared_alignment);
  if (variable.vector_size > 1) text += fmt::format(".v{} ", variable.vector_size);
  text += fmt::format(".{} {}{}", name_of(variable.type), variable.pointee ? print_pointee(*variable.pointee) : "",
                      variable.name);
  for (const std::uint64_t extent : variable.dimensions) text += extent == 0 ? "[]" : fmt::format("[{}]", extent);
  return text + print_initializer(module, function, variable);
}

void TakenPrefixes::add(std::string_view name) {
  if (const auto split = split_number(name)) prefixes_.insert(split->prefix);
}

bool TakenPrefixes::contains(std::string_view prefix) const {
  return prefixes_.contains(prefix) || (outer_ && outer_->contains(prefix));
}

std::string print_registers(std::span<const Register* const> registers, const TakenPrefixes& taken,
                            std::string_view indent) {
  std::map<std::pair<std::string_view, bool>, Family> families;
  for (const Register* reg : registers) {
    const auto split = split_number(reg->name);
    families[{split ? split->prefix : std::string_view(reg->name), split.has_value()}].add(*reg, split);
  }
  std::string lines;
  for (const auto& [key, family] : families) {
    const std::string_view prefix = key.first;
    if (family.can_be_range(prefix, taken)) {
      lines += fmt::format("{}.reg .{} {}<{}>;\n", indent, name_of(family.members.front()->type), prefix,
                           family.highest + 1);
      continue;
    }
    std::map<std::pair<std::size_t, std::string_view>, Type> in_number_order;
    for (const Register* reg : family.members) in_number_order[{reg->name.size(), reg->name}] = reg->type;
    for (const auto& [name, type] : in_number_order)
      lines += fmt::format("{}.reg .{} {};\n", indent, name_of(type), name.second);
  }
  return lines;
}

}  // namespace ptxemu::isa::text
