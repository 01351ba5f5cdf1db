#include "cuda/core/memory/regions.h"

#include <unistd.h>

#include <iterator>
#include <utility>

#include "cuda/core/error.h"

namespace ptxemu::cuda {
namespace {

bool takes_device_memory(RegionKind kind) {
  return kind == RegionKind::device || kind == RegionKind::pooled || kind == RegionKind::image;
}

}  // namespace

// Programs allocate as much as they are told the device has, and the host needs some memory for itself.
std::uint64_t Regions::capacity() {
  constexpr std::uint64_t unit = 256 << 20;
  static const auto host = static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  return isa::round_up(host / 2, unit);
}

Region& Regions::add(RegionKind kind, memory::Allocation allocation, Context* context) {
  if (takes_device_memory(kind)) used_ += allocation.size;
  std::shared_ptr<Region>& region = regions_[allocation.address];
  region = std::make_shared<Region>(
      Region{.kind = kind, .allocation = std::move(allocation), .context = context, .id = ++added_});
  return *region;
}

Region& Regions::allocate(std::string_view name, RegionKind kind, std::uint64_t size, Context* context) {
  require(size > 0);
  hosting::HostedGpu& gpu = engine_.idle_gpu();
  const bool on_device = takes_device_memory(kind);
  require(size <= (on_device ? free_bytes() : 2 * capacity()), CUDA_ERROR_OUT_OF_MEMORY);
  try {
    using hosting::MemoryKind;
    return add(kind, gpu.allocate(name, size, on_device ? MemoryKind::device : MemoryKind::host_visible), context);
  } catch (const support::Error&) {
    throw Error(CUDA_ERROR_OUT_OF_MEMORY);
  }
}

Region& Regions::adopt(std::string_view name, RegionKind kind, std::span<std::byte> bytes, Context* context) {
  return add(kind, engine_.idle_gpu().register_host(name, bytes), context);
}

void Regions::add_variable(const hosting::HostedVariable& variable, Context& context) {
  if (regions_.contains(variable.allocation.address)) return;
  add(variable.is_managed ? RegionKind::managed_variable : RegionKind::variable, variable.allocation, &context);
}

void Regions::release(std::uint64_t address) {
  const auto entry = regions_.extract(address);
  if (entry.empty() || entry.mapped()->is_variable()) return;
  if (takes_device_memory(entry.mapped()->kind)) used_ -= entry.mapped()->allocation.size;
  engine_.when_idle([address](hosting::HostedGpu& gpu) { gpu.release(address); });
}

void Regions::release_all_of(const Context& context) {
  for (auto next = regions_.begin(); next != regions_.end();) {
    const auto current = next++;
    if (current->second->context == &context) release(current->first);
  }
}

std::shared_ptr<Region> Regions::find(std::uint64_t address) {
  if (const auto above = regions_.upper_bound(address); above != regions_.begin()) {
    if (std::prev(above)->second->allocation.contains(address, 1)) return std::prev(above)->second;
  }
  if (!engine_.is_device_address(address)) return nullptr;
  // A kernel may have handed over the address of a variable that the program never asked for.
  std::optional<memory::Allocation> variable = engine_.idle_gpu().find(address, 1);
  if (!variable) return nullptr;
  return std::make_shared<Region>(Region{.kind = RegionKind::variable, .allocation = std::move(*variable)});
}

std::shared_ptr<Region> Regions::starting_at(std::uint64_t address) {
  const auto found = regions_.find(address);
  return found == regions_.end() ? nullptr : found->second;
}

bool Regions::overlaps_any(std::uint64_t address, std::uint64_t size) const {
  const auto beyond = regions_.lower_bound(address + size);
  if (beyond == regions_.begin()) return false;
  const memory::Allocation& last = std::prev(beyond)->second->allocation;
  return last.address + last.size > address;
}

std::byte* Regions::host_bytes(std::uint64_t address, std::uint64_t size) {
  const std::shared_ptr<Region> first = find(address);
  if (!first) {
    require(!engine_.is_device_address(address));
    return nullptr;
  }
  const std::uint64_t offset = address - first->allocation.address;
  // Mappings may lie end to end, on the host too.
  for (std::uint64_t covered = first->allocation.size - offset; covered < size;) {
    const std::shared_ptr<Region> next = starting_at(address + covered);
    require(first->kind == RegionKind::mapping && next && next->kind == RegionKind::mapping);
    covered += next->allocation.size;
  }
  return first->allocation.host + offset;
}

}  // namespace ptxemu::cuda
