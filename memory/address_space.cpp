#include "memory/address_space.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <utility>

namespace ptxemu::memory {
namespace {

// Further than this from an allocation, naming it would mislead.
constexpr std::uint64_t near_enough = 1 << 19;

std::string bytes(std::uint64_t count) { return fmt::format("{} byte{}", count, count == 1 ? "" : "s"); }

std::string describe(const Allocation& allocation) {
  return fmt::format("'{}' ({} at {:#x})", allocation.name, bytes(allocation.size), allocation.address);
}

}  // namespace

void AddressSpace::add(Allocation allocation) {
  const auto place = std::ranges::upper_bound(allocations_, allocation.address, {}, &Allocation::address);
  allocations_.insert(place, std::move(allocation));
}

void AddressSpace::remove(std::uint64_t address) {
  const auto [first, last] = std::ranges::equal_range(allocations_, address, {}, &Allocation::address);
  allocations_.erase(first, last);
}

const Allocation* AddressSpace::find(std::uint64_t address, std::uint64_t length) const {
  const auto above = std::ranges::upper_bound(allocations_, address, {}, &Allocation::address);
  if (above == allocations_.begin()) return nullptr;
  const Allocation& candidate = *std::prev(above);
  return candidate.contains(address, length) ? &candidate : nullptr;
}

std::string AddressSpace::locate(std::uint64_t address, std::uint64_t length) const {
  const auto above = std::ranges::upper_bound(allocations_, address, {}, &Allocation::address);
  // An index just below 0 wraps around to the top of the space.
  const auto next = above == allocations_.end() ? allocations_.begin() : above;
  const std::uint64_t before = next == allocations_.end() ? ~std::uint64_t{0} : next->address - address;
  if (above != allocations_.begin()) {
    const Allocation& below = *std::prev(above);
    const std::uint64_t offset = address - below.address;
    if (below.contains(address, length)) return fmt::format("{} into {}", bytes(offset), describe(below));
    if (offset < below.size) {
      return fmt::format("running {} past the end of {}", bytes(offset + length - below.size), describe(below));
    }
    const std::uint64_t past = offset - below.size;
    if (past == 0) return fmt::format("just past the end of {}", describe(below));
    if (past <= std::min(before, near_enough))
      return fmt::format("{} past the end of {}", bytes(past), describe(below));
  }
  if (before <= near_enough) return fmt::format("{} before the start of {}", bytes(before), describe(*next));
  return address < 4096 ? "through a null pointer" : "far from any buffer or variable";
}

}  // namespace ptxemu::memory
