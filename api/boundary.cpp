#include "api/boundary.h"

#include <boost/algorithm/string/trim.hpp>
#include <memory>
#include <utility>

namespace ptxemu {

Error::Error(std::shared_ptr<const api::ErrorState> state) : state_(std::move(state)) {}

const char* Error::what() const noexcept { return state_->text.c_str(); }
std::string_view Error::kind() const { return support::name_of(state_->diagnostic.kind); }
bool Error::is_fault() const { return support::is_fault(state_->diagnostic.kind); }
const std::string& Error::message() const { return state_->diagnostic.message; }
const std::string& Error::file() const { return state_->diagnostic.file; }
std::uint32_t Error::line() const { return state_->diagnostic.where.line; }
const std::string& Error::hint() const { return state_->diagnostic.hint; }

StopToken::StopToken() : state_(std::make_shared<api::StopState>()) {}
void StopToken::request_stop() const { state_->token.request_stop(); }

void StopToken::watch(const std::function<void()>& work) const {
  const support::StopToken::Scope scope(&state_->token);
  work();
}

namespace api {

Error ErrorState::error_from(const support::Diagnostic& diagnostic, const std::string& notes) {
  const std::string text = support::render(diagnostic, support::is_fault(diagnostic.kind) ? "fault" : "error") + notes;
  return Error(std::make_shared<ErrorState>(ErrorState{diagnostic, boost::trim_right_copy(text)}));
}

void throw_if_faulted(const workload::Execution& execution) {
  if (!execution.fault) return;
  std::string notes;
  if (!execution.findings.empty() && execution.findings.front().note)
    notes = support::render(*execution.findings.front().note, "note");
  if (const std::string output = execution.output(); !output.empty()) notes += "The kernels printed:\n" + output;
  throw ErrorState::error_from(*execution.fault, notes);
}

RunResult result_of(const workload::Execution& execution, const support::Warnings& warnings) {
  emulator::Counters total;
  for (const workload::LaunchReport& launch : execution.launches) total += launch.counters;
  return {.output = execution.output(),
          .warp_instructions = total.warp_instructions,
          .thread_instructions = total.thread_instructions,
          .spill_load_bytes = total.local.spill_load_bytes + total.shared.spill_load_bytes,
          .spill_store_bytes = total.local.spill_store_bytes + total.shared.spill_store_bytes,
          .warnings = texts_of(warnings)};
}

std::vector<std::string> texts_of(const support::Warnings& warnings) {
  std::vector<std::string> texts;
  for (const support::Diagnostic& warning : warnings) {
    texts.push_back(boost::trim_right_copy(support::render(warning, "warning")));
  }
  return texts;
}

}  // namespace api
}  // namespace ptxemu
