// Which part of a run is watched. What is left out still runs.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "isa/mangled_names.h"

namespace ptxemu::traces {

// A set of numbers. With no ranges it holds them all.
struct Selection {
  struct Range {
    std::uint64_t first = 0;
    std::uint64_t last = 0;  // included
  };

  std::vector<Range> ranges;

  bool contains(std::uint64_t number) const {
    return ranges.empty() ||
           std::ranges::any_of(ranges, [&](Range range) { return range.first <= number && number <= range.last; });
  }
};

struct Filter {
  // Mangled or plain names. An empty list selects all kernels.
  std::vector<std::string> kernels;
  Selection blocks;  // linear indices
  Selection warps;   // slots on an SM
  Selection lines;   // of the input

  bool admits_all() const {
    return kernels.empty() && blocks.ranges.empty() && warps.ranges.empty() && lines.ranges.empty();
  }
  // `kernel` is a mangled name. A plain name in the filter selects all the kernels that share it.
  bool admits_kernel(const std::string& kernel) const {
    const auto matches = [&](const std::string& name) { return isa::match_of(kernel, name) != isa::NameMatch::none; };
    return kernels.empty() || std::ranges::any_of(kernels, matches);
  }
  bool admits_warp(std::uint64_t block, std::uint32_t warp) const {
    return blocks.contains(block) && warps.contains(warp);
  }
};

}  // namespace ptxemu::traces
