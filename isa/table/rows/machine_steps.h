// The rows for the steps of machine instructions that PTX has no instruction for. No PTX can name them.
#pragma once

#include "isa/table/form.h"
#include "isa/table/rows/common.h"

namespace ptxemu::isa::rows {

inline constexpr auto machine_steps = std::to_array<Form>({
    // The carry is a predicate. After a subtraction it means "no borrow".
    {"step.addc step.subc", ".u32|u64", "=d, =carry:pred, a, b, c:pred"},
    // The angle is in turns.
    {"step.sin step.cos", ".f32", "=d, a"},
    // Whether a / b needs the slow path of a division.
    {"step.check_division", ".f32", "=p:pred, a, b"},
    // The lanes of the warp that have not exited.
    {"step.live_lanes", ".b32", "=d", "1.0", collective},
    // The value in the first lane whose predicate is true.
    {"step.first_lane", ".b32", "=d, a, p:pred", "1.0", collective},
    // Lets the warp's other lanes go on, if the loop around it repeats for long.
    {"step.yield", "", "", "1.0", pinned},
    // These three take an offset in the code's section, or a function's address.
    {"step.branch", ".u32", "offset, targets:labels", "1.0", pinned},
    {"step.return", ".u32", "offset", "1.0", pinned},
    {"step.call", ".u64", "address", "1.0", calls},
    // An arrival at one of sm_80's mbarriers, which code initialises and tests as plain memory.
    {"step.arrive", ".shared.b64", "=state, [a]", "1.0", fences},
});

}  // namespace ptxemu::isa::rows
