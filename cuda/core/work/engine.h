// The emulator, which does one thing at a time though a kernel runs with the library's lock given up.
#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "cuda/core/toolkit.h"
#include "cuda/core/work/queue.h"
#include "hosting/hosted_gpu.h"

namespace ptxemu::cuda {

class Engine {
 public:
  explicit Engine(Queue& queue);

  const isa::Architecture& architecture() const { return gpu_.architecture(); }
  // Whether only the device can have memory here.
  bool is_device_address(std::uint64_t address) const;

  // Waits for the running kernel, if any. What it returns is the caller's for as long as that holds the lock.
  hosting::HostedGpu& idle_gpu();
  // For a change that gives no answer, and so can be put off instead.
  void when_idle(std::function<void(hosting::HostedGpu&)> change);

  // To be called as a kernel's task. Reports what went wrong, and returns the error that the context is left with.
  CUresult run(hosting::HostedKernel& kernel, hosting::HostedLaunch launch);
  // A GPU holds back what kernels print until the program next launches or waits.
  void flush_output();

  // Lets the work that is queued finish, unless it waits for the program, and completes the trace and the profile.
  void exit();

 private:
  bool wait_for_host(std::uint64_t progress);

  Queue& queue_;
  hosting::HostedGpu gpu_;
  std::vector<std::function<void(hosting::HostedGpu&)>> postponed_;
  std::string output_;
  std::atomic<bool> exiting_ = false;

  // Of the running kernel.
  struct Stall {
    std::uint64_t progress = 0;
    std::chrono::steady_clock::time_point since;
  };
  std::optional<Stall> stall_;
  std::mutex stall_lock_;
};

}  // namespace ptxemu::cuda
