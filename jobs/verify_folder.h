// The job `verify DIR --auto`: judge a rewrite of every module in a folder, and go on past those that are refused.
#pragma once

#include <cstddef>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <vector>

#include "jobs/verify_auto.h"
#include "support/diagnostic.h"
#include "workload/module_folders.h"
#include "workload/outcome.h"

namespace ptxemu::jobs {

struct FolderResult {
  // Sorted by path. A module that is refused has the status `error`, and no kernels.
  std::vector<AutoResult> modules;
  // The unpaired items of all modules, and the files that only the rewrites have, with their kernels.
  std::vector<Unpaired> unpaired;
  // What was passed over: modules without the chosen kernel, and files on either side that are not named .ptx.
  std::size_t other_modules = 0;
  std::size_t other_files = 0;
  // The failure of the first module that differs, or else of the first that is refused, or else that is inconclusive.
  std::optional<workload::Failure> failure;
};

// Without rewrites, it allocates each module. A kernel's name in the options holds for the modules that have it. Throws
// support::Error if no module has that kernel, if there is no module, or if either folder cannot be read.
FolderResult verify_folder(const workload::ModuleFolders& folders, const AutoOptions& options,
                           support::Warnings& warnings);

nlohmann::ordered_json json_of(const FolderResult& result);

}  // namespace ptxemu::jobs
