#include "emulator/decode/program_builder.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <ranges>
#include <string>
#include <utility>

#include "emulator/decode/copy_propagation.h"
#include "emulator/decode/interleaving.h"
#include "emulator/decode/lowering.h"
#include "isa/machine_code.h"
#include "isa/polling.h"
#include "isa/validation/validator.h"

namespace ptxemu::emulator {
namespace {

std::uint32_t physical_registers_of(const isa::Module& module, std::span<const isa::FunctionId> functions) {
  std::uint32_t most = 0;
  for (const isa::FunctionId id : functions)
    most = std::max(most, module.functions[id].allocated_registers.value_or(0));
  return most;
}

void find_states(const Slots& slots, std::uint32_t registers, std::span<std::uint32_t> words) {
  for (std::size_t i = 0; i < std::min(slots.size(), words.size()); ++i) words[i] = state_offset(slots[i], registers);
}

template <class... Kinds>
bool is_one_of(const Exit& exit) {
  return (std::holds_alternative<Kinds>(exit) || ...);
}

}  // namespace

ProgramBuilder::ProgramBuilder(const isa::Module& module, const isa::CallGraph& calls,
                               std::span<const isa::FunctionId> functions, const DeviceVariables& variables,
                               memory::GenericAddresses generic, const DecodeOptions& options)
    : instruction_set_(options.instruction_set),
      uneven_turns_(options.stress.uneven_turns),
      program_{.module = &module, .host = options.host, .interleaved = options.stress.interleaved},
      slots_(program_,
             options.ignore_allocation && !module.is_machine_code ? 0 : physical_registers_of(module, functions)),
      storage_(program_, slots_, functions, calls, variables, options),
      generic_(generic) {
  lay_out_machine_kernel(program_, variables, generic);
}

Program ProgramBuilder::build() && {
  for (Routine& routine : program_.routines) add_function(routine);
  skip_empty_jumps();
  for (const DecodedInstruction& decoded : program_.instructions)
    program_.tallies_by_opcode[decoded.instruction->mnemonic.opcode()].push_back(decoded.tally);
  for (Op& op : program_.ops) {
    find_states(op.results, program_.rows, op.result_states);
    find_states(op.sources, program_.rows, op.source_states);
  }
  return std::move(program_);
}

std::vector<UnsupportedInstruction> ProgramBuilder::survey() && {
  std::vector<UnsupportedInstruction> unsupported;
  // Reasons are cached: a module may repeat an undecodable instruction thousands of times, and each error searches the
  // text for its line.
  std::map<std::string, std::string> reasons_by_mnemonic;
  for (Routine& routine : program_.routines) {
    routine_ = &routine;
    for (const isa::Instruction& instruction : routine.function->body) {
      const std::string& mnemonic = instruction.mnemonic.text();
      if (const auto known = reasons_by_mnemonic.find(mnemonic); known != reasons_by_mnemonic.end()) {
        unsupported.push_back({routine.function, &instruction, known->second});
        continue;
      }
      try {
        require_known(instruction);
        for (const isa::Instruction& step : isa::steps_of(instruction)) lower(step, instruction);
      } catch (const support::Error& error) {
        unsupported.push_back({routine.function, &instruction, error.what()});
        if (!instruction.machine &&
            (instruction.form == nullptr || instruction_set_.decoder_for(instruction) == nullptr))
          reasons_by_mnemonic[mnemonic] = error.what();
      }
      program_.ops.clear();
      pending_exits_.clear();
    }
  }
  return unsupported;
}

bool ProgramBuilder::propagate_copy(const isa::Instruction& instruction, const Slots& to, const Slots& from) {
  if (instruction.operands.empty() || instruction.operands.front().terms.size() != 1) return false;
  const isa::Operand& result = instruction.operands.front();
  const auto* reference = result.terms.front().as<isa::RegisterRef>();
  if (result.role != isa::Role::write || reference == nullptr || reference->id >= copy_candidates_.size() ||
      !copy_candidates_[reference->id]) {
    return false;
  }
  const Slot own = routine_->registers[reference->id];
  if (to.size() != own.words) return false;
  for (std::uint32_t word = 0; word < own.words; ++word) {
    if (to[word] != own.part(word) || from[word] != from.front().part(word) || !slots_.is_fixed(from[word]))
      return false;
  }
  routine_->registers[reference->id] = from.front().part(0, own.words);
  return true;
}

Slot ProgramBuilder::carry() {
  if (!program_.carry) program_.carry = slots_.fresh(0);
  return *program_.carry;
}

Slot ProgramBuilder::clock() {
  if (!clock_) clock_ = slots_.fresh_counter();
  return *clock_;
}

// Segments are numbered in scheduling order. That is the order of the blocks, with a loop's back edge after its last
// block.
void ProgramBuilder::add_function(Routine& routine) {
  routine_ = &routine;
  latest_ = nullptr;
  edges_.clear();
  if (!routine.function->is_defined) instruction_set_.emit_system_function(*this);
  const isa::ControlFlowGraph graph = isa::control_flow_of(*routine.function);
  copy_candidates_ = copy_candidates(*routine.function, graph);
  std::vector<SegmentId> first_segment(graph.blocks.size());
  std::vector<SegmentId> next_iteration(graph.blocks.size());  // by the loop's header
  routine.entry = static_cast<SegmentId>(program_.segments.size());
  for (std::uint32_t position = 0; position < graph.order.size(); ++position) {
    const isa::BlockId id = graph.order[position];
    first_segment[id] = static_cast<SegmentId>(program_.segments.size());
    add_block(graph, id);
    for (auto loop = graph.blocks[id].loop; loop && graph.loops[*loop].end == position + 1;
         loop = graph.loops[*loop].parent) {
      const isa::BlockId header = graph.loops[*loop].header;
      next_iteration[header] = close_segment(end_of_iteration(graph, graph.loops[*loop]));
      program_.segments.back().successors = {first_segment[header]};
    }
  }
  for (const Edge& edge : edges_) {
    const bool backward = first_segment[edge.to] <= first_segment[edge.from];
    program_.segments[edge.segment].successors[edge.successor] =
        backward ? next_iteration[edge.to] : first_segment[edge.to];
  }
}

void ProgramBuilder::add_block(const isa::ControlFlowGraph& graph, isa::BlockId id) {
  const isa::BasicBlock& block = graph.blocks[id];
  for (std::uint32_t index = block.begin; index < block.end; ++index) {
    if (!add_instruction(routine_->function->body[index], id, block)) return;
  }
  if (block.successors.empty()) {
    close_segment(exits::Return{});
  } else {
    add_edge(close_segment(exits::Jump{}), id, block.successors.back());
  }
}

Exit ProgramBuilder::end_of_iteration(const isa::ControlFlowGraph& graph, const isa::Loop& loop) const {
  const isa::Function& function = *routine_->function;
  const bool spins = isa::is_spin(function, graph, loop);
  if (!program_.is_machine_code()) return spins ? Exit(exits::Spin{}) : exits::NextIteration{};
  // Machine code has no volatile form of a load from shared memory.
  if (spins) return exits::Yield{};
  return exits::NextIteration{.holds_warps = !isa::gives_way(function, graph, loop)};
}

std::optional<Slot> ProgramBuilder::guard_of(const isa::Instruction& instruction) const {
  if (!instruction.guard) return std::nullopt;
  Slot guard = routine_->registers[instruction.guard->predicate];
  guard.negated = instruction.guard->negated;
  return guard;
}

bool ProgramBuilder::add_instruction(const isa::Instruction& instruction, isa::BlockId id,
                                     const isa::BasicBlock& block) {
  require_known(instruction);
  const std::optional<Slot> guard = guard_of(instruction);
  const std::uint32_t tally = guard ? program_.tallies++ : no_tally;
  program_.instructions.push_back({.instruction = &instruction,
                                   .guard = guard,
                                   .first_op = static_cast<std::uint32_t>(program_.ops.size()),
                                   .tally = tally});
  latest_ = &instruction;
  if (!instruction.machine || !instruction.machine->reads_guard)
    return add_steps(isa::steps_of(instruction), guard, tally, id, block);

  add_steps({}, guard, tally, id, block);
  return std::ranges::all_of(instruction.machine->steps, [&](const isa::Instruction& step) {
    return add_steps({&step, 1}, guard_of(step), no_tally, id, block);
  });
}

void ProgramBuilder::guard_ops(std::size_t first_op, Slot guard, std::uint32_t tally) {
  // Its threads are counted even if it does nothing.
  if (first_op == program_.ops.size())
    add_op({{Primitive::nothing, [](const Op&, BlockState&, const LaneSet&) {}}, {}, {}, {}, latest_});
  Op& first = program_.ops[first_op];
  first.guard = guard;
  first.guarded_ops = static_cast<std::uint32_t>(program_.ops.size() - first_op);
  first.tally = tally;
}

bool ProgramBuilder::add_steps(std::span<const isa::Instruction> steps, std::optional<Slot> guard, std::uint32_t tally,
                               isa::BlockId id, const isa::BasicBlock& block) {
  const std::size_t first_op = program_.ops.size();
  pending_exits_.clear();
  for (const isa::Instruction& step : steps) {
    std::vector<IgnoredOperand> ignored = lower(step, *latest_);
    if (&step == latest_) program_.instructions.back().ignored = std::move(ignored);
  }
  if (program_.interleaved && latest_->memory.is_strong_access() && pending_exits_.empty()) {
    shuffle_atomics(std::span(program_.ops).subspan(first_op));
    end_segment_with(exits::Yield{uneven_turns_});
  }
  if (pending_exits_.empty()) {
    if (guard) guard_ops(first_op, *guard, tally);
    return true;
  }
  if (pending_exits_.back().end_op != program_.ops.size()) end_segment_with(exits::Jump{});

  // Steps that end a segment are guarded by a branch around them.
  if (guard) {
    const SegmentId test = close_segment(exits::Branch{*guard, tally}, first_op);
    program_.segments[test].successors = {test + 1, test + 1 + static_cast<SegmentId>(pending_exits_.size())};
  }
  const isa::ControlFlow control = steps.back().control;
  const bool branches = isa::is_jump(control);
  const bool continues = !branches && control != isa::ControlFlow::ret && control != isa::ControlFlow::exit;
  using Completion = DecodedInstruction::Completion;
  program_.instructions.back().completion = continues ? Completion::on_resuming : Completion::never;

  for (auto& [exit, end_op] : pending_exits_) {
    const SegmentId segment = close_segment(std::move(exit), end_op);
    if (continues) program_.segments[segment].successors = {segment + 1};
    const std::size_t targets = branches ? block.successors.size() - (guard ? 1 : 0) : 0;
    for (std::size_t i = 0; i < targets; ++i) add_edge(segment, id, block.successors[i]);
  }
  return continues || guard;
}

void ProgramBuilder::require_known(const isa::Instruction& instruction) const {
  if (!instruction.machine && instruction.form == nullptr)
    throw support::Error(isa::explain_unknown(*program_.module, instruction));
  if (!instruction.machine || instruction.machine->unsupported.empty()) return;
  Lowering::refuse(*program_.module, instruction, instruction.machine->unsupported);
}

std::vector<IgnoredOperand> ProgramBuilder::lower(const isa::Instruction& step, const isa::Instruction& owner) {
  Lowering lowering(*this, step, owner);
  const InstructionSet::Decode decode = instruction_set_.decoder_for(step);
  if (decode == nullptr) lowering.unsupported();
  decode(lowering);
  if (!lowering.untaken().empty()) lowering.unsupported(fmt::format(".{} is not emulated", lowering.untaken().front()));
  return lowering.ignored_operands();
}

SegmentId ProgramBuilder::close_segment(Exit exit, std::size_t end_op) {
  std::vector<Segment>& segments = program_.segments;
  const Segment& segment =
      segments.emplace_back(Segment{.first_op = segments.empty() ? 0 : segments.back().end_op,
                                    .end_op = static_cast<std::uint32_t>(end_op),
                                    .first_instruction = segments.empty() ? 0 : segments.back().end_instruction,
                                    .end_instruction = static_cast<std::uint32_t>(program_.instructions.size()),
                                    .tally = program_.tallies++,
                                    .instruction = latest_,
                                    .exit = std::move(exit)});
  for (DecodedInstruction& decoded : std::span(program_.instructions).subspan(segment.first_instruction)) {
    if (!decoded.guard) decoded.tally = segment.tally;
  }
  return static_cast<SegmentId>(segments.size() - 1);
}

void ProgramBuilder::add_edge(SegmentId segment, isa::BlockId from, isa::BlockId to) {
  auto& successors = program_.segments[segment].successors;
  edges_.push_back({segment, successors.size(), from, to});
  successors.push_back(0);
}

// Jumps go forward, so one backward pass resolves a chain of them.
void ProgramBuilder::skip_empty_jumps() {
  for (Segment& segment : std::views::reverse(program_.segments)) {
    for (SegmentId& successor : segment.successors) {
      const Segment& next = program_.segments[successor];
      const bool empty = next.first_op == next.end_op && next.first_instruction == next.end_instruction;
      if (empty && is_one_of<exits::Jump>(next.exit)) successor = next.successors.front();
    }
  }
}

}  // namespace ptxemu::emulator
