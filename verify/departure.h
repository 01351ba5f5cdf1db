// Where an allocation first reads another value than the original did, and what put that value there.
#pragma once

#include <optional>
#include <string>

#include "verify/locations.h"

namespace ptxemu::verify {

struct Departure {
  ThreadName thread;
  // The instruction of the allocation, the register that it reads, and the original's name for the value.
  QuotedInstruction reader;
  std::string physical_register;
  std::string original_register;
  std::string got;
  std::string want;
  // What last wrote that register, if anything has.
  std::optional<QuotedInstruction> writer;
  // If that is a reload: what last stored to its slot, if anything has.
  bool reloaded = false;
  std::optional<QuotedInstruction> spill;
};

// It follows the `suspect` block, and as many of the first blocks as fit in some 64 MiB. Nothing if no value departs
// there, or if the rewrite does not say where its instructions came from.
std::optional<Departure> find_departure(const Rerun& original, const Rerun& rewrite, std::optional<BlockName> suspect);

}  // namespace ptxemu::verify
