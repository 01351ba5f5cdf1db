// GPU Ocelot's entry point ptx_run, which runs a kernel on the caller's own memory.
#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <span>

#include "cuda/ocelot/host_mappings.h"
#include "hosting/exec_settings.h"
#include "hosting/hosted_gpu.h"

namespace ptxemu::cuda::ocelot {
namespace {

void report(const support::Diagnostic& diagnostic, std::string_view severity) {
  std::fputs(support::render(diagnostic, severity).c_str(), stderr);
}

// Refuses --verify and --capture, which must undo a launch and so must know every buffer.
hosting::ExecSettings settings_for_host_memory() {
  hosting::ExecSettings settings = hosting::settings_from_environment();
  if (settings.verify || settings.capture) {
    throw support::Error(support::ErrorKind::usage, "--verify and --capture do not work with ptx_run",
                         "it is not told where the program's buffers are");
  }
  return settings;
}

// Each pointer is the argument's value, not its address.
std::vector<std::vector<std::byte>> arguments_for(const hosting::HostedKernel& kernel, std::span<void* const> values) {
  const std::vector<hosting::KernelParameter>& parameters = kernel.parameters();
  if (values.size() != parameters.size()) {
    throw support::Error(
        support::ErrorKind::invalid_launch,
        fmt::format("{} takes {} arguments, not {}", kernel.function().name, parameters.size(), values.size()));
  }
  std::vector<std::vector<std::byte>> arguments;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const auto bytes = std::as_bytes(values.subspan(i, 1));
    arguments.emplace_back(bytes.data(), bytes.data() + std::min(bytes.size(), parameters[i].size));
  }
  return arguments;
}

class Runner {
 public:
  Runner() : gpu_(settings_for_host_memory()) {
    gpu_.memory().handle_unmapped(
        [this](std::uint64_t address, std::uint64_t length) { return mappings_.find(address, length); });
  }
  Runner(const Runner&) = delete;
  Runner& operator=(const Runner&) = delete;
  ~Runner() {
    try {
      gpu_.finish();
    } catch (const support::Error& error) {
      report(error.diagnostic(), "error");
    }
  }

  void run(std::string_view source, std::span<void* const> values, hosting::HostedLaunch launch) {
    const std::scoped_lock lock(mutex_);
    hosting::HostedKernel& kernel = kernel_in(source);
    launch.arguments = arguments_for(kernel, values);
    const hosting::HostedOutcome outcome = gpu_.launch(kernel, std::move(launch));
    std::fwrite(outcome.output.data(), 1, outcome.output.size(), stdout);
    for (const support::Diagnostic& warning : outcome.warnings) report(warning, "warning");
    for (const support::Diagnostic& finding : outcome.findings) report(finding, "finding");
    if (outcome.fault) throw support::Error(*outcome.fault);
  }

 private:
  // The first kernel in the text.
  hosting::HostedKernel& kernel_in(std::string_view source) {
    auto& [text, kernel] = *kernels_.try_emplace(std::string(source)).first;
    if (kernel != nullptr) return *kernel;
    hosting::HostedModule& module = gpu_.load("ptx_run's source", {text});
    const std::vector<std::string> names = module.kernel_names();
    if (names.empty()) throw support::Error(support::ErrorKind::invalid_launch, "ptx_run's source has no kernel");
    kernel = module.find_kernel(names.front());
    return *kernel;
  }

  std::mutex mutex_;
  HostMappings mappings_;
  std::map<std::string, hosting::HostedKernel*> kernels_;  // by source, which their modules point into
  hosting::HostedGpu gpu_;
};

isa::Dim3 shape(int x, int y, int z) {
  return {static_cast<std::uint32_t>(x), static_cast<std::uint32_t>(y), static_cast<std::uint32_t>(z)};
}

}  // namespace

// It has no way to return a failure, so it ends the process rather than leave wrong results.
extern "C" [[gnu::visibility("default")]] void ptx_run(const char* source, int count, void* const* arguments,
                                                       int block_x, int block_y, int block_z, int grid_x, int grid_y,
                                                       int grid_z, int shared_bytes) {
  try {
    static Runner runner;
    runner.run(source, {arguments, static_cast<std::size_t>(count)},
               {.grid = shape(grid_x, grid_y, grid_z),
                .block = shape(block_x, block_y, block_z),
                .dynamic_shared = static_cast<std::uint32_t>(shared_bytes)});
  } catch (const support::Error& error) {
    report(error.diagnostic(), support::is_fault(error.diagnostic().kind) ? "fault" : "error");
    std::fflush(stdout);
    std::abort();
  }
}

}  // namespace ptxemu::cuda::ocelot
