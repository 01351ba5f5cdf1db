// The state that handlers work on: one resident block's registers and memories.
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
class Transfers;

inline constexpr std::uint32_t polls_per_turn = 16;

// A BlockState is reused for one block after another.
class BlockState {
 public:
  explicit BlockState(LaunchContext& launch_context);
  ~BlockState();

  // Joins a cluster. `blocks` are in rank order, and include this one.
  void join(std::span<BlockState* const> blocks);
  void start_block(std::uint64_t index);
  void end_block();

  // These perform one thread's access, which must be aligned to its size. They throw Fault.
  void load(ThreadId thread, isa::Space space, std::uint64_t address, std::span<std::byte> bytes);
  void store(ThreadId thread, isa::Space space, std::uint64_t address, std::span<const std::byte> bytes);
  // The same, for an access that has already been reported to the observers.
  void read(const Request& request, std::byte* bytes, bool spill);
  void write(const Request& request, const std::byte* bytes, bool spill);
  // Checks an access, and finds its window; `request.address` is in it.
  Window window_of(const Request& request) {
    return is_in_latest_window(request) ? latest_windows_[static_cast<std::size_t>(request.space)]
                                        : find_window(request);
  }
  // A quick test that an access is valid. It may be valid even if this fails.
  bool is_in_latest_window(const Request& request) const {
    const Window& latest = latest_windows_[static_cast<std::size_t>(request.space)];
    const std::uint64_t offset = request.address - latest.start;
    return offset < latest.size && request.size <= latest.size - offset && (request.address & (request.size - 1)) == 0;
  }
  // Checks an access of any size outside local memory, and finds its bytes. The observers are not told.
  std::byte* bytes_of(const Request& request, std::uint32_t alignment);
  // The block whose shared memory holds an access. The access must have been checked.
  BlockState& owner_of(const Request& request);

  // `space` must not be generic.
  void count_traffic(isa::Space space, Access access, std::uint64_t bytes, bool spill = false) {
    if (space != isa::Space::local && space != isa::Space::shared) return;
    Traffic& traffic = space == isa::Space::local ? counters.local : counters.shared;
    if (access != Access::store) traffic.load_bytes += bytes;
    if (access != Access::load) traffic.store_bytes += bytes;
    if (spill) (access == Access::load ? traffic.spill_load_bytes : traffic.spill_store_bytes) += bytes;
  }

  // Makes the running lanes yield at the end of the current loop iteration.
  void yield_soon() { polls = polls_per_turn; }

  // A hash of the registers and of shared and local memory.
  std::uint64_t digest();

  RegisterFile registers;
  LaunchContext& context;
  Placement placement;
  std::span<BlockState* const> cluster;
  std::uint32_t rank = 0;
  BlockMemory memory;
  std::vector<InlineCache> inline_caches;  // one for each memory op
  ThreadList threads;
  AsyncCopies async_copies;
  std::unique_ptr<Transfers> transfers;      // null until a bulk copy runs
  std::unique_ptr<Observation> observation;  // null without observers
  // The threads that have not exited.
  const LaneSet* live = nullptr;
  // The frame of the running lanes.
  const Frame* frame = nullptr;

  // Counts the ops that may be polling for another thread's write. The scheduler switches lanes based on this count.
  std::uint32_t polls = 0;
  // Set when a strong write changes memory, which shows that the block is not just waiting.
  bool signalled = false;
  // The state of the mbarrier that was tested last, if its phase was not complete.
  std::optional<std::uint64_t> awaited_mbarrier;

  // These accumulate over all the blocks that have used this state.
  Counters counters;
  std::vector<std::uint64_t> tallies;
  std::vector<PrintedText> output;

 private:
  void fill_with_garbage();
  Window find_window(const Request& request);

  // The latest window for each space that a request names. Only global and shared windows are cached, since they permit
  // any access.
  std::array<Window, 8> latest_windows_{};
  bool used_ = false;
  std::vector<Preset> block_presets_;
};

}  // namespace ptxemu::emulator
