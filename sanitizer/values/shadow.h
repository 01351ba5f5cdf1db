// Shadow state for per-thread words and for bytes of memory: which bits were never written, and where they came from.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "sanitizer/core/footprint.h"
#include "sanitizer/core/reporter.h"
#include "sanitizer/core/tables.h"

namespace ptxemu::sanitizer {

// Where a value that was never written was first read.
struct FirstRead {
  static constexpr InstructionIndex unread = ~InstructionIndex{0};

  InstructionIndex site = unread;
  std::uint16_t thread = 0;
  // This is `reg` for a register, and `generic` for a lane that took no part in a shuffle.
  isa::Space space = isa::Space::reg;
  // The value has only been moved, and may be a struct's padding: no instruction defines it, or it shares a word with
  // written bytes.
  bool may_be_padding = false;
  // The register, the lane, or the address.
  std::uint64_t where = 0;
  // The variable, if the read was from local memory. `where` is then an offset in it.
  const memory::Allocation* variable = nullptr;

  // Returns this origin if it is set, and otherwise `read`.
  FirstRead or_first(FirstRead read) const {
    read.may_be_padding |= may_be_padding;
    return site != unread ? *this : read;
  }
  // The origin of what is computed from the value.
  FirstRead computed() const {
    FirstRead origin = *this;
    origin.may_be_padding = false;
    return origin;
  }
};

// The bits of a value that were never written. Of several origins one is kept, padding only as a last resort.
struct Taint {
  std::uint64_t bits = 0;
  FirstRead origin;

  void add(std::uint64_t more, const FirstRead& from) {
    if (bits == 0 || (origin.may_be_padding && !from.may_be_padding)) origin = from;
    bits |= more;
  }
};

// Identifies the shadow of a per-thread word: a row of the register file, or a word of local memory.
using ShadowRegister = std::uint32_t;

// Most lanes of a register are either fully written or untouched, which a mask records. Only the other lanes store a
// Taint.
class WordShadow {
 public:
  // Marks all registers as written, or all as untouched. Registers that grow() adds start the same way.
  void reset(std::uint32_t warps, ShadowRegister count, bool untouched);
  void grow(ShadowRegister count);

  // A bit for each warp in which the register is tainted.
  std::uint32_t tainted_warps(ShadowRegister reg) const { return tainted_warps_[reg]; }
  emulator::LaneMask tainted(ShadowRegister reg, std::uint32_t warp) const {
    return words_[index_of(reg, warp)].tainted;
  }

  void clean(ShadowRegister reg, std::uint32_t warp, emulator::LaneMask lanes) {
    if ((words_[index_of(reg, warp)].tainted &= ~lanes) == 0) tainted_warps_[reg] &= ~emulator::lane_bit[warp];
  }
  void make_untouched(ShadowRegister reg, std::uint32_t warp, emulator::LaneMask lanes);
  void make_untouched(ShadowRegister reg);

  Taint get(ShadowRegister reg, emulator::ThreadId thread) const;
  void set(ShadowRegister reg, emulator::ThreadId thread, const Taint& taint);
  // The same for byte `index`, which may lie in one of the following registers.
  Taint get_byte(ShadowRegister reg, std::uint32_t index, emulator::ThreadId thread) const;
  void set_byte(ShadowRegister reg, std::uint32_t index, emulator::ThreadId thread, const Taint& taint);
  void copy(ShadowRegister to, const WordShadow& source, ShadowRegister from, std::uint32_t warp,
            emulator::LaneMask lanes);

 private:
  struct LaneBits {
    emulator::LaneMask tainted = 0;
    emulator::LaneMask detailed = 0;  // meaningful only in tainted lanes
  };

  std::size_t index_of(ShadowRegister reg, std::uint32_t warp) const { return std::size_t{reg} * warps_ + warp; }
  std::uint32_t all_warps() const { return static_cast<std::uint32_t>(bit_range(0, warps_)); }

  std::uint32_t warps_ = 1;
  bool untouched_ = false;
  std::vector<std::uint32_t> tainted_warps_;
  std::vector<LaneBits> words_;
  std::vector<std::unique_ptr<emulator::Lanes<Taint>>> details_;
};

// The shadow of shared or global memory.
class ByteShadow {
 public:
  // `written` is the initial state of every byte.
  explicit ByteShadow(bool written = false) : written_(written) {}

  bool all_written() const { return written_ && pages_.empty(); }
  ByteMask unwritten(std::uint64_t line) {
    const Page* page = pages_.find(line / lines_per_page);
    return page != nullptr ? page->unwritten(line % lines_per_page) : written_ ? 0 : ~ByteMask{0};
  }
  void write(std::uint64_t line, ByteMask bytes) {
    if ((unwritten(line) & bytes) != 0) lines_of(line).unwritten[line % lines_per_page] &= ~bytes;
  }

  void mark(std::uint64_t address, std::uint64_t size, bool written);
  // Returns every byte to its initial state.
  void reset();

  // Returns nothing for a written byte. The origin is unset unless an unwritten value was copied here.
  std::optional<FirstRead> get(std::uint64_t address);
  void taint_byte(std::uint64_t address, const FirstRead& origin);
  // The same without an origin, which would not outlive the launch.
  void mark_padding(std::uint64_t line, ByteMask bytes);
  ByteMask padding(std::uint64_t line);

 private:
  static constexpr std::uint64_t page_size = std::uint64_t{line_size} * lines_per_page;

  struct Lines {
    std::array<ByteMask, lines_per_page> unwritten{};
    std::array<ByteMask, lines_per_page> copied{};   // meaningful only for unwritten bytes
    std::array<ByteMask, lines_per_page> padding{};  // likewise
    std::vector<FirstRead> origins;                  // for each word; empty until a byte is copied
  };
  // A page allocates its lines lazily, so that a large untouched allocation takes little room.
  struct Page {
    std::unique_ptr<Lines> lines;  // null if no byte is written

    ByteMask unwritten(std::uint64_t line) const { return lines ? lines->unwritten[line] : ~ByteMask{0}; }
  };

  Lines& lines_of(std::uint64_t line);

  bool written_;
  PageTable<Page> pages_;
};

}  // namespace ptxemu::sanitizer
