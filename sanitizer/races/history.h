// The accesses to one line of memory that a later one could still race with.
#pragma once

#include <array>
#include <boost/container/small_vector.hpp>
#include <cstdint>
#include <vector>

#include "isa/facts.h"
#include "sanitizer/core/footprint.h"
#include "sanitizer/core/reporter.h"
#include "sanitizer/core/tables.h"
#include "sanitizer/races/clock.h"

namespace ptxemu::sanitizer {

// The record of one run of one access.
struct AccessRecord {
  // Which threads access which bytes, and how. In records with equal shapes, each byte is accessed by the same threads.
  struct Shape {
    std::uint32_t first_thread : 10;
    std::uint32_t threads : 6;
    std::uint32_t first_byte : 6;
    std::uint32_t step : 6;  // as in LaneRun
    std::uint32_t scope : 2;
    std::uint32_t asynchronous : 1;
    std::uint32_t atomic : 1;

    bool operator==(const Shape&) const = default;
  };
  struct Threads {
    std::uint32_t first = 0;
    std::uint32_t end = 0;

    bool operator==(const Threads&) const = default;
  };

  ByteMask bytes = 0;  // the bytes that no later write has superseded
  Time time = 0;       // or its Ticket, if it is asynchronous
  std::uint32_t block = 0;
  InstructionIndex site = 0;
  Shape shape{};

  isa::Scope scope() const { return static_cast<isa::Scope>(shape.scope); }
  bool is_strong() const { return scope() != isa::Scope::none; }
  std::uint32_t warp() const { return shape.first_thread / isa::warp_size; }
  Threads threads_at(std::uint32_t byte) const {
    const std::uint32_t first = shape.first_thread;
    if (shape.step == 0) return {first, first + shape.threads};
    const std::uint32_t thread = first + ((byte - shape.first_byte) >> std::countr_zero(std::uint32_t{shape.step}));
    return {thread, thread + 1};
  }
};

// Says which records may be dropped, besides the redundant ones.
struct Forgetting {
  // For each block: whether it ended without a release, so that its accesses are ordered before no other block's.
  const std::vector<bool>& isolated;
  // Beyond this many records, older ones are dropped, provided that each byte keeps one.
  std::size_t most_records = 0;
};

struct History {
  using AccessRecords = boost::container::small_vector<AccessRecord, 1>;

  // Both lists have the oldest record first.
  AccessRecords writes;
  AccessRecords reads;
  // The bytes that have had an access which is not strong for the whole device.
  ByteMask exclusive = 0;
  // The bytes with a read that will race with any write, so that further reads add nothing.
  ByteMask settled = 0;
  // No record is later than this.
  Time latest = 0;

  void clear() {
    writes.clear();
    reads.clear();
    exclusive = settled = 0;
    latest = 0;
  }

  void add_read(const AccessRecord& record, const Forgetting& forgetting) {
    if ((record.bytes & ~settled) != 0 || record.is_strong()) add(reads, record, forgetting);
  }
  // A weak write supersedes all earlier accesses, since each was either ordered before it or has been reported.
  void add_write(const AccessRecord& record, const Forgetting& forgetting) {
    if (!record.is_strong()) forget(record.bytes);
    add(writes, record, forgetting);
  }
  void forget(ByteMask bytes);

 private:
  void add(AccessRecords& records, const AccessRecord& record, const Forgetting& forgetting) {
    if (records.size() == records.capacity()) [[unlikely]] {
      make_room(records, forgetting);
    }
    records.push_back(record);
    if (record.scope() != isa::Scope::device) exclusive |= record.bytes;
    latest = record.shape.asynchronous ? never : std::max(latest, record.time);
  }
  void make_room(AccessRecords& records, const Forgetting& forgetting);
  void settle(const std::vector<bool>& isolated);
};

using Histories = PageTable<std::array<History, lines_per_page>>;

inline History& history_of(Histories& histories, std::uint64_t line) {
  return histories[line / lines_per_page][line % lines_per_page];
}

// Returns null if nothing near the line has a history.
inline History* find_history(Histories& histories, std::uint64_t line) {
  auto* const page = histories.find(line / lines_per_page);
  return page != nullptr ? &(*page)[line % lines_per_page] : nullptr;
}

// Keeps the pages, for the next block.
inline void clear(Histories& histories) {
  histories.for_each([](auto& page) {
    for (History& history : page) history.clear();
  });
}

}  // namespace ptxemu::sanitizer
