// Where an instruction of allocated code came from.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "isa/mnemonic.h"

namespace ptxemu::isa {

// In PTX text it is a trailing comment: "// 41: add.s32 %r47, %r3, 1" or "// 41: spill %r47". Only isa/text/origins.h
// reads and writes that form.
struct Origin {
  enum class Kind : std::uint8_t {
    instruction,    // an instruction of the input, a jump that the allocator added, or a comment of no known form
    spill,          // stores one value
    reload,         // loads one value
    copy,           // copies one value
    swap,           // exchanges two values
    spill_address,  // computes the address of the thread's shared spill slots
  };

  std::uint32_t line = 0;  // in the allocator's input
  Kind kind = Kind::instruction;
  // The input instruction's mnemonic. For other kinds, the comment's verb.
  Mnemonic mnemonic;
  // The input's name for the guard predicate; empty if there is no guard.
  std::string guard;
  // The input instruction's terms in text order, without offsets or '!'. For other kinds, the values' names.
  // A comment can hold anything, so these need not be valid names.
  std::vector<std::string> terms;
  // All that follows the line number, to show to users and to match instructions by.
  std::string text;

  bool operator==(const Origin&) const = default;
};

}  // namespace ptxemu::isa
