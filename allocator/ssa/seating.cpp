// Finding aligned places for a set of values while moving as few as possible.
#include "allocator/ssa/seating.h"

#include <utility>

namespace ptxemu::allocator {
namespace {

std::optional<Place> least_disturbing(const Guest& guest, const Occupancy& taken, const Occupancy& wished,
                                      const Occupancy& busy) {
  std::optional<Place> best;
  std::pair<std::uint32_t, std::uint32_t> least;
  for (auto place = static_cast<Place>(isa::round_up(guest.floor, guest.width)); place < taken.limit();
       place += guest.width) {
    if (!taken.is_free(place, guest.width)) continue;
    const std::pair cost(wished.taken_in(place, guest.width), busy.taken_in(place, guest.width));
    if (!best || cost < least) std::tie(best, least) = std::pair(place, cost);
  }
  return best;
}

}  // namespace

bool seat(std::vector<Guest>& guests, Occupancy taken, const Occupancy& busy) {
  Occupancy wished(taken.limit());
  for (Guest& guest : guests) {
    if (guest.place && *guest.place < guest.floor) guest.place.reset();
    if (guest.place) wished.take(*guest.place, guest.width);
  }
  for (const std::uint32_t width : {4, 2, 1}) {
    std::vector<Guest*> standing;
    for (Guest& guest : guests) {
      if (guest.width != width) continue;
      if (guest.place && taken.is_free(*guest.place, width)) {
        taken.take(*guest.place, width);
      } else {
        standing.push_back(&guest);
      }
    }
    std::ranges::stable_sort(standing, std::greater{}, &Guest::floor);
    for (Guest* guest : standing) {
      guest->place = least_disturbing(*guest, taken, wished, busy);
      if (!guest->place) return false;
      taken.take(*guest->place, width);
    }
  }
  return true;
}

}  // namespace ptxemu::allocator
