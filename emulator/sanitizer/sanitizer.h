// Finds races, and uses of values that were never written.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "emulator/observer.h"
#include "emulator/sanitizer/finding.h"

namespace ptxemu::emulator {

// One of these watches all the launches on a device, one at a time. It lets a launch go on after a finding.
// LaunchOptions::sanitize is the short way to use one.
class Sanitizer final : public Observer {
 public:
  // After a finding, a launch that issues `patience` more instructions is ended with that finding as its fault, since
  // garbage may keep it going for ever.
  explicit Sanitizer(std::uint64_t patience = ~std::uint64_t{0});
  ~Sanitizer() override;

  // Global memory counts as written until it is said not to be, as after cudaMalloc.
  void mark_unwritten(std::uint64_t address, std::uint64_t size);
  // For the host's copies and fills, and for memory that is freed.
  void mark_written(std::uint64_t address, std::uint64_t size);
  // For a copy within global memory.
  void copy_state(std::uint64_t to, std::uint64_t from, std::uint64_t size);

  // Those since the last call, in the order found. A pair of lines is reported once, however many launches meet it.
  std::vector<Finding> take_findings();

  Interests interests() const override { return {.instructions = false, .accesses = true, .mechanics = true}; }
  void on_launch(const LaunchEvent& event) override;
  void on_block_start(std::uint64_t block) override;
  void on_block_end(std::uint64_t block) override;
  void on_access(const WarpEvent& warp, const AccessEvent& event) override;
  void on_issue(const BlockEvent& event, std::uint32_t instruction) override;
  void on_call(const BlockEvent& event) override;
  void on_return(const BlockEvent& event) override;
  void on_meeting(const BlockEvent& event, const Slot& members) override;
  void on_barrier(const BlockEvent& event, const BarrierEvent& barrier) override;
  void on_mbarrier(std::uint64_t block, ThreadId thread, const MbarrierEvent& event) override;
  void on_heap(const WarpEvent& warp, const HeapEvent& event) override;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace ptxemu::emulator
