// Saving each buffer's raw bytes to DIRECTORY/NAME.bin.
#pragma once

#include <optional>
#include <span>

#include "support/files.h"
#include "workload/device.h"
#include "workload/workload.h"

namespace ptxemu::workload {

// Without a directory, it does nothing. Throws support::Error.
class BufferFiles {
 public:
  BufferFiles() = default;
  // Construct this before the work starts, so that a bad directory, or a file that is one of `inputs`, shows at once.
  BufferFiles(std::optional<support::Path> directory, const Workload& workload, std::span<const support::Path> inputs);

  // The files are committed together. A run that faulted has no result, and saves nothing.
  void save(const Execution& execution, std::span<const NamedArray> arrays) const;

 private:
  support::Path path_of(const std::string& buffer) const { return *directory_ / (buffer + ".bin"); }

  std::optional<support::Path> directory_;
};

}  // namespace ptxemu::workload
