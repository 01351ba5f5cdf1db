// Lists the files and folders that must not outlive this process, so that they can be removed even if no destructor
// runs.
#pragma once

#include <mutex>

#include "support/files.h"

namespace ptxemu::support {

// Locks the list. A path is made or renamed while the lock is held, so that remove_all() never sees a list that is out
// of step with the disk.
class TemporaryPaths {
 public:
  TemporaryPaths();

  void add(const Path& path);
  void forget(const Path& path);
  // Removes a file, or a folder with all that is in it.
  void remove(const Path& path);

  // Called when the process is about to end. Any thread that wants the list afterwards blocks for ever.
  static void remove_all();

 private:
  struct List;

  List& list_;
  std::unique_lock<std::mutex> lock_;
};

}  // namespace ptxemu::support
