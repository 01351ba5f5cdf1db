#include "jobs/exec.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdlib>
#include <set>
#include <span>

#include "hosting/advice.h"
#include "hosting/exec_outputs.h"
#include "isa/containers/images.h"
#include "isa/mangled_names.h"
#include "jobs/json.h"
#include "support/diagnostic.h"
#include "support/files.h"
#include "support/mapped_file.h"
#include "support/process.h"
#include "workload/modules.h"
#include "workload/nvcc.h"

namespace ptxemu::jobs {
namespace {

namespace fs = std::filesystem;

constexpr auto replacements = std::to_array<std::string_view>({"libcuda.so.1", "libcudart.so.13"});
constexpr std::uint64_t largest_output = std::uint64_t{1} << 32;

// The libraries are beside the program in a build directory, and beside its bin directory once installed.
support::Path find_libraries() {
  const support::Path home = fs::read_symlink("/proc/self/exe").parent_path();
  const std::array places{home / "lib/ptxemu", home.parent_path() / "lib/ptxemu"};
  for (const support::Path& place : places) {
    if (std::ranges::all_of(replacements, [&](std::string_view name) { return fs::exists(place / name); }))
      return place;
  }
  throw support::Error(
      support::ErrorKind::unsupported,
      fmt::format("exec needs ptxemu's {}, which are in neither {} nor {}", fmt::join(replacements, " and "),
                  places[0].string(), places[1].string()),
      "they are built only where CMake finds the CUDA toolkit's headers: install those, or set CUDA_PATH, "
      "then configure and build all of ptxemu again");
}

std::string with_first(const char* variable, const std::string& first) {
  const char* const rest = std::getenv(variable);
  return fmt::format("{}={}{}{}", variable, first, rest != nullptr && *rest != '\0' ? ":" : "",
                     rest != nullptr ? rest : "");
}

std::vector<std::string> environment_for(const hosting::ExecSettings& settings, const support::Path& libraries) {
  if (libraries.string().find_first_of(":;") != std::string::npos) {
    throw support::Error(support::ErrorKind::io,
                         fmt::format("the dynamic loader cannot be told of '{}'", libraries.string()),
                         "move ptxemu to a path without ':' or ';'");
  }
  // A program's own RPATH outranks the library path, but not what is preloaded. LD_PRELOAD cannot hold a space.
  const support::Path preloaded = libraries.string().find(' ') == std::string::npos ? libraries : support::Path();
  return {hosting::environment_entry(settings), with_first("LD_LIBRARY_PATH", libraries),
          with_first("LD_PRELOAD", fmt::format("{}:{}", (preloaded / replacements[0]).string(),
                                               (preloaded / replacements[1]).string())),
          with_first("LD_AUDIT", libraries / "libptxemu_auditor.so"),
          // With LD_AUDIT, the loader sizes static TLS before it has seen the libraries. The reserve comes out of every
          // thread's stack.
          with_first("GLIBC_TUNABLES", "glibc.rtld.optional_static_tls=16384"),
          // AddressSanitizer would refuse to start after a preloaded library.
          with_first("ASAN_OPTIONS", "verify_asan_link_order=0")};
}

// Any of a program's arguments may name a file that it reads.
std::vector<support::Path> inputs_of(const std::vector<std::string>& command,
                                     const std::optional<support::Path>& program) {
  std::vector<support::Path> inputs;
  if (program) inputs.push_back(*program);
  for (const std::string& word : std::span(command).subspan(1)) {
    inputs.emplace_back(word);
    if (const std::size_t equals = word.find('='); equals != std::string::npos) inputs.emplace_back(&word[equals + 1]);
  }
  return inputs;
}

// A process may outlive the program that started it, and still be writing.
void clear_up_after(const ExecResult& result, const hosting::ExecSettings& settings) {
  for (const hosting::ProcessReport& process : result.processes) {
    if (result.signal || kill(static_cast<pid_t>(process.process_id), 0) != 0)
      hosting::remove_drafts_of(process, settings);
  }
}

std::uint64_t total(const std::vector<hosting::ProcessReport>& processes,
                    std::uint64_t hosting::ProcessReport::* count) {
  std::uint64_t sum = 0;
  for (const hosting::ProcessReport& process : processes) sum += process.*count;
  return sum;
}

// Warns of flags that had no effect, so that they do not look like checks that passed.
void warn_of_idle_flags(const hosting::ExecSettings& settings, const std::vector<hosting::ProcessReport>& processes,
                        support::Warnings& warnings) {
  const auto warn = [&](std::string message, std::string hint = {}) {
    warnings.push_back({support::ErrorKind::usage, std::move(message), std::move(hint)});
  };
  for (const auto& named : settings.allocation.kernel_caps) {
    const auto is_named = [&](const std::string& kernel) {
      return isa::match_of(kernel, named.first) != isa::NameMatch::none;
    };
    const auto launched = [&](const hosting::ProcessReport& process) {
      return std::ranges::any_of(process.kernels, is_named);
    };
    if (std::ranges::none_of(processes, launched))
      warn(fmt::format("--maxreg names '{}', which never ran", named.first));
  }
  for (const hosting::ProcessReport& process : processes) {
    if (settings.profile && process.selected > 0 && !process.has_finished) {
      warn(fmt::format("process {} ended without running its exit handlers, so it wrote no profile",
                       process.process_id));
    }
  }
}

std::optional<workload::Failure> first_finding(const std::vector<hosting::ProcessReport>& processes) {
  for (const hosting::ProcessReport& process : processes) {
    if (process.findings.empty()) continue;
    const support::Diagnostic& finding = process.findings.front();
    return workload::Failure{
        finding.kind == support::ErrorKind::mismatch ? workload::Status::mismatch : workload::Status::fault, finding};
  }
  for (const hosting::ProcessReport& process : processes) {
    if (process.error) return workload::Failure{workload::Status::error, *process.error};
  }
  return std::nullopt;
}

// What went wrong although the program has ended with 0.
std::optional<workload::Failure> unspoken_failure(const std::vector<hosting::ProcessReport>& processes,
                                                  const ExecOptions& options) {
  using workload::Status;
  for (const hosting::ProcessReport& process : processes) {
    if (options.allow_faults) break;
    if (process.fault) return workload::Failure{Status::fault, *process.fault};
    if (process.unfetched_refusals == 0) continue;
    return workload::Failure{
        Status::fault,
        {support::ErrorKind::invalid_launch, "a launch was refused, and the program never asked for the error",
         "call cudaGetLastError after a launch"}};
  }
  const auto unchecked = [](std::string message) {
    return workload::Failure{Status::inconclusive, {support::ErrorKind::usage, std::move(message)}};
  };
  const auto all = [&](std::uint64_t hosting::ProcessReport::* count) { return total(processes, count); };
  if (options.settings.has_job() && all(&hosting::ProcessReport::selected) == 0) {
    return unchecked(all(&hosting::ProcessReport::launches) == 0
                         ? "the program launched no kernel, so nothing was checked or written"
                         : "no launch that ran was selected, so nothing was checked or written");
  }
  if (options.settings.verify && all(&hosting::ProcessReport::agreed) == 0)
    return unchecked("--verify could judge none of the launches");
  return std::nullopt;
}

std::optional<workload::Failure> failure_of(const ExecResult& result, const ExecOptions& options) {
  if (std::optional<workload::Failure> finding = first_finding(result.processes)) return finding;
  for (const hosting::ProcessReport& process : result.processes) {
    for (const support::Path& file : process.foreign_runtimes) {
      if (process.launches == 0 || (!options.allow_faults && hosting::needs_private_tables(file)))
        return workload::Failure{workload::Status::error, hosting::explain_foreign_runtime(file)};
    }
  }
  if (result.program_exit_code == 0) return unspoken_failure(result.processes, options);
  if (result.signal == SIGINT || result.signal == SIGTERM || result.signal == SIGHUP) {
    return workload::Failure{workload::Status::fault,
                             {.kind = support::ErrorKind::interrupted, .message = "the program was interrupted"}};
  }
  for (const hosting::ProcessReport& process : result.processes) {
    if (process.fault) return workload::Failure{workload::Status::fault, *process.fault};
  }
  return workload::Failure{
      workload::Status::mismatch,
      {.kind = support::ErrorKind::mismatch,
       .message = result.signal ? fmt::format("the program was ended by signal {}", *result.signal)
                                : fmt::format("the program exited with code {}", result.program_exit_code)}};
}

// Machine code runs on only one generation, so a program that needs its own gets that GPU, unless another was chosen.
void choose_gpu_for(const support::Path& program, workload::GpuChoice& gpu) try {
  if (gpu.sm() || gpu.file()) return;
  const support::MappedFile file(program.c_str());
  const std::array images{file.bytes()};
  if (!workload::takes_machine_code(images, gpu)) return;
  const std::set<std::uint32_t> targets = isa::machine_code_targets(images);
  if (targets.empty() || targets.contains(workload::default_hosted_sm)) return;
  const bool prefers_machine_code = gpu.prefers_machine_code;
  gpu = &isa::architecture_for(*targets.rbegin());
  gpu.prefers_machine_code = prefers_machine_code;
} catch (const support::Error&) {  // NOLINT(bugprone-empty-catch): a program need not be readable to run
}

Json process_json(const hosting::ProcessReport& process) {
  return {{"program", process.program},
          {"pid", process.process_id},
          {"launches", process.launches},
          {"kernels", process.kernels},
          {"selected", process.selected},
          {"agreed", process.agreed},
          {"unjudged", process.unjudged},
          {"findings", json_of(process.findings)},
          {"fault", process.fault ? json_of(*process.fault) : Json()},
          {"outputs", process.outputs}};
}

}  // namespace

int ExecResult::exit_code() const {
  return program_exit_code == 0 && failure ? static_cast<int>(failure->status) : program_exit_code;
}

ExecResult exec(ExecOptions options, support::Warnings& warnings) {
  const support::Path libraries = find_libraries();
  const bool is_source = workload::is_cuda_source(options.command.front());
  const std::optional<support::Path> program =
      is_source ? options.command.front() : support::find_program(options.command.front());
  if (program) choose_gpu_for(*program, options.settings.gpu);
  hosting::prepare_outputs(options.settings, inputs_of(options.command, program), warnings);
  const support::TemporaryDirectory reports;
  options.settings.reports = reports.path();
  std::optional<support::TemporaryDirectory> built;
  if (is_source) {
    options.command.front() = built.emplace().path() / program->stem();
    workload::compile_program(*program, options.command.front(), options.settings.gpu);
  }

  const std::optional<support::Path> output = options.keep_output ? std::optional(reports / "output") : std::nullopt;
  const support::ProcessEnd end = support::run_process(
      options.command,
      {.environment = environment_for(options.settings, libraries), .output = output, .in_foreground = true});
  ExecResult result{.program_exit_code = end.exit_code,
                    .signal = end.signal,
                    .output = output ? support::read_file(*output, largest_output) : "",
                    .processes = hosting::read_reports(reports.path())};
  result.failure = failure_of(result, options);
  clear_up_after(result, options.settings);

  warn_of_idle_flags(options.settings, result.processes, warnings);
  return result;
}

Json json_of(const ExecResult& result) {
  return {{"exit_code", result.program_exit_code},
          {"signal", or_null(result.signal)},
          {"output", result.output},
          {"processes", list_of(result.processes, process_json)}};
}

}  // namespace ptxemu::jobs
