// Instructions about addresses and caches: cvta, isspacep, mapa, getctarank, and the hints.
#include "emulator/decode/lowering.h"
#include "emulator/decode/program_builder.h"
#include "emulator/instructions/decoders.h"
#include "emulator/instructions/memory/warp_access.h"
#include "emulator/machine/cluster_addresses.h"

namespace ptxemu::emulator {
namespace {

using isa::Space;

struct SpaceTest {
  memory::GenericAddresses generic{memory::AddressWidth::wide};
  Space space = Space::global;
  bool cluster_wide = false;
};

bool lies_in(const SpaceTest& test, std::uint64_t address) {
  const auto [space, offset] = test.generic.resolve(address);
  if (space == Space::shared && remote_rank_of(offset)) return test.cluster_wide;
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
    space = lowering.location_of(*variable).space;
  const auto window = static_cast<std::int64_t>(lowering.builder().generic().window_of(space));
  const std::int64_t shift = from_generic ? -window : window;
  const Slot converted = pointer.shape == isa::Operand::Shape::element
                             ? lowering.flatten({.base = lowering.source(1), .offset = shift})
                             : lowering.source(pointer.terms.front(), type, pointer.offset + shift);
  lowering.emit_copy(lowering.result(0), converted);
}

void decode_isspacep(Lowering& lowering) {
  const SpaceTest test{lowering.builder().generic(), lowering.take_space(),
                       lowering.instruction().mnemonic.has("shared::cluster")};
  const Slot address = lowering.flatten({.base = lowering.source(1)});
  lowering.emit(Lowering::scalar<lies_in>(Primitive::lies_in_space), {lowering.result(0)}, {address}, Settings(test));
}

// For these two, the op's settings hold the base of shared memory in the instruction's address space.
void run_mapa(const Op& op, BlockState& block, const LaneSet& lanes) {
  const auto window = op.settings.as<std::uint64_t>();
  lanes.for_each_thread([&](ThreadId thread) {
    const std::uint64_t address = block.registers.read(thread, op.sources[0]) - window;
    const auto rank = static_cast<std::uint32_t>(block.registers.read(thread, op.sources[1]));
    block.registers.write(thread, op.results[0], window + address_in_rank(address, rank, block.rank));
  });
}

void run_getctarank(const Op& op, BlockState& block, const LaneSet& lanes) {
  lanes.for_each_thread([&](ThreadId thread) {
    const std::uint64_t address = block.registers.read(thread, op.sources[0]) - op.settings.as<std::uint64_t>();
    block.registers.write(thread, op.results[0], remote_rank_of(address).value_or(block.rank));
  });
}

template <Primitive Which, Handler Run>
void decode_cluster_address(Lowering& lowering) {
  const bool generic = lowering.take_space() == Space::generic;
  const std::uint64_t window = generic ? lowering.builder().generic().window_of(Space::shared) : 0;
  const bool narrow = lowering.take_type() == isa::Type::u32;
  lowering.emit({Which, Run}, Settings(narrow ? window & 0xffff'ffff : window));
}

// Caches are not emulated. Leaving the data unchanged is a valid implementation of discard.
void decode_hint(Lowering& lowering) {
  lowering.take_space();
  take_ordering(lowering);
  lowering.take_any({"L1", "L2", "tensormap"});
}

// A policy is opaque, and nothing here reads one. The op has sources only so that the sanitizer can follow them.
void run_createpolicy(const Op& op, BlockState& block, const LaneSet& lanes) {
  for (const std::uint32_t warp : lanes.warps()) {
    for (const std::uint32_t word : {0, 1})
      blend_lanes(block.registers.row(warp, op.results[0], word), {}, lanes[warp]);
  }
}

void decode_createpolicy(Lowering& lowering) {
  decode_hint(lowering);
  lowering.take_any(
      {"range", "fractional", "cvt", "b64", "L2::evict_first", "L2::evict_unchanged", "L2::evict_unchanged"});
  Slots sources;
  for (std::size_t index = 1; index < lowering.operand_count(); ++index) {
    if (lowering.operand(index).shape != isa::Operand::Shape::address) sources.push_back(lowering.source(index));
  }
  lowering.emit({Primitive::create_policy, &run_createpolicy}, {lowering.result(0)}, sources);
}

constexpr auto decoders = std::to_array<Decoder>({
    {Opcode::cvta, decode_cvta},
    {Opcode::isspacep, decode_isspacep},
    {Opcode::mapa, decode_cluster_address<Primitive::map_to_rank, run_mapa>},
    {Opcode::getctarank, decode_cluster_address<Primitive::rank_of_address, run_getctarank>},
    {Opcode::prefetch, decode_hint},
    {Opcode::prefetchu, decode_hint},
    {Opcode::applypriority, decode_hint},
    {Opcode::discard, decode_hint},
    {Opcode::createpolicy, decode_createpolicy},
});

}  // namespace

Decoders address_decoders() { return decoders; }

}  // namespace ptxemu::emulator
