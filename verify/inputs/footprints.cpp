#include "verify/inputs/footprints.h"

#include <algorithm>

#include "emulator/machine/lanes.h"

namespace ptxemu::verify {

bool reach_far(const Footprints& footprints, const GeneratedAddresses& addresses) {
  constexpr std::uint64_t far = std::uint64_t{1} << 31;
  return std::ranges::any_of(footprints, [&](const auto& entry) {
    const auto& [pointer, footprint] = entry;
    return pointer != addresses.region_of(addresses.loaded(0)) &&
           (footprint.high() > pointer + far || footprint.low() + far <= pointer);
  });
}

void FootprintWatch::on_access(const emulator::WarpEvent& event, const emulator::AccessEvent& access) {
  if (access.space != isa::Space::global || access.size == 0) return;
  const bool writes = access.access != emulator::Access::load;
  const std::uint32_t alignment = std::min(access.size & -access.size, 16U);
  std::uint64_t region = 0;
  Footprint* footprint = nullptr;
  for (const std::uint32_t lane : emulator::SetBits(access.mask)) {
    const std::uint64_t address = access.addresses[lane];
    if (footprint == nullptr || addresses_.region_of(address) != region) {
      if (!addresses_.can_be_generated(address)) continue;
      region = addresses_.region_of(address);
      footprint = &footprints_[region];
      footprint->narrowest = std::min(footprint->narrowest, alignment);
      footprint->widest = std::max(footprint->widest, alignment);
      footprint->is_read |= !writes;
      footprint->is_read_non_coherently |= event.instruction->memory.non_coherent;
      footprint->dependence = std::max(footprint->dependence, dependences_.of(*event.instruction));
    }
    footprint->writes += writes ? 1 : 0;
    const Footprint::Furthest here{address, access.size, {event.function, event.instruction}, writes};
    if (address < footprint->low()) footprint->lowest = here;
    if (address + access.size > footprint->high()) footprint->highest = here;
  }
}

}  // namespace ptxemu::verify
