// Instructions about addresses and caches: cvta, isspacep, and the hints.
#include "emulator/decode/lowering.h"
#include "emulator/decode/program_builder.h"
#include "emulator/instructions/decoders.h"
#include "emulator/instructions/memory/warp_access.h"

namespace ptxemu::emulator {
namespace {

using isa::Space;

struct SpaceTest {
  memory::GenericAddresses generic{memory::AddressWidth::wide};
  Space space = Space::global;
};

bool lies_in(const SpaceTest& test, std::uint64_t address) {
  const Space space = test.generic.resolve(address).space;
  // The parameter window is a part of the global one.
  return space == test.space || (space == Space::param && test.space == Space::global);
}

void decode_cvta(Lowering& lowering) {
  const bool from_generic = lowering.take("to");
  Space space = lowering.take_space();
  const isa::Type type = lowering.take_type();
  const isa::Operand& pointer = lowering.operand(1);
  // A device function's parameter is in local memory.
  if (const isa::Variable* variable = lowering.variable_of(pointer.terms.front()))
    space = lowering.place_of(*variable).space;
  const auto window = static_cast<std::int64_t>(lowering.builder().generic().window_of(space));
  const std::int64_t shift = from_generic ? -window : window;
  const Slot converted = pointer.shape == isa::Operand::Shape::element
                             ? lowering.flatten({.base = lowering.source(1), .offset = shift})
                             : lowering.source(pointer.terms.front(), type, pointer.offset + shift);
  lowering.emit_copy(lowering.result(0), converted);
}

void decode_isspacep(Lowering& lowering) {
  const SpaceTest test{lowering.builder().generic(), lowering.take_space()};
  const Slot address = lowering.flatten({.base = lowering.source(1)});
  lowering.emit(Lowering::scalar<lies_in>(), {lowering.result(0)}, {address}, Settings(test));
}

// There are no caches. Leaving data as it is, is one of the things that discard may do.
void decode_hint(Lowering& lowering) {
  lowering.take_space();
  take_ordering(lowering);
  lowering.take_any({"L1", "L2", "tensormap"});
}

// A policy is opaque, and nothing here reads one.
void decode_createpolicy(Lowering& lowering) {
  decode_hint(lowering);
  lowering.take_any(
      {"range", "fractional", "cvt", "b64", "L2::evict_first", "L2::evict_unchanged", "L2::evict_unchanged"});
  lowering.emit_copy(lowering.result(0), lowering.constant(0, 2));
}

constexpr auto decoders = std::to_array<Decoder>({
    {"cvta", decode_cvta},
    {"isspacep", decode_isspacep},
    {"prefetch", decode_hint},
    {"prefetchu", decode_hint},
    {"applypriority", decode_hint},
    {"discard", decode_hint},
    {"createpolicy", decode_createpolicy},
});

}  // namespace

Decoders address_decoders() { return decoders; }

}  // namespace ptxemu::emulator
