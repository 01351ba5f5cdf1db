#include "support/temporary_paths.h"

#include <set>
#include <system_error>

namespace ptxemu::support {

struct TemporaryPaths::List {
  std::mutex mutex;
  std::set<Path> paths;

  // Never destroyed, since a hosted program's exit handlers write files.
  static List& of_process() {
    static auto* const list = new List;
    return *list;
  }
};

TemporaryPaths::TemporaryPaths() : list_(List::of_process()), lock_(list_.mutex) {}

void TemporaryPaths::add(const Path& path) { list_.paths.insert(path); }

void TemporaryPaths::forget(const Path& path) { list_.paths.erase(path); }

void TemporaryPaths::remove(const Path& path) {
  std::error_code ignored;
  std::filesystem::remove_all(path, ignored);
  forget(path);
}

void TemporaryPaths::remove_all() {
  TemporaryPaths all;
  for (const Path& path : std::set(all.list_.paths)) all.remove(path);
  all.lock_.release();
}

}  // namespace ptxemu::support
