// Finds races between launches and copies that no stream, event or graph orders, and between a dependent launch and the
// launch that it overlaps.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "memory/device_memory.h"
#include "sanitizer/streams/memory_use.h"
#include "sanitizer/streams/work_clock.h"
#include "support/diagnostic.h"

namespace ptxemu::sanitizer {

struct StreamWork {
  WorkStamp stamp;
  // A kernel's name, or "a copy" and the like.
  std::string name;
  std::optional<std::uint64_t> launch;
  MemoryUse use;
  // Whether it may wait for a flag or a lock, and so order itself after other work.
  bool polls = false;
};

class StreamRaces {
 public:
  explicit StreamRaces(const memory::DeviceMemory& memory) : memory_(memory) {}

  // Takes the work in the order in which it ran. A pair of lines is reported once.
  std::vector<support::Diagnostic> add(StreamWork work);
  // The host has waited for this work, so all that it submits from now on comes after.
  void retire(const WorkClock& awaited);
  void retire_all() { chains_.clear(); }

 private:
  struct Remembered {
    std::deque<StreamWork> work;  // oldest first
    std::size_t runs = 0;

    void drop_oldest();
  };
  struct Pairing {
    Use later;
    Use earlier;
  };

  std::optional<support::Diagnostic> compare(const StreamWork& later, const StreamWork& earlier, Pairing pairing);

  const memory::DeviceMemory& memory_;
  std::map<Chain, Remembered> chains_;
  std::set<std::tuple<std::string, std::uint32_t, std::string, std::uint32_t>> reported_;
};

}  // namespace ptxemu::sanitizer
