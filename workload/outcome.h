// How a job ends. Input that is refused is thrown as support::Error instead.
#pragma once

#include <array>
#include <cstdint>
#include <exception>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/diagnostic.h"

namespace ptxemu::workload {

// The values are the program's exit codes.
enum class Status : std::uint8_t { ok, mismatch, error, fault, inconclusive };

constexpr std::string_view name_of(Status status) {
  return std::array{"ok", "mismatch", "error", "fault", "inconclusive"}[static_cast<std::size_t>(status)];
}

// The first element of an array that is not what it should be.
struct WrongElement {
  std::string array;
  std::uint64_t index = 0;
  std::string got;
  std::string want;
  std::uint64_t differing = 0;
  std::uint64_t count = 0;  // of the whole array
  // For floats: the distance between this element's two values, and the largest in the array. A NaN has no distance.
  std::optional<std::uint64_t> ulps;
  std::optional<std::uint64_t> most_ulps;
};

struct Failure {
  Status status = Status::error;
  support::Diagnostic diagnostic;
  std::optional<WrongElement> element;
  // If the register cap was too small, the least that would do.
  std::optional<std::uint32_t> least_maxreg;
};

// Converts an exception from a job into a failure with the status `error`.
Failure refusal_of(const std::exception& error);

}  // namespace ptxemu::workload
