// Follows the values of one launch that were never written, and reports those that come to matter.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "emulator/machine/launch_context.h"
#include "emulator/observer.h"
#include "emulator/sanitizer/reporter.h"
#include "emulator/sanitizer/values/warp_values.h"

namespace ptxemu::emulator::sanitizer {

class ValueTracker {
 public:
  // `global` lasts from one launch to the next.
  ValueTracker(const LaunchContext& context, ByteShadow& global, Reporter& reporter);

  void start_block(std::uint64_t block);
  void end_block(std::uint64_t block) { blocks_.retire(block); }
  void issue(const BlockEvent& event, Site site);
  void call(const BlockEvent& event);
  void return_from(const BlockEvent& event);
  // Returns the site of the first lane.
  Site meet(const BlockEvent& event, std::uint32_t warp, const Row& members);
  // In tracker_memory.cpp.
  void access(const WarpEvent& warp, const AccessEvent& event, std::span<const Run> runs);

 private:
  struct Warp {
    Row meeting_sites{};
    // How many bytes each lane has accessed, where an instruction does that in pieces.
    Row accessed{};
    // The lanes whose atomic has a tainted operand, which its result may have overwritten.
    LaneMask spoiling = 0;
    std::vector<Origin> spoilers;
  };
  struct Block {
    WordShadow registers;
    WordShadow local;
    ByteShadow shared;
    std::vector<Warp> warps;
    // What recursive calls have saved.
    std::unordered_map<const Frame*, WordShadow> saved;
  };
  struct Transfer;
  // Where the piece of a copy that is being told comes from.
  struct CopySource {
    ByteShadow* shadow = nullptr;
    isa::Space space = isa::Space::global;
    std::uint64_t address = 0;
  };

  void issue_in_warp(Block& block, const BlockEvent& event, const WarpValues& values, LaneMask lanes);
  void demand(const WarpValues& values, std::uint64_t block, const Flow::Demand& demand, LaneMask lanes);
  void note_spoilers(Warp& warp, const WarpValues& values, LaneMask lanes);
  void report(const Act& use, const Origin& origin);
  void stash(const WordShadow& from, std::span<const Slot> slots, WordShadow& to, const LaneSet& lanes) const;
  void unstash(WordShadow& to, std::span<const Slot> slots, const WordShadow& from, const LaneSet& lanes) const;

  void access_local(const Transfer& transfer, std::span<const Run> runs);
  void load(const Transfer& transfer, ByteShadow& memory, std::span<const Run> runs);
  void store(const Transfer& transfer, ByteShadow& memory, std::span<const Run> runs);
  void update(const Transfer& transfer, ByteShadow& memory, std::span<const Run> runs);
  void copy(const Transfer& transfer, ByteShadow& memory, std::span<const Run> runs);
  void deliver(const Transfer& transfer, ByteShadow& memory, std::uint32_t lane, std::uint64_t address,
               const Origin& origin);

  const LaunchContext& context_;
  ByteShadow& global_;
  Reporter& reporter_;
  const Cells cells_;
  const std::vector<Flow> flows_;
  Residents<Block> blocks_;
  // Values pass through here, since a function that calls itself passes them from its own cells to its own cells.
  WordShadow in_transit_;
  CopySource copy_source_;
};

}  // namespace ptxemu::emulator::sanitizer
