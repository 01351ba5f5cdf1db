#include "workload/module_folders.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <set>
#include <system_error>

#include "support/diagnostic.h"

namespace ptxemu::workload {
namespace {

namespace fs = std::filesystem;

bool are_one(const support::Path& a, const support::Path& b) {
  std::error_code absent;
  return fs::equivalent(a, b, absent);
}

class FolderWalk {
 public:
  FolderWalk(const support::Path& root, std::optional<support::Path> left_out, support::Warnings& warnings)
      : found_{.root = root}, left_out_(std::move(left_out)), warnings_(warnings) {}

  ModuleFolder run() && {
    enter(found_.root, {});
    return std::move(found_);
  }

 private:
  void enter(const support::Path& folder, const support::Path& relative) {
    // The names are sorted so that warnings come in a stable order.
    std::set<support::Path> names;
    std::error_code error;
    for (fs::directory_iterator each(folder, error), end; !error && each != end; each.increment(error)) {
      names.insert(each->path().filename());
    }
    if (error) cannot_read(folder, relative, error.message());
    open_folders_.push_back(folder);
    for (const support::Path& name : names) visit(folder / name, relative / name);
    open_folders_.pop_back();
  }

  void visit(const support::Path& path, const support::Path& relative) {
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
      // Opening a pipe could block for ever, and hold up all the other modules.
      cannot_read(path, relative, "it is not a regular file");
    } else {
      found_.entries[relative] = std::nullopt;
    }
  }

  void visit_folder(const support::Path& path, const support::Path& relative) {
    if (std::ranges::any_of(open_folders_, [&](const support::Path& open) { return are_one(path, open); })) {
      warn(fmt::format("'{}' leads back to a folder that holds it, and is not followed", path.string()));
    } else if (!left_out_ || !are_one(path, *left_out_)) {
      enter(path, relative);
    }
  }

  void cannot_read(const support::Path& path, const support::Path& relative, std::string_view reason) {
    found_.entries[relative] = support::Diagnostic{
        .kind = support::ErrorKind::io, .message = fmt::format("cannot read '{}': {}", path.string(), reason)};
  }

  void warn(std::string message) {
    warnings_.push_back({.kind = support::ErrorKind::io, .message = std::move(message)});
  }

  ModuleFolder found_;
  std::optional<support::Path> left_out_;
  support::Warnings& warnings_;
  std::vector<support::Path> open_folders_;
};

}  // namespace

std::vector<support::Path> ModuleFolders::files() const {
  std::vector<support::Path> paths;
  const auto add = [&](const ModuleFolder& folder) {
    for (const auto& [relative, problem] : folder.entries) paths.push_back(folder.root / relative);
  };
  add(originals);
  if (rewrites) add(*rewrites);
  return paths;
}

ModuleFolders list_modules(const support::Path& originals, const std::optional<support::Path>& rewrites,
                           support::Warnings& warnings) {
  ModuleFolders folders{.originals = FolderWalk(originals, rewrites, warnings).run()};
  if (!rewrites) return folders;
  folders.rewrites = FolderWalk(*rewrites, originals, warnings).run();
  if (are_one(originals, *rewrites)) {
    warnings.push_back({.kind = support::ErrorKind::usage,
                        .message = fmt::format("'{}' and '{}' are one folder, so each module is compared with itself",
                                               originals.string(), rewrites->string())});
  }
  return folders;
}

}  // namespace ptxemu::workload
