// The choices that a GPU and its compiler are free to make, and that a rerun makes differently.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "emulator/decode/decoding.h"
#include "emulator/machine/launch.h"
#include "verify/arithmetic_variants.h"
#include "verify/coverage.h"
#include "verify/criteria.h"
#include "workload/device.h"

namespace ptxemu::verify {

struct Conditions {
  emulator::Schedule schedule = emulator::Schedule::in_step;
  std::uint64_t garbage_seed = 0;
  std::optional<std::uint64_t> backwards_skipping;
  emulator::Stress stress;
  Arithmetic arithmetic;
  // A lock orders what it guards only in the order that it was taken in, so another order may have other races.
  bool sanitized = false;
};

// The end of a message: ", when blocks start in reverse order". Empty for the conditions of `run`.
std::string describe(const Conditions& conditions);

// The conditions that could change the results of a rewrite, given its first run.
std::vector<Conditions> conditions_to_try(const workload::Execution& execution, const Coverage& coverage,
                                          const Criteria& criteria);

}  // namespace ptxemu::verify
