#include "isa/opcode.h"

#include <unordered_map>

namespace ptxemu::isa {

Opcode opcode_named(std::string_view word) {
  static const auto by_name = [] {
    std::unordered_map<std::string_view, Opcode> opcodes;
    const auto add = [&](std::string_view name, Opcode opcode) {
      if (name.ends_with('_')) name.remove_suffix(1);
      opcodes.emplace(name, opcode);
    };
#define PTXEMU_ADD(name) add(#name, Opcode::name);
    PTXEMU_OPCODES(PTXEMU_ADD)
#undef PTXEMU_ADD
    return opcodes;
  }();
  const auto found = by_name.find(word);
  return found != by_name.end() ? found->second : Opcode::unknown;
}

}  // namespace ptxemu::isa
