// Follows the values of one launch that were never written, and reports those that come to matter.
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
  // `global` lasts from one launch to the next.
  ValueTracker(const emulator::LaunchContext& context, ByteShadow& global, Reporter& reporter);

  void start_block(std::uint64_t block);
  void end_block(std::uint64_t block) { blocks_.retire(block); }
  void issue(const emulator::BlockEvent& event, InstructionIndex site);
  void run(const emulator::BlockEvent& event, const emulator::Op& op);
  void leave(const emulator::BlockEvent& event, const emulator::Segment& segment);
  void call(const emulator::BlockEvent& event);
  void return_from(const emulator::BlockEvent& event);
  // Returns the site of the first lane.
  InstructionIndex join_collective(const emulator::BlockEvent& event, std::uint32_t warp, const Row& members);
  // In tracker_memory.cpp.
  void access(const emulator::WarpEvent& warp, const emulator::AccessEvent& event, std::span<const Run> runs);

 private:
  struct Warp {
    // Of the collective that each lane came to last.
    Lanes<const TaintRule*> collectives{};
    // How many bytes each lane has accessed, where an instruction does that in pieces.
    Row accessed{};
    // The lanes whose atomic has a tainted operand, which its result may have overwritten.
    LaneMask spoiling = 0;
    std::vector<FirstRead> spoilers;
  };
  struct BlockShadow {
    WordShadow registers;
    WordShadow local;
    ByteShadow shared;
    std::vector<Warp> warps;
    // What recursive calls have saved.
    std::unordered_map<const emulator::Frame*, WordShadow> saved;
  };
  struct Transfer;
  // Where the piece of a copy that is being told comes from.
  struct CopySource {
    ByteShadow* shadow = nullptr;
    isa::Space space = isa::Space::global;
    std::uint64_t address = 0;
  };

  void apply(const emulator::BlockEvent& event, const TaintRule& rule, const emulator::LaneSet& lanes);
  void apply_in_warp(BlockShadow& block, const emulator::BlockEvent& event, const WarpValues& values, LaneMask lanes);
  void require(const WarpValues& values, std::uint64_t block, LaneMask lanes);
  void note_spoilers(Warp& warp, const WarpValues& values, LaneMask lanes);
  void report(const ThreadAction& use, const FirstRead& origin);
  void stash(const WordShadow& from, std::span<const emulator::Slot> slots, WordShadow& to,
             const emulator::LaneSet& lanes) const;
  void unstash(WordShadow& to, std::span<const emulator::Slot> slots, const WordShadow& from,
               const emulator::LaneSet& lanes) const;

  void access_local(const Transfer& transfer, std::span<const Run> runs);
  void load(const Transfer& transfer, ByteShadow& memory, std::span<const Run> runs);
  void store(const Transfer& transfer, ByteShadow& memory, std::span<const Run> runs);
  void update(const Transfer& transfer, ByteShadow& memory, std::span<const Run> runs);
  void copy(const Transfer& transfer, ByteShadow& memory, std::span<const Run> runs);
  void deliver(const Transfer& transfer, ByteShadow& memory, std::uint32_t lane, std::uint64_t address,
               const FirstRead& origin);

  const emulator::LaunchContext& context_;
  ByteShadow& global_;
  Reporter& reporter_;
  const ShadowLayout layout_;
  const TaintRules rules_;
  // Of the op that is running, which its accesses belong to.
  const TaintRule* running_ = nullptr;
  Residents<BlockShadow> blocks_;
  // Values pass through here, since a function that calls itself passes them from its own registers to its own
  // registers.
  WordShadow in_transit_;
  CopySource copy_source_;
};

}  // namespace ptxemu::sanitizer
