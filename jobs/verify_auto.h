// The job `verify --auto`: judge a rewrite of each of a module's kernels, on launches that are made up.
#pragma once

#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "jobs/verify.h"
#include "verify/inputs/search.h"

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
  // If it is a file, and not our allocation.
  std::optional<std::string> rewrite;
  // Those that were given for kernels of this module.
  std::vector<std::pair<std::string, std::uint32_t>> kernel_caps;
  // The original's.
  std::vector<verify::KernelVerdict> kernels;
  std::vector<Unpaired> unpaired;
  // That of the first kernel that differs, or else of the first that is inconclusive.
  std::optional<workload::Failure> failure;

  workload::Status status() const { return failure ? failure->status : workload::Status::ok; }
};

// Those of the chosen kernels that only the rewrite has.
std::vector<Unpaired> kernels_added(const isa::Module& original, const isa::Module& rewrite, const verify::Pins& pins);

// Both throw support::Error. A kernel that cannot run is inconclusive, and no error.
AutoResult verify_auto(const support::Path& module, const AutoOptions& options, support::Warnings& warnings);
// For modules that are parsed and validated. Without a rewrite, it allocates the original.
AutoResult verify_auto(isa::Module original, std::optional<isa::Module> rewrite, const AutoOptions& options,
                       support::Warnings& warnings);

nlohmann::ordered_json json_of(const AutoResult& result);
// Parts of that, which a folder's result has too. The first is one list of the kernels of all the modules.
nlohmann::ordered_json kernels_json(std::span<const AutoResult> modules);
nlohmann::ordered_json json_of(const std::vector<Unpaired>& unpaired);

}  // namespace ptxemu::jobs
