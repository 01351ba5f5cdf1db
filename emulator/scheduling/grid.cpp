#include "emulator/scheduling/grid.h"

#include <algorithm>
#include <atomic>
#include <iterator>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <thread>
#include <utility>
#include <vector>

#include "emulator/machine/fault_report.h"
#include "emulator/scheduling/cluster.h"
#include "emulator/scheduling/residency.h"
#include "support/host_threads.h"

namespace ptxemu::emulator {
namespace {

// A suspended cluster is checked for progress once in this many suspensions, since a digest reads all of its state.
constexpr std::uint32_t suspensions_per_check = 16;
// An interleaved cluster is suspended after each turn. A loop of up to six turns repeats its state after this many.
constexpr std::uint32_t turns_per_check = 960;
// After a fault, a lower cluster may be waiting for the one that faulted.
constexpr std::uint32_t suspensions_after_fault = 1024;
// Small clusters are claimed in batches of about this many warp instructions. That reduces contention for the
// dispatcher, and lets each worker walk through memory in even strides.
constexpr std::uint64_t batch_instructions = 1 << 14;
// How many clusters take turns in an interleaved program, unless they wait for more.
constexpr std::size_t interleaved_clusters = 16;

// The cluster that starts after `turn` others have started.
std::uint64_t cluster_at(const LaunchContext& context, std::uint64_t turn) {
  const std::optional<std::uint64_t>& skipped = context.options.backwards_skipping;
  if (!skipped) return turn;
  const std::uint64_t count = context.clusters().count();
  return count - 1 - (*skipped % count + turn) % count;
}

// A range of clusters, by their positions in the start order.
struct Batch {
  std::uint64_t next = 0;
  std::uint64_t end = 0;

  bool empty() const { return next == end; }
};

// Hands clusters out to workers, and detects when no resident cluster can make progress.
class Dispatcher {
 public:
  Dispatcher(LaunchContext& context, LaunchProgress& progress, std::uint64_t workers)
      : context_(context),
        clusters_(std::min(context.clusters().count(), context.options.most_clusters.value_or(~std::uint64_t{0}))),
        residency_(context),
        workers_(workers),
        started_(progress.started_clusters),
        finished_(progress.finished_clusters) {
    progress.blocks_per_cluster = context.cluster().count();
  }

  bool has_room() const { return started_ < clusters_ && !faulted() && started_ - finished_ < capacity(); }
  // Claims the next clusters, which count as resident from now on. The batch is empty only at the end or after a fault.
  Batch claim(std::uint64_t wanted) {
    std::uint64_t first = started_;
    std::uint64_t count = 0;
    do {
      if (first == clusters_ || faulted()) return {};
      const std::uint64_t room = capacity() - std::min(capacity(), first - std::min<std::uint64_t>(first, finished_));
      count = std::clamp<std::uint64_t>(std::min(room, clusters_ - first) / (2 * workers_), 1, wanted);
    } while (!started_.compare_exchange_weak(first, first + count));
    return {first, first + count};
  }
  void retire(std::uint64_t clusters) { finished_ += clusters; }

  bool faulted() const { return context_.lowest_faulted_block != LaunchContext::no_block; }
  void record(const Fault& fault, const Cluster& cluster) {
    const std::scoped_lock lock(mutex_);
    if (cluster.first_block() >= context_.lowest_faulted_block) return;
    context_.lowest_faulted_block = cluster.first_block();
    fault_ = report(fault, context_, cluster.current());
    faulting_instruction_ = fault.instruction;
  }
  void add_fault_to(LaunchResult& result) const {
    result.fault = fault_;
    result.faulting_instruction = faulting_instruction_;
  }

  // The epoch advances whenever a cluster starts, ends or is seen to have changed.
  std::uint64_t epoch() const { return started_ + finished_ + changes_; }
  void note_change() { ++changes_; }
  // Records that a cluster made no progress throughout an epoch. Returns true if none did, and no other can start.
  bool note_stuck(std::uint64_t cluster, std::uint64_t during) {
    const std::scoped_lock lock(mutex_);
    if (during != epoch()) return false;
    if (std::exchange(stuck_epoch_, during) != during) stuck_.clear();
    stuck_.insert(cluster);
    const bool all = stuck_.size() == started_ - finished_ && !has_room() && during == epoch();
    return all && cluster == *stuck_.begin() && !faulted();
  }
  Fault deadlock_of(Cluster& cluster) const { return residency_.explain(cluster.deadlock(), started_); }

 private:
  std::uint64_t capacity() const { return residency_.most_clusters(); }

  LaunchContext& context_;
  const std::uint64_t clusters_;
  const Residency residency_;
  const std::uint64_t workers_;
  std::atomic<std::uint64_t>& started_;
  std::atomic<std::uint64_t>& finished_;
  std::atomic<std::uint64_t> changes_ = 0;

  std::mutex mutex_;
  std::optional<support::Diagnostic> fault_;
  const isa::Instruction* faulting_instruction_ = nullptr;
  std::uint64_t stuck_epoch_ = 0;
  std::set<std::uint64_t> stuck_;
};

// One host thread's share of a launch.
class Worker {
 public:
  Worker(LaunchContext& context, Dispatcher& dispatcher) : context_(context), dispatcher_(dispatcher) {}

