#include "verify/inputs/strays.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

namespace ptxemu::verify {
namespace {

// The addresses that a buffer is known to have.
struct Extent {
  std::uint64_t low = 0;
  std::uint64_t high = 0;

  void include(const Footprints& footprints, std::uint64_t pointer) {
    const auto found = footprints.find(pointer);
    if (found != footprints.end()) *this = {std::min(low, found->second.low()), std::max(high, found->second.high())};
  }
  bool holds(const Footprint& footprint) const { return footprint.low() >= low && footprint.high() <= high; }
  bool operator==(const Extent&) const = default;
};

Extent extent_in(const Footprints& footprints, std::uint64_t pointer) {
  Extent extent{pointer, pointer};
  extent.include(footprints, pointer);
  return extent;
}

std::uint32_t& along(isa::Dim3& shape, std::uint32_t axis) { return *std::array{&shape.x, &shape.y, &shape.z}[axis]; }

class BufferBounds {
 public:
  BufferBounds(const StraySearch& search, std::uint64_t pointer, const Footprint& theirs)
      : search_(search), pointer_(pointer), theirs_(theirs), extent_(extent_in(search.before, pointer)) {}

  // Widens the extent by each reason to, the cheapest first, until it holds the rewrite's accesses.
  bool hold() {
    const auto ours = search_.before.find(pointer_);
    const DataDependence dependence =
        ours != search_.before.end() ? ours->second.dependence : search_.maker.dependences().most;
    if (extent_.holds(theirs_) || dependence == DataDependence::address) return true;
    if (dependence == DataDependence::control) allow_for_other_data();
    if (ours == search_.before.end()) return extent_.holds(theirs_) || is_used_with_larger_sizes();
    allow_for_row_ends(ours->second.narrowest);
    allow_for_unused_members();
    return extent_.holds(theirs_) || !allow_for_larger_grid() || extent_.holds(theirs_);
  }

  const Extent& extent() const { return extent_; }

 private:
  std::uint64_t largest_size() const {
    std::uint64_t largest = 0;
    for (std::size_t field = 0; field < search_.trial.fields.size(); ++field) {
      if (search_.maker.slots()[field].is_bound) largest = std::max(largest, search_.trial.fields[field] & ~0U);
    }
    return largest;
  }

  // With other data, the original might have gone on to the end of a row, or as far as in another array.
  void allow_for_other_data() {
    const std::uint64_t element = theirs_.widest;
    extent_.high += largest_size() * element;
    for (const auto& [pointer, other] : search_.before) {
      const std::uint64_t elements = (std::max(other.high(), pointer) - pointer) / other.narrowest;
      extent_.high = std::max(extent_.high, pointer_ + std::max(elements, largest_size()) * element);
    }
  }

  // A compiler drops the loads that a size of 1 has no use for.
  bool is_used_with_larger_sizes() const {
    Trial larger = search_.trial;
    for (std::size_t field = 0; field < larger.fields.size(); ++field) {
      if (search_.maker.slots()[field].is_bound && larger.fields[field] != 0) larger.fields[field] += 16;
    }
    const auto footprints = search_.explore(larger);
    return !footprints || footprints->contains(pointer_);
  }

  // A small block stops short, an exclusive scan skips its last element and a stencil its corners, but a size says that
  // they are there.
  void allow_for_row_ends(std::uint64_t element) {
    constexpr std::uint64_t most_skipped = 4;
    const std::uint64_t elements = (extent_.high - pointer_) / element;
    extent_.high = std::max(extent_.high, pointer_ + largest_size() * element);
    for (std::size_t field = 0; field < search_.trial.fields.size(); ++field) {
      const std::uint64_t size = search_.trial.fields[field];
      if (search_.maker.slots()[field].is_bound && size != 0 &&
          isa::round_up(elements, size) - elements <= most_skipped)
        extent_.high = std::max(extent_.high, pointer_ + isa::round_up(elements, size) * element);
    }
  }

