// The part of an SM's register file that one resident block owns.
//
// A register that all of the block's threads have written may carry a tag, which gives its value as an Affine. Ops that
// understand tags then work once for the block, and the register's rows are written only when another op needs them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "emulator/machine/affine.h"
#include "emulator/machine/host_target.h"
#include "emulator/machine/lanes.h"

namespace ptxemu::emulator {

// The location of a decoded operand.
struct Slot {
  enum class Kind : std::uint8_t {
    // A register: a row for each warp. In allocated code, row N is R<N>.
    per_warp,
    // One row for the whole block: a constant, a uniform value, or a predicate.
    per_block,
  };

  std::uint32_t row = 0;
  Kind kind = Kind::per_warp;
  // The number of consecutive rows, low word first. 0 marks a predicate.
  std::uint8_t words = 1;
  bool negated = false;  // only for a predicate

  bool operator==(const Slot&) const = default;
  bool is_predicate() const { return words == 0; }
  // The slot of `count` words that starts at word `first` of this one.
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
  // Unless `per_warp`, all warps share the first row.
  Column(Row* first, bool per_warp) : Column(reinterpret_cast<std::byte*>(first), offset_mask_for(per_warp)) {}

  // Masking the byte offset, not the warp number, lets all of an op's operands share the multiplication.
  Row& operator[](std::uint32_t warp) const {
    return *reinterpret_cast<Row*>(first_ + (warp * sizeof(Row) & offset_mask_));
  }
  // `thread` is a linear index in the block.
  std::uint32_t& of_thread(std::size_t thread) const {
    return *reinterpret_cast<std::uint32_t*>(first_ + (thread * sizeof(std::uint32_t) & offset_mask_));
  }
  bool is_per_warp() const { return offset_mask_ >= sizeof(Row); }
  // Moves on by one warp, so that index 0 refers to what was index 1.
  void advance() { first_ += offset_mask_ & sizeof(Row); }

 private:
  friend struct RegisterState;

  Column(std::byte* first, std::uint32_t offset_mask) : first_(first), offset_mask_(offset_mask) {}
  static constexpr std::uint32_t offset_mask_for(bool per_warp) { return per_warp ? ~0U : sizeof(Row) - 1; }

  std::byte* first_;
  std::size_t offset_mask_;
};

// What is known about one word of a slot, and where its values are.
struct alignas(32) RegisterState {
  // These are bit flags, so that one test can cover all of an op's operands.
  enum Flag : std::uint8_t {
    untagged = 1,
    varying = 2,    // the value may differ between threads
    unwritten = 4,  // the rows are stale, and only the tag has the values
    revocable = 8,  // there is a tag or a shared row, which the next write must drop
  };
  static constexpr std::uint8_t plain = untagged | varying;

  Column values() const { return {first, offset_mask}; }
  void place(Row* rows, bool per_warp) {
    first = reinterpret_cast<std::byte*>(rows);
    offset_mask = Column::offset_mask_for(per_warp);
  }
  // Whether the threads' values, read as T, run from the base to base + span without wrapping around.
  template <std::integral T>
  bool rises_within() const {
    return span != ~0U && span <= static_cast<std::uint32_t>(std::numeric_limits<T>::max()) - tag.base;
  }

  std::byte* first = nullptr;
  std::uint32_t offset_mask = 0;
  std::uint8_t flags = 0;
  Affine<std::uint32_t> tag;
  std::uint32_t span = 0;  // see Coordinates::span
};

// The byte offset of a slot's first RegisterState, in a file with this many registers.
constexpr std::uint32_t state_offset(Slot slot, std::uint32_t registers) {
  return (slot.row + (slot.kind == Slot::Kind::per_block ? registers : 0)) * sizeof(RegisterState);
}

// The %tid.x and %tid.y of a block's threads.
struct Coordinates {
  explicit Coordinates(isa::Dim3 block);

  // How much an Affine with these steps adds to its base in the last thread, or all ones if that overflows 32 bits.
  std::uint32_t span(std::uint32_t per_x, std::uint32_t per_y) const {
    const std::uint64_t sum = std::uint64_t{per_x} * last_x + std::uint64_t{per_y} * last_y;
    return sum >> 32 == 0 ? static_cast<std::uint32_t>(sum) : ~0U;
  }

  std::uint32_t last_x = 0;
  std::uint32_t last_y = 0;
  // These have a row for each warp.
  std::vector<Row> x;
  std::vector<Row> y;
};

// A register's rows are contiguous, since an op runs for all of its warps in turn.
class RegisterFile {
 public:
  RegisterFile(isa::Dim3 block, std::uint32_t registers, std::uint32_t block_rows, HostTarget host);
  RegisterFile(const RegisterFile&) = delete;
  RegisterFile& operator=(const RegisterFile&) = delete;

