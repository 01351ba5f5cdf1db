#include "hosting/memory_snapshot.h"

#include <algorithm>
#include <cstring>

#include "emulator/machine/launch.h"
#include "memory/address_space.h"
#include "memory/device_memory.h"
#include "memory/heap.h"

namespace ptxemu::hosting {

MemorySnapshot::MemorySnapshot(memory::DeviceMemory& memory) : memory_(memory), start_(memory.save()) {
  for (const memory::Allocation& allocation : memory.global().allocations()) {
    memory::Bytes& before = start_.allocations.at(allocation.address);
    const std::size_t padded = isa::round_up(before.size(), sizeof(std::uint32_t));
    before.reserve(padded);  // or else it would double
    copies_[allocation.address] = {allocation.host, before};
    before.resize(padded);
  }
  for (auto& [address, copy] : copies_) memory.remap(address, copy.storage.data());
  // The host's writes cannot reach a kernel now, so a kernel must not wait for them.
  waiter_ = memory.wait_for_host_with({});
}

MemorySnapshot::~MemorySnapshot() {
  for (const auto& [address, copy] : copies_) memory_.remap(address, copy.original);
  memory_.wait_for_host_with(std::move(waiter_));
}

RunDiff MemorySnapshot::run(KernelVersion version, const emulator::Launch& launch,
                            const emulator::LaunchOptions& options) {
  try {
    return {version.run(launch, options), undo()};
  } catch (...) {
    undo();
    throw;
  }
}

std::map<std::uint64_t, memory::Bytes> MemorySnapshot::undo() {
  std::map<std::uint64_t, memory::Bytes> written;
  for (auto& [address, copy] : copies_) {
    const std::span<const std::byte> before = bytes_before(address);
    const std::span<std::byte> now = copy.storage;
    if (now.empty() || std::memcmp(now.data(), before.data(), now.size()) == 0) continue;
    written[address].assign(now.begin(), now.end());
    std::ranges::copy(before, now.begin());
  }
  memory::Heap& heap = memory_.heap();
  for (auto& [offset, bytes] : heap.save().blocks) written[heap.arena().address + offset] = std::move(bytes);
  heap.restore(start_.heap);
  return written;
}

std::span<const std::byte> MemorySnapshot::bytes_before(std::uint64_t address) const {
  const auto found = copies_.find(address);
  return words_before(address).first(found == copies_.end() ? 0 : found->second.storage.size());
}

std::span<const std::byte> MemorySnapshot::words_before(std::uint64_t address) const {
  const auto found = start_.allocations.find(address);
  return found == start_.allocations.end() ? std::span<const std::byte>{} : found->second;
}

std::span<const std::byte> MemorySnapshot::bytes_after(const RunDiff& diff, std::uint64_t address) const {
  const auto found = diff.written.find(address);
  return found == diff.written.end() ? bytes_before(address) : found->second;
}

}  // namespace ptxemu::hosting
