// All that a handler can reach: one resident block's registers and memories.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "emulator/machine/async_copies.h"
#include "emulator/machine/block_memory.h"
#include "emulator/machine/inline_cache.h"
#include "emulator/machine/launch_context.h"
#include "emulator/machine/register_file.h"
#include "emulator/machine/thread_list.h"

namespace ptxemu::emulator {

class Observation;
class PendingProducts;
class Transfers;

inline constexpr std::uint32_t polls_per_turn = 16;

// One BlockState serves one block after another.
class BlockState {
 public:
  explicit BlockState(LaunchContext& launch_context);
  ~BlockState();

  // The machines of its cluster, itself included, in the order of their ranks.
  void join(std::span<BlockState* const> blocks);
  void start_block(std::uint64_t index);
  void end_block();

  // One thread's access, aligned to its size. They throw Fault.
  void load(ThreadId thread, isa::Space space, std::uint64_t address, std::span<std::byte> bytes);
  void store(ThreadId thread, isa::Space space, std::uint64_t address, std::span<const std::byte> bytes);
  // The same for one that the observers have been told of.
  void read(const Request& request, std::byte* bytes, bool spill);
  void write(const Request& request, const std::byte* bytes, bool spill);
  // Checks an access, and finds its window; `request.address` is in it.
  Window window_of(const Request& request) {
    const Window& latest = latest_windows_[static_cast<std::size_t>(request.space)];
    const std::uint64_t offset = request.address - latest.start;
    const bool inside = offset < latest.size && request.size <= latest.size - offset;
    return inside && (request.address & (request.size - 1)) == 0 ? latest : find_window(request);
  }
  // Checks an access of any size outside local memory, and finds its bytes. The observers are not told.
  std::byte* bytes_of(const Request& request, std::uint32_t alignment);
  // The machine whose shared memory a checked access lies in.
  BlockState& owner_of(const Request& request);

  // `space` is not generic.
  void count_traffic(isa::Space space, Access access, std::uint64_t bytes, bool spill = false) {
    if (space != isa::Space::local && space != isa::Space::shared) return;
    Traffic& traffic = space == isa::Space::local ? counters.local : counters.shared;
    if (access != Access::store) traffic.load_bytes += bytes;
    if (access != Access::load) traffic.store_bytes += bytes;
    if (spill) (access == Access::load ? traffic.spill_load_bytes : traffic.spill_store_bytes) += bytes;
  }

  // The running lanes give up their turn at the end of this iteration of their loop.
  void yield_soon() { polls = polls_per_turn; }

  // Equal states give equal digests.
  std::uint64_t digest();

  RegisterFile registers;
  LaunchContext& context;
  Placement placement;
  std::span<BlockState* const> cluster;
  std::uint32_t rank = 0;
  BlockMemory memory;
  std::vector<InlineCache> inline_caches;  // of each memory op
  ThreadList threads;
  AsyncCopies async_copies;
  std::unique_ptr<Transfers> transfers;               // null until a bulk copy runs
  std::unique_ptr<PendingProducts> pending_products;  // null until a wgmma runs
  std::unique_ptr<Observation> observation;           // null without observers
  // That of the lanes that are running.
  const Frame* frame = nullptr;

  // Ops that may be looking for another thread's write count themselves here, and the scheduler takes turns by it.
  std::uint32_t polls = 0;
  // Set by a strong write that changed memory: a sign that the block is not just waiting.
  bool signalled = false;
  // The state of the mbarrier that was tested last, if its phase was not complete.
  std::optional<std::uint64_t> awaited_mbarrier;

  // Of all the blocks that it has served.
  Counters counters;
  std::vector<PrintedText> output;

 private:
  void fill_with_garbage();
  Window find_window(const Request& request);

  // By the space that a request names. They are global or shared memory, which permit any access.
  std::array<Window, 8> latest_windows_{};
  bool used_ = false;
  std::vector<Preset> block_presets_;
};

}  // namespace ptxemu::emulator
