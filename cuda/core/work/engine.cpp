#include "cuda/core/work/engine.h"

#include <cstdio>
#include <thread>
#include <utility>

#include "cuda/core/error.h"

namespace ptxemu::cuda {
namespace {

using namespace std::chrono_literals;

// A kernel that has polled unchanging memory for this long is taken to be deadlocked.
constexpr auto longest_stall = 30s;
constexpr auto longest_wait_at_exit = 5s;

}  // namespace

Engine::Engine(Queue& queue) : queue_(queue) {
  gpu_.memory().wait_for_host_with([this](std::uint64_t progress) { return wait_for_host(progress); });
}

bool Engine::is_device_address(std::uint64_t address) const {
  constexpr memory::GenericAddresses addresses(memory::AddressWidth::wide);
  return address >= addresses.first_buffer() && address < addresses.end_of_windows();
}

hosting::HostedGpu& Engine::idle_gpu() {
  queue_.wait_between_kernels();
  return gpu_;
}

void Engine::when_idle(std::function<void(hosting::HostedGpu&)> change) {
  if (!queue_.kernel_is_running()) return change(gpu_);
  postponed_.push_back(std::move(change));
}

CUresult Engine::run(hosting::HostedKernel& kernel, hosting::HostedLaunch launch) {
  flush_output();
  stall_.reset();
  hosting::HostedOutcome outcome;
  try {
    const Queue::Unlocked unlocked(queue_);
    outcome = gpu_.launch(kernel, std::move(launch));
  } catch (const support::Error& error) {
    outcome.fault = error.diagnostic();
  } catch (const std::exception& error) {
    outcome.fault = support::Diagnostic{.message = error.what()};
  }
  for (const auto& change : std::exchange(postponed_, {})) change(gpu_);

  output_ += outcome.output;
  has_printed_ |= !outcome.output.empty();
  for (const support::Diagnostic& warning : outcome.warnings) report(warning, "warning");
  for (const support::Diagnostic& finding : outcome.findings) report(finding);
  if (!outcome.fault) return CUDA_SUCCESS;
  gpu_.note_fault(*outcome.fault);
  report(*outcome.fault);
  return code_of_fault(outcome.fault->kind);
}

void Engine::reset() {
  idle_gpu().memory().reset_heap(memory::Heap::default_capacity);
  has_printed_ = false;
}

void Engine::report_fault(const support::Diagnostic& fault) {
  report(fault);
  when_idle([fault](hosting::HostedGpu& gpu) { gpu.note_fault(fault); });
}

void Engine::check_work(sanitizer::StreamWork work) {
  when_idle([work = std::move(work)](hosting::HostedGpu& gpu) mutable {
    for (const support::Diagnostic& finding : gpu.check_work(std::move(work))) report(finding);
  });
}

void Engine::note_awaited(const WorkClock& clock) {
  if (clock.empty()) return;
  awaited_.join(clock);
  when_idle([clock](hosting::HostedGpu& gpu) { gpu.note_awaited(clock); });
}

void Engine::flush_output() {
  if (output_.empty()) return;
  std::fwrite(output_.data(), 1, output_.size(), stdout);
  std::fflush(stdout);
  output_.clear();
}

bool Engine::wait_for_host(std::uint64_t progress) {
  const std::scoped_lock lock(stall_lock_);
  const auto now = std::chrono::steady_clock::now();
  if (!stall_ || stall_->progress != progress) stall_ = {progress, now};
  std::this_thread::sleep_for(100us);
  return !exiting_ && now - stall_->since < longest_stall;
}

void Engine::exit() {
  exiting_ = true;
  const bool idle = queue_.close(longest_wait_at_exit);
  flush_output();
  if (idle) return gpu_.finish();
  report({.message = "the program ended while a kernel was running"}, "warning");
}

}  // namespace ptxemu::cuda
