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

constexpr isa::MemoryFacts tensor_map_read{.kind = isa::MemoryFacts::Kind::load, .proxy = isa::Proxy::tensor_map};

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

RaceDetector::RaceDetector(const emulator::LaunchContext& context, Reporter& reporter, bool strong_accesses)
    : program_(context.program), reporter_(reporter), ordering_(context), roles_(context.program) {
  if (ordering_.has_clusters()) peers_.emplace(context, ordering_, reporter);
  if (ProxyFences::is_needed_by(program_)) proxies_.emplace(reporter);
  if (strong_accesses && !program_.is_machine_code() && roles_.any_is_strong()) strong_.emplace(roles_, reporter);
}

void RaceDetector::start_block(std::uint64_t block) {
  ordering_.start_block(block);
  clear(shared_[block]);
  if (peers_) peers_->start_block(block);
  if (proxies_) proxies_->start_block(block);
  if (strong_) strong_->start_block(block);
}

void RaceDetector::end_block(std::uint64_t block) {
  if (peers_) peers_->end_block(block);
  ordering_.end_block(block);
  shared_.retire(block);
  if (proxies_) proxies_->end_block(block);
  if (strong_) strong_->end_block(block);
}

Probe RaceDetector::probe_for(const emulator::WarpEvent& warp, const emulator::AccessEvent& event,
                              const isa::MemoryFacts& facts) {
  // The engine reports every mbarrier operation as atomic, but a test does not write.
  const bool writes = event.access != emulator::Access::load && facts.kind != isa::MemoryFacts::Kind::mbarrier_test;
  const bool asynchronous = (writes ? facts.writes : facts.reads) != isa::Channel::none;
  isa::Scope scope = facts.scope;
  if (asynchronous) scope = event.access == emulator::Access::atomic ? isa::Scope::device : isa::Scope::none;
  // A compare-and-swap finds out if the load that it starts from was stale.
  if (roles_[warp.decoded] == AccessRole::seed) scope = isa::Scope::device;
  // Libraries leave an mbarrier's scope at its default even between blocks.
  if (scope != isa::Scope::none && facts.uses_mbarrier()) scope = isa::Scope::device;

  ordering_.keep_in_step(warp.block, warp.warp_in_block);
  // A strong write advances the time, so that timestamps tell which strong reads came after it.
  if (writes && scope != isa::Scope::none) ordering_.tick();
  AccessRecord record{.time = ordering_.now(), .block = static_cast<std::uint32_t>(warp.block), .site = warp.decoded};
  record.shape.scope = static_cast<std::uint32_t>(scope);
  record.shape.asynchronous = asynchronous;
  record.shape.atomic = event.access == emulator::Access::atomic && writes && scope != isa::Scope::none;
  return {.record = record, .writes = writes, .space = event.space, .order = ordering_.of(warp.block)};
}

// Machine code does not mark a volatile access to shared memory. A poll may be one, and so may a store after a fence.
bool RaceDetector::may_be_volatile(const emulator::WarpEvent& warp, const emulator::AccessEvent& event,
                                   const isa::MemoryFacts& facts) {
  if (facts.order != isa::Order::weak) return false;
  return roles_[warp.decoded] == AccessRole::poll ||
         (facts.kind == isa::MemoryFacts::Kind::store &&
          ordering_.of(warp.block).has_fenced(warp.warp_in_block, event.mask));
}

void RaceDetector::access(const emulator::WarpEvent& warp, const emulator::AccessEvent& event,
                          std::span<const LaneRun> runs) {
  const bool shared = event.space == Space::shared;
  isa::MemoryFacts facts = event.of_tensor_map ? tensor_map_read : warp.instruction->memory;
  if (shared && program_.is_machine_code() && may_be_volatile(warp, event, facts)) {
    facts.order = isa::Order::relaxed;
    facts.scope = isa::Scope::block;
  }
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
    if (facts.non_coherent && !history.writes.empty()) check_unwritten(probe, history);
    if (peers_ && shared) peers_->access(record, probe.writes, owner, run.line);
    if (proxies_) proxies_->access(probe, facts, owner, forgetting);
    if (strong_) strong_->access(probe, owner, forgetting);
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
    History* const history = find_history(global_, line);
    if (history == nullptr) return;
    probe.line = line;
    probe.record.bytes = bytes;
    if (event.freed) check(probe, *history);
    history->forget(bytes);
    if (strong_) strong_->forget(line, bytes);
  });
}

