// Finding the modules in a folder, and in another that holds their rewrites.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <vector>

#include "support/diagnostic.h"
#include "support/files.h"

namespace ptxemu::workload {

// The .ptx files at any depth of a folder, with links followed.
struct ModuleFolder {
  support::Path root;
  // Keyed by relative path. An entry that cannot be read holds the reason, and may be a folder. The empty path is the
  // root.
  std::map<support::Path, std::optional<support::Diagnostic>> entries;
  // The number of files whose names do not end in .ptx.
  std::size_t other_files = 0;
};

struct ModuleFolders {
  ModuleFolder originals;
  std::optional<ModuleFolder> rewrites;

  std::vector<support::Path> files() const;
};

// If one folder lies within the other, the outer one's listing leaves it out.
ModuleFolders list_modules(const support::Path& originals, const std::optional<support::Path>& rewrites,
                           support::Warnings& warnings);

}  // namespace ptxemu::workload
