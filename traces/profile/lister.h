// The text and the liveness that a profile shows beside its counts.
#pragma once

#include <map>
#include <memory>
#include <span>

#include "isa/runnable_module.h"
#include "support/files.h"
#include "traces/profile/listing.h"

namespace ptxemu::traces {

class Lister {
 public:
  // Throws support::Error unless the kernel and all that it can call are allocated.
  KernelListing list(const isa::RunnableModule& code, isa::FunctionId kernel);

 private:
  // Null if we do not have what the code was allocated from.
  const isa::Module* input_of(const isa::RunnableModule& code);

  std::map<std::shared_ptr<const support::Source>, isa::Module> inputs_;
};

// Gives source lines their text, where the file can be read: by its path from `folder`, or else by its name there.
void quote_source(std::span<ListingRow> source_lines, const support::Path& folder);

}  // namespace ptxemu::traces
