// Runs one resident block.
#pragma once

#include <cstdint>
#include <span>

#include "emulator/machine/fault.h"
#include "emulator/machine/machine.h"
#include "emulator/scheduling/barriers.h"
#include "emulator/scheduling/paths.h"
#include "emulator/scheduling/rendezvous.h"

namespace ptxemu::emulator {

// Control passes between lanes only where the control-flow graph or a synchronising instruction says so, never after
// a count of instructions. So spill code cannot change a schedule.
class Block {
 public:
  enum class Outcome : std::uint8_t {
    finished,
    // It polls, and may be waiting for another block. run() resumes it.
    suspended,
    // A lower block has faulted.
    abandoned,
  };

  explicit Block(LaunchContext& context);
  Block(const Block&) = delete;
  Block& operator=(const Block&) = delete;

  // The block before must have finished.
  void start(std::uint64_t index);
  // Throws Fault.
  Outcome run();

  Machine& machine() { return machine_; }
  // For a block that is suspended: equal states give equal digests, and a block that has signalled has a new state.
  std::uint64_t digest();
  // Who waits where, and for what.
  Fault deadlock() const;

 private:
  template <bool Observed>
  static Outcome run_paths(Block& block);
  template <bool Observed>
  void execute(const Segment& segment);
  void run_ops(std::uint32_t first, std::uint32_t end);
  void run_observed(const Segment& segment);
  void check_in(const Segment& segment);
  bool should_suspend();

  // Each takes the running path out of its segment, and returns whether it has lanes left to go on with.
  bool leave(const Segment& segment);
  bool leave(const Segment& segment, const exits::Jump& exit);
  bool leave(const Segment& segment, const exits::Branch& exit);
  bool leave(const Segment& segment, const exits::Switch& exit);
  bool leave(const Segment& segment, const exits::NextIteration& exit);
  bool leave(const Segment& segment, const exits::Return& exit);
  bool leave(const Segment& segment, const exits::EndThread& exit);
  bool leave(const Segment& segment, const exits::Call& exit);
  bool leave(const Segment& segment, const exits::Barrier& exit);
  bool leave(const Segment& segment, const exits::Collective& exit);

  Path running_;
  LaneSet everyone_;
  LaneSet live_;
  LaunchContext& context_;
  const Program& program_;
  Machine machine_;
  CallStack calls_;
  Paths paths_;
  Barriers barriers_;
  Rendezvous rendezvous_;
  Outcome (*run_paths_)(Block& block);

  // In the machine's count of warp instructions.
  std::uint64_t checked_in_at_ = 0;
  std::uint64_t next_check_in_ = 0;
  bool abandoned_ = false;
  // Of the deferred lanes' turns.
  std::uint32_t turns_ = 0;
  std::uint32_t quiet_turns_ = 0;
  std::uint64_t signals_ = 0;
};

}  // namespace ptxemu::emulator
