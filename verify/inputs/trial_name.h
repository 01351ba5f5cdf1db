// What is needed to generate a trial again.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ptxemu::verify {

// The kinds of edge, in the order that they are searched. Those that need no promise come first.
enum class Edge : std::uint8_t { integers, floats, block, relaunch, size, offset, alignment, alias };
inline constexpr std::uint32_t edge_kinds = 8;

struct TrialName {
  // The number of a fresh trial, then those of the mutations applied to it.
  std::vector<std::uint32_t> numbers;
  // If set, that trial is then pushed to an edge of this kind.
  std::optional<Edge> edge;
  std::uint32_t edge_number = 0;
};

// "17.42", or "17.42-alias1".
std::string spell(const TrialName& name);
// Throws support::Error.
TrialName trial_named(std::string_view text);

}  // namespace ptxemu::verify
