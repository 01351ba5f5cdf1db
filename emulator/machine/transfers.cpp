#include "emulator/machine/transfers.h"

#include <cstring>
#include <memory>
#include <mutex>
#include <utility>

namespace ptxemu::emulator {
namespace {

// Bounds the buffered data of a thread that only ever waits with .read.
constexpr std::size_t most_held_transfers = 64;

// Returns how many bytes it moved.
std::uint32_t land(const Transfer& transfer) {
  std::uint32_t bytes = 0;
  for (const Transfer::Piece& piece : transfer.pieces) {
    if (transfer.writer != nullptr) {
      transfer.writer(piece);
    } else {
      std::memmove(piece.to, piece.from, piece.size);
    }
    bytes += piece.size;
  }
  return bytes;
}

}  // namespace

void Transfer::hold_source() {
  if (!held.empty()) return;
  for (const Piece& piece : pieces) held.insert(held.end(), piece.from, piece.from + piece.size);
  const std::byte* next = held.data();
  for (Piece& piece : pieces) piece.from = std::exchange(next, next + piece.size);
}

Transfers& Transfers::of(BlockState& block) {
  if (!block.transfers) block.transfers = std::make_unique<Transfers>(block);
  return *block.transfers;
}

void Transfers::issue_on_barrier(const MbarrierSite& barrier, Transfer transfer) {
  Awaited& awaited = by_barrier_[barrier.address];
  awaited.barrier = barrier;
  awaited.transfers.push_back(std::move(transfer));
}

void Transfers::complete_phase(const MbarrierSite& barrier) {
  const auto found = by_barrier_.find(barrier.address);
  if (found == by_barrier_.end()) return;
  // Completing the phase resets the count of pending arrivals, which ends the loop.
  while (!found->second.transfers.empty() && barrier.state().pending() == 0) land_on_barrier(found->second);
}

void Transfers::land_on_barrier(Awaited& awaited) {
  const std::uint32_t bytes = land(awaited.transfers.front());
  awaited.transfers.pop_front();
  block_.signalled = true;
  const Mbarrier before = awaited.barrier.state();
  Mbarrier after = before;
  after.add_transactions(-static_cast<std::int32_t>(bytes));
  after.store_to(awaited.barrier.object);
  if (after.phase() != before.phase()) awaited.barrier.announce(block_, {}, MbarrierEvent::Kind::complete_phase);
}

void Transfers::issue_in_group(ThreadId thread, Transfer transfer) {
  Queue& queue = by_thread_[thread.linear()];
  queue.members.push_back({queue.groups.open(), std::move(transfer)});
}

void Transfers::wait(ThreadId thread, std::uint64_t pending, bool only_for_reads) {
  Queue& queue = by_thread_[thread.linear()];
  const std::uint64_t first_left = queue.groups.first_left_by(pending);
  const std::size_t kept = only_for_reads ? most_held_transfers : 0;
  while (queue.members.size() > kept && queue.members.front().group < first_left) land_in_global(queue);
  for (auto& [group, transfer] : queue.members) {
    if (group < first_left) transfer.hold_source();
  }
}

void Transfers::land_in_global(Queue& queue) {
  const Transfer& transfer = queue.members.front().transfer;
  std::unique_lock lock(block_.context.strong_accesses, std::defer_lock);
  if (transfer.writer != nullptr) lock.lock();
  land(transfer);
  queue.members.pop_front();
  block_.signalled = true;
}

void Transfers::land_all() {
  for (auto& [address, awaited] : by_barrier_) {
    while (!awaited.transfers.empty()) land_on_barrier(awaited);
  }
  for (auto& [thread, queue] : by_thread_) {
    while (!queue.members.empty()) land_in_global(queue);
  }
}

}  // namespace ptxemu::emulator
