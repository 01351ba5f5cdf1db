#include "emulator/instructions/memory/warp_access.h"

#include <algorithm>

#include "emulator/decode/program_builder.h"
#include "emulator/machine/observation.h"
#include "isa/allocated_form.h"

namespace ptxemu::emulator {
namespace {

void check_access(const Op& op, BlockState& block, const LaneSet& lanes) {
  auto request = op.settings.as<Request>();
  lanes.for_each_thread([&](ThreadId thread) {
    request.thread = thread;
    request.address = block.registers.read(thread, op.sources[0]);
    block.window_of(request);
  });
}

}  // namespace

Request request_of(const Op& op, BlockState& block, ThreadId thread) {
  const auto& settings = op.settings.as<AccessSettings>();
  const std::uint64_t base =
      block.registers.read(thread, op.sources[1]) << 32 | block.registers.read(thread, op.sources[0]);
  return {thread,
          settings.space,
          (base + settings.offset) & settings.address_mask,
          settings.mover->size,
          settings.mover->access,
          settings.cluster_wide};
}

void announce_accesses(const Op& op, BlockState& block, const LaneSet& lanes) {
  if (!block.observation->wants_accesses()) return;
  const auto& settings = op.settings.as<AccessSettings>();
  AccessEvent event{.access = settings.mover->access,
                    .space = settings.space,
                    .size = settings.mover->size,
                    .spill = settings.spill,
                    .cluster_wide = settings.cluster_wide};
  for (const std::uint32_t warp : lanes.warps()) {
    const Row& low = block.registers.source(op.sources[0])[warp];
    const Row& high = block.registers.source(op.sources[1])[warp];
    event.mask = lanes[warp];
    for (std::uint32_t lane = 0; lane < warp_size; ++lane) {
      event.addresses[lane] = ((std::uint64_t{high[lane]} << 32 | low[lane]) + settings.offset) & settings.address_mask;
    }
    block.observation->access(warp, event);
  }
}

CheckedRange range_around(const Op& op, BlockState& block, const Request& request) {
  const auto window = block.memory.window_around(request, *block.frame, block.registers, true);
  if (!window || request.address % request.size != 0) return {};
  // Extend the range down and up from this thread's address, while it stays in the window and the register's low word
  // does not wrap.
  const auto low = static_cast<std::uint32_t>(block.registers.read(request.thread, op.sources[0]));
  const auto offset = static_cast<std::uint32_t>(request.address - window->start);
  const std::uint32_t down = std::min(offset, low) / request.size * request.size;
  const std::uint32_t up = std::min(window->size - request.size - offset, ~low);
  return {.high = static_cast<std::uint32_t>(block.registers.read(request.thread, op.sources[1])),
          .low = low - down,
          .last = down + up,
          .space = window->space,
          .known = true,
          .lasting = window->lasting,
          .host = window->host == nullptr ? nullptr : window->host + (offset - down),
          .local = window->local + (offset - down)};
}

void take_ordering(Lowering& lowering) {
  lowering.take_any({"weak", "volatile", "relaxed", "acquire", "release", "acq_rel", "mmio"});
  lowering.take_any({"cta", "cluster", "gpu", "sys"});
  lowering.take_any({"nc", "ca", "cg", "cs", "lu", "cv", "wb", "wt"});
  lowering.take_any(
      {"L1::evict_normal", "L1::evict_unchanged", "L1::evict_first", "L1::evict_last", "L1::no_allocate"});
  lowering.take_any({"L2::evict_normal", "L2::evict_first", "L2::evict_last", "L2::cache_hint"});
  lowering.take_any({"L2::64B", "L2::128B", "L2::256B"});
}

void emit_access(Lowering& lowering, Primitive primitive, isa::Type element, const Mover& mover, const Address& address,
                 Slots results, const Slots& data) {
  ProgramBuilder& builder = lowering.builder();
  const bool strong = lowering.instruction().memory.is_strong_access();
  const bool wide = address.base.words > 1;
  Slots sources{address.base.part(0), wide ? address.base.part(1) : lowering.constant(0)};
  sources.insert(sources.end(), data.begin(), data.end());
  const AccessSettings settings{
      .mover = &mover,
      .offset = static_cast<std::uint64_t>(address.offset),
      .address_mask = wide ? ~std::uint64_t{0} : 0xffff'ffff,
      .cache = builder.new_memory_op(),
      .space = address.space,
      .spill = isa::is_spill_code(lowering.module(), *builder.routine().function, lowering.instruction()),
      .cluster_wide = lowering.instruction().mnemonic.has("shared::cluster")};
  lowering.emit(Operation(primitive, access_handler(lowering.host(), strong)).on(element), std::move(results),
                std::move(sources), Settings(settings));
  if (!strong) lowering.add_fast_path(&weak_access_fast_path);
}

void emit_access_check(Lowering& lowering, const Address& address, std::uint32_t size, Access access) {
  lowering.emit({Primitive::check_access, &check_access}, {}, {lowering.flatten(address)},
                Settings(Request{.space = address.space, .size = size, .access = access}));
}

}  // namespace ptxemu::emulator
