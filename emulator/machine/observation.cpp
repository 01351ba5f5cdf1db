#include "emulator/machine/observation.h"

#include <utility>

#include "emulator/machine/block_state.h"
#include "emulator/machine/cluster_addresses.h"
#include "isa/sass/driver_constants.h"

namespace ptxemu::emulator {
namespace {

AccessEvent event_of(const Request& request) {
  AccessEvent event{lane_bit[request.thread.lane], request.access, request.space, request.size};
  event.addresses[request.thread.lane] = request.address;
  event.cluster_wide = request.cluster_wide;
  return event;
}

// All replicas start the same blocks in the same order, and the first to reach a block claims it.
bool claim_next_block(LaunchContext& context) {
  if (context.claimed_blocks == nullptr) return true;
  std::uint64_t earlier = context.started_blocks++;
  return context.claimed_blocks->compare_exchange_strong(earlier, context.started_blocks);
}

}  // namespace

void Observation::report_to(std::span<Observer* const> observers) {
  observers_ = observers;
  for (auto* list : {&instruction_observers_, &result_observers_, &access_observers_, &mechanics_observers_}) {
    list->clear();
  }
  for (Observer* observer : observers) {
    const Interests interests = observer->interests();
    if (interests.instructions) instruction_observers_.push_back(observer);
    if (interests.results) result_observers_.push_back(observer);
    if (interests.accesses) access_observers_.push_back(observer);
    if (interests.mechanics) mechanics_observers_.push_back(observer);
    strict_addresses_ |= interests.strict_addresses;
  }
}

void Observation::start_block() {
  if (!claim_next_block(block_.context)) return report_to({});
  if (!is_watched()) report_to(block_.context.options.observers);
  const Placement& placement = block_.placement;
  const std::uint32_t sm = placement.sm(block_.context);
  const std::uint32_t first_warp = placement.first_warp(block_.context);
  steps_ = {};
  postponed_.clear();
  for (std::uint32_t warp = 0; warp < block_.context.warps_per_block(); ++warp) {
    issued_[warp] = {.block = placement.block, .sm = sm, .warp = first_warp + warp, .warp_in_block = warp};
  }
  for (Observer* observer : observers_) observer->on_block_start(placement.block);
}

void Observation::end_block() const {
  for (Observer* observer : observers_) observer->on_block_end(block_.placement.block);
}

void Observation::issue(const DecodedInstruction& decoded, const LaneSet& lanes) {
  const Frame& frame = *block_.frame;
  const auto index = static_cast<std::uint32_t>(&decoded - block_.context.program.instructions.data());
  for (const std::uint32_t warp : lanes.warps()) {
    WarpEvent& event = issued_[warp];
    event.step = steps_[warp]++;
    event.function = frame.routine->function;
    event.call_depth = frame.depth;
    event.instruction = decoded.instruction;
    event.reached = lanes[warp];
    event.mask = lanes[warp] & (decoded.guard ? block_.registers.predicate(warp, *decoded.guard) : all_lanes);
    event.registers = {block_.registers, frame.routine->registers, warp};
    event.frame = &frame;
    event.decoded = index;
    for (Observer* observer : instruction_observers_) observer->on_instruction(event);
  }
  for (Observer* observer : mechanics_observers_) observer->on_issue(event_for(lanes, frame), index);
}

void Observation::complete(const LaneSet& lanes) const {
  for (Observer* observer : result_observers_) {
    for (const std::uint32_t warp : lanes.warps()) {
      if (issued_[warp].mask != 0) observer->on_result(issued_[warp]);
    }
  }
}

void Observation::postpone(const LaneSet& lanes) {
  if (result_observers_.empty()) return;
  for (const std::uint32_t warp : lanes.warps()) {
    if (issued_[warp].mask != 0) postponed_.push_back({block_.frame, issued_[warp]});
  }
}

void Observation::resume(const LaneSet& lanes) {
  if (postponed_.empty()) return;
  for (Postponed& waiting : postponed_) {
    WarpEvent event = waiting.event;
    event.mask &= lanes[event.warp_in_block];
    if (event.mask == 0 || waiting.frame != block_.frame) continue;
    waiting.event.mask &= ~event.mask;
    for (Observer* observer : result_observers_) observer->on_result(event);
  }
  std::erase_if(postponed_, [](const Postponed& waiting) { return waiting.event.mask == 0; });
}

void Observation::access(std::uint32_t warp, const AccessEvent& event) const {
  const auto tell = [&](const AccessEvent& resolved) {
    for (Observer* observer : access_observers_) observer->on_access(issued_[warp], resolved);
  };
  const bool may_be_remote = event.space == isa::Space::shared && block_.cluster.size() > 1;
  const auto has_high_bits = [&] {
    return block_.context.program.is_machine_code() && event.space != isa::Space::global &&
           std::ranges::any_of(event.addresses,
                               [](std::uint64_t address) { return address >> isa::sass::offset_bits != 0; });
  };
  if (event.space != isa::Space::generic && event.space != isa::Space::param && !may_be_remote && !has_high_bits())
    return tell(event);

  AccessEvent part = event;
  Lanes<std::pair<isa::Space, std::optional<std::uint64_t>>> homes{};
  for (const std::uint32_t lane : SetBits(event.mask)) {
    const auto [space, address] = block_.memory.resolve(
        {.space = event.space, .address = event.addresses[lane], .cluster_wide = event.cluster_wide});
    const auto rank = space == isa::Space::shared ? remote_rank_of(address) : std::nullopt;
    const bool remote = rank && *rank < block_.cluster.size();
    homes[lane].first = space;
    if (remote && *rank != block_.rank) homes[lane].second = block_.cluster[*rank]->placement.block;
    part.addresses[lane] = remote ? owners_address(address) : address;
  }
  for (LaneMask rest = event.mask; rest != 0; rest &= ~part.mask) {
    const auto home = homes[*SetBits(rest)];
    part.space = home.first;
    part.owner = home.second;
    part.mask = 0;
    for (const std::uint32_t lane : SetBits(rest)) part.mask |= homes[lane] == home ? lane_bit[lane] : 0;
    tell(part);
  }
}

void Observation::access(const Request& request, bool spill) const {
  if (!wants_accesses()) return;
  AccessEvent event = event_of(request);
  event.spill = spill;
  access(request.thread.warp, event);
}

void Observation::read_tensor_map(const Request& request) const {
  AccessEvent event = event_of(request);
  event.of_tensor_map = true;
  access(request.thread.warp, event);
}

void Observation::copy(const Request& to, const Request& from) const {
  if (!wants_accesses()) return;
  access(from);
  AccessEvent event = event_of(to);
  event.copied = true;
  access(to.thread.warp, event);
}

BlockEvent Observation::event_for(const LaneSet& lanes, const Frame& frame) const {
  return {block_.placement.block, lanes, frame, block_.registers};
}

void Observation::run(const Op& op, const LaneSet& lanes) const {
  for (Observer* observer : mechanics_observers_) observer->on_op(event_for(lanes, *block_.frame), op);
}

void Observation::leave(const Segment& segment, const LaneSet& lanes) const {
  for (Observer* observer : mechanics_observers_) observer->on_exit(event_for(lanes, *block_.frame), segment);
}

void Observation::call(const Frame& callee, const LaneSet& lanes) const {
  for (Observer* observer : mechanics_observers_) observer->on_call(event_for(lanes, callee));
}

void Observation::return_from(const Frame& callee, const LaneSet& lanes) const {
  for (Observer* observer : mechanics_observers_) observer->on_return(event_for(lanes, callee));
}

void Observation::collective(const LaneSet& lanes, const Slot& members) const {
  for (Observer* observer : mechanics_observers_) observer->on_collective(event_for(lanes, *block_.frame), members);
}

void Observation::barrier(const LaneSet& lanes, BarrierEvent event) const {
  for (Observer* observer : mechanics_observers_) observer->on_barrier(event_for(lanes, *block_.frame), event);
}

void Observation::mbarrier(ThreadId thread, MbarrierEvent event) const {
  for (Observer* observer : mechanics_observers_) observer->on_mbarrier(block_.placement.block, thread, event);
}

void Observation::heap(std::uint32_t warp, HeapEvent event) const {
  for (Observer* observer : mechanics_observers_) observer->on_heap(issued_[warp], event);
}

}  // namespace ptxemu::emulator
