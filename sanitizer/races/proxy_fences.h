// Checks that a fence.proxy.async lies between an ordinary store and an access by the async proxy to its bytes.
#pragma once

#include <cstdint>
#include <deque>
#include <unordered_map>

#include "emulator/machine/observer.h"
#include "emulator/machine/program.h"
#include "sanitizer/core/reporter.h"
#include "sanitizer/races/clashes.h"

namespace ptxemu::sanitizer {

// Compilers put no such fence after a read, a cp.async or an mbarrier.init, so none is asked for there.
class ProxyFences {
 public:
  static bool is_needed_by(const emulator::Program& program);

  explicit ProxyFences(Reporter& reporter) : reporter_(reporter) {}

  void start_block(std::uint64_t block) { clear(shared_[block]); }
  void end_block(std::uint64_t block) { shared_.retire(block); }
  void fence(const emulator::BlockEvent& event, const emulator::DecodedInstruction& decoded, const BlockOrder& order,
             Time now);
  // `owner` is the block whose shared memory it is.
  void access(const Probe& probe, const isa::MemoryFacts& facts, std::uint64_t owner, const Forgetting& forgetting);

 private:
  // Some lanes of a warp at a fence.
  struct Fence {
    Time time = 0;
    isa::Proxy proxy = isa::Proxy::async;
    isa::Space space = isa::Space::generic;
    std::uint32_t warp = 0;
    emulator::LaneMask lanes = 0;
    // What happens before them, besides their own accesses.
    Time block_epoch = 0;
    Time warp_epoch = 0;
    Clock known;
  };
  struct BlockFences {
    std::deque<Fence> recent;  // oldest first
    Time forgotten = 0;        // the time of the latest that was dropped
  };

  bool has_fence(std::uint64_t block, isa::Proxy proxy, const AccessRecord& store, const Probe& probe,
                 const Clash& clash) const;

  Reporter& reporter_;
  // The ordinary stores that another proxy has not yet met.
  Histories global_;
  Residents<Histories> shared_;
  std::unordered_map<std::uint64_t, BlockFences> fences_;
};

}  // namespace ptxemu::sanitizer
