// Running one of NVIDIA's tools, and taking what it prints.
#pragma once

#include <string>
#include <vector>

#include "support/files.h"

namespace ptxemu::workload {

struct ToolRun {
  bool succeeded = false;
  // Its standard output and standard error.
  std::string output;

  // The line with its first error.
  std::string complaint() const;
};

// These throw support::Error.
ToolRun run_tool(std::vector<std::string> words);
void write_for_tool(const support::Path& file, std::string_view bytes);

}  // namespace ptxemu::workload
