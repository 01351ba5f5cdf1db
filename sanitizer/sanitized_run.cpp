#include "sanitizer/sanitized_run.h"

namespace ptxemu::sanitizer {
namespace {

// Running on for this long lets other findings appear, and takes about a second.
constexpr std::uint64_t instructions_after_finding = 1 << 21;

}  // namespace

SanitizedRun::SanitizedRun(Policy policy)
    : policy_(policy),
      sanitizer_({.patience = policy.faults ? instructions_after_finding : Checks{}.patience,
                  .strong_accesses = policy.strong_accesses}) {}

emulator::LaunchResult SanitizedRun::run(emulator::LoadedModule& module, const emulator::Launch& launch,
                                         emulator::LaunchOptions options) {
  options.observers.push_back(&sanitizer_);
  emulator::LaunchResult result = emulator::run(module, launch, options);
  findings_ = sanitizer_.take_findings();
  unordered_ = sanitizer_.take_unordered();
  if (policy_.faults && !findings_.empty()) {
    result.fault = findings_.front().diagnostic;
    result.faulting_instruction = nullptr;
  }
  return result;
}

}  // namespace ptxemu::sanitizer
