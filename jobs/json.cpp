#include "jobs/json.h"

#include "emulator/machine/launch.h"
#include "isa/debug/source_line.h"
#include "isa/types.h"
#include "sanitizer/core/finding.h"
#include "support/diagnostic.h"
#include "verify/coverage.h"
#include "verify/explanation.h"
#include "verify/locations.h"

namespace ptxemu::jobs {
namespace {

Json element_json(const workload::WrongElement& wrong) {
  return {{"array", wrong.array},
          {"index", wrong.index},
          {"got", wrong.got},
          {"want", wrong.want},
          {"differing", wrong.differing},
          {"count", wrong.count},
          {"ulps", or_null(wrong.ulps)},
          {"most_ulps", or_null(wrong.most_ulps)}};
}

Json access_json(const sanitizer::Finding::Access& access, const support::Diagnostic& diagnostic) {
  return {{"action", access.action},
          {"line", known(diagnostic.where.line)},
          {"block", json_of(access.block)},
          {"thread", json_of(access.thread)}};
}

Json finding_json(const sanitizer::Finding& finding) {
  Json json = json_of(finding.diagnostic);
  json["kernel"] = finding.kernel;
  json["at"] = access_json(finding.access, finding.diagnostic);
  json["other"] = access_json(finding.cause, finding.note.value_or(finding.diagnostic));
  json["object"] = {
      {"space", isa::name_of(finding.object.space)}, {"name", finding.object.name}, {"offset", finding.object.offset}};
  return json;
}

Json traffic_json(const emulator::Traffic& traffic) {
  return {{"load_bytes", traffic.load_bytes},
          {"store_bytes", traffic.store_bytes},
          {"spill_load_bytes", traffic.spill_load_bytes},
          {"spill_store_bytes", traffic.spill_store_bytes}};
}

Json launch_json(const workload::LaunchReport& launch) {
  return {{"kernel", launch.kernel},
          {"allocator", known(std::string(launch.allocator))},
          {"grid", json_of(launch.grid)},
          {"block", json_of(launch.block)},
          {"registers", or_null(launch.registers)},
          {"blocks_per_sm", launch.blocks_per_sm},
          {"warp_instructions", launch.counters.warp_instructions},
          {"thread_instructions", launch.counters.thread_instructions},
          {"opcodes", launch.opcodes},
          {"seconds", launch.seconds},
          {"local", traffic_json(launch.counters.local)},
          {"generic_local",
           {{"load_bytes", launch.counters.generic_local.load_bytes},
            {"store_bytes", launch.counters.generic_local.store_bytes}}},
          {"shared", traffic_json(launch.counters.shared)}};
}

Json instruction_json(const std::optional<verify::QuotedInstruction>& quoted) {
  if (!quoted) return {};
  return {{"file", quoted->file},
          {"line", quoted->line},
          {"instruction", quoted->instruction},
          {"origin", or_null(quoted->origin)}};
}

Json thread_json(const verify::ThreadName& thread, const verify::QuotedInstruction& quoted) {
  Json json{{"launch", thread.launch}, {"block", json_of(thread.block)}, {"thread", json_of(thread.thread)}};
  json.update(instruction_json(quoted));
  return json;
}

}  // namespace

Json known(std::uint32_t position) { return position != 0 ? Json(position) : Json(); }
Json known(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json json_of(isa::Dim3 extent) { return {extent.x, extent.y, extent.z}; }

Json json_of(const std::optional<isa::SourceLine>& source) {
  return source ? Json{{"file", source->file}, {"line", source->line}} : Json();
}

Json json_of(const support::Diagnostic& diagnostic) {
  return {{"kind", support::name_of(diagnostic.kind)},
          {"message", diagnostic.message},
          {"file", known(diagnostic.file)},
          {"line", known(diagnostic.where.line)},
          {"column", known(diagnostic.where.column)},
          {"hint", known(diagnostic.hint)}};
}

Json json_of(const support::Warnings& warnings) { return list_of(warnings, json_of); }

Json json_of(const std::vector<sanitizer::Finding>& findings) { return list_of(findings, finding_json); }

Json json_of(const workload::Failure& failure) {
  Json json = json_of(failure.diagnostic);
  if (failure.element) json["element"] = element_json(*failure.element);
  if (failure.least_maxreg) json["least_maxreg"] = *failure.least_maxreg;
  return json;
}

Json json_of(const workload::Execution& execution) {
  Json json{{"launches", list_of(execution.launches, launch_json)}, {"output", execution.output()}};
  if (!execution.findings.empty()) json["findings"] = json_of(execution.findings);
  return json;
}

Json json_of(const workload::PtxasFigures& ptxas) {
  return {{"architecture", ptxas.architecture},
          {"registers", ptxas.registers},
          {"frame_bytes", ptxas.frame_bytes},
          {"static_spill_store_bytes", ptxas.static_spill_store_bytes},
          {"static_spill_load_bytes", ptxas.static_spill_load_bytes}};
}

Json json_of(const verify::CoverageReport& coverage) {
  Json missed = Json::array();
  for (const auto& [first, last] : coverage.missed) missed.push_back({{"first", first}, {"last", last}});
  return {{"coverage", coverage.share()},
          {"instructions", coverage.instructions},
          {"instructions_run", coverage.ran},
          {"lines_not_run", missed}};
}

Json json_of(const std::optional<verify::Explanation>& explanation) {
  if (!explanation) return {};
  const auto store = [](const auto& each) { return each ? thread_json(each->thread, each->quoted) : Json(); };
  Json json{{"before_store", store(explanation->original_store)},
            {"after_store", store(explanation->rewrite_store)},
            {"departure", Json()}};
  if (const auto& departure = explanation->departure) {
    json["departure"] = thread_json(departure->thread, departure->reader);
    json["departure"].update({{"register", departure->physical_register},
                              {"original_register", departure->original_register},
                              {"got", departure->got},
                              {"want", departure->want},
                              {"written_by", instruction_json(departure->writer)},
                              {"reloaded", departure->reloaded},
                              {"spilled_by", instruction_json(departure->spill)}});
  }
  return json;
}

std::string text_of(const Json& json) {
  return json.dump(2, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace);
}

}  // namespace ptxemu::jobs
