#include "cli/on_gpu.h"

#include <fmt/core.h>

#include "cli/report.h"
#include "workload/workload.h"

namespace ptxemu::cli {

Flag on_gpu_flag() { return {.name = "on-gpu", .help = "run it on a real GPU too, and compare with the emulator"}; }

void add_gpu_verdict(Report& report, const workload::Workload& workload, const verify::OnGpuOptions& options) {
  if (report.failure) return;
  const verify::GpuComparison comparison = verify::compare_with_gpu(workload, options);
  report.gpu = comparison.gpu;
  report.failure = comparison.failure;
  // The job's text ends with its own verdict, which is relabelled because the GPU's verdict follows.
  constexpr std::string_view verdict = "\nok:";
  if (const std::size_t at = report.text.rfind(verdict); at != std::string::npos) {
    report.text.replace(at, verdict.size(), "\nin the emulator:");
  }
  if (!report.failure) report.text += fmt::format("ok: {} agrees with the emulator\n", comparison.gpu);
}

}  // namespace ptxemu::cli
