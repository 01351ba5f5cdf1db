#include "traces/register_accesses.h"

#include <algorithm>

#include "isa/allocated_form.h"

namespace ptxemu::traces {
namespace {

bool is_parameter(const isa::Function& function, isa::RegisterId id) {
  const auto names_it = [&](const isa::Parameter& parameter) {
    return parameter.space == isa::Space::reg && parameter.index == id;
  };
  return std::ranges::any_of(function.parameters, names_it) || std::ranges::any_of(function.results, names_it);
}

}  // namespace

std::vector<RegisterAccess> register_accesses(const isa::Function& function, const isa::Instruction& instruction) {
  std::vector<RegisterAccess> accesses;
  for (const bool is_write : {false, true}) {
    isa::for_each_register(instruction, [&](isa::RegisterId id, isa::Role role) {
      const isa::Register& reg = function.registers[id];
      const auto first = isa::physical_number(reg);
      if (role == (is_write ? isa::Role::read : isa::Role::write) || !first || is_parameter(function, id)) return;
      for (std::uint32_t word = 0; word < isa::words_of(reg.type); ++word) {
        const RegisterAccess access{*first + word, is_write};
        if (std::ranges::find(accesses, access) == accesses.end()) accesses.push_back(access);
      }
    });
  }
  return accesses;
}

}  // namespace ptxemu::traces
