// The parts of a job, side by side on several host threads.
#pragma once

#include <cstddef>
#include <functional>

namespace ptxemu::harness {

// As emulator::run_in_parallel, but each is part of the current activity, and none starts once a stop is requested.
void run_parts(std::size_t parts, const std::function<void(std::size_t)>& part);

}  // namespace ptxemu::harness
