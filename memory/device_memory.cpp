#include "memory/device_memory.h"

#include <fmt/core.h>
#include <sys/mman.h>

#include <algorithm>
#include <utility>

namespace ptxemu::memory {
namespace {

constexpr std::uint64_t buffer_alignment = 256;
// Wide enough that an index which is off by a row or so lands in the gap, not in the next buffer.
constexpr std::uint64_t buffer_gap = 64 << 10;
constexpr std::uint64_t constant_gap = 16;

bool overlaps(std::uint64_t start, std::uint64_t size, std::uint64_t other_start, std::uint64_t other_size) {
  return start < other_start + other_size && other_start < start + size;
}

// Mapped memory is the caller's, and has the same address on the device as on the host.
bool is_mapped(const Allocation& allocation) {
  return reinterpret_cast<std::uintptr_t>(allocation.host) == allocation.address;
}

// The allocations that end at or after `address`.
std::span<const Allocation> reaching(const AddressSpace& space, std::uint64_t address) {
  const std::span<const Allocation> all = space.allocations();
  const auto ends_before = [&](const Allocation& allocation) { return allocation.address + allocation.size < address; };
  return {std::ranges::partition_point(all, ends_before), all.end()};
}

// Where a space's allocations may lie, and how far apart.
struct AddressRange {
  std::uint64_t start = 0;
  std::uint64_t end = 0;
  std::uint64_t gap = 0;
};

// Finds the first gap that fits from `cursor` on, and moves the cursor past it. Freed addresses are reused only when
// the others are used up, so that stale pointers fault.
std::optional<std::uint64_t> next_fit(const AddressSpace& space, AddressRange range, std::uint64_t& cursor,
                                      std::uint64_t size, std::uint64_t alignment) {
  if (size > range.end) return std::nullopt;
  const std::uint64_t gap = range.gap;
  for (const std::uint64_t from : {cursor, range.start}) {
    std::uint64_t address = isa::round_up(from, alignment);
    for (const Allocation& other : reaching(space, address - std::min(address, gap))) {
      if (address + size + gap <= other.address) break;
      address = std::max(address, isa::round_up(other.address + other.size + gap, alignment));
    }
    if (address + size + gap > range.end) continue;
    cursor = address + size + gap;
    return address;
  }
  return std::nullopt;
}

// A block touches many rows of a large array at once, which overwhelms the host's TLB.
void prefer_huge_pages([[maybe_unused]] std::span<std::byte> bytes) {
#ifdef MADV_HUGEPAGE
  constexpr std::size_t huge_page = 2 << 20;
  const std::size_t skipped = (0 - reinterpret_cast<std::uintptr_t>(bytes.data())) % huge_page;
  if (bytes.size() >= skipped + huge_page) madvise(&bytes[skipped], bytes.size() - skipped, MADV_HUGEPAGE);
#endif
}

support::Error no_room(const std::string& name, std::uint64_t size, std::string_view where) {
  return {support::ErrorKind::invalid_launch, fmt::format("'{}' ({} bytes) does not fit in {}", name, size, where)};
}

support::Error bad_address(const std::string& name, std::uint64_t address, std::string_view why) {
  return {support::ErrorKind::invalid_launch, fmt::format("buffer '{}' cannot be at {:#x}: {}", name, address, why)};
}

}  // namespace

DeviceMemory::DeviceMemory(AddressWidth width) : generic_(width), next_global_(generic_.first_buffer()) {
  reset_heap(Heap::default_capacity);
}

DeviceMemory::DeviceMemory(const DeviceMemory& original)
    : generic_(original.generic_),
      constant_(original.constant_),
      next_global_(original.next_global_),
      next_constant_(original.next_constant_) {
  for (const Allocation& allocation : original.global_.allocations()) {
    std::ranges::copy(allocation.bytes(), add(global_, allocation.name, allocation.size, allocation.address).host);
  }
  reset_heap(original.heap_->capacity());
  heap_->restore(original.heap_->save());
}

bool DeviceMemory::can_be_copied() const {
  return !unmapped_ && std::ranges::none_of(global_.allocations(), is_mapped);
}

std::unique_ptr<DeviceMemory> DeviceMemory::try_copy() const {
  try {
    return std::make_unique<DeviceMemory>(DeviceMemory(*this));
  } catch (const support::Error&) {
    return nullptr;
  }
}

std::uint64_t DeviceMemory::writable_bytes() const {
  std::uint64_t bytes = heap_->used();
  for (const Allocation& allocation : global_.allocations()) bytes += allocation.size;
  return bytes;
}

void DeviceMemory::reset_heap(std::uint64_t capacity) {
  const std::string name = "malloc heap";
  // A narrow heap must end below the functions' addresses. A wide one may be as large as all that lies below it.
  const std::uint64_t room = generic_.heap() >> 32 == 0 ? first_function_address - generic_.heap() : generic_.heap();
  if (capacity > room / Heap::spread) throw no_room(name, capacity, "the module's address space");
  const auto old = std::exchange(heap_, std::make_unique<Heap>(back(name, capacity * Heap::spread, generic_.heap())));
  if (old) storage_.erase(old->arena().host);
}

Allocation DeviceMemory::back(std::string name, std::uint64_t size, std::uint64_t address) {
  // calloc leaves untouched pages uncommitted. The host pointer starts a cache line, as the device address does.
  constexpr std::uint64_t line = 64;
  auto* bytes = static_cast<std::byte*>(std::calloc(size + line, 1));
  if (bytes == nullptr) throw no_room(name, size, "the host's memory");
  std::byte* const host = bytes + (0 - reinterpret_cast<std::uintptr_t>(bytes)) % line;
  storage_[host].reset(bytes);
  return {std::move(name), address, size, host};
}

Allocation DeviceMemory::add(AddressSpace& space, std::string name, std::uint64_t size, std::uint64_t address) {
  Allocation allocation = back(std::move(name), size, address);
  prefer_huge_pages(allocation.bytes());
  space.add(allocation);
  return allocation;
}

std::uint64_t DeviceMemory::find_room(const std::string& name, std::uint64_t size, std::uint64_t alignment) {
  const AddressRange range{generic_.first_buffer(), generic_.first_window(), buffer_gap};
  const auto address = next_fit(global_, range, next_global_, size, std::max(alignment, buffer_alignment));
  if (!address) throw no_room(name, size, "the module's address space");
  return *address;
}

Allocation DeviceMemory::allocate(std::string name, std::uint64_t size, std::uint64_t alignment, std::uint64_t skew) {
  const std::uint64_t address = find_room(name, skew + size, alignment) + skew;
  return add(global_, std::move(name), size, address);
}

void DeviceMemory::check_vacant(const std::string& name, std::uint64_t size, std::uint64_t address) const {
  const auto refuse = [&](std::string_view why) { return bad_address(name, address, why); };
  const std::uint64_t last = generic_.first_window() >> 32 == 0 ? 0xffff'ffff : ~std::uint64_t{0};
  const std::uint64_t reserved = generic_.heap() + heap_->arena().size - generic_.first_window();
  if (address == 0) throw refuse("address 0 is never mapped");
  if (address > last || size > last - address) throw refuse("the module's pointers do not reach that far");
  if (overlaps(address, size, generic_.first_window(), reserved)) {
    throw refuse(fmt::format("the other state spaces take {:#x} bytes from {:#x}", reserved, generic_.first_window()));
  }
  for (const Allocation& other : reaching(global_, address)) {
    if (other.address > address + size) break;
    if (other.address == address || overlaps(address, size, other.address, other.size)) {
      throw refuse(fmt::format("it would overlap '{}'", other.name));
    }
  }
}

Allocation DeviceMemory::allocate_at(std::string name, std::uint64_t size, std::uint64_t address, std::uint64_t skew) {
  if (address % buffer_alignment != 0) throw bad_address(name, address, "a buffer starts on a multiple of 256");
  check_vacant(name, size, address + skew);
  return add(global_, std::move(name), size, address + skew);
}

Allocation DeviceMemory::map(std::string name, std::span<std::byte> bytes) {
  Allocation mapped{std::move(name), reinterpret_cast<std::uintptr_t>(bytes.data()), bytes.size(), bytes.data()};
  check_vacant(mapped.name, mapped.size, mapped.address);
  global_.add(mapped);
  return mapped;
}

Allocation DeviceMemory::map_apart(std::string name, std::span<std::byte> bytes, std::uint64_t skew) {
  const std::uint64_t address = find_room(name, skew + bytes.size(), 1) + skew;
  Allocation mapped{std::move(name), address, bytes.size(), bytes.data()};
  global_.add(mapped);
  return mapped;
}

void DeviceMemory::remap(std::uint64_t address, std::byte* host) {
  // Changed in place: the order stays the same, and a caller may remap every allocation.
  const_cast<Allocation*>(global_.find(address, 0))->host = host;
}

void DeviceMemory::release(isa::Space space, std::uint64_t address) {
  AddressSpace& holder = space == isa::Space::constant ? constant_ : global_;
  const Allocation* allocation = holder.find(address, 0);
  if (allocation == nullptr || allocation->address != address) return;
  if (!is_mapped(*allocation)) storage_.erase(allocation->host);
  holder.remove(address);
}

DeviceMemory::Snapshot DeviceMemory::save() const {
  Snapshot snapshot{.heap = heap_->save()};
  for (const Allocation& allocation : global_.allocations()) {
    snapshot.allocations[allocation.address].assign(allocation.host, allocation.host + allocation.size);
  }
  return snapshot;
}

void DeviceMemory::restore(const Snapshot& snapshot) {
  for (const auto& [address, bytes] : snapshot.allocations) {
    std::ranges::copy(bytes, global_.find(address, bytes.size())->host);
  }
  heap_->restore(snapshot.heap);
}

Allocation DeviceMemory::allocate_constant(std::string name, std::uint64_t size, std::uint64_t alignment,
                                           std::uint64_t skew) {
  const AddressRange range{0, GenericAddresses::window_size, constant_gap};
  const auto address = next_fit(constant_, range, next_constant_, skew + size, std::max(alignment, constant_gap));
  if (!address) throw no_room(name, size, "constant memory");
  return add(constant_, std::move(name), size, *address + skew);
}

Allocation DeviceMemory::allocate_constant_at(std::string name, std::uint64_t size, std::uint64_t address) {
  const auto is_in_the_way = [&](const Allocation& other) {
    return overlaps(address, size, other.address, other.size);
  };
  if (address > GenericAddresses::window_size || size > GenericAddresses::window_size - address ||
      std::ranges::any_of(constant_.allocations(), is_in_the_way)) {
    throw no_room(name, size, fmt::format("constant memory at {:#x}", address));
  }
  return add(constant_, std::move(name), size, address);
}

}  // namespace ptxemu::memory