  // Returns rows to read or write. Callers of this group of functions need to know nothing about tags.
  Column column(Slot slot, std::uint32_t index = 0) {
    RegisterState& state = state_of(slot, index);
    if ((state.flags & RegisterState::revocable) != 0) [[unlikely]] {
      untag(slot.part(index));
    }
    return state.values();
  }
  Row& row(std::uint32_t warp, Slot slot, std::uint32_t index = 0) { return column(slot, index)[warp]; }
  Row& row(std::uint32_t warp, std::uint32_t reg) { return row(warp, Slot{reg}); }
  // Returns rows for reading only, which keeps any tag.
  Column source(Slot slot, std::uint32_t index = 0) {
    RegisterState& state = state_of(slot, index);
    if ((state.flags & RegisterState::unwritten) != 0) [[unlikely]] {
      write_rows(state);
    }
    return state.values();
  }
  // One thread's value of one or two words, or its predicate as 0 or 1.
  std::uint64_t read(ThreadId thread, Slot slot);
  void write(ThreadId thread, Slot slot, std::uint64_t value);
  // The two slots must have the same width.
  void copy(std::uint32_t warp, Slot to, Slot from, LaneMask mask);
  // The lanes of a warp in which a slot of one or two words has this value.
  LaneMask lanes_holding(std::uint32_t warp, Slot slot, std::uint64_t value) {
    const LaneMask low = emulator::lanes_holding(source(slot)[warp], static_cast<std::uint32_t>(value));
    if (slot.words == 1) return low;
    return low & emulator::lanes_holding(source(slot, 1)[warp], static_cast<std::uint32_t>(value >> 32));
  }
  std::span<Row> all_registers();
  std::span<Row> all_block_rows() { return block_rows_; }

  // Predicates, and the other slots with one row for the block.
  Row& block_row(std::uint32_t index) { return block_rows_[index]; }
  LaneMask predicate(std::uint32_t warp, Slot slot) { return block_row(slot.row)[warp] ^ (slot.negated ? ~0U : 0U); }
  void set_predicate(std::uint32_t warp, Slot slot, LaneMask value, LaneMask mask) {
    LaneMask& bits = block_row(slot.row)[warp];
    bits = (bits & ~mask) | (value & mask);
  }
  LaneSet lanes_where(const LaneSet& lanes, Slot slot, bool value = true) {
    return lanes.where(block_row(slot.row), value != slot.negated);
  }

  // Tags.
  std::uint32_t warps() const { return warps_; }
  const Coordinates& coordinates() const { return coordinates_; }
  // Whether `lanes` is the entire block, and the block has only whole warps. Only then may an op tag its results or
  // call overwrite().
  bool is_everyone(const LaneSet& lanes) const { return lanes.whole_warps() == all_warps_; }
  RegisterState& state_of(Slot slot, std::uint32_t index = 0) { return state_at(state_offset(slot, count_), index); }
  RegisterState& state_at(std::uint32_t offset, std::uint32_t index = 0) {
    return reinterpret_cast<RegisterState*>(reinterpret_cast<std::byte*>(states_.data()) + offset)[index];
  }
  static void tag(RegisterState& state, Affine<std::uint32_t> value, std::uint32_t span) {
    state.tag = value;
    state.span = span;
    state.flags =
        RegisterState::unwritten | RegisterState::revocable | (value.is_uniform() ? 0 : RegisterState::varying);
  }
  // Makes a register uniform, and returns the row that all warps now share. The caller fills it and sets the tag's
  // base.
  Row& share_row(Slot slot) {
    RegisterState& state = states_[slot.row];
    state.place(&shared_rows_[slot.row], false);
    state.flags = RegisterState::revocable;
    state.tag = {};
    state.span = 0;
    return shared_rows_[slot.row];
  }
  void set_uniform(Slot slot, std::uint32_t value) {
    fill_row(share_row(slot), value);
    states_[slot.row].tag.base = value;
  }
  // Tags a slot that no op writes, and whose rows already hold this value.
  void tag_constant(Slot slot, Affine<std::uint32_t> value) {
    RegisterState& state = state_of(slot);
    state.tag = value;
    state.span = coordinates_.span(value.per_x, value.per_y);
    state.flags = value.is_uniform() ? 0 : RegisterState::varying;
  }
  // Drops a register's values and its tag. The caller fills the rows.
  Row* overwrite(Slot slot) {
    Row* const rows = rows_of(slot.row);
    states_[slot.row].place(rows, true);
    states_[slot.row].flags = RegisterState::plain;
    return rows;
  }
  // Makes all warps share one row of a register, whose lanes may still differ. The caller fills the returned row.
  Row& repeat_row(Slot slot) {
    Row& row = share_row(slot);
    states_[slot.row].flags = RegisterState::plain | RegisterState::revocable;
    return row;
  }
  // Returns the rows of a result. `everyone` says whether all threads will write it. Fetch the sources first, since
  // this may drop their values.
  Row* target(Slot slot, bool everyone) { return everyone ? overwrite(slot) : &row(0, slot); }

 private:
  Row* rows_of(std::size_t reg) { return &registers_[reg * warps_]; }
  void write_rows(RegisterState& state);
  void untag(Slot slot);

  std::vector<RegisterState> states_;  // for the registers, and then for the block rows
  std::uint32_t count_;                // the number of registers
  std::uint32_t warps_;
  std::uint32_t all_warps_;  // a bit for each warp
  Coordinates coordinates_;
  std::vector<Row> registers_;
  std::vector<Row> shared_rows_;
  std::vector<Row> block_rows_;
  void (*spread_)(std::span<Row> rows, Affine<std::uint32_t> value, const Coordinates& coordinates);
};

}  // namespace ptxemu::emulator
