#include "hosting/hosted_memory.h"

#include <fmt/core.h>
#include <sys/mman.h>

#include <algorithm>

#include "isa/types.h"
#include "memory/address_space.h"
#include "memory/generic_addresses.h"
#include "support/diagnostic.h"

namespace ptxemu::hosting {

HostedMemory::~HostedMemory() {
  for (const auto& [address, pages] : pages_) munmap(pages.data(), pages.size());
}

memory::Allocation HostedMemory::allocate_host_visible(std::string name, std::uint64_t size) {
  constexpr std::uint64_t gap = 64 << 10;
  const std::uint64_t length = std::max<std::uint64_t>(size, 1);
  // NOLINTNEXTLINE(performance-no-int-to-ptr): it is only a hint
  void* const start =
      mmap(reinterpret_cast<void*>(next_page_), length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) {
    throw support::Error(support::ErrorKind::invalid_launch,
                         fmt::format("'{}' ({} bytes) does not fit in the host's memory", name, size));
  }
  next_page_ += isa::round_up(length, gap) + gap;
  const std::span pages(static_cast<std::byte*>(start), length);
  pages_[reinterpret_cast<std::uintptr_t>(start)] = pages;
  return device_.map(std::move(name), pages.first(size));
}

void HostedMemory::release(isa::Space space, std::uint64_t address) {
  device_.release(space, address);
  if (const auto pages = pages_.extract(address)) munmap(pages.mapped().data(), pages.mapped().size());
}

std::optional<memory::Allocation> HostedMemory::find(std::uint64_t address, std::uint64_t length) const {
  if (device_.heap().spans(address)) return device_.heap().find(address, length);
  const memory::SpaceAddress resolved = device_.generic().resolve(address);
  if (resolved.space != isa::Space::global && resolved.space != isa::Space::constant) return std::nullopt;
  const memory::AddressSpace& space = resolved.space == isa::Space::global ? device_.global() : device_.constant();
  const memory::Allocation* holder = space.find(resolved.address, length);
  if (holder == nullptr) return std::nullopt;
  memory::Allocation found = *holder;
  found.address += device_.generic().window_of(resolved.space);
  return found;
}

}  // namespace ptxemu::hosting
