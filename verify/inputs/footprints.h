// The stretch of generated memory that a run touches around each pointer, and how.
#pragma once

#include <cstdint>
#include <map>

#include "emulator/machine/observer.h"
#include "verify/inputs/addresses.h"
#include "verify/inputs/dependence.h"
#include "verify/locations.h"

namespace ptxemu::verify {

struct Footprint {
  // The access that reaches furthest in one direction.
  struct Furthest {
    std::uint64_t address = 0;
    std::uint32_t size = 0;
    InstructionRef ref;
    bool writes = false;
  };

  std::uint64_t low() const { return lowest.address; }
  std::uint64_t high() const { return highest.address + highest.size; }

  Furthest lowest{.address = ~std::uint64_t{0}};
  Furthest highest;
  // The least and the most alignment that an access needs.
  std::uint32_t narrowest = ~0U;
  std::uint32_t widest = 0;
  bool is_read = false;  // by other than an atomic
  bool is_read_non_coherently = false;
  std::uint64_t writes = 0;
  DataDependence dependence = DataDependence::none;
};

// By the pointer in the middle of each region.
using Footprints = std::map<std::uint64_t, Footprint>;

// Whether an access is 2^31 bytes or more from a pointer that the host passed.
bool reach_far(const Footprints& footprints, const GeneratedAddresses& addresses);

class FootprintWatch final : public emulator::Observer {
 public:
  // The arguments must outlive it.
  FootprintWatch(const GeneratedAddresses& addresses, const Dependences& dependences, Footprints& footprints)
      : addresses_(addresses), dependences_(dependences), footprints_(footprints) {}

  emulator::Interests interests() const override { return {.instructions = false, .accesses = true}; }
  void on_access(const emulator::WarpEvent& event, const emulator::AccessEvent& access) override;

 private:
  const GeneratedAddresses& addresses_;
  const Dependences& dependences_;
  Footprints& footprints_;
};

}  // namespace ptxemu::verify
