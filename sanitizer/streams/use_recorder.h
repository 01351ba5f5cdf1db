// Gathers one launch's use of global memory.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "emulator/machine/launch_context.h"
#include "emulator/machine/observer.h"
#include "sanitizer/core/tables.h"
#include "sanitizer/streams/memory_use.h"

namespace ptxemu::sanitizer {

class UseRecorder {
 public:
  explicit UseRecorder(const emulator::LaunchContext& context) : context_(context) {}

  void start_block(std::uint64_t block) { blocks_[block] = {.has_waited = !context_.launch.overlaps_previous}; }
  void end_block(std::uint64_t block) { blocks_.retire(block); }
  void issue(const emulator::BlockEvent& event, std::uint32_t site) {
    const emulator::DecodedInstruction& decoded = context_.program.instructions[site];
    if (decoded.instruction->opcode == isa::Opcode::griddepcontrol) note_control(event, decoded);
  }
  // The access must be to global memory.
  void access(const emulator::WarpEvent& warp, const emulator::AccessEvent& event, std::span<const LaneRun> runs);

  MemoryUse result() const;

 private:
  // One thread acts for its block, since often only a producer warp waits, and the others wait for that warp.
  struct Block {
    bool has_waited = false;
    bool has_triggered = false;
  };
  struct Line {
    ByteMask bytes = 0;
    std::uint32_t source = 0;
  };
  using Lines = PageTable<std::array<Line, lines_per_page>>;

  void note_control(const emulator::BlockEvent& event, const emulator::DecodedInstruction& decoded);

  const emulator::LaunchContext& context_;
  Residents<Block> blocks_;
  std::array<Lines, kinds_of_use> used_;
  bool triggers_ = false;
};

}  // namespace ptxemu::sanitizer
