// What the ops of loads, stores and atomics share: their settings, and where their addresses lie.
#pragma once

#include <cstddef>
#include <cstdint>

#include "emulator/decode/lowering.h"
#include "emulator/instructions/memory/mover.h"
#include "emulator/machine/block_state.h"

namespace ptxemu::emulator {

struct AccessSettings {
  const Mover* mover = nullptr;
  std::uint64_t offset = 0;
  // An address wraps at the width of its register.
  std::uint64_t address_mask = 0;
  std::uint32_t cache = 0;  // into BlockState::inline_caches
  isa::Space space = isa::Space::generic;
  bool spill = false;
  bool cluster_wide = false;
};

// Takes the modifiers about ordering and caches. The instruction's MemoryFacts already hold their meaning.
void take_ordering(Lowering& lowering);
void emit_access(Lowering& lowering, Primitive primitive, isa::Type element, const Mover& mover, const Address& address,
                 Slots results, const Slots& data);
// For a vector that is accessed in pieces: faults unless the whole of it is aligned and in bounds.
void emit_access_check(Lowering& lowering, const Address& address, std::uint32_t size, Access access);

// One thread's access by a memory op.
Request request_of(const Op& op, BlockState& block, ThreadId thread);
// Tells the observers about the accesses that the op is about to make.
void announce_accesses(const Op& op, BlockState& block, const LaneSet& lanes);
// The checked range around one thread's address. It is not `known` if the address is invalid, or valid only for that
// thread.
CheckedRange range_around(const Op& op, BlockState& block, const Request& request);

// The slow path of all memory ops. A strong access may race with other threads' accesses, so it may be part of a wait.
Handler access_handler(HostTarget host, bool strong);
Handler weak_access_fast_path(HostTarget host);

}  // namespace ptxemu::emulator
