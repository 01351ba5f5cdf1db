// Adding values to an IR function, and queries about its blocks.
#include "allocator/ir/function.h"

#include <cmath>
#include <utility>

namespace ptxemu::allocator {

Value ir::Function::add_value(std::string name, isa::Type type, std::optional<std::uint32_t> definition) {
  const bool is_predicate = type == isa::Type::pred;
  ptx.registers.push_back({.name = std::move(name), .type = bit_type(type)});
  values.push_back({.file = is_predicate ? File::predicate : File::general,
                    .width = static_cast<std::uint8_t>(is_predicate ? 1 : isa::words_of(type)),
                    .definition = definition});
  return static_cast<Value>(values.size() - 1);
}

Value ir::Function::add_slot(Value of) {
  const Value slot = add_version(of);
  values[slot].file = File::memory;
  return slot;
}

bool ir::Function::ends_in_branch(const Block& block) const {
  if (block.ops.empty() || !block.ops.back().has_instruction()) return false;
  return isa::ends_basic_block(instruction(block.ops.back()).control);
}

double ir::Function::frequency(const Block& block) const {
  constexpr double trips = 8;
  constexpr std::uint32_t deepest = 10;
  return std::pow(trips, std::min(loop_depth(block), deepest));
}

isa::Type bit_type(isa::Type type) {
  using enum isa::Type;
  if (type == pred) return pred;
  switch (isa::bytes_of(type)) {
    case 1: return b8;
    case 2: return b16;
    case 4: return b32;
    case 8: return b64;
    default: return b128;
  }
}

}  // namespace ptxemu::allocator
