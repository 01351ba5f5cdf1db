// The library's access to the emulator. It serialises all uses, although a kernel runs without the library's lock.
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
  // Whether the address lies in the range that only device memory uses.
  bool is_device_address(std::uint64_t address) const;

  // Waits for the running kernel, if any. The caller may use the GPU for as long as it holds the lock.
  hosting::HostedGpu& idle_gpu();
  // Makes a change now, or after the running kernel without waiting for it. The change can return nothing.
  void when_idle(std::function<void(hosting::HostedGpu&)> change);

  // It must be called from a kernel's task. Prints what went wrong, and returns the error that the context is left
  // with.
  CUresult run(hosting::HostedKernel& kernel, hosting::HostedLaunch launch);
  // A GPU holds back what kernels print until the program next launches or waits.
  void flush_output();
  bool has_printed() const { return has_printed_; }
  // For when the last context is gone.
  void reset();
  // Prints a fault that ends a context's work, and tells `ptxemu exec` of it.
  void report_fault(const support::Diagnostic& fault);

  // The search for races between streams. See HostedGpu.
  bool checks_streams() const { return gpu_.checks_streams(); }
  bool prefers_machine_code() const { return gpu_.prefers_machine_code(); }
  void check_work(sanitizer::StreamWork work);
  void note_awaited(const WorkClock& clock);
  const WorkClock& awaited() const { return awaited_; }

  // Lets the work that is queued finish, unless it waits for the program, and completes the trace and the profile.
  void exit();

 private:
  bool wait_for_host(std::uint64_t progress);

  Queue& queue_;
  hosting::HostedGpu gpu_;
  std::vector<std::function<void(hosting::HostedGpu&)>> postponed_;
  std::string output_;
  bool has_printed_ = false;
  WorkClock awaited_;
  std::atomic<bool> exiting_ = false;

  // Since when the running kernel has made no progress.
  struct Stall {
    std::uint64_t progress = 0;
    std::chrono::steady_clock::time_point since;
  };
  std::optional<Stall> stall_;
  std::mutex stall_lock_;
};

}  // namespace ptxemu::cuda
