#include "workload/nvcc.h"

#include <fmt/core.h>

#include <boost/algorithm/string/predicate.hpp>
#include <boost/algorithm/string/trim.hpp>

#include "support/diagnostic.h"
#include "support/process.h"
#include "support/progress.h"
#include "workload/footprint.h"
#include "workload/modules.h"
#include "workload/tools.h"

namespace ptxemu::workload {
namespace {

// nvcc puts paths between double quotes, and hands them to a shell.
void require_plain(const support::Path& path) {
  if (path.string().find_first_of("$`\"\\\n") == std::string::npos) return;
  throw support::Error(support::ErrorKind::usage,
                       fmt::format("nvcc would give the path '{}' to a shell", path.string()),
                       "move the file to a path without $, `, \" or \\");
}

void run_nvcc(const support::Path& source, const support::Path& output, const GpuChoice& gpu, std::string mode) {
  support::read_file(source, largest_module);  // for the usual error, if it cannot be read
  const support::Path path = std::filesystem::absolute(source);
  require_plain(path);
  require_plain(std::filesystem::weakly_canonical(path));
  if (!support::find_program("nvcc")) {
    throw support::Error(support::ErrorKind::io,
                         fmt::format("{} is CUDA C++, and nvcc is not on the PATH", source.string()),
                         "put the CUDA toolkit's bin directory on the PATH");
  }
  const support::Activity waiting("waiting for nvcc");
  // The suffix allows all of a GPU's instructions.
  const std::uint32_t sm = gpu.sm().value_or(default_hosted_sm);
  const std::string target = fmt::format("sm_{}{}", sm, sm >= 90 ? "a" : "");
  const ToolRun run =
      run_tool({"nvcc", std::move(mode), "-lineinfo", "-arch=" + target, "-x", "cu", path, "-o", output});
  if (run.succeeded) return;
  throw support::Error(
      support::ErrorKind::syntax,
      fmt::format("nvcc cannot compile {} for {}:\n{}", source.string(), target, boost::trim_copy(run.output)),
      "--arch chooses the target, and NVCC_APPEND_FLAGS in the environment adds flags such as -I and -D");
}

}  // namespace

bool is_cuda_source(const support::Path& path) { return boost::iequals(path.extension().string(), ".cu"); }

std::string compile_device_code(const support::Path& source, const GpuChoice& gpu) {
  const support::TemporaryDirectory directory;
  run_nvcc(source, directory / "code", gpu, gpu.prefers_machine_code ? "--cubin" : "--ptx");
  return support::read_file(directory / "code", largest_module);
}

void compile_program(const support::Path& source, const support::Path& program, const GpuChoice& gpu) {
  run_nvcc(source, program, gpu, "--cudart=shared");
}

}  // namespace ptxemu::workload
