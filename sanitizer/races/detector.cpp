#include "sanitizer/races/detector.h"

#include <algorithm>
#include <ranges>
#include <string>
#include <string_view>

#include "emulator/machine/call_stack.h"

namespace ptxemu::sanitizer {
namespace {

using isa::Space;

// These limits apply to each line, separately for reads and for writes.
constexpr std::size_t most_shared_records = 512;
constexpr std::size_t most_global_records = 64;

// A quick test that looks at no individual threads. It settles nearly all accesses.
bool is_plainly_ordered(const AccessRecord& earlier, const AccessRecord& later, const BlockOrder& order) {
  if (earlier.block != later.block || earlier.shape.asynchronous) return false;
  if (earlier.time < order.epoch()) return true;
  if (earlier.warp() != later.warp()) return false;
  if (earlier.time < order.epoch_of(later.warp())) return true;
  const AccessRecord::Shape& a = earlier.shape;
  const AccessRecord::Shape& b = later.shape;
  if (a.first_thread != b.first_thread || a.step != b.step) return false;
  return a.step != 0 ? a.first_byte == b.first_byte : a.threads == 1 && b.threads == 1;
}

std::string_view action_of(const AccessRecord& record, bool writes) {
  if (record.shape.asynchronous) return writes ? "asynchronous store" : "asynchronous load";
  return record.shape.atomic ? "atomic access" : writes ? "store" : "load";
}

std::string hint_for(const AccessRecord& earlier, const AccessRecord& later, bool same_instruction) {
  if (same_instruction) return "let one thread store, or make the store volatile or atomic";
  if (earlier.shape.asynchronous) {
    return "wait for the asynchronous access to complete; if another thread issued it, synchronise after that wait";
  }
  if (earlier.is_strong() && later.is_strong()) return "the scope of each must include the other's thread";
  if (earlier.block != later.block) {
    return "between blocks, make both atomic, or order them with a release and an acquire: a fence on each side";
  }
  if (earlier.warp() != later.warp()) return "is a bar.sync (__syncthreads) missing?";
  // Only the first pair of threads is reported, and others may lie in different warps.
  return "is a bar.sync (__syncthreads) missing, or a bar.warp.sync (__syncwarp) if each warp keeps to its own data?";
}

}  // namespace

RaceDetector::RaceDetector(const emulator::LaunchContext& context, Reporter& reporter)
    : program_(context.program), reporter_(reporter), ordering_(context) {}

void RaceDetector::start_block(std::uint64_t block) {
  ordering_.start_block(block);
  shared_[block].for_each([](auto& page) {
    for (History& history : page) history.clear();
  });
}

void RaceDetector::end_block(std::uint64_t block) {
  ordering_.end_block(block);
  shared_.retire(block);
}

RaceDetector::Probe RaceDetector::probe_for(const emulator::WarpEvent& warp, const emulator::AccessEvent& event,
                                            const isa::MemoryFacts& facts) {
  // The engine reports every mbarrier operation as atomic, but a test does not write.
  const bool writes = event.access != emulator::Access::load && facts.kind != isa::MemoryFacts::Kind::mbarrier_test;
  const bool asynchronous = (writes ? facts.writes : facts.reads) != isa::Channel::none;
  isa::Scope scope = facts.scope;
  if (asynchronous) scope = event.access == emulator::Access::atomic ? isa::Scope::device : isa::Scope::none;
  // Libraries leave an mbarrier's scope at its default even between blocks.
  if (scope != isa::Scope::none && event.space == Space::shared) scope = isa::Scope::device;

  ordering_.keep_in_step(warp.block, warp.warp_in_block);
  // A strong write advances the time, so that timestamps tell which strong reads came after it.
  if (writes && scope != isa::Scope::none) ordering_.tick();
  AccessRecord record{.time = ordering_.now(), .block = static_cast<std::uint32_t>(warp.block), .site = warp.decoded};
  record.shape.scope = static_cast<std::uint32_t>(scope);
  record.shape.asynchronous = asynchronous;
  record.shape.atomic = event.access == emulator::Access::atomic && writes && scope != isa::Scope::none;
  return {.record = record, .writes = writes, .space = event.space, .order = ordering_.of(warp.block)};
}

void RaceDetector::access(const emulator::WarpEvent& warp, const emulator::AccessEvent& event,
                          std::span<const LaneRun> runs) {
  const isa::MemoryFacts& facts = warp.instruction->memory;
  const bool shared = event.space == Space::shared;
  const std::uint64_t owner = event.owner.value_or(warp.block);
  Histories& histories = shared ? shared_[owner] : global_;
  const Forgetting forgetting{ordering_.isolated(), shared ? most_shared_records : most_global_records};
  Probe probe = probe_for(warp, event, facts);
  AccessRecord& record = probe.record;
  const AccessRecord::Shape kind = record.shape;
  // Without clusters, accesses to shared memory from before the last block barrier can no longer race.
  const Time horizon = shared && !ordering_.has_clusters() ? probe.order.epoch() : 0;

  // Scattered lanes miss the host's cache, so prefetch their histories to overlap the misses.
  for (const LaneRun& run : runs.first(!shared && runs.size() > 4 ? runs.size() : 0)) {
    const History& history = history_of(histories, run.line);
    __builtin_prefetch(&history.writes);
    __builtin_prefetch(&history.settled);
  }
  for (const LaneRun& run : runs) {
    const emulator::ThreadId first{warp.warp_in_block, run.first_lane};
    probe.line = run.line;
    record.bytes = run.bytes;
    record.shape = {first.linear(), run.lanes, run.first_byte(), run.step, kind.scope, kind.asynchronous, kind.atomic};
    if (kind.asynchronous) {
      const bool delivers = probe.writes && facts.writes == isa::Channel::signalled;
      record.time = ordering_.ticket_for(warp.block, first, probe.writes ? facts.writes : facts.reads,
                                         delivers ? owner : InFlight::anywhere);
    }
    History& history = history_of(histories, run.line);
    if (history.latest < horizon) history.clear();
    const bool may_clash = record.scope() == isa::Scope::device ? (history.exclusive & run.bytes) != 0
                                                                : probe.writes || !history.writes.empty();
    if (may_clash) check(probe, history);
    if (!probe.writes) {
      history.add_read(record, forgetting);
      continue;
    }
    for (std::uint32_t i = 1; run.step == 0 && i < run.lanes && !record.is_strong(); ++i) {
      const Clash clash{run.first_byte(), first.linear(), first.linear() + i};
      if (!is_duplicate(record, record, clash)) report(probe, record, true, clash);
    }
    history.add_write(record, forgetting);
  }
  if (record.is_strong() && !kind.asynchronous && !facts.uses_mbarrier()) {
    ordering_.release_and_acquire(warp, event, runs, facts);
  }
}

void RaceDetector::heap(const emulator::WarpEvent& warp, const emulator::HeapEvent& event) {
  Probe probe = probe_for(warp, {.access = emulator::Access::store}, {});
  probe.record.shape.first_thread = emulator::ThreadId{warp.warp_in_block, event.lane}.linear();
  probe.record.shape.threads = 1;
  for_each_line(event.address, event.size, [&](std::uint64_t line, ByteMask bytes) {
    if (global_.find(line / lines_per_page) == nullptr) return;
    History& history = history_of(global_, line);
    probe.line = line;
    probe.record.bytes = bytes;
    if (event.freed) check(probe, history);
    history.forget(bytes);
  });
}

void RaceDetector::check(const Probe& probe, const History& history) {
  const AccessRecord& later = probe.record;
  ByteMask observed = 0;  // bytes that a later atomic has read
  for (const AccessRecord& write : std::views::reverse(history.writes)) {
    const ByteMask bytes = write.bytes & later.bytes & (write.is_strong() ? ~observed : ~ByteMask{0});
    if (bytes == 0) continue;
    if (write.shape.atomic) observed |= bytes;
    if (!is_plainly_ordered(write, later, probe.order)) examine(probe, write, true, bytes, history);
  }
  if (!probe.writes) return;
  for (const AccessRecord& read : history.reads) {
    const ByteMask bytes = read.bytes & later.bytes;
    if (bytes != 0 && !is_plainly_ordered(read, later, probe.order)) examine(probe, read, false, bytes, history);
  }
}

void RaceDetector::examine(const Probe& probe, const AccessRecord& earlier, bool wrote, ByteMask bytes,
                           const History& history) {
  const AccessRecord& later = probe.record;
  if (are_morally_strong(earlier, later) || reporter_.has_reported(support::ErrorKind::race, earlier.site, later.site))
    return;
  // One copy may be reported in pieces that overlap.
  if (earlier.shape.asynchronous && later.shape.asynchronous && earlier.time == later.time &&
      earlier.site == later.site) {
    return;
  }
  AccessRecord::Threads theirs;
  AccessRecord::Threads ours;
  for (; bytes != 0; bytes &= bytes - 1) {
    const std::uint32_t byte = std::countr_zero(bytes);
    if (theirs == earlier.threads_at(byte) && ours == later.threads_at(byte)) continue;
    theirs = earlier.threads_at(byte);
    ours = later.threads_at(byte);
    for (Clash clash{byte, theirs.first}; clash.earlier < theirs.end; ++clash.earlier) {
      for (clash.later = ours.first; clash.later < ours.end; ++clash.later) {
        if (is_ordered(probe, clash.later, earlier, clash.earlier) || is_duplicate(earlier, later, clash)) continue;
        if (!wrote || !was_observed(probe, earlier, clash, history)) return report(probe, earlier, wrote, clash);
      }
    }
  }
}

// Whether two threads store the same value in one execution of a store. This is allowed, since Triton emits it when a
// layout replicates elements.
bool RaceDetector::is_duplicate(const AccessRecord& earlier, const AccessRecord& later, const Clash& clash) const {
  const emulator::Op* store = latest_store_.op;
  if (earlier.site != later.site || store == nullptr ||
      store->instruction != program_.instructions[later.site].instruction || earlier.time < latest_store_.time) {
    return false;
  }
  const std::uint32_t used = ~0U >> (32 - std::min(isa::bits_of(store->semantics.element), 32U));
  return std::ranges::all_of(std::span(store->sources).subspan(emulator::first_data_source), [&](emulator::Slot slot) {
    const auto word_of = [&](std::uint32_t thread) {
      return latest_store_.registers->read({thread / isa::warp_size, thread % isa::warp_size}, slot) & used;
    };
    return word_of(clash.earlier) == word_of(clash.later);
  });
}

bool RaceDetector::are_morally_strong(const AccessRecord& a, const AccessRecord& b) const {
  const isa::Scope scope = std::min(a.scope(), b.scope());
  return scope != isa::Scope::none && ordering_.domain_of(a.block, scope) == ordering_.domain_of(b.block, scope);
}

// Whether thread `earlier`'s access in the record happens before thread `later`'s access in the probe.
bool RaceDetector::is_ordered(const Probe& probe, std::uint32_t later, const AccessRecord& record,
                              std::uint32_t earlier) const {
  const emulator::ThreadId thread{later / isa::warp_size, later % isa::warp_size};
  const Clock& known = probe.order.known_to(thread);
  Time time = record.time;
  if (record.shape.asynchronous) {
    const Completion& completion = ordering_.completion_of(record.time);
    if (completion.attached != never && completion.attached < known.of(completion.mbarrier)) return true;
    if (completion.awaited == never) return false;
    time = completion.awaited;
  }
  if (record.block == probe.record.block) {
    if (earlier == later || time < probe.order.epoch()) return true;
    if (record.warp() == thread.warp && time < probe.order.epoch_of(thread.warp)) return true;
  }
  return time < known.of(agent_of_thread(record.block, earlier));
}

// A strong write is ordered before everything that follows a strong read of it, even without an acquire.
bool RaceDetector::was_observed(const Probe& probe, const AccessRecord& write, const Clash& clash,
                                const History& history) const {
  if (!write.is_strong()) return false;
  for (const AccessRecord& read : history.reads) {
    const bool follows = write.shape.asynchronous || read.time >= write.time;
    if (!follows || (read.bytes >> clash.byte & 1) == 0 || !are_morally_strong(read, write)) continue;
    const AccessRecord::Threads readers = read.threads_at(clash.byte);
    for (std::uint32_t reader = readers.first; reader < readers.end; ++reader) {
      if (is_ordered(probe, clash.later, read, reader)) return true;
    }
  }
  return false;
}

void RaceDetector::report(const Probe& probe, const AccessRecord& earlier, bool wrote, const Clash& clash) {
  const AccessRecord& later = probe.record;
  if (reporter_.has_reported(support::ErrorKind::race, earlier.site, later.site)) return;
  // An access outside any object is about to fault, so it is not reported as a race.
  const auto object = reporter_.object_at(probe.space, probe.line * line_size + clash.byte);
  if (!object) return;
  const bool frees = program_.instructions[later.site].instruction->control == isa::ControlFlow::call && probe.writes;
  reporter_.race({later.site, later.block, clash.later, frees ? "free" : action_of(later, probe.writes)},
                 {earlier.site, earlier.block, clash.earlier, action_of(earlier, wrote)}, *object,
                 hint_for(earlier, later, earlier.site == later.site && !later.is_strong()));
}

}  // namespace ptxemu::sanitizer
