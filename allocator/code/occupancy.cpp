// Fitting aligned values into a register file.
#include "allocator/code/occupancy.h"

#include <algorithm>

#include "allocator/code/liveness.h"

namespace ptxemu::allocator {
namespace {

// Taking the highest free place, widest value first, leaves at most one hole of each width. So whatever has room by
// count has room by alignment too.
void stack_from_top(const Code& code, Occupancy& occupancy, std::vector<Access*> accesses) {
  std::ranges::stable_sort(accesses, std::greater{}, [&](const Access* access) { return code.width(access->value); });
  for (Access* access : accesses) {
    access->place = occupancy.highest_free(code.width(access->value)).value();
    occupancy.take(access->place, code.width(access->value));
  }
}

}  // namespace

std::uint32_t Occupancy::taken_in(Place place, std::uint32_t width) const {
  std::uint32_t count = 0;
  for (Place word = place; word < place + width; ++word) count += taken_[word] ? 1 : 0;
  return count;
}

void Occupancy::mark(Place place, std::uint32_t width, bool taken) {
  for (Place word = place; word < place + width; ++word) taken_[word] = taken;
}

std::optional<Place> Occupancy::lowest_free(std::uint32_t width, Place floor) const {
  for (auto place = static_cast<Place>(isa::round_up(floor, width)); place < limit_; place += width) {
    if (is_free(place, width)) return place;
  }
  return std::nullopt;
}

std::optional<Place> Occupancy::highest_free(std::uint32_t width) const {
  for (Place end = limit_ / width * width; end > 0; end -= width) {
    if (is_free(end - width, width)) return end - width;
  }
  return std::nullopt;
}

void pack_operation(const Code& code, File file, const Occupancy& room, Op& op, std::vector<Access>& through) {
  std::vector<Access*> outliving;
  std::vector<Access*> tied;
  std::vector<Access*> dying;
  std::vector<Access*> results;
  std::vector<std::pair<Access*, const Access*>> same_place;
  outliving.reserve(through.size());
  for (Access& access : through) outliving.push_back(&access);
  for (Access& use : op.uses) {
    if (code.file(use.value) != file) continue;
    const auto outlives = std::ranges::find(through, use.value, &Access::value);
    const Access& first =
        outlives != through.end() ? *outlives : *std::ranges::find(op.uses, use.value, &Access::value);
    if (&first != &use) {
      same_place.emplace_back(&use, &first);
    } else {
      (use.tied ? tied : dying).push_back(&use);
    }
  }
  for (Access& def : op.defs) {
    if (code.file(def.value) != file) continue;
    if (def.tied) {
      same_place.emplace_back(&def, &op.use_named(def.name));
    } else {
      results.push_back(&def);
    }
  }

  Occupancy before = room;
  stack_from_top(code, before, outliving);
  stack_from_top(code, before, tied);
  Occupancy after = before;
  stack_from_top(code, before, dying);
  stack_from_top(code, after, results);
  for (const auto& [access, as] : same_place) access->place = as->place;
}

std::uint32_t operand_width(const Code& code, const Op& op, File file) {
  const Demand demand = demand_of(code, op, ValueSet(code), file);
  return std::max(demand.reading, demand.writing);
}

}  // namespace ptxemu::allocator
