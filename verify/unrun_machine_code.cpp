#include "verify/unrun_machine_code.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <string_view>

#include "isa/machine_code.h"
#include "support/process.h"
#include "workload/machine_code.h"
#include "workload/ptxas.h"

namespace ptxemu::verify {
namespace {

using Instructions = std::vector<const isa::Instruction*>;
using Flags = std::vector<std::string>;

struct Tally {
  std::uint32_t all = 0;
  Instructions unrun;
};
using Tallies = std::map<std::string_view, Tally>;  // by opcode

// Each build has its own spills, copies and jumps. A copy or a jump under a guard is a path, though.
bool is_placed_anywhere(const isa::Instruction& instruction) {
  static const std::set<std::string_view> plumbing{"BRA", "BSSY", "BSYNC", "CS2R", "EXIT", "LDC",  "LDCU",     "MOV",
                                                   "NOP", "R2UR", "S2R",   "S2UR", "ULDC", "UMOV", "WARPSYNC", "YIELD"};
  using Kind = isa::Origin::Kind;
  if (instruction.origin && (instruction.origin->kind == Kind::spill || instruction.origin->kind == Kind::reload))
    return true;
  return !instruction.guard && (plumbing.contains(instruction.mnemonic.opcode()) || instruction.mnemonic.has("MOV"));
}

Tallies tallies_of(const CoveredCode& code) {
  Tallies tallies;
  for (const isa::FunctionId id : functions_of(code.module, code.kernels)) {
    const isa::Function& function = code.module.functions[id];
    for (std::size_t index = 0; index < function.body.size(); ++index) {
      const isa::Instruction& instruction = function.body[index];
      if (is_placed_anywhere(instruction)) continue;
      Tally& tally = tallies[instruction.mnemonic.opcode()];
      ++tally.all;
      if (!code.coverage.has_run(function, index)) tally.unrun.push_back(&instruction);
    }
  }
  return tallies;
}

Instructions unrun_beyond(const Tallies& ours, Tallies theirs) {
  Instructions own;
  for (const auto& [opcode, tally] : ours) {
    if (tally.all > theirs[opcode].all) own.insert(own.end(), tally.unrun.begin(), tally.unrun.end());
  }
  return own;
}

std::vector<Flags> usual_builds_of(const CoveredCode& code) {
  std::uint32_t registers = 0;
  for (const isa::FunctionId kernel : code.kernels)
    registers = std::max(registers, code.module.functions[kernel].layout->registers);
  return {{}, workload::flags_for_cap(registers), {"--fmad=false"}, {"-O2"}, {"-O1"}, {"-O0"}};
}

Instructions unrun_beyond_build(const Tallies& ours, const CoveredCode& ptx, const isa::Architecture& architecture,
                                Flags flags) {
  std::vector<std::string> names;
  for (const isa::FunctionId kernel : ptx.kernels) names.push_back(ptx.module.functions[kernel].name);
  flags.push_back(fmt::format("--entry={}", fmt::join(names, ",")));
  const isa::Module built =
      workload::MachineCode(
          ptx.module, workload::cubin_by_ptxas(ptx.module, ptx.module.source->text, architecture, std::move(flags)))
          .with_kernels(names);
  std::vector<isa::FunctionId> kernels;
  kernels.reserve(names.size());
  for (const std::string& name : names) kernels.push_back(*built.find_function(name));
  return unrun_beyond(ours, tallies_of({built, kernels, Coverage()}));
}

}  // namespace

Instructions unrun_and_unexplained(const CoveredCode& original, const CoveredCode& rewrite) {
  const Tallies ours = tallies_of(rewrite);
  if (original.module.is_machine_code) return unrun_beyond(ours, tallies_of(original));
  Instructions own = unrun_beyond(ours, {});
  if (!support::find_program("ptxas")) return own;
  try {
    for (const Flags& flags : usual_builds_of(rewrite)) {
      if (own.empty()) break;
      Instructions left = unrun_beyond_build(ours, original, isa::architecture_for(rewrite.module.sm()), flags);
      if (left.size() < own.size()) own = std::move(left);
    }
  } catch (const support::Error&) {
    // An original that this ptxas refuses explains nothing more.
    return own;
  }
  return own;
}

}  // namespace ptxemu::verify
