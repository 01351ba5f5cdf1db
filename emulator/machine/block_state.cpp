#include "emulator/machine/block_state.h"

#include <algorithm>
#include <cstring>
#include <iterator>

#include "emulator/machine/cluster_addresses.h"
#include "emulator/machine/driver_memory.h"
#include "emulator/machine/garbage.h"
#include "emulator/machine/observation.h"
#include "emulator/machine/presets.h"
#include "emulator/machine/transfers.h"

namespace ptxemu::emulator {
namespace {

// Calls `move(host pointer, offset, size)` for each run of the access's bytes that is contiguous on the host.
template <class Mover>
void for_each_run(const Window& window, const Request& request, LocalMemory& local, Mover move) {
  const std::uint64_t offset = request.address - window.start;
  if (window.space != isa::Space::local) return move(window.host + offset, 0, request.size);
  for (std::uint32_t done = 0; done < request.size; done += 4) {
    move(local.byte(request.thread, window.local + offset + done), done, std::min(request.size, 4U));
  }
}

std::uint64_t mix(std::uint64_t digest, std::span<const Row> rows) {
  for (const Row& row : rows) {
    for (const std::uint32_t word : row) digest = (std::rotl(digest, 23) ^ word) * 0x9e3779b97f4a7c15;
  }
  return digest;
}

}  // namespace

BlockState::BlockState(LaunchContext& launch_context)
    : registers(launch_context.launch.block, launch_context.program.rows, launch_context.program.block_rows,
                launch_context.program.host),
      context(launch_context),
      memory(launch_context),
      inline_caches(launch_context.program.memory_ops),
      tallies(launch_context.program.tallies) {
  std::ranges::copy_if(context.program.presets, std::back_inserter(block_presets_), varies_by_block);
  if (!context.options.observers.empty()) observation = std::make_unique<Observation>(*this);
}

BlockState::~BlockState() = default;

void BlockState::join(std::span<BlockState* const> blocks) {
  cluster = blocks;
  rank = static_cast<std::uint32_t>(std::ranges::find(blocks, this) - blocks.begin());
  memory.rank = rank;
  for (const BlockState* block : blocks) memory.cluster.push_back(&block->memory);
}

void BlockState::start_block(std::uint64_t index) {
  placement = Placement(context, index);
  polls = 0;
  signalled = false;
  awaited_mbarrier.reset();
  memory.exited = false;
  const bool refill = !used_ || context.options.fresh_garbage;
  used_ = true;
  if (refill) fill_with_garbage();
  if (memory.has_reserved_shared()) std::ranges::fill(memory.all_shared().first(reserved_shared_rows), Row{});
  for (const Preset& preset : refill ? context.program.presets : block_presets_) {
    apply(preset, context, placement, registers);
  }
  if (observation) observation->start_block();
}

void BlockState::end_block() {
  if (transfers) transfers->land_all();
  memory.exited = true;
}

void BlockState::fill_with_garbage() {
  const std::uint64_t seed = context.options.garbage_seed;
  Garbage(seed, Garbage::Stream::registers).fill(registers.all_registers());
  Garbage(seed, Garbage::Stream::predicates).fill(registers.all_block_rows());
  Garbage(seed, Garbage::Stream::shared).fill(memory.all_shared());
  memory.local.clear();
}

Window BlockState::find_window(const Request& request) {
  const std::optional<Window> window = memory.window_around(request, *frame, registers, false);
  if (!window || request.address % request.size != 0) memory.refuse(request, *frame, request.size);
  if (window->space == isa::Space::local) memory.local.reserve(request.thread.warp, window->local + window->size);
  if (window->lasting && (window->space == isa::Space::global || window->space == isa::Space::shared)) {
    latest_windows_[static_cast<std::size_t>(request.space)] = *window;
  }
  return *window;
}

std::byte* BlockState::bytes_of(const Request& request, std::uint32_t alignment) {
  const std::optional<Window> window = memory.window_around(request, *frame, registers, false);
  if (!window || window->space == isa::Space::local || request.address % alignment != 0) {
    memory.refuse(request, *frame, alignment);
  }
  return window->host + (request.address - window->start);
}

BlockState& BlockState::owner_of(const Request& request) {
  return *cluster[remote_rank_of(memory.resolve(request).address).value_or(rank)];
}

void BlockState::load(ThreadId thread, isa::Space space, std::uint64_t address, std::span<std::byte> bytes) {
  const Request request{thread, space, address, static_cast<std::uint32_t>(bytes.size()), Access::load};
  if (observation) observation->access(request);
  read(request, bytes.data(), false);
}

void BlockState::store(ThreadId thread, isa::Space space, std::uint64_t address, std::span<const std::byte> bytes) {
  const Request request{thread, space, address, static_cast<std::uint32_t>(bytes.size()), Access::store};
  if (observation) observation->access(request);
  write(request, bytes.data(), false);
}

void BlockState::read(const Request& request, std::byte* bytes, bool spill) {
  const Window window = window_of(request);
  for_each_run(window, request, memory.local, [&](const std::byte* host, std::size_t offset, std::size_t size) {
    std::memcpy(bytes + offset, host, size);
  });
  count_traffic(window.space, Access::load, request.size, spill);
}

void BlockState::write(const Request& request, const std::byte* bytes, bool spill) {
  const Window window = window_of(request);
  for_each_run(window, request, memory.local,
               [&](std::byte* host, std::size_t offset, std::size_t size) { std::memcpy(host, bytes + offset, size); });
  count_traffic(window.space, Access::store, request.size, spill);
}

std::uint64_t BlockState::digest() {
  std::uint64_t digest = mix(mix(mix(0, registers.all_registers()), registers.all_block_rows()), memory.all_shared());
  for (std::uint32_t warp = 0; warp < context.warps_per_block(); ++warp) digest = mix(digest, memory.local.rows(warp));
  return digest;
}

}  // namespace ptxemu::emulator
