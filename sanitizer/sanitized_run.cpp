#include "sanitizer/sanitized_run.h"

namespace ptxemu::sanitizer {

emulator::LaunchResult SanitizedRun::run(emulator::LoadedModule& module, const emulator::Launch& launch,
                                         emulator::LaunchOptions options) {
  options.observers.push_back(&sanitizer_);
  emulator::LaunchResult result = emulator::run(module, launch, options);
  findings_ = sanitizer_.take_findings();
  if (!findings_.empty()) {
    result.fault = findings_.front().diagnostic;
    result.faulting_instruction = nullptr;
  }
  return result;
}

}  // namespace ptxemu::sanitizer
