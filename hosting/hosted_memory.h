// A hosted program's device memory, some of which the host can reach at the same addresses.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "isa/types.h"
#include "memory/address_space.h"
#include "memory/device_memory.h"
#include "memory/generic_addresses.h"

namespace ptxemu::hosting {

class HostedMemory {
 public:
  HostedMemory() = default;
  HostedMemory(const HostedMemory&) = delete;
  HostedMemory& operator=(const HostedMemory&) = delete;
  ~HostedMemory();

  memory::DeviceMemory& device() { return device_; }

  // Zeroed pages, at addresses that are the same from run to run. Throws support::Error.
  memory::Allocation allocate_host_visible(std::string name, std::uint64_t size);
  // Releases memory of any kind.
  void release(isa::Space space, std::uint64_t address);
  // Returns the allocation that holds this range of generic addresses. Its own address is generic too.
  std::optional<memory::Allocation> find(std::uint64_t address, std::uint64_t length) const;

 private:
  memory::DeviceMemory device_{memory::AddressWidth::wide};
  // Host-visible pages start above the device's own addresses, and far below the host's.
  std::uint64_t next_page_ = 0x3000'0000'0000;
  std::map<std::uint64_t, std::span<std::byte>> pages_;
};

}  // namespace ptxemu::hosting
