// The job `verify --auto`: judge a rewrite of each of a module's kernels, on generated launches.
#pragma once

#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "isa/module.h"
#include "jobs/verify.h"
#include "support/diagnostic.h"
#include "support/files.h"
#include "verify/inputs/pins.h"
#include "verify/inputs/search.h"
#include "workload/outcome.h"

namespace ptxemu::jobs {

struct AutoOptions {
  // Nothing is saved or sanitized. The instruction limit is that of one trial.
  VerifyOptions verify;
  verify::SearchOptions search;
};

enum class Side : std::uint8_t { before, after };

// A kernel or a whole file that only one side has.
struct Unpaired {
  Side only_in = Side::before;
  std::string file;
  std::optional<std::string> kernel;
};

struct AutoResult {
  std::string file;
  // The rewrite's file; unset for our own allocation.
  std::optional<std::string> rewrite;
  // The caps that were given for kernels of this module.
  std::vector<std::pair<std::string, std::uint32_t>> kernel_caps;
  // A verdict for each chosen kernel of the original.
  std::vector<verify::KernelVerdict> kernels;
  std::vector<Unpaired> unpaired;
  // The failure of the first kernel that differs, or else of the first that is inconclusive.
  std::optional<workload::Failure> failure;

  workload::Status status() const { return failure ? failure->status : workload::Status::ok; }
};

// The chosen kernels that only the rewrite has.
std::vector<Unpaired> kernels_added(const isa::Module& original, const isa::Module& rewrite, const verify::Pins& pins);

// Both throw support::Error. A kernel that cannot run is inconclusive, and no error.
AutoResult verify_auto(const support::Path& module, const AutoOptions& options, support::Warnings& warnings);
// The same for modules that are already parsed and validated. Without a rewrite, it allocates the original.
AutoResult verify_auto(isa::Module original, std::optional<isa::Module> rewrite, const AutoOptions& options,
                       support::Warnings& warnings);

nlohmann::ordered_json json_of(const AutoResult& result);
// The parts of that JSON which a folder's result has too. kernels_json() lists the kernels of all the modules together.
nlohmann::ordered_json kernels_json(std::span<const AutoResult> modules);
nlohmann::ordered_json json_of(const std::vector<Unpaired>& unpaired);

}  // namespace ptxemu::jobs
