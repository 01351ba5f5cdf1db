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

// A transfer's bounds are checked at issue, so it cannot fault when it lands, that is, when its data is written.
struct Transfer {
  struct Piece {
    std::byte* to = nullptr;
    const std::byte* from = nullptr;
    std::uint32_t size = 0;
  };
  // Converts or reduces a piece's elements.
  using Writer = void (*)(const Piece& piece);

  // Buffers the source now, instead of reading it when the transfer lands.
  void hold_source();

  std::vector<Piece> pieces;
  Writer writer = nullptr;  // null for a plain copy
  std::vector<std::byte> held;
};

// The transfers into a block's shared memory, and from there to global memory. Each reads and writes at the wait, as
// late as PTX allows, so that a missing wait gives a wrong result.
class Transfers {
 public:
  explicit Transfers(BlockState& block) : block_(block) {}
  static Transfers& of(BlockState& block);

  // The transfer will subtract its bytes from the transaction count of this mbarrier, which must be the block's own.
  void issue_on_barrier(const MbarrierSite& barrier, Transfer transfer);
  // Lands the transfers that the mbarrier's current phase waits for, provided that no arrivals are pending.
  void complete_phase(const MbarrierSite& barrier);

  // These three work on a thread's bulk groups.
  void issue_in_group(ThreadId thread, Transfer transfer);
  void commit(ThreadId thread) { by_thread_[thread.linear()].groups.commit(); }
  // Waits for all committed groups except the newest `pending`.
  void wait(ThreadId thread, std::uint64_t pending, bool only_for_reads);

  // Called when a block has ended or has polled for long, since a transfer that nobody waits for still completes.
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
  std::map<std::uint64_t, Awaited> by_barrier_;  // by the mbarrier's address
  std::map<std::uint32_t, Queue> by_thread_;
};

}  // namespace ptxemu::emulator