  void run() {
    while (!residents_.empty() || admit()) {
      while (context_.program.interleaved && residents_.size() < interleaved_clusters && dispatcher_.has_room() &&
             admit()) {
      }
      const std::size_t before = residents_.size();
      std::erase_if(residents_, [this](Resident& resident) { return !take_turn(resident); });
      if (residents_.size() < before) continue;
      // All residents are waiting, perhaps for clusters that have not started. Doubling their number starts those in a
      // few rounds.
      report_retired();
      for (std::size_t i = 0; i < before && (!batch_.empty() || dispatcher_.has_room()); ++i) admit();
      // On a busy host a yield costs a whole time slice, so yield only if no cluster is making progress.
      if (std::ranges::all_of(residents_, &Resident::is_unchanged)) std::this_thread::yield();
    }
  }

  void add_to(LaunchResult& result) {
    for (const std::unique_ptr<Cluster>& cluster : clusters_) {
      for (BlockState* state : cluster->blocks()) {
        result.counters += state->counters;
        result.tallies.resize(state->tallies.size());
        std::ranges::transform(result.tallies, state->tallies, result.tallies.begin(), std::plus());
        std::ranges::move(state->output, std::back_inserter(result.output));
      }
    }
  }

 private:
  struct Resident {
    Cluster* cluster = nullptr;
    std::uint32_t suspensions = 0;
    std::uint32_t suspensions_since_fault = 0;
    // These three date from the last progress check.
    std::uint64_t digest = 0;
    std::uint64_t epoch = 0;
    bool is_unchanged = false;
  };

  void report_retired() {
    if (retired_ != 0) dispatcher_.retire(std::exchange(retired_, 0));
  }

  std::uint64_t batch_size() const {
    // Claim one cluster at first, when their cost is unknown, and also once clusters have waited for one another, since
    // those are better spread over the workers.
    if (clusters_.size() != 1 || !residents_.empty()) return 1;
    std::uint64_t instructions = 0;
    for (const BlockState* state : clusters_.front()->blocks()) instructions += state->counters.warp_instructions;
    return 1 + batch_instructions / (1 + instructions / admitted_);
  }

  bool admit() {
    if (batch_.empty()) {
      report_retired();
      batch_ = dispatcher_.claim(batch_size());
    }
    const std::uint64_t next = cluster_at(context_, batch_.next);
    if (dispatcher_.faulted() && first_block_of(context_, next) >= context_.lowest_faulted_block) batch_ = {};
    if (batch_.empty()) return false;
    ++batch_.next;
    ++admitted_;
    if (idle_.empty()) idle_.push_back(clusters_.emplace_back(std::make_unique<Cluster>(context_)).get());
    residents_.push_back({idle_.back()});
    idle_.pop_back();
    residents_.back().cluster->start(next);
    return true;
  }

  // Returns whether the cluster stays resident.
  bool take_turn(Resident& resident) {
    Cluster& cluster = *resident.cluster;
    try {
      const Cluster::Outcome outcome = cluster.run();
      if (outcome == Cluster::Outcome::suspended && worth_resuming(resident)) return true;
      if (outcome == Cluster::Outcome::finished) idle_.push_back(&cluster);
    } catch (const Fault& fault) {
      dispatcher_.record(fault, cluster);
    }
    ++retired_;
    return false;
  }

  bool worth_resuming(Resident& resident) {
    Cluster& cluster = *resident.cluster;
    const std::uint64_t index = cluster.first_block();
    if (dispatcher_.faulted()) {
      return index < context_.lowest_faulted_block && ++resident.suspensions_since_fault < suspensions_after_fault;
    }
    const std::uint32_t interval = context_.program.interleaved ? turns_per_check : suspensions_per_check;
    if (++resident.suspensions % interval != 0) return true;
    const std::uint64_t digest = cluster.digest();
    resident.is_unchanged = std::exchange(resident.digest, digest) == digest;
    if (!resident.is_unchanged) {
      dispatcher_.note_change();
    } else if (dispatcher_.note_stuck(index, resident.epoch) && !context_.memory.wait_for_host(resident.epoch)) {
      throw dispatcher_.deadlock_of(cluster);
    }
    resident.epoch = dispatcher_.epoch();
    return true;
  }

  LaunchContext& context_;
  Dispatcher& dispatcher_;
  std::vector<std::unique_ptr<Cluster>> clusters_;
  std::vector<Cluster*> idle_;
  std::vector<Resident> residents_;
  Batch batch_;
  std::uint64_t admitted_ = 0;
  std::uint64_t retired_ = 0;  // since the dispatcher was last told
};

}  // namespace

std::uint64_t usable_workers(const LaunchContext& context, std::uint32_t workers) {
  const std::uint32_t cores = support::host_cores();
  return std::min<std::uint64_t>({workers == 0 ? cores : workers, cores, context.clusters().count()});
}

LaunchResult run_grid(LaunchContext& context, std::uint32_t workers) {
  const std::uint64_t count = usable_workers(context, workers);
  LaunchProgress unwatched;
  Dispatcher dispatcher(context, context.options.progress != nullptr ? *context.options.progress : unwatched, count);
  LaunchResult result;
  std::mutex merging;
  const auto work = [&](std::uint64_t) {
    Worker worker(context, dispatcher);
    try {
      worker.run();
    } catch (...) {
      context.lowest_faulted_block = 0;  // the others must not wait for this worker's blocks
      throw;
    }
    const std::scoped_lock lock(merging);
    worker.add_to(result);
  };
  if (count == 1) {
    work(0);
  } else {
    support::with_threads(static_cast<std::uint32_t>(count), [&] { support::run_in_parallel(count, work); });
  }

  dispatcher.add_fault_to(result);
  // What higher blocks printed depends on when they saw the stop flag.
  std::erase_if(result.output, [&](const PrintedText& text) {
    return first_block_of_cluster_with(context, text.block) > context.lowest_faulted_block;
  });
  std::ranges::stable_sort(result.output, {}, &PrintedText::block);
  return result;
}

}  // namespace ptxemu::emulator
