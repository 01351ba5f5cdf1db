// The text and the liveness that a profile shows beside its counts.
#pragma once

#include <map>
#include <memory>
#include <span>

#include "harness/execution/device.h"
#include "harness/files.h"
#include "traces/profile/listing.h"

namespace ptxemu::harness {

class Lister {
 public:
  // Throws isa::Error unless the kernel and all that it can call are allocated.
  traces::KernelListing list(const Code& code, isa::FunctionId kernel);

 private:
  // Null if we do not have what the code was allocated from.
  const isa::Module* input_of(const Code& code);

  std::map<std::shared_ptr<const isa::Source>, isa::Module> inputs_;
};

// Gives source lines their text, where the file can be read: by its path from `folder`, or else by its name there.
void quote_source(std::span<traces::Row> source_lines, const Path& folder);

}  // namespace ptxemu::harness
