// How values flow through each instruction of a program, in terms of the cells that shadow its registers.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "emulator/machine/program.h"
#include "emulator/sanitizer/values/rules.h"
#include "emulator/sanitizer/values/shadow.h"

namespace ptxemu::emulator::sanitizer {

// A cell stands for a row of the register file, so registers that overlap there do so here.
class Cells {
 public:
  // Those of constants, sinks and special registers, and enough to follow it for the widest. They are never tainted.
  static constexpr Cell none = 0;
  static constexpr Cell carry = 4;

  explicit Cells(const Program& program);

  Cell count() const { return static_cast<Cell>(tracked_.size()); }
  // Of the slot's first word.
  Cell of(Slot slot) const;
  // Those that start out never written, in a block and in each call of a routine.
  const std::vector<Cell>& untouched_at_start() const { return at_start_; }
  const std::vector<Cell>& untouched_in(const Routine& routine) const {
    return in_routines_[&routine - program_.routines.data()];
  }
  // The register or variable that an instruction knows a cell as.
  std::string name_of(Cell cell, Site site) const;

 private:
  Cell position_of(Slot slot) const;
  void track(const Routine& routine, const std::vector<bool>& preset);

  const Program& program_;
  std::vector<bool> tracked_;
  std::vector<Cell> at_start_;
  std::vector<std::vector<Cell>> in_routines_;
};

// One term of an operand, or one element of a variable that lives in rows.
struct Field {
  Cell cell = Cells::none;
  std::uint8_t offset = 0;  // in bytes
  std::uint8_t size = 0;    // the bytes that the instruction uses
  // The bytes that writing it changes, which are all of a register's.
  std::uint8_t extent = 0;
  bool is_predicate = false;
  bool is_signed = false;
  // Its value.
  std::optional<Slot> slot;
  std::uint64_t constant = 0;

  std::uint32_t words() const { return (offset + extent + 3) / 4; }
  // Of its value, up to 64.
  std::uint64_t bits() const { return is_predicate ? 1 : bit_range(0, 8 * std::min<std::uint32_t>(size, 8)); }
};

struct Flow {
  enum class Kind : std::uint8_t {
    // At issue, the results become written.
    produce,
    // At issue, they take the sources' bytes, or what the rule makes of the sources.
    move,
    compute,
    // The results become written, and then take the bytes that are accessed. A store's sources go to memory.
    load,
    store,
    atomic,
    copy,
    // Each lane's results depend on other lanes.
    shuffle,
    ballot,
    reduce,
    transpose,
    multiply,
    accumulate,
  };
  // How a lane's accesses correspond to the bytes of the fields.
  enum class Layout : std::uint8_t {
    whole,
    // Several accesses take them in turn.
    pieces,
    // Those of ldmatrix and stmatrix.
    matrix_rows,
    matrix_columns,
  };
  // A field that must have been written.
  struct Demand {
    Field field;
    std::string_view use;
  };

  Kind kind = Kind::produce;
  Layout layout = Layout::whole;
  // All the cells of the sources and the demands; and those that the results cover.
  std::vector<Cell> reads;
  std::vector<Cell> writes;
  // The op of a warp's collective, whose results come when its lanes meet.
  const Op* meeting = nullptr;

  std::optional<Demand> guard;
  std::vector<Demand> demands;
  std::vector<Field> sources;
  std::vector<Field> results;
  Rule rule;
  // Of a move that writes only some bytes of a word.
  bool merges = false;
  // Of an atomic that does not depend on what memory held.
  bool replaces = false;
};

// By site.
std::vector<Flow> flows_of(const Program& program, const Cells& cells);

}  // namespace ptxemu::emulator::sanitizer
