// Settings and reports travel as CBOR, which unlike JSON carries paths that are not UTF-8.
#include "hosting/exec_settings.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/hex.hpp>
#include <cstdlib>
#include <nlohmann/json.hpp>

template <class T>
struct nlohmann::adl_serializer<std::optional<T>> {
  static void to_json(json& to, const std::optional<T>& value) { to = value ? json(*value) : json(); }
  static void from_json(const json& from, std::optional<T>& value) {
    if (!from.is_null()) value = from.get<T>();
  }
};

#include "isa/architecture.h"
#include "workload/modules.h"

namespace ptxemu::support {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Span, line, column, length)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Diagnostic, kind, message, hint, file, where, source_line)
}  // namespace ptxemu::support

namespace ptxemu::traces {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Selection::Range, first, last)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Selection, ranges)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Filter, kernels, blocks, warps, lines)
}  // namespace ptxemu::traces

namespace ptxemu::workload {

inline void to_json(nlohmann::json& to, const GpuChoice& gpu) {
  to = {{"sm", gpu.for_target(default_hosted_sm).architecture.sm},
        {"file", gpu.file()},
        {"machine_code", gpu.prefers_machine_code}};
}

inline void from_json(const nlohmann::json& from, GpuChoice& gpu) {
  const isa::Architecture* built_in = &isa::architecture_for(from.at("sm"));
  gpu = from.at("file").is_null() ? GpuChoice(built_in) : GpuChoice(built_in, from.at("file").get<support::Path>());
  gpu.prefers_machine_code = from.at("machine_code");
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(AllocationOptions, algorithm, by_ptxas, spill_to, cap, kernel_caps)

}  // namespace ptxemu::workload

namespace ptxemu::hosting {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ExecSettings, gpu, threads, max_instructions, allocation, verify, sanitize, trace,
                                   profile, capture, launches, filter, trace_format, trace_values, trace_predicates,
                                   trace_uniform, trace_memory, reports)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ProcessReport, program, process_id, launches, kernels, selected, agreed, unjudged,
                                   findings, fault, unfetched_refusals, foreign_runtimes, error, outputs, has_finished)

namespace {

constexpr const char* settings_variable = "PTXEMU_EXEC";
constexpr std::string_view report_extension = ".report";
constexpr std::uint64_t largest_report = 1 << 30;

std::string encode(const nlohmann::json& value) {
  std::string bytes;
  nlohmann::json::to_cbor(value, bytes);
  return bytes;
}

}  // namespace

std::string environment_entry(const ExecSettings& settings) {
  return fmt::format("{}={}", settings_variable, boost::algorithm::hex(encode(settings)));
}

ExecSettings settings_from_environment() {
  const char* const text = std::getenv(settings_variable);
  if (text == nullptr) return {};
  try {
    return nlohmann::json::from_cbor(boost::algorithm::unhex(std::string(text)));
  } catch (const support::Error&) {
    throw;
  } catch (const std::exception&) {
    throw support::Error(
        support::ErrorKind::usage,
        fmt::format("the environment's {} was not set by this version of ptxemu exec", settings_variable));
  }
}

void write_report(const support::Path& directory, const ProcessReport& report) {
  // exec() keeps the process ID, so the name has a hash of the program too.
  support::OutputFile file(
      directory / fmt::format("{}-{:x}{}", report.process_id, hash_value(report.program), report_extension), {});
  file.write(encode(report));
  file.commit();
}

std::vector<ProcessReport> read_reports(const support::Path& directory) {
  std::vector<ProcessReport> reports;
  for (const auto& entry : std::filesystem::directory_iterator(directory)) {
    const support::Path& path = entry.path();
    if (path.extension() != report_extension) continue;
    reports.push_back(nlohmann::json::from_cbor(support::read_file(path, largest_report)));
  }
  std::ranges::sort(reports, {}, &ProcessReport::process_id);
  return reports;
}

}  // namespace ptxemu::hosting
