// Decodes a kernel once, counts while it runs, and multiplies out at the end.
#include "traces/profile/recorder.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "emulator/machine/launch.h"
#include "isa/allocated_form.h"
#include "isa/control_flow.h"

namespace ptxemu::traces {
namespace {

// The profile gives the gain of every cache up to this size.
std::uint32_t largest_cache(const RegisterFileModel& model) { return std::max(model.cache_entries, 16U); }

// Lengthens `sums` if it is the shorter.
void add_each(std::vector<std::uint64_t>& sums, const std::vector<std::uint64_t>& terms) {
  sums.resize(std::max(sums.size(), terms.size()));
  for (std::size_t index = 0; index < terms.size(); ++index) sums[index] += terms[index];
}

std::size_t instructions_in(const KernelListing& listing) {
  std::size_t count = 0;
  for (const FunctionListing& function : listing) count += function.instructions.size();
  return count;
}

bool has_local(const std::vector<isa::Variable>& variables) {
  return std::ranges::count(variables, isa::Space::local, &isa::Variable::space) != 0;
}

std::uint32_t bits_in_word(isa::Type type) { return isa::bytes_of(type) < 4 ? (1U << isa::bits_of(type)) - 1 : ~0U; }

}  // namespace

ProfileRecorder::ProfileRecorder(const isa::Module& module, KernelListing listing, const RegisterFileModel& model,
                                 Filter filter)
    : listing_(std::move(listing)),
      model_(model),
      filter_(std::move(filter)),
      first_records_(module.functions.size()),
      may_use_local_memory_(has_local(module.variables)),
      counted_{.kernel = module.functions[listing_.front().id].name,
               .allocator = std::string(isa::allocator_of(module)),
               .cache_entries = model.cache_entries},
      tally_(instructions_in(listing_), largest_cache(model)) {
  for (const FunctionListing& function : listing_) decode(module, function);
}

ProfileRecorder::ProfileRecorder(const ProfileRecorder* whole)
    : model_(whole->model_),
      filter_(whole->filter_),
      first_records_(whole->first_records_),
      records_(whole->records_),
      uses_(whole->uses_),
      may_use_local_memory_(whole->may_use_local_memory_),
      tally_(records_.size(), largest_cache(model_)),
      functions_(whole->functions_),
      warps_per_block_(whole->warps_per_block_) {
  counted_.registers = whole->counted_.registers;
  counted_.live.resize(whole->counted_.live.size());
  for (InstructionRecord& record : records_) record.counts = {};
}

std::unique_ptr<emulator::Observer> ProfileRecorder::split() const {
  return std::unique_ptr<ProfileRecorder>(new ProfileRecorder(this));
}

void ProfileRecorder::InstructionCounts::add(const InstructionCounts& other) {
  most_held_by_callers = std::max(most_held_by_callers, other.most_held_by_callers);
  in_callee += other.in_callee;
  skipped += other.skipped;
  idle_lanes += other.idle_lanes;
  spill_load_bytes += other.spill_load_bytes;
  spill_store_bytes += other.spill_store_bytes;
  own_local_bytes += other.own_local_bytes;
}

void ProfileRecorder::merge(Observer& part) {
  auto& other = static_cast<ProfileRecorder&>(part);
  end_blocks();
  other.end_blocks();
  for (std::size_t index = 0; index < records_.size(); ++index)
    records_[index].counts.add(other.records_[index].counts);
  executions_.resize(std::max(executions_.size(), other.executions_.size()));
  for (std::size_t slot = 0; slot < other.executions_.size(); ++slot)
    add_each(executions_[slot], other.executions_[slot]);
  add_each(counted_.live, other.counted_.live);
  counted_.whole_writes += other.counted_.whole_writes;
  counted_.divergent_writes += other.counted_.divergent_writes;
  counted_.local += other.counted_.local;
  tally_.add(other.tally_);
}

void ProfileRecorder::decode(const isa::Module& module, const FunctionListing& listing) {
  const isa::Function& function = module.functions[listing.id];
  const auto first = first_records_[listing.id] = static_cast<std::uint32_t>(records_.size());
  counted_.registers = std::max(counted_.registers, function.allocated_registers.value_or(0));
  may_use_local_memory_ |= has_local(function.variables);

  for (std::size_t index = 0; index < function.body.size(); ++index) {
    const isa::Instruction& instruction = function.body[index];
    InstructionAccesses accesses = accesses_of(module, function, instruction);
    may_use_local_memory_ |= accesses.spill || instruction.memory.space == isa::Space::local;
    const auto first_use = static_cast<std::uint32_t>(uses_.size());
    InstructionRecord record{.first_read = first_use,
                             .first_write = first_use,
                             .is_call = instruction.control == isa::ControlFlow::call,
                             .live = listing.instructions[index].counts.live,
                             .live_throughout = listing.live_throughout[index]};
    for (const RegisterAccess& access : accesses.registers) {
      uses_.push_back({access.reg, access.id, access.word, bits_in_word(function.registers[access.id].type)});
      record.first_write += access.is_write ? 0 : 1;
    }
    for (const RegisterAccess& access : accesses.uniform_registers)
      ++(access.is_write ? record.uniform.writes : record.uniform.reads);
    record.end = static_cast<std::uint32_t>(uses_.size());
    operands_.push_back({std::move(accesses.registers), index > 0 && records_.back().is_call, module.is_machine_code});
    records_.push_back(record);
  }
  for (const isa::BasicBlock& block : isa::control_flow_of(function).blocks) {
    if (block.begin != block.end) operands_[first + block.begin].clears_reuse_cache = true;
  }
}

void ProfileRecorder::on_launch(const emulator::LaunchEvent& event) {
  end_blocks();
  spare_.clear();
  functions_ = event.module.functions.data();
  warps_per_block_ = static_cast<std::uint32_t>((event.launch.block.count() + isa::warp_size - 1) / isa::warp_size);
  if (counted_.launches++ != 0) return;
  counted_.live.resize(counted_.registers + 1);
  counted_.architecture = event.architecture.name();
  counted_.grid = event.launch.grid;
  counted_.block = event.launch.block;
  counted_.blocks_per_sm = event.blocks_per_sm;
  counted_.occupancy = static_cast<double>(event.blocks_per_sm * warps_per_block_) / event.architecture.warps_per_sm;
}

inline std::uint32_t ProfileRecorder::index_of(const emulator::WarpEvent& event) {
  return first_records_[event.function - functions_] +
         static_cast<std::uint32_t>(event.instruction - event.function->body.data());
}

inline ProfileRecorder::WarpRecord& ProfileRecorder::warp_of(const emulator::WarpEvent& event) {
  if (warps_ == nullptr || event.block != block_) [[unlikely]]
    enter_block(event);
  return warps_[event.warp_in_block];
}

void ProfileRecorder::enter_block(const emulator::WarpEvent& event) {
  const auto [entry, is_new] = resident_.try_emplace(event.block);
  BlockWarps& block = entry->second;
  if (is_new) {
    if (spare_.empty()) spare_.emplace_back(warps_per_block_, WarpRecord{WarpValues(counted_.registers)});
    block = std::move(spare_.back());
    spare_.pop_back();
    std::uint32_t slot = event.warp - event.warp_in_block;
    if (executions_.size() < slot + block.size()) executions_.resize(slot + block.size());
    for (WarpRecord& warp : block) {
      executions_[slot].resize(records_.size());
      warp.executions = filter_.admits_warp(event.block, slot) ? executions_[slot].data() : nullptr;
      warp.steps_with_traffic = 0;
      ++slot;
    }
  }
  block_ = event.block;
  warps_ = block.data();
}

void ProfileRecorder::on_block_end(std::uint64_t block) {
  auto entry = resident_.extract(block);
  if (!entry) return;
  for (WarpRecord& warp : entry.mapped()) warp.values.end(tally_);
  spare_.push_back(std::move(entry.mapped()));
  warps_ = nullptr;
}

// A fault leaves blocks that never end.
void ProfileRecorder::end_blocks() {
  while (!resident_.empty()) on_block_end(resident_.begin()->first);
}

void ProfileRecorder::on_instruction(const emulator::WarpEvent& event) {
  WarpRecord& warp = warp_of(event);
  if (warp.executions == nullptr) return;
  const std::uint32_t index = index_of(event);
  InstructionRecord& record = records_[index];
  const emulator::LaneMask mask = event.mask;
  const std::uint64_t step = event.step;
  if (event.call_depth != 0 || record.is_call) [[unlikely]]
    follow_calls(event, record, warp);
  if (mask != emulator::all_lanes) {
    if (mask == 0) {
      ++record.counts.skipped;
      return;
    }
    record.counts.idle_lanes += std::popcount(~mask);
  }
  ++warp.executions[index];

  const RegisterOperand* use = uses_.data() + record.first_read;
  const RegisterOperand* const first_write = uses_.data() + record.first_write;
  const RegisterOperand* const end = uses_.data() + record.end;
  for (; use != first_write; ++use) warp.values.read(use->reg, mask, step, tally_);
  for (; use != end; ++use) warp.values.write(use->reg, mask, step, index, tally_);
}

void ProfileRecorder::follow_calls(const emulator::WarpEvent& event, InstructionRecord& record, WarpRecord& warp) {
  std::vector<std::uint32_t>& held = warp.held_by_callers;
  if (held.size() < event.call_depth + 2) held.resize(event.call_depth + 2);
  const std::uint32_t above = held[event.call_depth];
  if (record.is_call && event.mask != 0) {
    held[event.call_depth + 1] = std::min(above + record.live_throughout, counted_.registers);
  }
  if (event.call_depth == 0) return;
  ++record.counts.in_callee;
  record.counts.most_held_by_callers = std::max(record.counts.most_held_by_callers, above);
  ++counted_.live[std::min(above + record.live, counted_.registers)];
}

void ProfileRecorder::on_result(const emulator::WarpEvent& event) {
  if (warp_of(event).executions == nullptr) return;
  const InstructionRecord& record = records_[index_of(event)];
  Compression& compression = event.mask == emulator::all_lanes ? counted_.whole_writes : counted_.divergent_writes;
  for (std::uint32_t index = record.first_write; index < record.end; ++index) {
    const RegisterOperand& use = uses_[index];
    ++compression.writes[compression_of_(event.registers.word(use.id, use.word), event.mask, use.bits)];
  }
}

void ProfileRecorder::on_access(const emulator::WarpEvent& event, const emulator::AccessEvent& access) {
  const bool is_local = access.space == isa::Space::local;
  WarpRecord& warp = warp_of(event);
  if ((!is_local && !access.spill) || warp.executions == nullptr) return;
  const bool is_load = access.access == emulator::Access::load;
  LocalTraffic& local = counted_.local;
  LoadsAndStores& kind = !access.spill ? local.own : is_local ? local.spills : local.shared_spills;
  Transfers& transfers = is_load ? kind.loads : kind.stores;
  const std::uint64_t bytes = std::uint64_t{access.size} * std::popcount(access.mask);
  // One instruction may make several accesses.
  if (std::exchange(warp.steps_with_traffic, event.step + 1) != event.step + 1) ++transfers.instructions;
  transfers.bytes += bytes;
  if (is_local) transfers.sectors += local_sectors(access);
  InstructionRecord& record = records_[index_of(event)];
  (!access.spill ? record.counts.own_local_bytes
   : is_load     ? record.counts.spill_load_bytes
                 : record.counts.spill_store_bytes) += bytes;
}

std::vector<std::uint64_t> ProfileRecorder::executed_by_instruction() const {
  std::vector<std::uint64_t> executed(records_.size());
  for (const std::vector<std::uint64_t>& of_slot : executions_) add_each(executed, of_slot);
  return executed;
}

std::vector<Counts> ProfileRecorder::counts_by_instruction(const std::vector<std::uint64_t>& executed) const {
  std::vector<Counts> counts;
  for (std::size_t index = 0; index < records_.size(); ++index) {
    const InstructionRecord& record = records_[index];
    const std::uint64_t times = executed[index];
    counts.push_back(
        {.executions = times + record.counts.skipped,
         .live = std::min(record.live + record.counts.most_held_by_callers, counted_.registers),
         .warp_instructions = times + record.counts.skipped,
         .lanes = times * isa::warp_size - record.counts.idle_lanes,
         .accesses = {times * (record.first_write - record.first_read), times * (record.end - record.first_write)},
         .uniform = {times * record.uniform.reads, times * record.uniform.writes},
         .dead_writes = tally_.dead_writes(index),
         .spill_load_bytes = record.counts.spill_load_bytes,
         .spill_store_bytes = record.counts.spill_store_bytes,
         .own_local_bytes = record.counts.own_local_bytes});
  }
  return counts;
}

void ProfileRecorder::add_accesses(KernelProfile& profile) const {
  profile.by_register.resize(profile.registers);
  for (BankUse& design : profile.designs) design.banks.resize(design.layout.banks);
  for (std::uint32_t slot = 0; slot < executions_.size(); ++slot) {
    std::vector<Accesses>& registers = profile.by_warp.emplace_back(profile.registers);
    for (std::size_t index = 0; index < executions_[slot].size(); ++index) {
      for (const RegisterAccess& access : operands_[index].accesses) {
        (access.is_write ? registers[access.reg].writes : registers[access.reg].reads) += executions_[slot][index];
      }
    }
    for (std::uint32_t reg = 0; reg < profile.registers; ++reg) {
      profile.by_register[reg] += registers[reg];
      for (BankUse& design : profile.designs) design.banks[design.layout.bank_of(slot, reg)] += registers[reg];
    }
  }
}

void ProfileRecorder::add_conflicts(KernelProfile& profile, const std::vector<std::uint64_t>& executed,
                                    std::vector<Counts>& counts) const {
  for (BankUse& design : profile.designs) {
    const std::vector<Conflicts> conflicts = conflicts_of(operands_, design.layout, design.reuse);
    for (std::size_t index = 0; index < conflicts.size(); ++index) {
      design.conflicts += executed[index] * conflicts[index].with_reuse;
      design.conflicts_without_reuse += executed[index] * conflicts[index].without_reuse;
      design.reuse_hits += executed[index] * conflicts[index].reuse_hits;
      if (&design == profile.designs.data()) counts[index].conflicts = executed[index] * conflicts[index].with_reuse;
    }
  }
}

KernelProfile ProfileRecorder::profile() {
  end_blocks();
  KernelProfile profile = counted_;
  profile.values = tally_.summary();
  profile.designs = designs_to_report(model_);
  add_accesses(profile);

  const std::vector<std::uint64_t> executed = executed_by_instruction();
  std::vector<Counts> counts = counts_by_instruction(executed);
  add_conflicts(profile, executed, counts);
  for (std::size_t index = 0; index < records_.size(); ++index) {
    const InstructionRecord& record = records_[index];
    profile.live[std::min(record.live, profile.registers)] += counts[index].executions - record.counts.in_callee;
  }
  for (const FunctionListing& function : listing_) {
    add_function(profile, function,
                 std::span(counts).subspan(first_records_[function.id], function.instructions.size()));
  }
  profile.source_lines = source_lines_of(profile.lines);
  return profile;
}

}  // namespace ptxemu::traces
