// Bank conflicts. The reuse flags are fixed at compile time, and which registers share a bank never depends on the
// warp. So an instruction has the same conflicts each time that it runs.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "traces/profile/profile.h"
#include "traces/register_accesses.h"
#include "traces/register_file_model.h"

namespace ptxemu::traces {

struct InstructionOperands {
  std::vector<RegisterAccess> accesses;
  // The instruction starts a basic block or follows a call, so the reuse cache is empty.
  bool clears_reuse_cache = false;
  // In machine code only the reads that are marked .reuse are kept.
  bool has_reuse_flags = false;
};

// Conflicts are counted in extra cycles.
struct Conflicts {
  std::uint32_t with_reuse = 0;
  std::uint32_t without_reuse = 0;
  std::uint32_t reuse_hits = 0;
};

// The conflicts of each instruction. They must be given in the order of the text.
std::vector<Conflicts> conflicts_of(std::span<const InstructionOperands> instructions, const BankLayout& layout,
                                    ReuseCache reuse);

// The designs to report, with no counts yet: that of `model` first, and then the other known ones.
std::vector<BankUse> designs_to_report(const RegisterFileModel& model);

}  // namespace ptxemu::traces
