// Aligned packing: finding aligned registers for a set of values while moving as few as possible.
#include "allocator/ssa/aligned_packing.h"

#include <utility>

namespace ptxemu::allocator {
namespace {

std::optional<RegisterNumber> least_disturbing(const PlacementRequest& request, const UsedRegisters& taken,
                                               const UsedRegisters& preferred, const UsedRegisters& busy) {
  std::optional<RegisterNumber> best;
  std::pair<std::uint32_t, std::uint32_t> least;
  for (auto reg = static_cast<RegisterNumber>(isa::round_up(request.floor, request.width)); reg < taken.limit();
       reg += request.width) {
    if (!taken.is_free(reg, request.width)) continue;
    const std::pair cost(preferred.taken_in(reg, request.width), busy.taken_in(reg, request.width));
    if (!best || cost < least) std::tie(best, least) = std::pair(reg, cost);
  }
  return best;
}

}  // namespace

bool pack_aligned(std::vector<PlacementRequest>& requests, UsedRegisters taken, const UsedRegisters& busy) {
  UsedRegisters preferred(taken.limit());
  for (PlacementRequest& request : requests) {
    if (request.reg && *request.reg < request.floor) request.reg.reset();
    if (request.reg) preferred.take(*request.reg, request.width);
  }
  for (const std::uint32_t width : {4, 2, 1}) {
    std::vector<PlacementRequest*> unplaced;
    for (PlacementRequest& request : requests) {
      if (request.width != width) continue;
      if (request.reg && taken.is_free(*request.reg, width)) {
        taken.take(*request.reg, width);
      } else {
        unplaced.push_back(&request);
      }
    }
    std::ranges::stable_sort(unplaced, std::greater{}, &PlacementRequest::floor);
    for (PlacementRequest* request : unplaced) {
      request->reg = least_disturbing(*request, taken, preferred, busy);
      if (!request->reg) return false;
      taken.take(*request->reg, width);
    }
  }
  return true;
}

}  // namespace ptxemu::allocator
