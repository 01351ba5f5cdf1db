#include "verify/conditions.h"

#include <algorithm>

#include "isa/instruction.h"
#include "isa/machine_code.h"
#include "isa/opcode.h"

namespace ptxemu::verify {
namespace {

using emulator::Schedule;

bool depends_on_timing(const isa::Instruction& instruction) {
  return instruction.memory.is_strong_access() || instruction.opcode == isa::Opcode::activemask;
}

bool may_take_lock(const isa::Instruction& instruction) {
  const isa::Mnemonic& mnemonic = isa::as_ptx(instruction).mnemonic;
  return instruction.memory.is_atomic() && (mnemonic.has("cas") || mnemonic.has("exch"));
}

// Other instructions that name a variable are loads of scalar parameters, nearly always.
bool may_need_alignment(const isa::Instruction& instruction) {
  if (instruction.memory.space == isa::Space::param && instruction.mnemonic.vector_size() == 1) return false;
  return !instruction.machine && !isa::is_jump(instruction.control) &&
         std::ranges::any_of(instruction.operands, [](const isa::Operand& operand) {
           return !operand.terms.empty() && operand.terms.front().as<isa::Symbol>() != nullptr;
         });
}

}  // namespace

std::string describe(const Conditions& conditions) {
  if (conditions.stress.barely_aligned) return ", when each variable has only the alignment that it declares";
  if (conditions.stress.interleaved) return ", when blocks and diverged lanes take turns";
  if (conditions.backwards_skipping) return ", when blocks start in reverse order";
  return conditions.schedule != Schedule::in_step ? ", when a block's warps run one at a time" : "";
}

std::vector<Conditions> conditions_to_try(const workload::Execution& execution, const Coverage& coverage,
                                          const Criteria& criteria) {
  const auto any_launch = [&](auto predicate) { return std::ranges::any_of(execution.launches, predicate); };
  std::vector<Conditions> all;
  // Running warps in step would hide a lost barrier, and so would running the lowest warp first if it writes what the
  // others read.
  if (any_launch([](const workload::LaunchReport& launch) { return launch.block.count() > isa::warp_size; })) {
    all.push_back({.schedule = Schedule::lowest_warp_first});
    all.push_back({.schedule = Schedule::highest_warp_first});
  }
  if (criteria.runs(Check::order)) {
    const bool many_blocks = any_launch([](const workload::LaunchReport& launch) { return launch.grid.count() > 1; });
    if (many_blocks) all.push_back({.backwards_skipping = 0});
    if (coverage.any_ran(depends_on_timing)) {
      all.push_back({.garbage_seed = 1, .stress = {.interleaved = true}});
      all.push_back({.garbage_seed = 2,
                     .backwards_skipping = many_blocks ? std::optional(1) : std::nullopt,
                     .stress = {.interleaved = true}});
      all.push_back({.garbage_seed = 3,
                     .stress = {.interleaved = true, .uneven_turns = true},
                     .sanitized = criteria.runs(Check::sanitizer) && coverage.any_ran(may_take_lock)});
    }
  }
  if (criteria.runs(Check::sanitizer) && coverage.any_ran(may_need_alignment))
    all.push_back({.stress = {.barely_aligned = true}});
  return all;
}

}  // namespace ptxemu::verify
