// What is known of a kernel's code before it runs, and the tables by line that its instructions add up to.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "isa/module.h"
#include "traces/profile/profile.h"

namespace ptxemu::traces {

struct FunctionListing {
  isa::FunctionId id = 0;
  // One for each allocated instruction, with the function's own live registers.
  std::vector<ListingRow> instructions;
  // How many of those registers stay live while the instruction runs. For a call, they add to the callee's.
  std::vector<std::uint32_t> live_throughout;
  // One for each instruction of the input, with its pressure.
  std::vector<ListingRow> input;
  // Those that its instructions name.
  std::vector<SpilledValue> spilled;
};

// The kernel first, then all that it can call.
using KernelListing = std::vector<FunctionListing>;

// Adds to a profile's instructions, lines and totals. `counts` has what each of the function's instructions did.
void add_function(KernelProfile& profile, const FunctionListing& function, std::span<const Counts> counts);

// Sums the lines by source line: files in the order of their first mention, then by line. The rows have no text yet.
std::vector<ListingRow> source_lines_of(std::span<const ListingRow> lines);

}  // namespace ptxemu::traces
