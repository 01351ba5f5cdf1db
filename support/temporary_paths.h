// The files and folders that must not outlive this process, listed so that they can go even if no destructor runs.
#pragma once

#include <mutex>

#include "support/files.h"

namespace ptxemu::support {

// Access to the list, for one thread at a time. A path is made or renamed while this is held, so that remove_all()
// never comes between that and the list's change.
class TemporaryPaths {
 public:
  TemporaryPaths();

  void add(const Path& path);
  void forget(const Path& path);
  // With all that is in it.
  void remove(const Path& path);

  // For a process that is about to end. Any thread that wants the list afterwards waits for ever.
  static void remove_all();

 private:
  struct List;

  List& list_;
  std::unique_lock<std::mutex> lock_;
};

}  // namespace ptxemu::support
