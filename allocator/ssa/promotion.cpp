// Keeping local arrays in registers.
#include "allocator/ssa/promotion.h"

#include <fmt/core.h>

#include <map>
#include <unordered_map>
#include <utility>

#include "allocator/analysis/local_arrays.h"
#include "allocator/ir/instructions.h"

namespace ptxemu::allocator {
namespace {

using isa::Type;

// Past this many registers in a function, an array would only come back as spills.
constexpr std::size_t most_promoted_words = 128;

// The registers that hold an array, by offset.
using Elements = std::map<std::uint64_t, Value>;

Elements add_elements(ir::Function& function, const LocalArray& array) {
  Elements elements;
  for (const auto& [offset, bytes] : array.elements) {
    elements[offset] =
        function.add_value(fmt::format("{}[{}]", function.ptx.variables[array.variable].name, offset),
                           *isa::type_named(fmt::format("b{}", 8 * bytes)), array.accesses.front().instruction);
  }
  return elements;
}

// Extends or truncates, as ld and st do.
isa::Instruction make_conversion(const ir::Function& function, Value to, Value from, bool is_signed) {
  if (function.type(to) == function.type(from))
    return make_copy(function.type(to), register_operand(to), register_operand(from));
  return make_instruction(fmt::format("cvt.{0}{1}.{0}{2}", is_signed ? 's' : 'u', isa::bits_of(function.type(to)),
                                      isa::bits_of(function.type(from))),
                          {register_operand(to), register_operand(from)});
}

isa::Instruction make_constant(const ir::Function& function, Value to, std::uint64_t bits) {
  const std::uint64_t mask = ~std::uint64_t{0} >> (64 - isa::bits_of(function.type(to)));
  return make_copy(function.type(to), register_operand(to), integer_operand(bits & mask));
}

// The copies that replace an ld or st of `array` at `offset`.
std::vector<isa::Instruction> copies_for(const ir::Function& function, const isa::Instruction& access,
                                         const Elements& array, std::uint64_t offset) {
  const bool loads = access.opcode == isa::Opcode::ld;
  const Type type = access.mnemonic.types().back();
  std::vector<isa::Instruction> copies;
  for (const isa::Term& term : access.operands[loads ? 0 : 1].terms) {
    const Value element = array.at(offset);
    const bool in_halves = isa::bits_of(function.type(element)) < isa::bits_of(type);
    const Value high = in_halves ? array.at(offset + 4) : no_value;
    offset += isa::bytes_of(type);

    const auto* reg = term.as<isa::RegisterRef>();
    if (const auto* constant = term.as<isa::Immediate>()) {
      copies.push_back(make_constant(function, element, constant->bits_as(type)));
      if (in_halves) copies.push_back(make_constant(function, high, constant->bits_as(type) >> 32));
    } else if (reg != nullptr && in_halves) {
      copies.push_back(make_copy(Type::b64, pair_operand(element, high), register_operand(reg->id)));
      if (loads) std::swap(copies.back().operands[0], copies.back().operands[1]);
    } else if (reg != nullptr) {
      copies.push_back(
          loads ? make_conversion(function, reg->id, element, isa::kind_of(type) == isa::TypeKind::signed_integer)
                : make_conversion(function, element, reg->id, false));
    }
  }
  for (isa::Instruction& copy : copies) copy.guard = access.guard;
  return copies;
}

}  // namespace

void promote_local_arrays(const isa::Module& module, ir::Function& function) {
  std::unordered_map<std::uint32_t, std::vector<isa::Instruction>> replacements;
  std::size_t words = 0;
  for (const LocalArray& array : local_arrays_of(function.ptx)) {
    std::size_t own = 0;
    for (const LocalArray::Element& element : array.elements) own += element.bytes > 4 ? 2 : 1;
    if (array.use != LocalArray::Use::promotable || words + own > most_promoted_words) continue;
    words += own;
    const Elements elements = add_elements(function, array);
    for (const auto& [instruction, offset] : array.accesses) {
      replacements[instruction] = copies_for(function, function.ptx.body[instruction], elements, offset);
    }
  }
  if (replacements.empty()) return;

  for (Block& block : function.blocks) {
    OpWriter writer(module, function, block.ops);
    for (Op& op : std::exchange(block.ops, {})) {
      const auto found = replacements.find(op.instruction);
      if (!op.has_instruction() || found == replacements.end()) {
        block.ops.push_back(std::move(op));
        continue;
      }
      for (isa::Instruction& copy : found->second) writer.replacing(op.instruction).add(std::move(copy));
    }
  }
}

}  // namespace ptxemu::allocator
