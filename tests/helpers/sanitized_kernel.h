// Runs a TestKernel under the sanitizer.
#pragma once

#include <functional>
#include <vector>

#include "sanitizer/sanitized_run.h"
#include "tests/helpers/kernel.h"

namespace ptxemu::test {

// Its first finding becomes its fault, and `findings` gets them all.
inline TestKernel sanitized(TestKernel kernel, std::vector<sanitizer::Finding>* findings = nullptr) {
  kernel.run = [findings](auto&... arguments) {
    sanitizer::SanitizedRun sanitizer;
    emulator::LaunchResult result = sanitizer.run(arguments...);
    if (findings != nullptr) *findings = sanitizer.findings();
    return result;
  };
  return kernel;
}

}  // namespace ptxemu::test
