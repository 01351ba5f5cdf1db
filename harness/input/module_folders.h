// Finding the modules in a folder, and in another that holds their rewrites.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <vector>

#include "harness/files.h"
#include "harness/outcome.h"

namespace ptxemu::harness {

// The .ptx files at any depth of a folder, with links followed.
struct ModuleFolder {
  Path root;
  // By relative path. What cannot be read has the reason; that may be a folder, and the empty path is the root.
  std::map<Path, std::optional<isa::Diagnostic>> entries;
  // Those whose names do not end in .ptx.
  std::size_t other_files = 0;
};

struct ModuleFolders {
  ModuleFolder originals;
  std::optional<ModuleFolder> rewrites;

  std::vector<Path> files() const;
};

// If one folder lies within the other, it is no part of that one.
ModuleFolders list_modules(const Path& originals, const std::optional<Path>& rewrites, Warnings& warnings);

}  // namespace ptxemu::harness
