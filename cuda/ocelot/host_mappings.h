// The memory that this process has mapped, so that a kernel's wild pointer gives a fault's message and not a crash.
#pragma once

#include <cstdint>
#include <mutex>
#include <optional>

#include "memory/address_space.h"

namespace ptxemu::cuda::ocelot {

// Safe to use from several threads.
class HostMappings {
 public:
  // The readable memory around these bytes, at its own address.
  std::optional<memory::Allocation> find(std::uint64_t address, std::uint64_t length);

 private:
  std::mutex mutex_;
  // The mappings as they were when a lookup last missed.
  memory::AddressSpace known_;
};

}  // namespace ptxemu::cuda::ocelot
