// The part of an SM's register file that one resident block owns.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "emulator/machine/lanes.h"

namespace ptxemu::emulator {

// Where a decoded operand is.
struct Slot {
  enum class Kind : std::uint8_t {
    // A register: a row for each warp. In allocated code, row N is R<N>.
    per_warp,
    // One row for the whole block: a constant, a uniform value, or a predicate.
    per_block,
  };

  std::uint32_t row = 0;
  Kind kind = Kind::per_warp;
  // It takes this many consecutive rows, the low word first; 0 marks a predicate.
  std::uint8_t words = 1;
  bool negated = false;  // of a predicate

  bool operator==(const Slot&) const = default;
  bool is_predicate() const { return words == 0; }
  // `count` words of it, from the word `first` on.
  Slot part(std::uint32_t first, std::uint8_t count = 1) const { return {row + first, kind, count}; }
};

// Appends each word of a slot as a slot of its own; a predicate stays whole.
template <class Container>
void append_words(Container& words, Slot slot) {
  if (slot.is_predicate()) words.push_back(slot);
  for (std::uint32_t word = 0; word < slot.words; ++word) words.push_back(slot.part(word));
}

// One word of a slot, in every warp.
class Column {
 public:
  // Unless each warp has a row of its own, they all have the first.
  Column(Row* first, bool per_warp)
      : first_(reinterpret_cast<std::byte*>(first)), offset_mask_(per_warp ? ~std::size_t{0} : 0) {}

  // Masking the offset in bytes lets all of an op's operands share the multiplication.
  Row& operator[](std::uint32_t warp) const {
    return *reinterpret_cast<Row*>(first_ + (warp * sizeof(Row) & offset_mask_));
  }

 private:
  std::byte* first_;
  std::size_t offset_mask_;
};

// A register's rows lie side by side, since an instruction runs for all of its waiting warps in turn.
class RegisterFile {
 public:
  RegisterFile(std::uint32_t warps, std::uint32_t registers, std::uint32_t block_rows)
      : warps_(warps), registers_(std::size_t{warps} * registers), block_rows_(block_rows) {}

  Row& row(std::uint32_t warp, std::uint32_t reg) { return registers_[std::size_t{reg} * warps_ + warp]; }
  Row& block_row(std::uint32_t index) { return block_rows_[index]; }

  Column column(Slot slot, std::uint32_t word = 0) {
    if (slot.kind == Slot::Kind::per_block) return {&block_row(slot.row + word), false};
    return {&row(0, slot.row + word), true};
  }
  Row& row(std::uint32_t warp, Slot slot, std::uint32_t word = 0) { return column(slot, word)[warp]; }

  LaneMask predicate(std::uint32_t warp, Slot slot) { return block_row(slot.row)[warp] ^ (slot.negated ? ~0U : 0U); }
  void set_predicate(std::uint32_t warp, Slot slot, LaneMask value, LaneMask mask) {
    LaneMask& bits = block_row(slot.row)[warp];
    bits = (bits & ~mask) | (value & mask);
  }
  LaneSet lanes_where(const LaneSet& lanes, Slot slot, bool value = true) {
    return lanes.where(block_row(slot.row), value != slot.negated);
  }

  // The lanes of a warp in which a slot of one or two words has this value.
  LaneMask lanes_holding(std::uint32_t warp, Slot slot, std::uint64_t value) {
    const LaneMask low = emulator::lanes_holding(row(warp, slot), static_cast<std::uint32_t>(value));
    if (slot.words == 1) return low;
    return low & emulator::lanes_holding(row(warp, slot, 1), static_cast<std::uint32_t>(value >> 32));
  }

  // One thread's value of one or two words, or its predicate as 0 or 1.
  std::uint64_t read(ThreadId thread, Slot slot);
  void write(ThreadId thread, Slot slot, std::uint64_t value);
  // Between slots of one width.
  void copy(std::uint32_t warp, Slot to, Slot from, LaneMask mask);

  std::span<Row> all_registers() { return registers_; }
  std::span<Row> all_block_rows() { return block_rows_; }

 private:
  std::uint32_t warps_;
  std::vector<Row> registers_;
  std::vector<Row> block_rows_;
};

}  // namespace ptxemu::emulator
