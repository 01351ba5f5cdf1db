// A made-up launch, as near as a launch file can say it with plain fills.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "harness/files.h"
#include "harness/verify/trials/made_up_memory.h"
#include "harness/verify/trials/trial.h"

namespace ptxemu::harness {

struct Draft {
  // Both as JSON on one line.
  struct Member {
    std::string name;
    std::string data;
  };

  std::vector<Member> buffers;
  std::vector<Member> symbols;
  std::string launch;
  std::uint64_t buffer_bytes = 0;
};

// Keeps the buffers of a file's launches apart.
struct DraftPlace {
  std::string prefix;
  std::uint64_t number = 0;
};

// `touched` is the memory that the kernel used when the trial ran. `variant` picks the fill of indices.
Draft draft_of(const TrialMaker& maker, const Trial& trial, const FirstContents& touched, const DraftPlace& place,
               std::uint32_t variant);

std::string launch_file_text(const Path& module, const std::vector<Draft>& drafts);

}  // namespace ptxemu::harness
