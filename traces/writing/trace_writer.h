// Writes one trace, and the files beside it, from any number of launches of any modules.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "isa/module.h"
#include "support/files.h"
#include "traces/filter.h"
#include "traces/register_file_model.h"

namespace ptxemu::emulator {
class Observer;
}

namespace ptxemu::traces {

struct TraceOptions {
  // A name's ending picks its format: .csv, .csv.zst or .npy.
  support::Path output;
  // Where a trace of memory accesses goes.
  std::optional<support::Path> memory_output;
  Filter filter;
  bool values = false;
  bool predicates = false;
  // Also the uniform registers of machine code.
  bool uniform = false;
};

struct TraceSummary {
  std::uint64_t rows = 0;
  std::uint64_t memory_rows = 0;
  // The JSON file that describes the trace; none if the trace went to a pipe or a device.
  std::optional<support::Path> description;
  bool complete = true;
};

// Everything here throws support::Error. No file appears before finish().
class TraceWriter {
 public:
  // It will not overwrite `inputs`.
  TraceWriter(TraceOptions options, std::span<const support::Path> inputs);
  ~TraceWriter();

  // Call it just before each launch, one at a time, and put the result in LaunchOptions::observers. It is empty if the
  // filter leaves the kernel out. The module is allocated, and need not outlive the launch.
  std::vector<emulator::Observer*> begin_launch(const isa::Module& module, isa::FunctionId kernel, const Gpu& gpu);
  // With a fault, the description says that the trace stops there.
  TraceSummary finish(const std::optional<support::Diagnostic>& fault);

 private:
  class Files;

  std::unique_ptr<Files> files_;
};

}  // namespace ptxemu::traces
