// Work that one of NVIDIA's libraries would do with kernels of its own, and that the host does here.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "cuda/core/work/timeline.h"

namespace ptxemu::cuda {

class Context;

struct ByteRange {
  std::uint64_t start = 0;
  std::uint64_t end = 0;
};

// In any order, and they may overlap.
struct TouchedBytes {
  std::vector<ByteRange> read;
  std::vector<ByteRange> written;
};

struct LibraryKernel {
  const char* name = nullptr;
  // It adds what it touches, unless it is given null. It throws support::Error for a fault.
  std::function<void(TouchedBytes*)> body;

  void run(Context& context, const std::optional<WorkStamp>& stamp) const;
};

}  // namespace ptxemu::cuda
