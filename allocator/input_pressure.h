// How many registers the input has live at once, and where.
#pragma once

#include <cstdint>
#include <vector>

#include "allocator/allocate.h"
#include "isa/call_graph.h"

namespace ptxemu::allocator {

struct InputPressure {
  std::uint32_t max_live = 0;
  PeakPressure peak;
};

// Measures each function in `wanted`, which must include their callees; the rest are left at zero. A recursive cycle
// counts once.
std::vector<InputPressure> input_pressures(const isa::Module& module, const isa::CallGraph& graph,
                                           const std::vector<bool>& wanted);

// Fills in `max_live` and `peak`.
void add_input_pressure(const isa::Module& module, const isa::CallGraph& graph, std::span<KernelReport> kernels);

}  // namespace ptxemu::allocator
