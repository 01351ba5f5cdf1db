#include "sanitizer/streams/memory_use.h"

#include <algorithm>
#include <bit>

namespace ptxemu::sanitizer {

void ByteSet::add_range(std::uint64_t address, std::uint64_t size) {
  const auto add_part = [this](std::uint64_t line, ByteMask bytes) { add_lines(line, 1, bytes, 0); };
  const std::uint64_t head = std::min(size, (line_size - address % line_size) % line_size);
  const std::uint64_t whole = (size - head) / line_size;
  for_each_line(address, head, add_part);
  if (whole != 0) add_lines((address + head) / line_size, whole, ~ByteMask{0}, 0);
  for_each_line(address + head + whole * line_size, (size - head) % line_size, add_part);
}

void ByteSet::add_lines(std::uint64_t first, std::uint64_t count, ByteMask bytes, std::uint32_t source) {
  // The previous range may have ended within this line.
  if (!runs_.empty() && runs_.back().end > first) {
    bytes |= runs_.back().bytes;
    if (--runs_.back().end == runs_.back().first) runs_.pop_back();
  }
  if (runs_.empty() || runs_.back().end != first || runs_.back().bytes != bytes || runs_.back().source != source)
    runs_.push_back({first, first, bytes, source});
  runs_.back().end += count;
}

std::optional<ByteSet::Common> ByteSet::first_common(const ByteSet& other) const {
  const auto skip_to = [](auto from, auto end, std::uint64_t line) {
    return std::partition_point(from, end, [line](const Run& run) { return run.end <= line; });
  };
  auto ours = runs_.begin();
  auto theirs = other.runs_.begin();
  while (ours != runs_.end() && theirs != other.runs_.end()) {
    if (ours->end <= theirs->first) {
      ours = skip_to(ours, runs_.end(), theirs->first);
    } else if (theirs->end <= ours->first) {
      theirs = skip_to(theirs, other.runs_.end(), ours->first);
    } else if (const ByteMask both = ours->bytes & theirs->bytes; both != 0) {
      return Common{std::max(ours->first, theirs->first) * line_size + std::countr_zero(both), ours->source,
                    theirs->source};
    } else {
      ++(ours->end < theirs->end ? ours : theirs);
    }
  }
  return std::nullopt;
}

}  // namespace ptxemu::sanitizer
