// The order that streams, events and graphs put on a program's launches and copies.
#pragma once

#include <algorithm>
#include <boost/container/flat_map.hpp>
#include <cstdint>

namespace ptxemu::sanitizer {

// Work that runs strictly in turn: a stream, or a branch of a graph.
using Chain = std::uint64_t;
// Numbers all work in the order of submission, from 1.
using WorkNumber = std::uint64_t;

// A vector clock: the latest work of each chain that comes before its holder.
class WorkClock {
 public:
  bool empty() const { return latest_.empty(); }
  WorkNumber of(Chain chain) const {
    const auto found = latest_.find(chain);
    return found != latest_.end() ? found->second : 0;
  }
  void raise(Chain chain, WorkNumber number) { latest_[chain] = std::max(of(chain), number); }
  void join(const WorkClock& other) {
    for (const auto& [chain, number] : other.latest_) raise(chain, number);
  }
  // Drops what `other` covers, so that a clock does not grow with every stream that there ever was.
  void forget(const WorkClock& other) {
    for (auto entry = latest_.begin(); entry != latest_.end();)
      entry = entry->second <= other.of(entry->first) ? latest_.erase(entry) : entry + 1;
  }

 private:
  boost::container::flat_map<Chain, WorkNumber> latest_;
};

// The place of one launch or copy in that order.
struct WorkStamp {
  Chain chain = 0;
  WorkNumber number = 0;
  WorkClock after;
};

}  // namespace ptxemu::sanitizer
