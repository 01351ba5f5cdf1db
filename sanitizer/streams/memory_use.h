// The bytes of global memory that a launch or a copy reads and writes.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "sanitizer/core/footprint.h"

namespace ptxemu::sanitizer {

// Run-length encoded by lines, so that dense and strided accesses take little room.
class ByteSet {
 public:
  // A byte that two sets share, and for each a line of PTX that accesses it or its neighbours.
  struct Common {
    std::uint64_t address = 0;
    std::uint32_t own_source = 0;
    std::uint32_t other_source = 0;
  };

  // Both take their bytes in ascending order.
  void add_range(std::uint64_t address, std::uint64_t size);
  void add_lines(std::uint64_t first, std::uint64_t count, ByteMask bytes, std::uint32_t source);

  std::size_t runs() const { return runs_.size(); }
  std::optional<Common> first_common(const ByteSet& other) const;

 private:
  struct Run {
    std::uint64_t first = 0;
    std::uint64_t end = 0;
    ByteMask bytes = 0;  // in each line
    std::uint32_t source = 0;
  };

  std::vector<Run> runs_;
};

enum class Use : std::uint8_t {
  read,
  write,
  strong_read,
  strong_write,
  // Of the above, those that a block makes before its griddepcontrol.wait, or after its .launch_dependents.
  early_read,
  early_write,
  late_read,
};
inline constexpr std::size_t kinds_of_use = static_cast<std::size_t>(Use::late_read) + 1;

struct MemoryUse {
  std::array<ByteSet, kinds_of_use> sets;
  // Whether it executed .launch_dependents. If not, a dependent launch starts only at its end.
  bool triggers = false;

  ByteSet& operator[](Use use) { return sets[static_cast<std::size_t>(use)]; }
  const ByteSet& operator[](Use use) const { return sets[static_cast<std::size_t>(use)]; }
};

}  // namespace ptxemu::sanitizer
