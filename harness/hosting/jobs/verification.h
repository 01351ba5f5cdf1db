// `exec --verify`: whether one launch does the same before and after allocation.
#pragma once

#include <optional>

#include "harness/hosting/jobs/rehearsal.h"
#include "harness/outcome.h"

namespace ptxemu::harness {

// Nothing if the sides agree. Otherwise a mismatch, a reason why it is inconclusive, or the original's fault.
// `launch` is `request` as the emulator takes it. Throws isa::Error if the original cannot be launched.
std::optional<Failure> verify_launch(Rehearsal& rehearsal, KernelVersions& kernel, const HostedLaunch& request,
                                     const emulator::Launch& launch, emulator::LaunchOptions options);

}  // namespace ptxemu::harness
