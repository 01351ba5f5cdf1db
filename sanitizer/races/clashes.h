// Finding the threads of two access records that nothing orders.
#pragma once

#include <bit>
#include <cstdint>
#include <optional>
#include <string_view>

#include "sanitizer/races/block_order.h"
#include "sanitizer/races/history.h"

namespace ptxemu::sanitizer {

// A conflicting pair of threads at one byte: one from an earlier record, and one from a later one.
struct Clash {
  std::uint32_t byte = 0;
  std::uint32_t earlier = 0;
  std::uint32_t later = 0;
};

// The run of an access that is being checked.
struct Probe {
  AccessRecord record;
  bool writes = false;
  isa::Space space = isa::Space::global;
  std::uint64_t line = 0;
  const BlockOrder& order;
};

// A quick test that looks at no individual threads. It settles nearly all accesses.
inline bool is_plainly_ordered(const AccessRecord& earlier, const Probe& probe) {
  const AccessRecord& later = probe.record;
  if (earlier.block != later.block || earlier.shape.asynchronous) return false;
  if (earlier.time < probe.order.epoch()) return true;
  if (earlier.warp() != later.warp()) return false;
  if (earlier.time < probe.order.epoch_of(later.warp())) return true;
  const AccessRecord::Shape& a = earlier.shape;
  const AccessRecord::Shape& b = later.shape;
  if (a.first_thread != b.first_thread || a.step != b.step) return false;
  return a.step != 0 ? a.first_byte == b.first_byte : a.threads == 1 && b.threads == 1;
}

// Returns the first pair of threads at one of `bytes` that `accept` takes.
template <class Predicate>
std::optional<Clash> find_clash(const AccessRecord& earlier, const AccessRecord& later, ByteMask bytes,
                                Predicate accept) {
  AccessRecord::Threads theirs;
  AccessRecord::Threads ours;
  for (; bytes != 0; bytes &= bytes - 1) {
    const std::uint32_t byte = std::countr_zero(bytes);
    if (theirs == earlier.threads_at(byte) && ours == later.threads_at(byte)) continue;
    theirs = earlier.threads_at(byte);
    ours = later.threads_at(byte);
    for (Clash clash{byte, theirs.first}; clash.earlier < theirs.end; ++clash.earlier) {
      for (clash.later = ours.first; clash.later < ours.end; ++clash.later) {
        if (accept(clash)) return clash;
      }
    }
  }
  return std::nullopt;
}

inline std::string_view action_of(const AccessRecord& record, bool writes) {
  if (record.shape.asynchronous) return writes ? "asynchronous store" : "asynchronous load";
  return record.shape.atomic ? "atomic access" : writes ? "store" : "load";
}

}  // namespace ptxemu::sanitizer
