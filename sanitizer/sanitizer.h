// Finds races, uses of values that were never written, and other undefined behaviour.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "emulator/machine/lanes.h"
#include "emulator/machine/observer.h"
#include "sanitizer/core/finding.h"
#include "sanitizer/streams/memory_use.h"

namespace ptxemu::sanitizer {

struct Checks {
  // A launch that issues this many more instructions after a finding ends with that finding as its fault, since garbage
  // may keep it running forever.
  std::uint64_t patience = ~std::uint64_t{0};
  // Also look for strong accesses that need an order and have none. Correct code may have those, so they are listed
  // apart from the findings.
  bool strong_accesses = false;
  // Also record what each launch reads and writes, for StreamRaces.
  bool memory_use = false;
};

// One Sanitizer observes all launches on a device, one at a time. A launch continues after a finding.
class Sanitizer final : public emulator::Observer {
 public:
  explicit Sanitizer(const Checks& checks = {});
  ~Sanitizer() override;

  // Global memory counts as written unless it is marked here, for example after cudaMalloc.
  void mark_unwritten(std::uint64_t address, std::uint64_t size);
  // Call this for the host's copies and fills, and for memory that is freed.
  void mark_written(std::uint64_t address, std::uint64_t size);
  // Copies the shadow state, for a copy within global memory.
  void copy_state(std::uint64_t to, std::uint64_t from, std::uint64_t size);

  // Returns the findings since the last call, in the order found. A pair of lines is reported once across all launches.
  std::vector<Finding> take_findings();
  // The same for Checks::strong_accesses.
  std::vector<Finding> take_unordered();
  // That of the latest launch. It needs Checks::memory_use.
  MemoryUse memory_use() const;

  emulator::Interests interests() const override {
    return {.instructions = false, .accesses = true, .mechanics = true, .strict_addresses = true};
  }
  void on_launch(const emulator::LaunchEvent& event) override;
  void on_block_start(std::uint64_t block) override;
  void on_block_end(std::uint64_t block) override;
  void on_access(const emulator::WarpEvent& warp, const emulator::AccessEvent& event) override;
  void on_issue(const emulator::BlockEvent& event, std::uint32_t instruction) override;
  void on_op(const emulator::BlockEvent& event, const emulator::Op& op) override;
  void on_exit(const emulator::BlockEvent& event, const emulator::Segment& segment) override;
  void on_call(const emulator::BlockEvent& event) override;
  void on_return(const emulator::BlockEvent& event) override;
  void on_collective(const emulator::BlockEvent& event, const emulator::Slot& members) override;
  void on_barrier(const emulator::BlockEvent& event, const emulator::BarrierEvent& barrier) override;
  void on_mbarrier(std::uint64_t block, emulator::ThreadId thread, const emulator::MbarrierEvent& event) override;
  void on_heap(const emulator::WarpEvent& warp, const emulator::HeapEvent& event) override;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace ptxemu::sanitizer
