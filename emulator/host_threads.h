// Independent tasks on several host threads.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

namespace ptxemu::emulator {

std::uint32_t host_cores();
// Calls `job`, in which all calls of run_in_parallel, nested ones too, share this many threads; 0 for all cores.
void with_threads(std::uint32_t threads, const std::function<void()>& job);
// Of two errors, the first task's is thrown, however many threads there are.
void run_in_parallel(std::size_t tasks, const std::function<void(std::size_t)>& task);

}  // namespace ptxemu::emulator
