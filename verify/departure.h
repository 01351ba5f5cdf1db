// Finds the first read at which allocated code gets another value than the original did, and what wrote that value.
#pragma once

#include <optional>
#include <string>

#include "verify/locations.h"

namespace ptxemu::verify {

struct Departure {
  ThreadName thread;
  // The allocated instruction, the register that it reads, and the original's name for the value.
  QuotedInstruction reader;
  std::string physical_register;
  std::string original_register;
  std::string got;
  std::string want;
  // What last wrote that register, if anything has.
  std::optional<QuotedInstruction> writer;
  // Whether the writer is a reload, and if so, what last stored to its spill slot, if anything has.
  bool reloaded = false;
  std::optional<QuotedInstruction> spill;
};

// Follows the `suspect` block, and as many of the first blocks as fit in about 64 MiB. Returns nothing if no value
// differs there, or if the rewrite has no origin comments.
std::optional<Departure> find_departure(const Rerun& original, const Rerun& rewrite, std::optional<BlockName> suspect);

}  // namespace ptxemu::verify
