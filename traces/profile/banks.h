// Bank conflicts. A compiler sets the reuse flags, and no mapping lets the warp decide which registers share a bank, so
// an instruction has the same conflicts each time that it runs.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "traces/profile/profile.h"
#include "traces/register_accesses.h"
#include "traces/register_file_model.h"

namespace ptxemu::traces {

struct Operands {
  std::vector<RegisterAccess> accesses;
  // The instruction starts a basic block or follows a call, so no operand has been kept for it.
  bool starts_afresh = false;
};

// In extra cycles.
struct Conflicts {
  std::uint32_t with_reuse = 0;
  std::uint32_t without_reuse = 0;
  std::uint32_t reuse_hits = 0;
};

// For each of some instructions, given in the order of the text.
std::vector<Conflicts> conflicts_of(std::span<const Operands> instructions, const BankLayout& layout, ReuseCache reuse);

// With no counts yet: the design of `model` first, and then the other known ones.
std::vector<BankUse> designs_beside(const RegisterFileModel& model);

}  // namespace ptxemu::traces
