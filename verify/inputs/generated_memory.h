// Global memory that exists wherever it is touched.
//
// A byte's initial value is a seeded function of its address, and of the use that the original first reads it for. The
// original's run settles (fixes) those values, and every other run starts from them, whatever it reads them as.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "isa/types.h"
#include "memory/address_space.h"
#include "memory/device_memory.h"
#include "verify/inputs/addresses.h"
#include "verify/inputs/uses.h"
#include "verify/inputs/values.h"
#include "workload/workload.h"

namespace ptxemu::verify {

struct GeneratedPage {
  static constexpr std::uint64_t size = 512;

  // The marks of `length` bytes at `address`. `length` is at most 8, and `address` is a multiple of it.
  std::uint8_t marked(std::uint64_t address, std::uint32_t length) const {
    return marks[address % size / 8] >> address % 8 & ((1U << length) - 1);
  }
  void mark(std::uint64_t address, std::uint32_t length) {
    marks[address % size / 8] |= ((1U << length) - 1) << address % 8;
  }

  std::span<std::byte> bytes;
  std::array<std::uint8_t, size / 8> marks{};  // a bit for each byte
};

// What one trial's memory holds before any run.
class FirstContents {
 public:
  // How the original accesses the region around one pointer.
  struct Region {
    const InferredUse* first_read = nullptr;
    std::optional<isa::Type> written_as;  // b8 if it is written as several types
  };

  FirstContents(DataProfile profile, const GeneratedAddresses& addresses)
      : profile_(std::move(profile)), addresses_(addresses) {}
  FirstContents(const FirstContents&) = delete;
  FirstContents& operator=(const FirstContents&) = delete;

  const GeneratedAddresses& addresses() const { return addresses_; }
  // The page that begins at `start`. Its marked bytes are settled.
  GeneratedPage& page_at(std::uint64_t start);
  const std::map<std::uint64_t, GeneratedPage>& pages() const { return pages_; }
  // Keyed by the pointer in the middle of each region.
  const std::map<std::uint64_t, Region>& regions() const { return regions_; }

  // Generates the bytes of an element that are neither settled nor in the mask `written`, and returns the mask of
  // those.
  std::uint8_t settle(std::uint64_t address, const InferredUse& use, std::uint8_t written);
  void note_store(std::uint64_t address, isa::Type type);

  // Buffers at fixed addresses, which hold every page. They are named for the pointers that they lie at or near.
  std::vector<workload::Buffer> as_buffers(const std::map<std::uint64_t, std::string>& pointer_names) const;

 private:
  void fill(std::uint64_t start, std::span<std::byte> bytes) const;
  workload::Buffer buffer_of(std::uint64_t start, std::uint64_t end, std::string name) const;

  DataProfile profile_;
  GeneratedAddresses addresses_;
  std::deque<std::array<std::byte, GeneratedPage::size>> storage_;
  std::map<std::uint64_t, GeneratedPage> pages_;
  std::map<std::uint64_t, Region> regions_;
};

// The memory of one run. Its marked bytes are those that were touched, if an observer marks them.
class GeneratedMemory {
 public:
  // Handles the device's unmapped accesses from now on, and so must outlive its launches. An access that needs more
  // than `most_pages` faults.
  GeneratedMemory(FirstContents& first, memory::DeviceMemory& device, std::size_t most_pages);
  GeneratedMemory(const GeneratedMemory&) = delete;
  GeneratedMemory& operator=(const GeneratedMemory&) = delete;

  std::size_t page_count() const { return pages_.size(); }
  // The page that holds an address, made if need be; null if there can be none.
  GeneratedPage* touch(std::uint64_t address);
  // Returns null if the page was not touched.
  const GeneratedPage* find(std::uint64_t address) const;

  bool holds_the_same_as(const GeneratedMemory& other) const;

 private:
  std::optional<memory::Allocation> holder_of(std::uint64_t address, std::uint64_t length);
  bool is_within(const GeneratedMemory& other) const;

  FirstContents& first_;
  std::size_t most_pages_;
  // Keyed by address. A slab's pages are contiguous on the host, because a bulk copy needs that.
  std::unordered_map<std::uint64_t, std::unique_ptr<std::array<std::byte, GeneratedAddresses::spacing>>> slabs_;
  std::unordered_map<std::uint64_t, GeneratedPage> pages_;
  std::uint64_t last_start_ = 0;
  GeneratedPage* last_page_ = nullptr;
};

}  // namespace ptxemu::verify
