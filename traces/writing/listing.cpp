#include "traces/writing/listing.h"

#include "isa/machine_code.h"
#include "isa/text/printer.h"
#include "traces/register_accesses.h"

namespace ptxemu::traces {

std::uint32_t Listing::start_of(const isa::Module& module, const isa::Function& function) {
  const auto [entry, is_new] = starts_.try_emplace({module.source, function.name}, instructions_.size());
  if (is_new) {
    for (const isa::Instruction& instruction : function.body) add(module, function, instruction);
  }
  return entry->second;
}

void Listing::add(const isa::Module& module, const isa::Function& function, const isa::Instruction& instruction) {
  const InstructionAccesses accesses = accesses_of(module, function, instruction);
  ListedInstruction listed{.line = instruction.input_line(),
                           .offset = instruction.machine ? std::optional(instruction.machine->offset) : std::nullopt,
                           .spill = accesses.spill,
                           .function = function.name,
                           .text = isa::print(module, function, instruction),
                           .origin = instruction.origin ? instruction.origin->text : ""};
  const auto list = [&](const std::vector<RegisterAccess>& of_one_file, bool is_predicate, bool is_uniform) {
    if ((is_predicate && !with_predicates_) || (is_uniform && !with_uniform_)) return;
    for (const RegisterAccess& access : of_one_file) {
      (access.is_write ? listed.writes : listed.reads)
          .push_back({.id = access.id,
                      .word = access.word,
                      .name = index_of(access.virtual_name),
                      .reg = static_cast<std::uint16_t>(access.reg),
                      .is_predicate = is_predicate,
                      .is_guard = !access.is_write && instruction.guard && instruction.guard->predicate == access.id,
                      .is_uniform = is_uniform,
                      .is_reused = access.is_reused});
    }
  };
  list(accesses.predicates, true, false);
  list(accesses.uniform_predicates, true, true);
  list(accesses.registers, false, false);
  list(accesses.uniform_registers, false, true);
  instructions_.push_back(std::move(listed));
  opcodes_.push_back(instruction.mnemonic.text());
}

std::uint32_t Listing::index_of(const std::string& name) {
  const auto [entry, is_new] = name_indices_.try_emplace(name, names_.size());
  if (is_new) names_.push_back(name);
  return entry->second;
}

}  // namespace ptxemu::traces
