// What happens where a caller's program meets ours: errors and warnings change their form.
#pragma once

#include <string>
#include <vector>

#include "harness/execution/device.h"
#include "harness/execution/floating_point.h"
#include "harness/outcome.h"
#include "isa/diagnostic.h"
#include "ptxemu/ptxemu.h"

namespace ptxemu::api {

struct ErrorState {
  isa::Diagnostic diagnostic;
  std::string text;

  // `notes` are whole lines, which follow the diagnostic in what().
  static Error error_from(const isa::Diagnostic& diagnostic, const std::string& notes = {});
};

// The body of every public function that does work.
template <class Job>
auto guarded(Job job) {
  const harness::DefaultFloatingPoint environment;
  try {
    return job();
  } catch (const isa::Error& error) {
    throw ErrorState::error_from(error.diagnostic());
  }
}

void throw_if_faulted(const harness::Execution& execution);
std::vector<std::string> texts_of(const harness::Warnings& warnings);

}  // namespace ptxemu::api
