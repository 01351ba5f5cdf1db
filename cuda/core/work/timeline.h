// Which work is certain to come before which, whatever order it happens to run in. It is kept only for the sanitizer.
#pragma once

#include <optional>

#include "sanitizer/streams/work_clock.h"

namespace ptxemu::cuda {

using sanitizer::WorkClock;
using sanitizer::WorkStamp;

// Where a stream's next work goes.
struct TimelinePosition {
  sanitizer::Chain chain = 0;
  WorkClock clock;
  // A conditional node's bodies run long after they were submitted, so all their work takes the node's stamp.
  std::optional<WorkStamp> fixed;
};

// All that a context's streams have been given so far.
struct SubmittedWork {
  WorkClock in_legacy_stream;
  WorkClock in_blocking_streams;
  WorkClock in_any_stream;
};

}  // namespace ptxemu::cuda