void RaceDetector::check(const Probe& probe, const History& history) {
  const AccessRecord& later = probe.record;
  ByteMask observed = 0;  // bytes that a later atomic has read
  for (const AccessRecord& write : std::views::reverse(history.writes)) {
    const ByteMask bytes = write.bytes & later.bytes & (write.is_strong() ? ~observed : ~ByteMask{0});
    if (bytes == 0) continue;
    if (write.shape.atomic) observed |= bytes;
    if (!is_plainly_ordered(write, probe)) examine(probe, write, true, bytes, history);
  }
  if (!probe.writes) return;
  for (const AccessRecord& read : history.reads) {
    const ByteMask bytes = read.bytes & later.bytes;
    if (bytes != 0 && !is_plainly_ordered(read, probe)) examine(probe, read, false, bytes, history);
  }
}

// No barrier or fence makes a non-coherent load see a write of its own launch.
void RaceDetector::check_unwritten(const Probe& probe, const History& history) {
  const AccessRecord& load = probe.record;
  for (const AccessRecord& write : history.writes) {
    const auto clash = find_clash(write, load, write.bytes & load.bytes, [](const Clash&) { return true; });
    if (!clash || reporter_.has_reported(write.site, load.site)) continue;
    reporter_.conflict(
        Conflict::non_coherent, {load.site, load.block, clash->later, "non-coherent load"},
        {write.site, write.block, clash->earlier, action_of(write, true)}, probe.space,
        probe.line * line_size + clash->byte,
        "ld.global.nc, which __ldg and const __restrict__ give, is for data that the launch does not write");
  }
}

void RaceDetector::examine(const Probe& probe, const AccessRecord& earlier, bool wrote, ByteMask bytes,
                           const History& history) {
  const AccessRecord& later = probe.record;
  if (are_morally_strong(earlier, later) || reporter_.has_reported(earlier.site, later.site)) return;
  if (probe.space == Space::shared && program_.is_machine_code() &&
      (roles_[earlier.site] == AccessRole::poll || roles_[later.site] == AccessRole::poll))
    return;
  // Cooperative groups overwrite a word that a whole warp has read, with only a shuffle in between.
  if (!wrote && !earlier.shape.asynchronous && earlier.shape.step == 0 && earlier.shape.threads == isa::warp_size &&
      earlier.block == later.block && earlier.warp() == later.warp() &&
      earlier.time < ordering_.last_meeting(later.block, later.warp())) {
    return;
  }
  // One copy may be reported in pieces that overlap.
  if (earlier.shape.asynchronous && later.shape.asynchronous && earlier.time == later.time &&
      earlier.site == later.site) {
    return;
  }
  const auto clash = find_clash(earlier, later, bytes, [&](const Clash& each) {
    return !is_ordered(probe, each.later, earlier, each.earlier) && !is_duplicate(earlier, later, each) &&
           !(wrote && was_observed(probe, earlier, each, history));
  });
  if (clash) report(probe, earlier, wrote, *clash);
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
  if (!record.shape.asynchronous) return probe.order.orders(record.block, earlier, record.time, later);
  const Completion& completion = ordering_.completion_of(record.time);
  const Clock& known = probe.order.known_to({later / isa::warp_size, later % isa::warp_size});
  if (completion.attached != never && completion.attached < known.of(completion.mbarrier)) return true;
  return completion.awaited != never && probe.order.orders(record.block, earlier, completion.awaited, later);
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
  if (reporter_.has_reported(earlier.site, later.site)) return;
  const bool frees = program_.instructions[later.site].instruction->control == isa::ControlFlow::call && probe.writes;
  reporter_.conflict(
      Conflict::race, {later.site, later.block, clash.later, frees ? "free" : action_of(later, probe.writes)},
      {earlier.site, earlier.block, clash.earlier, action_of(earlier, wrote)}, probe.space,
      probe.line * line_size + clash.byte, hint_for(earlier, later, earlier.site == later.site && !later.is_strong()));
}

}  // namespace ptxemu::sanitizer
