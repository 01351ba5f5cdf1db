#include "cli/json_report.h"

#include <nlohmann/json.hpp>
#include <span>

#include "traces/profile/formats.h"
#include "workload/modules.h"

namespace ptxemu::cli {
namespace {

using Json = nlohmann::ordered_json;

template <class T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

Json known(std::uint32_t place) { return place != 0 ? Json(place) : Json(); }
Json known(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json json_of(isa::Dim3 extent) { return {extent.x, extent.y, extent.z}; }

Json json_of(const support::Diagnostic& diagnostic) {
  return {{"kind", support::name_of(diagnostic.kind)},
          {"message", diagnostic.message},
          {"file", known(diagnostic.file)},
          {"line", known(diagnostic.where.line)},
          {"column", known(diagnostic.where.column)},
          {"hint", known(diagnostic.hint)}};
}

Json json_of(const workload::WrongElement& wrong) {
  return {{"array", wrong.array},
          {"index", wrong.index},
          {"got", wrong.got},
          {"want", wrong.want},
          {"differing", wrong.differing},
          {"count", wrong.count},
          {"ulps", or_null(wrong.ulps)},
          {"most_ulps", or_null(wrong.most_ulps)}};
}

Json json_of(const sanitizer::Finding::Access& access, const support::Diagnostic& place) {
  return {{"action", access.action},
          {"line", known(place.where.line)},
          {"block", json_of(access.block)},
          {"thread", json_of(access.thread)}};
}

Json json_of(const sanitizer::Finding& finding) {
  Json json = json_of(finding.diagnostic);
  json["kernel"] = finding.kernel;
  json["at"] = json_of(finding.access, finding.diagnostic);
  json["other"] = json_of(finding.cause, finding.note);
  json["object"] = {
      {"space", isa::name_of(finding.object.space)}, {"name", finding.object.name}, {"offset", finding.object.offset}};
  return json;
}

Json json_of(const emulator::Traffic& traffic) {
  return {{"load_bytes", traffic.load_bytes},
          {"store_bytes", traffic.store_bytes},
          {"spill_load_bytes", traffic.spill_load_bytes},
          {"spill_store_bytes", traffic.spill_store_bytes}};
}

Json json_of(const workload::LaunchReport& launch) {
  return {{"kernel", launch.kernel},
          {"grid", json_of(launch.grid)},
          {"block", json_of(launch.block)},
          {"registers", or_null(launch.registers)},
          {"blocks_per_sm", launch.blocks_per_sm},
          {"warp_instructions", launch.counters.warp_instructions},
          {"thread_instructions", launch.counters.thread_instructions},
          {"seconds", launch.seconds},
          {"local", json_of(launch.counters.local)},
          {"shared", json_of(launch.counters.shared)}};
}

Json json_of(const std::optional<isa::SourceLine>& source) {
  return source ? Json{{"file", source->file}, {"line", source->line}} : Json();
}

Json json_of(const allocator::SpilledValue& value) {
  return {{"register", value.register_name},
          {"line", value.line},
          {"function", value.function},
          {"source", json_of(value.source)},
          {"variable", or_null(value.variable)}};
}

Json json_of(const allocator::PeakPressure& peak) {
  Json live = Json::array();
  for (const std::string& reg : peak.live) {
    live.push_back(
        {{"register", reg}, {"variable", peak.variables.contains(reg) ? Json(peak.variables.at(reg)) : Json()}});
  }
  return {{"function", peak.function}, {"line", known(peak.line)}, {"source", json_of(peak.source)}, {"live", live}};
}

Json json_of(const workload::PtxasFigures& ptxas) {
  return {{"architecture", ptxas.architecture},
          {"registers", ptxas.registers},
          {"frame_bytes", ptxas.frame_bytes},
          {"static_spill_store_bytes", ptxas.static_spill_store_bytes},
          {"static_spill_load_bytes", ptxas.static_spill_load_bytes}};
}

Json json_of(const jobs::SweepRow& row) {
  Json json{{"kernel", row.allocation.kernel},
            {"maxreg", row.cap},
            {"registers", row.allocation.registers},
            {"blocks_per_sm", row.blocks_per_sm},
            {"occupancy", row.occupancy},
            {"spill_load_bytes", row.spill_load_bytes()},
            {"spill_store_bytes", row.spill_store_bytes()},
            {"warp_instructions", row.counters.warp_instructions},
            {"static_spill_store_bytes", row.allocation.static_spill_store_bytes},
            {"static_spill_load_bytes", row.allocation.static_spill_load_bytes}};
  if (row.ptxas) json["ptxas"] = json_of(*row.ptxas);
  return json;
}

Json json_of(const allocator::LocalVariable& local) {
  return {{"function", local.function},
          {"array", local.array},
          {"offset", local.offset},
          {"bytes", local.bytes},
          {"line", local.line},
          {"variable", or_null(local.variable)},
          {"source", json_of(local.source)},
          {"cause", allocator::cause_of(local)},
          {"cause_line", or_null(local.cause_line)},
          {"cause_source", json_of(local.cause_source)}};
}

Json json_of(const jobs::ParameterInfo& parameter) {
  return {{"name", parameter.name}, {"type", parameter.type}, {"bytes", parameter.bytes}};
}

Json json_of(const jobs::UnsupportedInfo& unsupported) {
  return {{"instruction", unsupported.instruction},
          {"function", unsupported.function},
          {"line", unsupported.line},
          {"reason", unsupported.reason}};
}

Json json_of(const traces::StepValue& value) {
  return {{"register", value.reg},
          {"virtual", known(value.virtual_name)},
          {"type", isa::name_of(value.type)},
          {"value", value.text},
          {"bits", value.bits}};
}

Json json_of(const traces::StepAccess& access) {
  return {{"access", access.kind},
          {"space", isa::name_of(access.space)},
          {"address", access.address},
          {"bytes", access.bytes}};
}

Json json_of(const verify::CoverageReport& coverage) {
  Json missed = Json::array();
  for (const auto& [first, last] : coverage.missed) missed.push_back({{"first", first}, {"last", last}});
  return {{"coverage", coverage.share()},
          {"instructions", coverage.instructions},
          {"instructions_run", coverage.ran},
          {"lines_not_run", missed}};
}

Json json_of(const std::optional<verify::QuotedInstruction>& site) {
  if (!site) return {};
  return {{"file", site->file},
          {"line", site->line},
          {"instruction", site->instruction},
          {"origin", or_null(site->origin)}};
}

Json json_of(const verify::ThreadName& thread, const verify::QuotedInstruction& site) {
  Json json{{"launch", thread.launch}, {"block", json_of(thread.block)}, {"thread", json_of(thread.thread)}};
  json.update(json_of(std::optional(site)));
  return json;
}

Json json_of(const std::optional<verify::Explanation>& explanation) {
  if (!explanation) return {};
  const auto store = [](const auto& each) { return each ? json_of(each->thread, each->site) : Json(); };
  Json json{{"before_store", store(explanation->original_store)},
            {"after_store", store(explanation->rewrite_store)},
            {"departure", Json()}};
  if (const auto& departure = explanation->departure) {
    json["departure"] = json_of(departure->thread, departure->reader);
    json["departure"].update({{"register", departure->physical_register},
                              {"original_register", departure->original_register},
                              {"got", departure->got},
                              {"want", departure->want},
                              {"written_by", json_of(departure->writer)},
                              {"reloaded", departure->reloaded},
                              {"spilled_by", json_of(departure->spill)}});
  }
  return json;
}

Json json_of(const workload::Failure& failure) {
  Json json = json_of(failure.diagnostic);
  if (failure.element) json["element"] = json_of(*failure.element);
  if (failure.least_maxreg) json["least_maxreg"] = *failure.least_maxreg;
  return json;
}

Json json_of(const verify::KernelVerdict& verdict) {
  Json json{{"kernel", verdict.kernel},
            {"status", workload::name_of(verdict.status())},
            {"coverage", verdict.before.share()},
            {"before", json_of(verdict.before)},
            {"after", verdict.trials > 0 ? json_of(verdict.after) : Json()},
            {"trials", verdict.trials},
            {"compared", verdict.compared},
            {"dropped", verdict.dropped},
            {"unjudged", verdict.unjudged}};
  if (verdict.failure) json["error"] = json_of(*verdict.failure);
  if (const auto& trial = verdict.failing_trial) {
    json["trial"] = {{"name", trial->name},
                     {"grid", json_of(trial->grid)},
                     {"block", json_of(trial->block)},
                     {"arguments", trial->arguments}};
    json["replay"] = trial->replay;
    json["explanation"] = json_of(verdict.explanation);
  }
  return json;
}

Json json_of(const jobs::Unpaired& unpaired) {
  return {{"only_in", unpaired.only_in == jobs::Side::before ? "before" : "after"},
          {"file", unpaired.file},
          {"kernel", or_null(unpaired.kernel)}};
}

Json json_of(const jobs::AutoResult& module) {
  Json json{
      {"file", module.file}, {"against", or_null(module.rewrite)}, {"status", workload::name_of(module.status())}};
  if (module.failure) json["error"] = json_of(*module.failure);
  return json;
}

Json kernels_in(std::span<const jobs::AutoResult> modules) {
  Json kernels = Json::array();
  for (const jobs::AutoResult& module : modules) {
    for (const verify::KernelVerdict& verdict : module.kernels) {
      kernels.push_back({{"file", module.file}});
      kernels.back().update(json_of(verdict));
    }
  }
  return kernels;
}

Json json_of(const jobs::InitLaunch& launch) {
  return {{"kernel", launch.kernel}, {"runs", !launch.problem}, {"coverage", launch.coverage}};
}

// These hold lists, and are items of others.
Json json_of(const allocator::KernelReport& kernel);
Json json_of(const jobs::KernelInfo& kernel);
Json json_of(const traces::Step& step);
Json json_of(const hosting::ProcessReport& process);

template <class T>
Json json_of(const std::vector<T>& items) {
  Json array = Json::array();
  for (const T& item : items) array.push_back(json_of(item));
  return array;
}

Json json_of(const allocator::KernelReport& kernel) {
  return {{"kernel", kernel.kernel},
          {"maxreg", kernel.cap},
          {"registers", kernel.registers},
          {"max_live", kernel.max_live},
          {"frame_bytes", kernel.frame_bytes},
          {"shared_spill_bytes", kernel.shared_spill_bytes},
          {"static_spill_store_bytes", kernel.static_spill_store_bytes},
          {"static_spill_load_bytes", kernel.static_spill_load_bytes},
          {"peak", json_of(kernel.peak)},
          {"spilled", json_of(kernel.spilled)}};
}

Json json_of(const jobs::KernelInfo& kernel) {
  return {{"kernel", kernel.kernel},
          {"name", isa::plain_name(kernel.kernel)},
          {"line", kernel.line},
          {"parameters", json_of(kernel.parameters)},
          {"max_live", or_null(kernel.registers.max_live)},
          {"registers", or_null(kernel.registers.allocated)},
          {"static_shared_bytes", kernel.static_shared_bytes}};
}

Json json_of(const traces::Step& step) {
  return {{"launch", step.launch},
          {"step", step.step},
          {"function", step.function},
          {"call_depth", step.call_depth},
          {"line", step.line},
          {"instruction", step.instruction},
          {"executed", step.executed},
          {"reads", json_of(step.reads)},
          {"writes", json_of(step.writes)},
          {"memory", json_of(step.accesses)}};
}

Json json_of(const hosting::ProcessReport& process) {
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

Json json_of(const workload::Execution& execution) {
  Json json{{"launches", json_of(execution.launches)}, {"output", execution.output()}};
  if (!execution.findings.empty()) json["findings"] = json_of(execution.findings);
  return json;
}

// The keys that each job adds to the report.
struct JobKeys {
  const Report& report;

  Json operator()(std::monostate /*no job*/) const {
    return report.text.empty() ? Json::object() : Json{{"text", report.text}};
  }
  Json operator()(const jobs::RunResult& result) const { return json_of(result.execution); }
  Json operator()(const jobs::AllocResult& result) const {
    Json kernels = json_of(result.kernels);
    for (Json& kernel : kernels) {
      const auto ptxas = result.ptxas.find(kernel["kernel"].get<std::string>());
      if (ptxas != result.ptxas.end()) kernel["ptxas"] = json_of(ptxas->second);
    }
    return {{"kernels", kernels}};
  }
  Json operator()(const jobs::SweepResult& result) const {
    return {{"architecture", result.architecture}, {"rows", json_of(result.rows)}};
  }
  Json operator()(const verify::VerifyResult& result) const {
    const auto side = [](const verify::VerifiedSide& each) {
      Json json = json_of(each.execution);
      if (!each.execution.launches.empty()) json.update(json_of(each.coverage));
      return json;
    };
    return {{"before", side(result.before)},
            {"after", side(result.after)},
            {"output", result.before.execution.output()},
            {"explanation", json_of(result.explanation)}};
  }
  Json operator()(const jobs::AutoResult& result) const {
    return {{"kernels", kernels_in({&result, 1})}, {"unpaired", json_of(result.unpaired)}};
  }
  Json operator()(const jobs::FolderResult& result) const {
    return {{"modules", json_of(result.modules)},
            {"kernels", kernels_in(result.modules)},
            {"unpaired", json_of(result.unpaired)},
            {"other_modules", result.other_modules},
            {"other_files", result.other_files}};
  }
  Json operator()(const jobs::InitResult& result) const {
    return {{"file", result.file.string()}, {"kernels", json_of(result.launches)}};
  }
  Json operator()(const jobs::TraceResult& result) const {
    Json keys = json_of(result.run.execution);
    keys["rows"] = result.trace.rows;
    keys["memory_rows"] = result.trace.memory_rows;
    keys["complete"] = result.trace.complete;
    keys["description"] = known(result.trace.description.value_or("").string());
    return keys;
  }
  Json operator()(const jobs::StepResult& result) const {
    Json keys = json_of(result.run.execution);
    keys["steps"] = json_of(result.steps);
    keys["omitted_steps"] = result.omitted;
    return keys;
  }
  Json operator()(const jobs::ProfileResult& result) const {
    Json keys = json_of(result.run.execution);
    keys.update(traces::json_of(result.profile));
    return keys;
  }
  Json operator()(const jobs::ExecResult& result) const {
    return {{"exit_code", result.program_exit_code},
            {"signal", or_null(result.signal)},
            {"output", result.output},
            {"processes", json_of(result.processes)}};
  }
  Json operator()(const jobs::InfoResult& result) const {
    return {{"version", or_null(result.version)},           {"target", or_null(result.target)},
            {"address_size", or_null(result.address_size)}, {"architecture", result.architecture},
            {"kernels", json_of(result.kernels)},           {"local_arrays", json_of(result.local_variables)},
            {"unsupported", json_of(result.unsupported)}};
  }
};

std::string text_of(const Json& json) {
  return json.dump(2, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace);
}

}  // namespace

std::string to_json(const Report& report, const support::Warnings& warnings) {
  Json json{{"status", workload::name_of(report.failure ? report.failure->status : workload::Status::ok)}};
  if (report.failure) json["error"] = json_of(*report.failure);
  if (report.failure && report.failure->least_maxreg) json["least_maxreg"] = *report.failure->least_maxreg;
  json.update(std::visit(JobKeys{report}, report.result));
  if (report.gpu) json["gpu"] = *report.gpu;
  json["warnings"] = json_of(warnings);
  return text_of(json) + '\n';
}

std::string as_utf8(const std::string& text) { return Json::parse(text_of(text)).get<std::string>(); }

}  // namespace ptxemu::cli
