// Independent tasks on several host threads, which take on their caller's activity and stop token.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

namespace ptxemu::support {

std::uint32_t host_cores();
// Calls `job`. All calls of run_in_parallel in it, nested ones too, share this many threads; 0 for all cores.
void with_threads(std::uint32_t threads, const std::function<void()>& job);
// If several tasks throw, the error of the lowest-numbered one is rethrown, however many threads there are.
void run_in_parallel(std::size_t tasks, const std::function<void(std::size_t)>& task);
// The same, but no part starts once a stop is requested.
void run_parts(std::size_t parts, const std::function<void(std::size_t)>& part);

}  // namespace ptxemu::support
