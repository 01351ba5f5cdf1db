// The debug sections of a fixed kernel. As PTX text they would seldom survive a mutation, so here a byte is itself,
// except that `escape`, a letter and a name that ends in NUL begin a section, define a label or refer to one.
#include <algorithm>
#include <utility>

#include "isa/debug/source_map.h"
#include "isa/validation/validator.h"
#include "tests/fuzz/target.h"
#include "tests/helpers/debug_module.h"

namespace ptxemu::fuzz {
namespace {

constexpr char escape = '\xfe';
constexpr char begins_section = 'S';
constexpr char defines_label = 'L';
constexpr char refers_to_label = 'R';  // the next value counts from it

std::string take_name(std::string_view& input) {
  const std::string name(input.substr(0, input.find('\0')));
  input.remove_prefix(std::min(name.size() + 1, input.size()));
  return name;
}

std::vector<isa::DebugSection> decode(std::string_view input) {
  std::vector<isa::DebugSection> sections(1);
  std::string reference;
  while (!input.empty()) {
    const char letter = input.size() > 1 && input[0] == escape ? input[1] : '\0';
    if (letter != begins_section && letter != defines_label && letter != refers_to_label) {
      sections.back().items.emplace_back(
          isa::DebugValue{.number = static_cast<std::uint8_t>(input[0]), .label = std::exchange(reference, {})});
      input.remove_prefix(1);
      continue;
    }
    input.remove_prefix(2);
    const std::string name = take_name(input);
    if (letter == begins_section) sections.push_back({name});
    if (letter == defines_label) sections.back().items.emplace_back(isa::DebugLabel{name});
    if (letter == refers_to_label) reference = name;
  }
  return sections;
}

std::string encode(const std::vector<isa::DebugSection>& sections) {
  std::string bytes;
  const auto add_name = [&](char letter, const std::string& name) {
    if (!name.empty()) bytes += std::string{escape, letter} + name + '\0';
  };
  for (const isa::DebugSection& section : sections) {
    add_name(begins_section, section.name);
    for (const auto& item : section.items) {
      if (const auto* value = std::get_if<isa::DebugValue>(&item)) {
        add_name(refers_to_label, value->label);
        for (int i = 0; i < value->bytes; ++i) bytes += static_cast<char>(value->number >> 8 * i);
      } else {
        add_name(defines_label, std::get<isa::DebugLabel>(item).name);
      }
    }
  }
  return bytes;
}

void read(std::string_view input) {
  static isa::Module module = isa::load({.text = test::debug_module});
  module.sections = decode(input);
  const isa::SourceMap sources(module);
  bool found = false;
  for (const isa::Variable& storage : module.functions[0].variables) {
    for (const auto& [offset, variable] : sources.variables_in(0, storage))
      found |= sources.line_of(*variable).has_value();
  }
  // The reader ignores malformed data silently, and the tests must know that the seeds have none.
  if (!found) throw support::Error(support::ErrorKind::invalid_data, "no variable was found");
}

std::vector<std::string> seeds() { return {encode(isa::load({.text = test::debug_module}).sections)}; }

}  // namespace

const Target dwarf{"dwarf", read, seeds};

}  // namespace ptxemu::fuzz
