#include "cli/json_report.h"

#include <variant>

#include "jobs/json.h"
#include "support/diagnostic.h"
#include "workload/outcome.h"

namespace ptxemu::cli {
namespace {

using jobs::Json;

// The keys that a job adds to the report.
struct JobKeys {
  const Report& report;

  Json operator()(std::monostate /*no job*/) const {
    return report.text.empty() ? Json::object() : Json{{"text", report.text}};
  }
  Json operator()(const auto& result) const { return jobs::json_of(result); }
};

}  // namespace

std::string to_json(const Report& report, const support::Warnings& warnings) {
  Json json{{"status", workload::name_of(report.failure ? report.failure->status : workload::Status::ok)}};
  if (report.failure) json["error"] = jobs::json_of(*report.failure);
  if (report.failure && report.failure->least_maxreg) json["least_maxreg"] = *report.failure->least_maxreg;
  json.update(std::visit(JobKeys{report}, report.result));
  if (report.gpu) json["gpu"] = *report.gpu;
  json["warnings"] = jobs::json_of(warnings);
  return jobs::text_of(json) + '\n';
}

std::string as_utf8(const std::string& text) { return Json::parse(jobs::text_of(text)).get<std::string>(); }

}  // namespace ptxemu::cli
