// The boundary of the public API, where internal errors and warnings become public ones.
#pragma once

#include <string>
#include <vector>

#include "ptxemu/ptxemu.h"
#include "support/diagnostic.h"
#include "support/floating_point.h"
#include "support/stop_token.h"
#include "workload/device.h"

namespace ptxemu::api {

struct ErrorState {
  support::Diagnostic diagnostic;
  std::string text;

  // `notes` are whole lines, which follow the diagnostic in what().
  static Error error_from(const support::Diagnostic& diagnostic, const std::string& notes = {});
};

struct StopState {
  support::StopToken token;
};

// Wraps the body of every public function that does work.
template <class Job>
auto guarded(Job job) {
  const support::DefaultFloatingPoint environment;
  try {
    return job();
  } catch (const support::Error& error) {
    throw ErrorState::error_from(error.diagnostic());
  } catch (const support::Interruption&) {
    throw ErrorState::error_from(support::StopToken::current()->describe_interruption());
  }
}

void throw_if_faulted(const workload::Execution& execution);
RunResult result_of(const workload::Execution& execution, const support::Warnings& warnings);
std::vector<std::string> texts_of(const support::Warnings& warnings);

}  // namespace ptxemu::api