  // Where the original skips members of its elements, as of a float4's w, a vector load may read those of the last.
  void allow_for_unused_members() {
    constexpr std::uint64_t sample = 32;
    if (theirs_.highest.writes) return;
    const std::uint64_t end = search_.before.at(pointer_).high();
    bool is_dense = end - search_.before.at(pointer_).low() >= sample;
    for (std::uint64_t address = end - sample; is_dense && address < end; ++address) {
      const GeneratedPage* page = search_.memory.find(address);
      is_dense = page != nullptr && page->marked(address, 1) != 0;
    }
    if (!is_dense) extent_.high = isa::round_up(extent_.high, theirs_.highest.size);
  }

  // The trial's grid may be too small for its sizes, and it is the sizes that say how long a buffer is. That holds
  // along an axis where, with tiny sizes, more blocks touch nothing more. Returns false if that cannot be found out.
  bool allow_for_larger_grid() {
    if (largest_size() == 0) return true;
    Trial tiny = search_.trial;
    for (std::size_t field = 0; field < tiny.fields.size(); ++field) {
      if (search_.maker.slots()[field].is_bound) tiny.fields[field] = std::min<std::uint64_t>(tiny.fields[field], 2);
    }
    Trial covering = search_.trial;
    for (std::uint32_t axis = 0; axis < 3; ++axis) {
      const std::uint64_t blocks = largest_size() / covering.block[axis] + 1;
      if (!search_.maker.uses().block_axes[axis] || blocks <= covering.grid[axis]) continue;
      const auto extent_with = [&](std::uint32_t count) -> std::optional<Extent> {
        Trial trial = tiny;
        along(trial.grid, axis) *= count;
        const auto footprints = search_.explore(trial);
        return footprints ? std::optional(extent_in(*footprints, pointer_)) : std::nullopt;
      };
      if (extent_with(4) == extent_with(8))
        along(covering.grid, axis) *=
            static_cast<std::uint32_t>(std::min<std::uint64_t>(blocks / covering.grid[axis] + 1, 16));
    }
    if (covering.grid == search_.trial.grid) return true;
    const auto footprints = search_.explore(covering);
    if (footprints) extent_.include(*footprints, pointer_);
    return footprints.has_value();
  }

  const StraySearch& search_;
  std::uint64_t pointer_;
  const Footprint& theirs_;
  Extent extent_;
};

}  // namespace

Verdict judge_strays(const StraySearch& search, const isa::RunnableModule& rewrite) {
  for (const auto& [pointer, name] : search.maker.pointer_names()) {
    const auto theirs = search.after.find(pointer);
    if (theirs == search.after.end()) continue;
    BufferBounds bounds(search, pointer, theirs->second);
    if (bounds.hold()) continue;
    const bool is_below = theirs->second.low() < bounds.extent().low;
    const Footprint::Furthest& stray = is_below ? theirs->second.lowest : theirs->second.highest;
    const Extent touched = extent_in(search.before, pointer);
    const auto offset_of = [&](std::uint64_t address) { return static_cast<std::int64_t>(address - pointer); };
    const std::string message =
        fmt::format("only the rewrite {} byte {} of {}, where the original {}", stray.writes ? "writes" : "reads",
                    offset_of(is_below ? stray.address : stray.address + stray.size - 1), name,
                    touched.low == touched.high
                        ? "touches nothing"
                        : fmt::format("keeps to bytes {} to {}", offset_of(touched.low), offset_of(touched.high) - 1));
    return {
        {{workload::Status::mismatch,
          isa::in_users_terms(
              rewrite, rewrite.module.source->diagnose(
                           support::ErrorKind::out_of_bounds, stray.ref.instruction->span, message,
                           "a real buffer may end where the original stops; if yours is padded, pin it with --arg"))}}};
  }
  return std::nullopt;
}

}  // namespace ptxemu::verify
