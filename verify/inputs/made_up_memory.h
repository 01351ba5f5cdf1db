// Global memory that exists wherever it is touched.
//
// A byte's first value is a seeded function of its address, and of the use that the original first reads it for. The
// original's run settles those values, and every other run starts from them, whatever it reads them as.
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
#include <vector>

#include "memory/device_memory.h"
#include "verify/inputs/values.h"
#include "workload/workload.h"

namespace ptxemu::verify {

struct Page {
  static constexpr std::uint64_t size = 512;

  // Those of `length` bytes from an address that is a multiple of it. It is at most 8.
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
  // What the original does around one pointer.
  struct Region {
    const Use* first_read = nullptr;
    std::optional<isa::Type> written_as;  // b8 if there are several
  };

  FirstContents(const DataProfile& profile, const MadeUpAddresses& addresses)
      : profile_(profile), addresses_(addresses) {}
  FirstContents(const FirstContents&) = delete;
  FirstContents& operator=(const FirstContents&) = delete;

  const MadeUpAddresses& addresses() const { return addresses_; }
  // By the address of its first byte. Its marked bytes are settled.
  Page& page_at(std::uint64_t start);
  const std::map<std::uint64_t, Page>& pages() const { return pages_; }
  // By the pointer in its middle.
  const std::map<std::uint64_t, Region>& regions() const { return regions_; }

  // Makes up those of an element's bytes that are neither settled nor among the `written`, and returns which they are.
  std::uint8_t settle(std::uint64_t address, const Use& use, std::uint8_t written);
  void note_store(std::uint64_t address, isa::Type type);

  // Buffers at fixed addresses, which hold every page. They are named for the pointers that they lie at or near.
  std::vector<workload::Buffer> as_buffers(const std::map<std::uint64_t, std::string>& pointer_names) const;

 private:
  void fill(std::uint64_t start, std::span<std::byte> bytes) const;
  workload::Buffer buffer_of(std::uint64_t start, std::uint64_t end, std::string name) const;

  DataProfile profile_;
  MadeUpAddresses addresses_;
  std::deque<std::array<std::byte, Page::size>> storage_;
  std::map<std::uint64_t, Page> pages_;
  std::map<std::uint64_t, Region> regions_;
};

// The memory of one run. Its marked bytes are those that were touched, if an observer marks them.
class MadeUpMemory {
 public:
  // It serves the device from now on, and so must outlive its launches. An access that needs more pages faults.
  MadeUpMemory(FirstContents& first, memory::DeviceMemory& device, std::size_t most_pages);
  MadeUpMemory(const MadeUpMemory&) = delete;
  MadeUpMemory& operator=(const MadeUpMemory&) = delete;

  std::size_t page_count() const { return pages_.size(); }
  // The page that holds an address, made if need be; null if there can be none.
  Page* touch(std::uint64_t address);
  // Null if it was not touched.
  const Page* find(std::uint64_t address) const;

  bool holds_the_same_as(const MadeUpMemory& other) const;

 private:
  std::optional<memory::Allocation> holder_of(std::uint64_t address, std::uint64_t length);
  bool is_within(const MadeUpMemory& other) const;

  FirstContents& first_;
  std::size_t most_pages_;
  // By address. A slab's pages lie side by side on the host, as a bulk copy needs them.
  std::unordered_map<std::uint64_t, std::unique_ptr<std::array<std::byte, MadeUpAddresses::spacing>>> slabs_;
  std::unordered_map<std::uint64_t, Page> pages_;
  std::uint64_t last_start_ = 0;
  Page* last_page_ = nullptr;
};

}  // namespace ptxemu::verify
