#include "cuda/ocelot/host_mappings.h"

#include <fstream>
#include <string>
#include <vector>

namespace ptxemu::cuda::ocelot {
namespace {

// Adjacent mappings are joined, since one buffer may lie across them.
memory::AddressSpace read_mappings() {
  std::vector<memory::Allocation> mappings;
  std::ifstream list("/proc/self/maps");
  std::uint64_t start = 0;
  std::uint64_t end = 0;
  char dash = 0;
  char readable = 0;
  for (std::string rest; std::getline(list >> std::hex >> start >> dash >> end >> readable, rest);) {
    if (readable != 'r') continue;
    if (mappings.empty() || mappings.back().address + mappings.back().size != start) {
      // NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel's pointers are the host's
      mappings.push_back({"host memory", start, 0, reinterpret_cast<std::byte*>(start)});
    }
    mappings.back().size += end - start;
  }
  memory::AddressSpace space;
  for (memory::Allocation& mapping : mappings) space.add(std::move(mapping));
  return space;
}

}  // namespace

std::optional<memory::Allocation> HostMappings::find(std::uint64_t address, std::uint64_t length) {
  const std::scoped_lock lock(mutex_);
  if (known_.find(address, length) == nullptr) known_ = read_mappings();
  const memory::Allocation* mapping = known_.find(address, length);
  return mapping != nullptr ? std::optional(*mapping) : std::nullopt;
}

}  // namespace ptxemu::cuda::ocelot
