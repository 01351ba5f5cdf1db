// Where a block's threads are, and which run next.
#pragma once

#include <span>
#include <vector>

#include "emulator/machine/call_stack.h"
#include "emulator/machine/lanes.h"
#include "emulator/machine/launch.h"

namespace ptxemu::emulator {

struct Position {
  Frame* frame = nullptr;
  SegmentId segment = 0;

  bool operator==(const Position&) const = default;
};

bool earlier_across_frames(Position a, Position b);
// A callee's segments come between its call site and the segment after that.
inline bool earlier(Position a, Position b) {
  return a.frame == b.frame ? a.segment < b.segment : earlier_across_frames(a, b);
}

// The lanes that are at one position.
struct Path {
  Path() = default;
  Path(const LaneSet& those, Position at) : lanes(those), position(at) {}

  LaneSet lanes;
  Position position;
};

// A thread that is not running is ready at the start of a segment, deferred there, or parked at the end of one.
// The earliest ready path runs next, which is also what reconverges lanes.
class Paths {
 public:
  Paths(const Program& program, Schedule schedule) : program_(program), schedule_(schedule) {}

  void make_ready(Position position, const LaneSet& lanes) {
    auto place = ready_.end();
    while (place != ready_.begin() && earlier(place[-1].position, position)) --place;
    if (place != ready_.begin() && place[-1].position == position) {
      place[-1].lanes |= lanes;
    } else {
      ready_.emplace(place, lanes, position);
    }
  }
  bool any_ready() const { return !ready_.empty(); }
  // Whether lanes at this position may keep running, because no other ready lanes are at it or before it.
  bool leads(Position position) const {
    return ready_.empty() || (schedule_ == Schedule::in_step && earlier(position, ready_.back().position));
  }
  void take_next(Path& path) {
    if (schedule_ != Schedule::in_step) return take_one_warp(path);
    path = ready_.back();
    ready_.pop_back();
  }

  // Makes the path wait until all other lanes have run. With `whole_warps`, its warps' other ready lanes wait too.
  void defer(const Path& path, bool whole_warps);
  std::span<const Path> deferred() const { return deferred_; }
  void resume_deferred();

  void park(Position position, const LaneSet& lanes);
  std::span<const Path> parked() const { return parked_; }
  // Makes parked lanes ready at their segments' successors.
  void wake(const LaneSet& lanes);

  const Exit& exit_of(const Path& path) const { return program_.segments[path.position.segment].exit; }

 private:
  void take_one_warp(Path& path);

  const Program& program_;
  Schedule schedule_;
  std::vector<Path> ready_;  // sorted so that the earliest is last
  std::vector<Path> deferred_;
  std::vector<Path> parked_;
};

}  // namespace ptxemu::emulator
