// Tracks unwritten values through one launch, and reports them when they reach a use that matters.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "emulator/machine/launch_context.h"
#include "emulator/machine/observer.h"
#include "sanitizer/core/reporter.h"
#include "sanitizer/values/warp_values.h"

namespace ptxemu::sanitizer {

class ValueTracker {
 public:
  // `global` persists from one launch to the next.
  ValueTracker(const emulator::LaunchContext& context, ByteShadow& global, Reporter& reporter);

  void start_block(std::uint64_t block);
  void end_block(std::uint64_t block) { blocks_.retire(block); }
  void issue(const emulator::BlockEvent& event, InstructionIndex site);
  void run(const emulator::BlockEvent& event, const emulator::Op& op);
  void leave(const emulator::BlockEvent& event, const emulator::Segment& segment);
  void call(const emulator::BlockEvent& event);
  void return_from(const emulator::BlockEvent& event);
  // Returns the instruction that the first lane issued.
  InstructionIndex join_collective(const emulator::BlockEvent& event, std::uint32_t warp, const emulator::Row& members);
  // Defined in tracker_memory.cpp.
  void access(const emulator::WarpEvent& warp, const emulator::AccessEvent& event, std::span<const LaneRun> runs);

 private:
  struct Warp {
    // The rule of the collective that each lane reached last.
    emulator::Lanes<const TaintRule*> collectives{};
    // How many bytes each lane has accessed so far, for an instruction that accesses memory in pieces.
    emulator::Row accessed{};
    // The lanes whose atomic has a tainted operand. This is recorded early, since the result may overwrite the operand.
    emulator::LaneMask tainted_operands = 0;
    std::vector<FirstRead> operand_origins;
  };
  struct BlockShadow {
    WordShadow registers;
    WordShadow local;
    ByteShadow shared;
    std::vector<Warp> warps;
    // The taint of the registers that recursive calls have saved.
    std::unordered_map<const emulator::Frame*, WordShadow> saved;
  };
  struct TaintTransfer;
  // The source of the piece of a copy that is being reported.
  struct CopySource {
    ByteShadow* shadow = nullptr;
    isa::Space space = isa::Space::global;
    std::uint64_t address = 0;
  };

  void apply(const emulator::BlockEvent& event, const TaintRule& rule, const emulator::LaneSet& lanes);
  void apply_in_warp(BlockShadow& block, const emulator::BlockEvent& event, const WarpValues& values,
                     emulator::LaneMask lanes);
  void require(const WarpValues& values, std::uint64_t block, emulator::LaneMask lanes);
  void note_tainted_operands(Warp& warp, const WarpValues& values, emulator::LaneMask lanes);
  void report(const ThreadAction& use, const FirstRead& origin);
  void forget_carry(BlockShadow& block, const emulator::LaneSet& lanes) const;
  void stash(const WordShadow& from, std::span<const emulator::Slot> slots, WordShadow& to,
             const emulator::LaneSet& lanes) const;
  void unstash(WordShadow& to, std::span<const emulator::Slot> slots, const WordShadow& from,
               const emulator::LaneSet& lanes) const;

  void access_local(const TaintTransfer& transfer, std::span<const LaneRun> runs);
  void load(const TaintTransfer& transfer, ByteShadow& memory, std::span<const LaneRun> runs);
  static void load_factor(const TaintTransfer& transfer, ByteShadow& memory, std::span<const LaneRun> runs);
  void receive(const TaintTransfer& transfer, std::uint32_t lane, std::uint64_t address, const Taint& taint);
  void store(const TaintTransfer& transfer, ByteShadow& memory, std::span<const LaneRun> runs);
  void update(const TaintTransfer& transfer, ByteShadow& memory, std::span<const LaneRun> runs);
  void copy(const TaintTransfer& transfer, ByteShadow& memory, std::span<const LaneRun> runs);
  void deliver(const TaintTransfer& transfer, ByteShadow& memory, std::uint32_t lane, std::uint64_t address,
               const FirstRead& origin);

  const emulator::LaunchContext& context_;
  ByteShadow& global_;
  Reporter& reporter_;
  const ShadowLayout layout_;
  const TaintRules rules_;
  const std::vector<memory::Allocation> shared_variables_;
  // The rule of the running op, which access events belong to.
  const TaintRule* running_ = nullptr;
  Residents<BlockShadow> blocks_;
  // A staging buffer for arguments and results, since in a recursive call the source and target registers overlap.
  WordShadow in_transit_;
  CopySource copy_source_;
};

}  // namespace ptxemu::sanitizer
