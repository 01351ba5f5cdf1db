// The text that `nvdisasm -c -gi -gp` prints, as data. What it holds are views of the text.
#pragma once

#include <boost/container/small_vector.hpp>
#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "isa/mnemonic.h"
#include "isa/module.h"

namespace ptxemu::isa::sass {

struct ListedRegister {
  PhysicalRegister place;
  // RZ, URZ, PT or UPT.
  bool is_fixed = false;
  Mnemonic::Words suffixes;
};

struct ListedOperand {
  enum class Kind : std::uint8_t {
    reg,
    integer,
    real,
    constant,    // c[bank][registers + integer]
    address,     // desc[descriptor][registers + integer]
    label,       // `(name)
    relocation,  // 32@lo(name + integer) or 32@hi(name + label)
    name,        // SR_TID.X, B0, 2D
  };

  Kind kind = Kind::name;
  // What stands before it. `inverted` is "~" or "!".
  bool minus = false;
  bool inverted = false;
  bool absolute = false;
  bool reused = false;
  // What follows it, without the dots.
  Mnemonic::Words suffixes;

  boost::container::small_vector<ListedRegister, 2> registers;
  std::optional<ListedRegister> descriptor;
  std::int64_t integer = 0;
  double real = 0;
  std::uint32_t bank = 0;
  std::string_view name;
  std::string_view label;
  bool is_high_word = false;
};

struct ListedLine {
  std::string_view file;
  std::uint32_t line = 0;
};

struct ListedInstruction {
  std::uint32_t offset = 0;
  support::Span span;
  std::string_view text;
  std::optional<ListedOperand> guard;
  std::string_view mnemonic;
  std::string_view operands;
  // Of an indirect branch.
  std::vector<std::string_view> targets;
  bool is_spill = false;

  // These lines are 0 where the cubin has none.
  std::uint32_t ptx_line = 0;
  ListedLine source;
  ListedLine inlined_at;
};

struct ListedSection {
  std::string_view name;  // ".text.kernel"
  std::vector<ListedInstruction> instructions;
  // The offset of each label and function.
  std::map<std::string_view, std::uint32_t> labels;
};

struct Listing {
  std::string_view target;  // "sm_90a"
  std::vector<ListedSection> sections;
};

// These throw support::Error. Operands are parsed apart, so that one of an unknown form spoils only its instruction.
Listing parse_listing(const support::Source& source, std::size_t start, std::size_t size);
std::vector<ListedOperand> parse_operands(std::string_view text);

}  // namespace ptxemu::isa::sass
