#include "memory/heap.h"

#include <algorithm>
#include <bit>
#include <iterator>

#include "isa/types.h"

namespace ptxemu::memory {
namespace {

constexpr std::uint64_t granule = 16;

std::uint64_t charge_for(std::uint64_t size) { return isa::round_up(std::max<std::uint64_t>(size, 1), granule); }
// A block's size with the gap that follows it.
std::uint64_t footprint_of(std::uint64_t size) { return charge_for(size) + granule; }

}  // namespace

Allocation Heap::block_at(std::uint64_t offset, std::uint64_t size) const {
  return {.name = "malloc block", .address = arena_.address + offset, .size = size, .host = arena_.host + offset};
}

std::optional<std::uint64_t> Heap::first_fit(std::uint64_t from, std::uint64_t size, std::uint64_t alignment) const {
  const auto aligned = [&](std::uint64_t offset) {
    return isa::round_up(arena_.address + offset, alignment) - arena_.address;
  };
  for (auto next = sizes_.lower_bound(from); next != sizes_.end() && aligned(from) + footprint_of(size) > next->first;
       ++next) {
    from = next->first + footprint_of(next->second);
  }
  return aligned(from) + footprint_of(size) <= arena_.size ? std::optional(aligned(from)) : std::nullopt;
}

std::uint64_t Heap::used() const {
  const std::scoped_lock lock(mutex_);
  return used_;
}

std::optional<Allocation> Heap::allocate(std::uint64_t size, std::uint64_t alignment) {
  const std::scoped_lock lock(mutex_);
  if (size > capacity() - used_ || !std::has_single_bit(alignment) || alignment > capacity()) return std::nullopt;
  std::optional<std::uint64_t> offset = first_fit(cursor_, size, alignment);
  if (!offset) offset = first_fit(0, size, alignment);
  if (!offset || charge_for(size) > capacity() - used_) return std::nullopt;
  sizes_[*offset] = size;
  used_ += charge_for(size);
  cursor_ = *offset + footprint_of(size);
  return block_at(*offset, size);
}

Heap::Snapshot Heap::save() const {
  const std::scoped_lock lock(mutex_);
  Snapshot snapshot{.used = used_, .cursor = cursor_};
  for (const auto& [offset, size] : sizes_)
    snapshot.blocks[offset].assign(arena_.host + offset, arena_.host + offset + size);
  return snapshot;
}

void Heap::restore(const Snapshot& snapshot) {
  const std::scoped_lock lock(mutex_);
  sizes_.clear();
  for (const auto& [offset, bytes] : snapshot.blocks) {
    sizes_[offset] = bytes.size();
    std::ranges::copy(bytes, arena_.host + offset);
  }
  used_ = snapshot.used;
  cursor_ = snapshot.cursor;
}

bool Heap::release(std::uint64_t address) {
  const std::scoped_lock lock(mutex_);
  const auto block = sizes_.extract(address - arena_.address);
  if (block) used_ -= charge_for(block.mapped());
  return !block.empty();
}

std::optional<Allocation> Heap::find(std::uint64_t address, std::uint64_t length) const {
  const std::scoped_lock lock(mutex_);
  const auto above = sizes_.upper_bound(address - arena_.address);
  if (above == sizes_.begin()) return std::nullopt;
  Allocation block = block_at(std::prev(above)->first, std::prev(above)->second);
  return block.contains(address, length) ? std::optional(std::move(block)) : std::nullopt;
}

std::string Heap::locate(std::uint64_t address, std::uint64_t length) const {
  const std::scoped_lock lock(mutex_);
  const std::uint64_t offset = address - arena_.address;
  if (const auto above = sizes_.upper_bound(offset); above != sizes_.begin()) {
    const auto [start, size] = *std::prev(above);
    if (offset < start + footprint_of(size)) {
      AddressSpace alone;
      alone.add(block_at(start, size));
      return alone.locate(address, length);
    }
  }
  return "in a part of the malloc heap that was freed or never allocated";
}

}  // namespace ptxemu::memory
