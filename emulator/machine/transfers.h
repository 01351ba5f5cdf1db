// The bulk copies and asynchronous stores that are in flight.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <vector>

#include "emulator/machine/commit_groups.h"
#include "emulator/machine/mbarrier_site.h"

namespace ptxemu::emulator {

// Its bounds have been checked, so that it cannot fault when it lands.
struct Transfer {
  struct Piece {
    std::byte* to = nullptr;
    const std::byte* from = nullptr;
    std::uint32_t size = 0;
  };
  // Converts or reduces a piece's elements.
  using Writer = void (*)(const Piece& piece);

  // Reads the source now, instead of when it lands.
  void hold_source();

  std::vector<Piece> pieces;
  Writer writer = nullptr;  // null for a plain copy
  std::vector<std::byte> held;
};

// Those into a block's shared memory, and those from it to global memory. Each reads and writes at the wait, as late as
// it may, so that a missing wait shows.
class Transfers {
 public:
  explicit Transfers(BlockState& block) : block_(block) {}
  static Transfers& of(BlockState& block);

  // It will count its bytes off this mbarrier, which is one of the block's.
  void issue_on_barrier(const MbarrierSite& barrier, Transfer transfer);
  // Lands what the mbarrier's current phase waits for, if it waits for nothing else.
  void complete_phase(const MbarrierSite& barrier);

  // A thread's bulk groups.
  void issue_in_group(ThreadId thread, Transfer transfer);
  void commit(ThreadId thread) { by_thread_[thread.linear()].groups.commit(); }
  // For the committed groups but the newest `pending`.
  void wait(ThreadId thread, std::uint64_t pending, bool only_for_reads);

  // For a block that has ended, or has long been polling: even what nobody waits for arrives in the end.
  void land_all();

 private:
  struct Queue {
    struct Member {
      std::uint64_t group = 0;
      Transfer transfer;
    };

    std::deque<Member> members;
    CommitGroups groups;
  };

  struct Awaited {
    MbarrierSite barrier;
    std::deque<Transfer> transfers;
  };

  void land_on_barrier(Awaited& awaited);
  void land_in_global(Queue& queue);

  BlockState& block_;
  std::map<std::uint64_t, Awaited> by_barrier_;  // by its address
  std::map<std::uint32_t, Queue> by_thread_;
};

}  // namespace ptxemu::emulator
