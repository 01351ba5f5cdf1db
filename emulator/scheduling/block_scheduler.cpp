#include "emulator/scheduling/block_scheduler.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/mp11/algorithm.hpp>
#include <utility>

#include "emulator/decode/interleaving.h"
#include "emulator/machine/observation.h"
#include "emulator/scheduling/deadlock.h"
#include "isa/machine_code.h"

namespace ptxemu::emulator {
namespace {

constexpr std::uint64_t check_in_interval = 1 << 16;

// Calls `visit(value, lanes)` for each value that some of the lanes hold in the slot.
template <class Visitor>
void for_each_value(LaneSet lanes, RegisterFile& registers, Slot slot, Visitor visit) {
  while (!lanes.empty()) {
    const std::uint64_t value = registers.read(lanes.first(), slot);
    Row holding{};
    for (const std::uint32_t warp : lanes.warps()) holding[warp] = registers.lanes_holding(warp, slot, value);
    visit(value, lanes.where(holding, true));
    lanes = lanes.where(holding, false);
  }
}

const Routine& routine_at(const Program& program, std::uint64_t address, ThreadId thread) {
  const std::uint64_t function = (address - memory::first_function_address) / memory::function_address_step;
  if (function >= program.routine_index.size() || address % memory::function_address_step != 0) {
    throw Fault(support::ErrorKind::out_of_bounds, thread,
                fmt::format("call of {:#x}, which is not the address of a function", address));
  }
  const std::optional<std::uint32_t> index = program.routine_index[function];
  if (!index || program.routines[*index].function->is_kernel) {
    throw Fault(support::ErrorKind::trap, thread,
                fmt::format("call of {} through a pointer", program.module->functions[function].name),
                "only a .func that the module or the driver defines can be called that way");
  }
  return program.routines[*index];
}

}  // namespace

BlockScheduler::BlockScheduler(LaunchContext& context, ClusterBarrier& cluster_barrier)
    : everyone_(LaneSet::first_threads(context.threads_per_block())),
      context_(context),
      program_(context.program),
      state_(context),
      calls_(program_, state_.registers, state_.memory.local),
      paths_(program_, context.options.schedule),
      barriers_(paths_, state_.registers, live_, state_.observation.get()),
      rendezvous_(paths_, state_, live_),
      cluster_barrier_(cluster_barrier),
      register_pool_(paths_, state_),
      run_paths_(compiled_for<&run_paths<false>>(program_.host)) {
  cluster_barrier.add_block(paths_, live_);
  state_.live = &live_;
}

void BlockScheduler::start(std::uint64_t index) {
  state_.start_block(index);
  if (state_.observation) {
    run_paths_ = state_.observation->is_watched() ? &run_paths<true> : compiled_for<&run_paths<false>>(program_.host);
  }
  barriers_.reset();
  register_pool_.reset();
  live_ = everyone_;
  turns_to_skip_ = 0;
  entry_ = Position{&calls_.start(live_), program_.routines.front().entry};
  // With an instruction limit, every block must report its count from the start.
  if (context_.options.max_instructions) next_check_in_ = 0;
}

template <bool Observed>
BlockScheduler::TurnOutcome BlockScheduler::run_paths(BlockScheduler& scheduler) {
  Paths& paths = scheduler.paths_;
  Path& path = scheduler.running_;
  if (scheduler.turns_to_skip_ != 0) [[unlikely]] {
    --scheduler.turns_to_skip_;
    return TurnOutcome::polling;
  }
  if (scheduler.entry_) paths.make_ready(*std::exchange(scheduler.entry_, std::nullopt), scheduler.everyone_);
  for (paths.resume_deferred(); !scheduler.live_.empty();) {
    if (!paths.any_ready()) return paths.deferred().empty() ? TurnOutcome::parked : TurnOutcome::polling;
    paths.take_next(path);
    while (true) {
      const Segment& segment = scheduler.program_.segments[path.position.segment];
      scheduler.execute<Observed>(segment);
      if (scheduler.abandoned_) return TurnOutcome::abandoned;
      if (!scheduler.leave(segment)) break;
      if (paths.leads(path.position)) continue;
      paths.make_ready(path.position, path.lanes);
      break;
    }
  }
  scheduler.state_.end_block();
  if constexpr (Observed) scheduler.state_.observation->end_block();
  return TurnOutcome::finished;
}

template <bool Observed>
void BlockScheduler::execute(const Segment& segment) {
  const std::uint64_t instructions = segment.end_instruction - segment.first_instruction;
  if (instructions != 0) {
    state_.counters.warp_instructions += instructions * running_.lanes.warp_count();
    const std::uint32_t threads = running_.lanes.thread_count();
    state_.counters.thread_instructions += instructions * threads;
    state_.tallies[segment.tally] += threads;
    if (state_.counters.warp_instructions > next_check_in_) check_in(segment);
  }
  state_.frame = running_.position.frame;
  if constexpr (Observed) {
    run_observed(segment);
  } else {
    run_ops<false>(segment.first_op, segment.end_op);
  }
}

void BlockScheduler::run_observed(const Segment& segment) {
  Observation& observation = *state_.observation;
  const LaneSet& lanes = running_.lanes;
  // A guarded instruction that ends its segment has its ops and its exit in the next one, which has no instructions.
  if (segment.first_instruction != segment.end_instruction || std::holds_alternative<exits::Return>(segment.exit)) {
    observation.resume(lanes);
  }
  const auto first_op_of = [&](std::uint32_t index) {
    return index < segment.end_instruction ? program_.instructions[index].first_op : segment.end_op;
  };
  run_ops<true>(segment.first_op, first_op_of(segment.first_instruction));
  for (std::uint32_t index = segment.first_instruction; index < segment.end_instruction; ++index) {
    const DecodedInstruction& decoded = program_.instructions[index];
    observation.issue(decoded, lanes);
    run_ops<true>(decoded.first_op, first_op_of(index + 1));
    if (decoded.completion == DecodedInstruction::Completion::at_once) observation.complete(lanes);
    if (decoded.completion == DecodedInstruction::Completion::on_resuming) observation.postpone(lanes);
  }
  observation.leave(segment, lanes);
}

template <bool Observed>
void BlockScheduler::run_ops(std::uint32_t first, std::uint32_t end) {
  const auto run = [this](const Op& op, const LaneSet& lanes) {
    if constexpr (Observed) state_.observation->run(op, lanes);
    op.handler(op, state_, lanes);
  };
  const Op* op = program_.ops.data() + first;
  try {
    for (const Op* const stop = program_.ops.data() + end; op != stop;) {
      if (op->guarded_ops == 0) {
        run(*op, running_.lanes);
        ++op;
        continue;
      }
      const LaneSet lanes = state_.registers.lanes_where(running_.lanes, op->guard);
      const Op* const after = op + op->guarded_ops;
      state_.tallies[op->tally] += lanes.thread_count();
      for (op = lanes.empty() ? after : op; op != after; ++op) run(*op, lanes);
    }
  } catch (Fault& fault) {
    // A function that the driver supplies has no instructions, so its call is blamed.
    fault.instruction = op->instruction != nullptr ? op->instruction
                                                   : program_.segments[running_.position.frame->call_site].instruction;
    throw;
  }
}

// Called periodically to report progress, and to check the stop flag and the instruction limit.
[[gnu::noinline]] void BlockScheduler::check_in(const Segment& segment) {
  abandoned_ = context_.lowest_faulted_block < state_.cluster.front()->placement.block;
  const auto stop_here = [&](support::ErrorKind kind, std::string message, std::string hint = {}) {
    Fault fault(kind, running_.lanes.first(), std::move(message), std::move(hint));
    fault.instruction = segment.instruction;
    throw std::move(fault);
  };
  if (context_.options.stop != nullptr && *context_.options.stop)
    stop_here(support::ErrorKind::interrupted, "interrupted");
  const std::uint64_t now = state_.counters.warp_instructions;
  const std::uint64_t since_last = now - std::exchange(checked_in_at_, now);
  if (context_.options.progress != nullptr) context_.options.progress->warp_instructions += since_last;
  next_check_in_ = now + check_in_interval;
  const std::optional<std::uint64_t> limit = context_.options.max_instructions;
  if (!limit) return;
  const std::uint64_t total = context_.warp_instructions += since_last;
  if (total > *limit) {
    stop_here(support::ErrorKind::instruction_limit, fmt::format("still running after {} warp instructions", *limit),
              "is this loop endless?");
  }
  next_check_in_ = now + std::min(check_in_interval, *limit - total);
}

std::uint64_t BlockScheduler::digest() {
  std::uint64_t digest = state_.digest();
  for (const auto& paths : {paths_.deferred(), paths_.parked()}) {
    for (const Path& path : paths) digest = (digest * 31 + path.position.segment) * 1031 + path.lanes.thread_count();
  }
  return digest;
}

Fault BlockScheduler::deadlock() const {
  return describe_deadlock(state_, paths_, [this](const Path& parked) { return awaited_by(parked); });
}

std::string BlockScheduler::awaited_by(const Path& parked) const {
  const Exit& exit = paths_.exit_of(parked);
  const ThreadId thread = parked.lanes.first();
  if (const auto* collective = std::get_if<exits::Collective>(&exit))
    return rendezvous_.awaited_by(thread, *collective);
  if (const auto* count = std::get_if<exits::RegisterCount>(&exit)) return register_pool_.awaited_by(thread, *count);
  if (std::holds_alternative<exits::Barrier>(exit)) return barriers_.awaited_by(thread);
  return cluster_barrier_.awaited_by(state_.rank, thread);
}

bool BlockScheduler::leave(const Segment& segment) {
  try {
    // For this many alternatives, libstdc++'s visit calls through a table, and nothing would be inlined.
    return boost::mp11::mp_with_index<std::variant_size_v<Exit>>(
        segment.exit.index(), [&](auto index) { return leave(segment, *std::get_if<index>(&segment.exit)); });
  } catch (Fault& fault) {
    fault.instruction = segment.instruction;
    throw;
  }
}

bool BlockScheduler::leave(const Segment& segment, const exits::Jump&) { return go_to(segment.successors.front()); }

bool BlockScheduler::leave(const Segment& segment, const exits::Branch& exit) {
  // These are host branches, so the host can predict them and need not wait for the predicate.
  const auto [any_true, any_false] = running_.lanes.votes_on(state_.registers.block_row(exit.predicate.row));
  if (!(exit.predicate.negated ? any_false : any_true)) return go_to(segment.successors[1]);
  const std::uint32_t threads = running_.lanes.thread_count();
  if (!any_true || !any_false) {
    state_.tallies[exit.tally] += threads;
    return go_to(segment.successors[0]);
  }
  // The lanes that go to the earlier segment run on, and the others wait.
  const bool taken_first = segment.successors[0] < segment.successors[1];
  const LaneSet waiting = state_.registers.lanes_where(running_.lanes, exit.predicate, !taken_first);
  state_.tallies[exit.tally] += taken_first ? threads - waiting.thread_count() : waiting.thread_count();
  const Position later{running_.position.frame, segment.successors[taken_first ? 1 : 0]};
  if (program_.interleaved && !lanes_await_one_another()) [[unlikely]] {
    paths_.defer({waiting, later}, false);
  } else {
    paths_.make_ready(later, waiting);
  }
  running_.lanes = running_.lanes.without(waiting);
  return go_to(segment.successors[taken_first ? 0 : 1]);
}

bool BlockScheduler::leave(const Segment& segment, const exits::Switch& exit) {
  for_each_value(running_.lanes, state_.registers, exit.index, [&](std::uint64_t value, const LaneSet& lanes) {
    const std::uint64_t index = exit.keys.empty() ? value : std::ranges::find(exit.keys, value) - exit.keys.begin();
    if (index >= segment.successors.size()) {
      throw Fault(support::ErrorKind::out_of_bounds, lanes.first(),
                  exit.keys.empty()
                      ? fmt::format("branch to entry {} of a table of {} labels", index, segment.successors.size())
                      : fmt::format("branch to {:#x}, which is not among its targets", value));
    }
    paths_.make_ready({running_.position.frame, segment.successors[index]}, lanes);
  });
  return false;
}

bool BlockScheduler::leave(const Segment& segment, const exits::NextIteration& exit) {
  go_to(segment.successors.front());
  if (state_.polls < polls_per_turn) return true;
  // If the lanes cannot give way here, the next YIELD of an outer loop is to let them.
  state_.polls = exit.holds_warps ? polls_per_turn - 1 : 0;
  paths_.defer(running_, exit.holds_warps || context_.architecture.sm < 70);
  return false;
}

bool BlockScheduler::leave(const Segment& segment, const exits::Spin&) {
  if (context_.options.max_instructions) return go_to(segment.successors.front());
  throw Fault(
      support::ErrorKind::deadlock, running_.lanes.first(),
      "deadlock: this loop never ends, since nothing that it tests can change",
      "if it waits for another thread, make the load volatile or atomic: compilers move a plain one out of the loop");
}

bool BlockScheduler::leave(const Segment& segment, const exits::Yield& exit) {
  running_.position.segment = segment.successors.front();
  if (exit.sometimes) {
    const std::uint64_t moment = state_.placement.block << 32 ^ state_.counters.warp_instructions;
    const std::uint64_t choice = scrambled(context_.options.garbage_seed, moment);
    if (choice >> 63 != 0) return true;
    turns_to_skip_ = choice >> 58;
  }
  paths_.defer(running_, lanes_await_one_another());
  return false;
}

[[gnu::noinline]] void BlockScheduler::require_return_to_caller(Slot address) {
  const isa::Instruction& call = *program_.segments[running_.position.frame->call_site].instruction;
  for_each_value(running_.lanes, state_.registers, address, [&](std::uint64_t offset, const LaneSet& lanes) {
    if (offset == call.machine->offset + isa::machine_instruction_size) return;
    throw Fault(support::ErrorKind::out_of_bounds, lanes.first(),
                fmt::format("return to {:#x}, though the call was at {:#x}", offset, call.machine->offset),
                "has a store overwritten the return address on the stack?");
  });
}

bool BlockScheduler::leave(const Segment& segment, const exits::Return& exit) {
  Frame& frame = *running_.position.frame;
  if (frame.caller == nullptr) return leave(segment, exits::EndThread{});
  if (exit.address) require_return_to_caller(*exit.address);
  running_.position = {frame.caller, program_.segments[frame.call_site].successors.front()};
  if (state_.observation) state_.observation->return_from(frame, running_.lanes);
  calls_.leave(frame, running_.lanes);
  return true;
}

bool BlockScheduler::leave(const Segment&, const exits::EndThread&) {
  if (state_.async_copies.ever_used()) {
    running_.lanes.for_each_thread([&](ThreadId thread) { state_.async_copies.flush(thread); });
  }
  calls_.unwind(*running_.position.frame, running_.lanes);
  live_ = live_.without(running_.lanes);
  if (!paths_.parked().empty()) {
    barriers_.after_exit();
    rendezvous_.complete_collectives(running_.lanes);
  }
  cluster_barrier_.after_exit(state_.rank);
  return false;
}

bool BlockScheduler::leave(const Segment&, const exits::Call& exit) {
  for_each_value(running_.lanes, state_.registers, exit.address, [&](std::uint64_t address, const LaneSet& lanes) {
    const Routine& callee = routine_at(program_, address, lanes.first());
    Frame& frame = calls_.enter(*running_.position.frame, running_.position.segment, callee, lanes);
    if (state_.observation) state_.observation->call(frame, lanes);
    paths_.make_ready({&frame, callee.entry}, lanes);
  });
  return false;
}

bool BlockScheduler::leave(const Segment& segment, const exits::Barrier& exit) {
  return barriers_.arrive(running_, exit) && leave(segment, exits::Jump{});
}

bool BlockScheduler::leave(const Segment& segment, const exits::Collective& exit) {
  rendezvous_.arrive(running_, exit);
  return !running_.lanes.empty() && leave(segment, exits::Jump{});
}

bool BlockScheduler::leave(const Segment&, const exits::ClusterArrival&) {
  cluster_barrier_.arrive(state_.rank, running_);
  return false;
}

bool BlockScheduler::leave(const Segment&, const exits::ClusterWait&) {
  cluster_barrier_.wait(state_.rank, running_);
  return false;
}

bool BlockScheduler::leave(const Segment&, const exits::RegisterCount& exit) {
  register_pool_.request(running_, exit);
  return false;
}

}  // namespace ptxemu::emulator
