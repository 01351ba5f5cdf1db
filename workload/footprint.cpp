#include "workload/footprint.h"

#include <fmt/core.h>

#include <algorithm>

#include "isa/types.h"
#include "support/diagnostic.h"
#include "support/host_memory.h"

namespace ptxemu::workload {

void require_room_to_parse(const std::string& file, std::uint64_t size) {
  if (size > largest_module) {
    throw support::Error(support::ErrorKind::io,
                         fmt::format("'{}' exceeds the limit of {} MiB", file, largest_module >> 20));
  }
  // Roughly how many bytes of memory a byte of compiled PTX takes once parsed.
  constexpr std::uint64_t parsed_size_of_byte = 24;
  support::require_host_memory(parsed_size_of_byte * size, fmt::format("parsing '{}'", file));
}

void require_room_for(const Workload& workload, const isa::Module& module, std::uint64_t devices) {
  std::uint64_t bytes = 0;
  const auto add = [&](const isa::Variable& variable) {
    constexpr std::uint64_t beyond_any_host = std::uint64_t{1} << 56;
    if (variable.space != isa::Space::global || variable.linkage == isa::Linkage::external) return;
    bytes = std::min(bytes + variable.size(), beyond_any_host);
  };
  std::ranges::for_each(module.variables, add);
  for (const isa::Function& function : module.functions) std::ranges::for_each(function.variables, add);
  for (const Buffer& buffer : workload.buffers) bytes += buffer.data.size();

  // Expectations are written out one at a time.
  std::uint64_t expected = 0;
  for (const Expectation& each : workload.expectations) expected = std::max(expected, each.data.size());
  const std::string copies = devices == 1 ? "" : fmt::format("{} copies of ", devices);
  support::require_host_memory(devices * bytes + expected, fmt::format("holding {}the buffers and variables", copies));
}

}  // namespace ptxemu::workload
