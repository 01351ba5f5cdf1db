#include "harness/input/module_folders.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <set>
#include <system_error>

namespace ptxemu::harness {
namespace {

namespace fs = std::filesystem;

bool are_one(const Path& a, const Path& b) {
  std::error_code absent;
  return fs::equivalent(a, b, absent);
}

class Walk {
 public:
  Walk(const Path& root, std::optional<Path> left_out, Warnings& warnings)
      : found_{.root = root}, left_out_(std::move(left_out)), warnings_(warnings) {}

  ModuleFolder run() && {
    enter(found_.root, {});
    return std::move(found_);
  }

 private:
  void enter(const Path& folder, const Path& relative) {
    // Sorted, for the sake of the warnings.
    std::set<Path> names;
    std::error_code error;
    for (fs::directory_iterator each(folder, error), end; !error && each != end; each.increment(error)) {
      names.insert(each->path().filename());
    }
    if (error) cannot_read(folder, relative, error.message());
    open_folders_.push_back(folder);
    for (const Path& name : names) visit(folder / name, relative / name);
    open_folders_.pop_back();
  }

  void visit(const Path& path, const Path& relative) {
    const bool is_module = boost::iends_with(path.string(), ".ptx");
    std::error_code error;
    const fs::file_type type = fs::status(path, error).type();
    if (type == fs::file_type::directory) {
      visit_folder(path, relative);
    } else if (type == fs::file_type::not_found && !is_module) {
      warn(fmt::format("the link '{}' leads nowhere", path.string()));
    } else if (error) {
      cannot_read(path, relative, error.message());
    } else if (!is_module) {
      ++found_.other_files;
    } else if (type != fs::file_type::regular) {
      // Opening a pipe could hold up all the others for ever.
      cannot_read(path, relative, "it is not a regular file");
    } else {
      found_.entries[relative] = std::nullopt;
    }
  }

  void visit_folder(const Path& path, const Path& relative) {
    if (std::ranges::any_of(open_folders_, [&](const Path& open) { return are_one(path, open); })) {
      warn(fmt::format("'{}' leads back to a folder that holds it, and is not followed", path.string()));
    } else if (!left_out_ || !are_one(path, *left_out_)) {
      enter(path, relative);
    }
  }

  void cannot_read(const Path& path, const Path& relative, std::string_view reason) {
    found_.entries[relative] = isa::Diagnostic{.kind = isa::ErrorKind::io,
                                               .message = fmt::format("cannot read '{}': {}", path.string(), reason)};
  }

  void warn(std::string message) { warnings_.push_back({.kind = isa::ErrorKind::io, .message = std::move(message)}); }

  ModuleFolder found_;
  std::optional<Path> left_out_;
  Warnings& warnings_;
  std::vector<Path> open_folders_;
};

}  // namespace

std::vector<Path> ModuleFolders::files() const {
  std::vector<Path> paths;
  const auto add = [&](const ModuleFolder& folder) {
    for (const auto& [relative, problem] : folder.entries) paths.push_back(folder.root / relative);
  };
  add(originals);
  if (rewrites) add(*rewrites);
  return paths;
}

ModuleFolders list_modules(const Path& originals, const std::optional<Path>& rewrites, Warnings& warnings) {
  ModuleFolders folders{.originals = Walk(originals, rewrites, warnings).run()};
  if (!rewrites) return folders;
  folders.rewrites = Walk(*rewrites, originals, warnings).run();
  if (are_one(originals, *rewrites)) {
    warnings.push_back({.kind = isa::ErrorKind::usage,
                        .message = fmt::format("'{}' and '{}' are one folder, so each module is compared with itself",
                                               originals.string(), rewrites->string())});
  }
  return folders;
}

}  // namespace ptxemu::harness
