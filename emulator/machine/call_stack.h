// The calls in progress in a block. They form a tree: threads that made the same calls share their frames.
#pragma once

#include <cstdint>
#include <deque>
#include <span>
#include <vector>

#include "emulator/machine/local_memory.h"
#include "emulator/machine/program.h"

namespace ptxemu::emulator {

struct Frame {
  const Routine* routine = nullptr;
  Frame* caller = nullptr;
  // A skew-binary jump pointer to an outer frame, so that any ancestor is found in logarithmic time. The kernel's frame
  // points to itself.
  Frame* leap = this;
  SegmentId call_site = 0;
  std::uint32_t depth = 0;
  std::uint64_t base = 0;  // in local memory

  // The number of threads in this frame or its callees. The frame is released when the last one leaves.
  std::uint32_t threads = 0;
  std::vector<Frame*> callees;
  // For each warp, the values that the slots in Routine::saved had at the call.
  std::vector<std::vector<Row>> saved;
  std::uint64_t rows_saved_so_far = 0;

  std::uint64_t end() const { return base + routine->frame_size; }
};

class CallStack {
 public:
  CallStack(const Program& program, RegisterFile& registers, LocalMemory& local)
      : program_(program), registers_(registers), local_(local) {}

  // Returns the kernel's frame for a new block.
  Frame& start(const LaneSet& lanes);
  // Passes the arguments of the call that ends `site`. Throws Fault.
  Frame& enter(Frame& caller, SegmentId site, const Routine& callee, const LaneSet& lanes);
  // Passes the results back. This may release the frame.
  void leave(Frame& frame, const LaneSet& lanes);
  // Releases the frames of threads that exit inside a call.
  void unwind(Frame& frame, const LaneSet& lanes);

 private:
  Frame& frame_for(Frame& caller, SegmentId site, const Routine& callee, std::uint64_t base);
  std::uint64_t stack_top(const Frame& frame, const LaneSet& lanes) const;
  void open(const Frame& frame, std::uint32_t warp, LaneMask mask);
  void release(Frame& frame, std::uint32_t threads);
  void stash(std::span<const Slot> slots, std::vector<Row>& rows, std::uint32_t warp, LaneMask mask);
  void unstash(std::span<const Slot> slots, const std::vector<Row>& rows, std::uint32_t warp, LaneMask mask);

  const Program& program_;
  RegisterFile& registers_;
  LocalMemory& local_;
  Frame root_;
  std::deque<Frame> frames_;
  std::vector<Frame*> unused_;
  // A staging buffer for arguments and results, since in a recursive call the source and target slots overlap.
  std::vector<Row> in_transit_;
};

}  // namespace ptxemu::emulator
