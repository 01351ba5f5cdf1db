// The line that shows, on a terminal, how a long job is getting on.
#pragma once

#include <chrono>
#include <cstddef>
#include <span>
#include <string>
#include <thread>

#include "support/progress.h"

namespace ptxemu::cli {

// "1:05 sweeping: 2/5 caps; running blur: 24/4,096 blocks, 1.2G warp instructions", in at most `columns`.
std::string describe_progress(std::span<const support::Progress> chain, std::chrono::seconds elapsed,
                              std::size_t columns);

// Keeps that line up to date on standard error, starting two seconds after construction. The destructor erases it.
class ProgressLine {
 public:
  explicit ProgressLine(const support::StopToken& job);

 private:
  std::jthread thread_;
};

}  // namespace ptxemu::cli
