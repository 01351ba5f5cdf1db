// Settling, before any function is allocated, which registers each part of each function has to work with.
#pragma once

#include <optional>
#include <span>

#include "allocator/budgets.h"
#include "allocator/code/code.h"
#include "isa/call_graph.h"

namespace ptxemu::allocator {

// Pins what wgmma holds, and gives each of `codes` its rooms. They are by function, and `output` is the module that
// they will go into. Throws CapError if a room is too small, and support::Error if no cap would do.
void plan_rooms(const isa::Module& input, const isa::CallGraph& graph, Budgets& budgets, const isa::Module& output,
                std::span<std::optional<Code>> codes);

}  // namespace ptxemu::allocator
