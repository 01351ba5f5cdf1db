// Checks how threads meet at barriers and collectives: the lanes of a member mask agree on it, and those that meet at
// an aligned instruction are all at the same one.
#pragma once

#include <cstdint>
#include <vector>

#include "emulator/machine/observer.h"
#include "emulator/machine/program.h"
#include "sanitizer/core/reporter.h"
#include "sanitizer/core/tables.h"

namespace ptxemu::sanitizer {

class CollectiveRules {
 public:
  CollectiveRules(const emulator::Program& program, Reporter& reporter) : program_(program), reporter_(reporter) {}

  void start_block(std::uint64_t block) { arrivals_[block].clear(); }
  void end_block(std::uint64_t block) { arrivals_.retire(block); }
  void leave(const emulator::BlockEvent& event, const emulator::Segment& segment);
  void check_members(const emulator::BlockEvent& event, std::uint32_t warp, const emulator::Row& members,
                     InstructionIndex site);
  // The event's lanes go on together from a barrier or a collective.
  void meet(const emulator::BlockEvent& event);

 private:
  // Lanes that wait at one instruction.
  struct Arrival {
    emulator::LaneSet lanes;
    InstructionIndex site = 0;
    // Warps may come to a barrier for a number of threads from anywhere, as producers and consumers do.
    bool is_for_whole_block = false;
  };

  const isa::Instruction& instruction_at(InstructionIndex site) const {
    return *program_.instructions[site].instruction;
  }
  void check_together(const emulator::BlockEvent& event, const Arrival& earlier, const Arrival& later);

  const emulator::Program& program_;
  Reporter& reporter_;
  Residents<std::vector<Arrival>> arrivals_;
};

}  // namespace ptxemu::sanitizer
