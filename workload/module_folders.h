// Finding the modules in a folder, and in another that holds their rewrites.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <vector>

#include "support/files.h"
#include "workload/outcome.h"

namespace ptxemu::workload {

// The .ptx files at any depth of a folder, with links followed.
struct ModuleFolder {
  support::Path root;
  // By relative path. What cannot be read has the reason; that may be a folder, and the empty path is the root.
  std::map<support::Path, std::optional<support::Diagnostic>> entries;
  // Those whose names do not end in .ptx.
  std::size_t other_files = 0;
};

struct ModuleFolders {
  ModuleFolder originals;
  std::optional<ModuleFolder> rewrites;

  std::vector<support::Path> files() const;
};

// If one folder lies within the other, it is no part of that one.
ModuleFolders list_modules(const support::Path& originals, const std::optional<support::Path>& rewrites,
                           support::Warnings& warnings);

}  // namespace ptxemu::workload
