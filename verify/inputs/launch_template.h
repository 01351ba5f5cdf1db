// A generated launch, approximated with the plain fills that a launch file has.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "support/files.h"
#include "verify/inputs/generated_memory.h"
#include "verify/inputs/trial.h"
#include "workload/launch_file_writer.h"

namespace ptxemu::verify {

struct LaunchTemplate {
  std::vector<workload::NamedData> buffers;
  std::vector<workload::NamedData> symbols;
  workload::CallDescription launch;
  std::uint64_t buffer_bytes = 0;
};

// Keeps apart the names and addresses of the buffers of different launches in one file.
struct TemplateNames {
  std::string prefix;
  std::uint64_t number = 0;
};

constexpr bool has_both_signs(std::uint32_t variant) { return variant % 4 != 2; }

// `touched` is the memory that the kernel used when the trial ran. `variant` picks the fill of indices and of floats.
LaunchTemplate template_of(const TrialMaker& maker, const Trial& trial, const FirstContents& touched,
                           const TemplateNames& naming, std::uint32_t variant);

// One file for all of the launches. Where several give a value to one symbol, the first value stays.
std::string launch_file_text(const support::Path& module, const std::vector<LaunchTemplate>& templates);

}  // namespace ptxemu::verify
