#include "isa/sass/meanings/meanings.h"

#include <unordered_map>

#include "isa/table/notation.h"

namespace ptxemu::isa::sass {

Translate meaning_of(std::string_view opcode) {
  static const auto by_opcode = [] {
    std::unordered_map<std::string_view, Translate> table;
    for (const auto list :
         {integer_meanings, logic_meanings, move_meanings, float_meanings, half_meanings, conversion_meanings,
          memory_meanings, asynchronous_meanings, control_meanings, warp_meanings, matrix_meanings, image_meanings}) {
      for (const Meaning& meaning : list()) {
        for (const std::string_view name : split(meaning.opcodes, " ")) table.emplace(name, meaning.translate);
      }
    }
    return table;
  }();
  const auto found = by_opcode.find(opcode);
  return found == by_opcode.end() ? nullptr : found->second;
}

}  // namespace ptxemu::isa::sass
