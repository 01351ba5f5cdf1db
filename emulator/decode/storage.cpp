#include "emulator/decode/storage.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "isa/allocated_form.h"

namespace ptxemu::emulator {
namespace {

using isa::Space;

// Variables start on a multiple of this, and at least this far after the one before, so that a short overrun faults.
constexpr std::uint32_t variable_gap = 16;
// No instruction depends on a coarser alignment than that of a swizzled tile.
constexpr std::uint64_t coarsest_alignment = 1024;
// ptxas aligns dynamic shared memory to at least this.
constexpr std::uint32_t least_dynamic_alignment = 16;
// Spill arrays lie above the block's own shared memory, so that spilling shifts no other address.
constexpr std::uint64_t first_shared_spill = 1 << 20;

// Whether the operand uses only a variable's contents, so that the variable needs no address.
bool needs_no_address(const isa::Instruction& instruction, const isa::Operand& operand) {
  const isa::Opcode opcode = instruction.opcode;
  return operand.shape == isa::Operand::Shape::list ||
         (operand.shape == isa::Operand::Shape::address && (opcode == isa::Opcode::ld || opcode == isa::Opcode::st));
}

// The first address from `least` on whose remainder is that of `offset`.
std::uint64_t congruent_from(std::uint64_t least, std::uint64_t offset, std::uint64_t modulus) {
  return least + (offset - least) % modulus;
}

}  // namespace

Storage::Storage(Program& program, SlotAllocator& slots, std::span<const isa::FunctionId> functions,
                 const isa::CallGraph& calls, const DeviceVariables& device_variables, const DecodeOptions& options)
    : program_(program), slots_(slots), barely_aligned_(options.stress.barely_aligned && !program.is_machine_code()) {
  const isa::Module& module = *program.module;
  for (const auto& [variable, allocation] : device_variables)
    locations_[variable] = {variable->space, allocation.address};
  for (const isa::FunctionId id : functions) note_mentions(module.functions[id]);
  if (module.is_machine_code) machine_registers_.emplace(slots, module, functions);

  program.routine_index.resize(module.functions.size());
  for (const isa::FunctionId id : functions) {
    add_routine(id, calls.is_recursive(id), module.functions[id].allocated_registers && !options.ignore_allocation);
  }

  for (const isa::Variable& variable : module.variables) {
    if (!mentioned_.contains(&variable)) continue;
    if (variable.space == Space::constant && !variable.bank) program.constant_bytes += variable.size();
    if (variable.space != Space::local) continue;
    // The kernel's frame starts at 0, so its offsets are addresses that all functions can use.
    VariableLocation& location = locations_[&variable];
    place_in_frame(variable, program.routines.front(), location);
    location.in_frame = false;
  }
  place_shared();
}

const VariableLocation* Storage::location_of(const isa::Variable& variable) const {
  const auto found = locations_.find(&variable);
  return found == locations_.end() ? nullptr : &found->second;
}

void Storage::note_mentions(const isa::Function& function) {
  for (const isa::Instruction& instruction : function.body) {
    for (const isa::Operand& operand : instruction.operands) {
      for (const isa::Term& term : operand.terms) {
        const auto* symbol = term.as<isa::Symbol>();
        const isa::Variable* variable = symbol != nullptr ? program_.module->variable(function, *symbol) : nullptr;
        if (variable == nullptr) continue;
        mentioned_.insert(variable);
        if (!needs_no_address(instruction, operand)) address_taken_.insert(variable);
        if (operand.shape == isa::Operand::Shape::list && variable->space == Space::param) {
          largest_argument_ = std::max(largest_argument_, variable->size());
        }
      }
    }
  }
}

// Returns where the variable goes, and moves `next` past it.
std::uint64_t Storage::place_after(std::uint64_t& next, const isa::Variable& variable, std::uint64_t size) const {
  const std::uint32_t skew = barely_aligned_ ? variable.alignment() : 0;
  const std::uint64_t address = isa::round_up(next, std::max(variable.alignment() + skew, variable_gap)) + skew;
  next = address + size + variable_gap;
  return address;
}

// A variadic function's last parameter has no size of its own, and must hold whatever a call passes.
std::uint64_t Storage::size_of(const isa::Variable& variable) const {
  return variable.is_unsized() ? largest_argument_ : variable.size();
}

void Storage::add_routine(isa::FunctionId id, bool recursive, bool physical) {
  const isa::Function& function = program_.module->functions[id];
  program_.routine_index[id] = static_cast<std::uint32_t>(program_.routines.size());
  Routine& routine = program_.routines.emplace_back(Routine{.function = &function, .frame_alignment = variable_gap});

  std::vector<Slot> own;
  for (const isa::Register& reg : function.registers) {
    routine.registers.push_back(machine_registers_ ? machine_registers_->slot_of(reg)
                                                   : place_register(function, reg, physical, own));
  }
  if (function.is_kernel) place_kernel_parameters(function);
  for (const isa::Variable& variable : function.variables) {
    if (!locations_.contains(&variable)) place_variable(variable, routine, own);
    const VariableLocation* location = location_of(variable);
    routine.variables.push_back(location != nullptr && !location->addressable ? location->rows : std::nullopt);
  }
  const auto moves_the_stack = [](const isa::Instruction& instruction) {
    const isa::Opcode opcode = instruction.opcode;
    return opcode == isa::Opcode::alloca || opcode == isa::Opcode::stacksave || opcode == isa::Opcode::stackrestore;
  };
  if (std::ranges::any_of(function.body, moves_the_stack)) routine.stack_top = own.emplace_back(slots_.fresh(1));
  if (recursive) routine.saved = std::move(own);

  if (function.is_kernel || machine_registers_) return;
  for (const isa::Parameter parameter : function.parameters) {
    add_passing(routine, parameter, routine.parameters, routine.homed_parameters);
  }
  for (const isa::Parameter result : function.results)
    add_passing(routine, result, routine.results, routine.homed_results);
}

Slot Storage::place_register(const isa::Function& function, const isa::Register& reg, bool physical,
                             std::vector<Slot>& own) {
  const auto words = static_cast<std::uint8_t>(isa::words_of(reg.type));
  if (physical && reg.physical) {
    const std::uint32_t number = reg.physical->number;
    const std::uint32_t limit = words == 0 ? isa::physical_predicates : *function.allocated_registers;
    if (number < limit && words <= limit - number) return SlotAllocator::physical(number, words);
    throw support::Error(program_.module->source->diagnose(
        support::ErrorKind::invalid_ptx, function.span,
        fmt::format("{} uses {}, but has only {} {}", function.name, reg.name, limit,
                    words == 0 ? "predicates" : "registers"),
        words == 0 ? "" : fmt::format("its label {}N gives the number", isa::allocated_label_prefix)));
  }
  if (reg.module_scope) {
    const auto [entry, added] = module_registers_.try_emplace(reg.name);
    if (added) entry->second = slots_.fresh(words);
    return entry->second;
  }
  const Slot slot = slots_.fresh(words);
  append_words(own, slot);
  return slot;
}

void Storage::place_variable(const isa::Variable& variable, Routine& routine, std::vector<Slot>& own) {
  if (variable.space != Space::local && variable.space != Space::param) return;
  VariableLocation& location = locations_[&variable];
  location.space = Space::local;
  const bool passed = variable.space == Space::param;
  location.addressable =
      address_taken_.contains(&variable) || variable.is_unsized() || !(passed || isa::is_spill_array(variable));
  if (location.addressable) place_in_frame(variable, routine, location);
  if (location.addressable && !passed) return;
  const std::uint64_t words = words_in(size_of(variable));
  location.rows = slots_.fresh_words(words);
  for (std::uint32_t word = 0; word < words; ++word) own.push_back(location.rows->part(word));
}

void Storage::place_in_frame(const isa::Variable& variable, Routine& routine, VariableLocation& location) {
  location.space = Space::local;
  location.address = place_after(routine.frame_size, variable, size_of(variable));
  // The first routine is never called, so its frame is always at 0.
  location.in_frame = &routine != &program_.routines.front();
  routine.frame_alignment = std::max(routine.frame_alignment, variable.alignment());
  routine.locals.add({.name = variable.name, .address = location.address, .size = size_of(variable)});
}

void Storage::place_kernel_parameters(const isa::Function& kernel) {
  std::uint64_t next = first_kernel_parameter;
  for (std::uint32_t index = 0; index < kernel.parameters.size(); ++index) {
    const isa::Variable& variable = kernel.variables[kernel.parameters[index].index];
    const std::uint64_t address = place_after(next, variable, variable.size());
    locations_[&variable] = {.space = Space::param, .address = address, .argument = index};
    program_.parameters.push_back({.name = variable.name, .address = address, .size = variable.size()});
  }
}

void Storage::add_passing(const Routine& routine, isa::Parameter parameter, std::vector<Slot>& slots,
                          std::vector<HomedWord>& homed) const {
  if (parameter.space == Space::reg) return append_words(slots, routine.registers[parameter.index]);
  const isa::Variable& variable = routine.function->variables[parameter.index];
  const VariableLocation& location = locations_.at(&variable);
  for (std::uint32_t word = 0; word < words_in(size_of(variable)); ++word) {
    slots.push_back(location.rows->part(word));
    if (location.addressable) homed.push_back({slots.back(), static_cast<std::uint32_t>(location.address + 4 * word)});
  }
}

// In the order that ptxas packs them. Spills come last, so that they do not change the padding between the others.
std::vector<const isa::Variable*> Storage::shared_variables() const {
  std::vector<const isa::Variable*> shared;
  const auto add_from = [&](const std::vector<isa::Variable>& variables, std::optional<bool> internal) {
    for (const isa::Variable& variable : variables) {
      if (variable.space != Space::shared || !mentioned_.contains(&variable)) continue;
      if (!internal || *internal == (variable.linkage == isa::Linkage::internal)) shared.push_back(&variable);
    }
  };
  add_from(program_.module->variables, false);
  for (const Routine& routine : program_.routines) add_from(routine.function->variables, std::nullopt);
  add_from(program_.module->variables, true);
  std::ranges::stable_partition(shared, [](const isa::Variable* variable) { return !isa::is_spill_array(*variable); });
  return shared;
}

// The variables lie apart, so that an overrun faults, but each is as well or as badly aligned as on a GPU.
void Storage::place_shared() {
  std::uint64_t next = 0;
  std::uint64_t next_spill = first_shared_spill;
  std::vector<const isa::Variable*> dynamic;
  for (const isa::Variable* variable : shared_variables()) {
    if (variable->is_unsized()) {
      dynamic.push_back(variable);
      continue;
    }
    const std::uint64_t size = variable->size();
    const std::uint64_t offset = isa::round_up(program_.static_shared_bytes, variable->alignment());
    const bool spill = isa::is_spill_array(*variable);
    std::uint64_t address = 0;
    if (spill || barely_aligned_) {
      address = place_after(spill ? next_spill : next, *variable, size);
    } else {
      const std::uint64_t usable = std::clamp<std::uint64_t>(std::bit_ceil(size), variable_gap, coarsest_alignment);
      address = congruent_from(next, offset, std::max<std::uint64_t>(usable, variable->alignment()));
      next = address + size + variable_gap;
    }
    locations_[variable] = {Space::shared, address};
    program_.shared.push_back({.name = variable->name, .address = address, .size = size});
    if (spill) program_.shared_spill_bytes += offset + size - program_.static_shared_bytes;
    program_.static_shared_bytes = offset + size;
  }

  // All unsized arrays alias the one dynamic allocation.
  const auto strictest = std::ranges::max_element(dynamic, {}, &isa::Variable::alignment);
  const std::uint64_t alignment = std::max(least_dynamic_alignment, dynamic.empty() ? 1 : (*strictest)->alignment());
  const std::uint64_t offset = isa::round_up(program_.static_shared_bytes - program_.shared_spill_bytes, alignment);
  program_.dynamic_shared = {.name = dynamic.empty() ? "" : dynamic.front()->name,
                             .address = congruent_from(next, offset, std::max(alignment, coarsest_alignment))};
  if (barely_aligned_ && next != 0 && !dynamic.empty())
    program_.dynamic_shared.address = place_after(next, **strictest, 0);
  for (const isa::Variable* variable : dynamic) locations_[variable] = {Space::shared, program_.dynamic_shared.address};
}

}  // namespace ptxemu::emulator
