// How values flow through each instruction of a program, in terms of the cells that shadow its registers.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "emulator/machine/program.h"
#include "sanitizer/values/rules.h"
#include "sanitizer/values/shadow.h"

namespace ptxemu::sanitizer {

// A cell stands for a row of the register file, so registers that overlap there do so here.
class ShadowLayout {
 public:
  // Those of constants, sinks and special registers, and enough to follow it for the widest. They are never tainted.
  static constexpr ShadowRegister none = 0;
  static constexpr ShadowRegister carry = 4;

  explicit ShadowLayout(const emulator::Program& program);

  ShadowRegister count() const { return static_cast<ShadowRegister>(tracked_.size()); }
  // Of the slot's first word.
  ShadowRegister of(emulator::Slot slot) const;
  // Those that start out never written, in a block and in each call of a routine.
  const std::vector<ShadowRegister>& untouched_at_start() const { return at_start_; }
  const std::vector<ShadowRegister>& untouched_in(const emulator::Routine& routine) const {
    return in_routines_[&routine - program_.routines.data()];
  }
  // The register or variable that an instruction knows a cell as.
  std::string name_of(ShadowRegister cell, InstructionIndex site) const;

 private:
  ShadowRegister position_of(emulator::Slot slot) const;
  void track(const emulator::Routine& routine, const std::vector<bool>& preset);

  const emulator::Program& program_;
  std::vector<bool> tracked_;
  std::vector<ShadowRegister> at_start_;
  std::vector<std::vector<ShadowRegister>> in_routines_;
};

// One term of an operand, or one element of a variable that lives in rows.
struct Field {
  ShadowRegister cell = ShadowLayout::none;
  std::uint8_t offset = 0;  // in bytes
  std::uint8_t size = 0;    // the bytes that the instruction uses
  // The bytes that writing it changes, which are all of a register's.
  std::uint8_t extent = 0;
  bool is_predicate = false;
  bool is_signed = false;
  // Its value.
  std::optional<emulator::Slot> slot;
  std::uint64_t constant = 0;

  std::uint32_t words() const { return (offset + extent + 3) / 4; }
  // Of its value, up to 64.
  std::uint64_t bits() const { return is_predicate ? 1 : bit_range(0, 8 * std::min<std::uint32_t>(size, 8)); }
};

struct TaintRule {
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
  struct RequiredOperand {
    Field field;
    std::string_view use;
  };

  Kind kind = Kind::produce;
  Layout layout = Layout::whole;
  // All the cells of the sources and the demands; and those that the results cover.
  std::vector<ShadowRegister> reads;
  std::vector<ShadowRegister> writes;
  // The op of a warp's collective, whose results come when its lanes meet.
  const emulator::Op* collective = nullptr;

  std::optional<RequiredOperand> guard;
  std::vector<RequiredOperand> demands;
  std::vector<Field> sources;
  std::vector<Field> results;
  Rule rule;
  // Of a move that writes only some bytes of a word.
  bool merges = false;
  // Of an atomic that does not depend on what memory held.
  bool replaces = false;
};

// By site.
std::vector<TaintRule> flows_of(const emulator::Program& program, const ShadowLayout& cells);

}  // namespace ptxemu::sanitizer
