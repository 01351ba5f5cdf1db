// Deciding, before any function is allocated, which registers each part of each function may use.
#pragma once

#include <optional>
#include <span>

#include "allocator/budgets.h"
#include "allocator/ir/function.h"
#include "isa/call_graph.h"

namespace ptxemu::allocator {

// Pins the values that wgmma holds, and gives each function its allocatable sets. `functions` is indexed by function
// id, and `output` is the module that they will go into. Throws CapError if a set is too small, and support::Error if
// no cap would be enough.
void plan_allocatable_sets(const isa::Module& input, const isa::CallGraph& graph, Budgets& budgets,
                           const isa::Module& output, std::span<std::optional<ir::Function>> functions);

}  // namespace ptxemu::allocator
