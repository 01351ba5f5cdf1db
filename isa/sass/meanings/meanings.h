// The table of machine instructions: for each opcode, the steps that it stands for.
#pragma once

#include <span>
#include <string_view>

#include "isa/sass/translation.h"

namespace ptxemu::isa::sass {

using Translate = void (*)(Translation&);

struct Meaning {
  // Separated by spaces. An instruction on uniform registers means the same as the plain one.
  std::string_view opcodes;
  Translate translate = nullptr;
};

using Meanings = std::span<const Meaning>;

Meanings integer_meanings();
Meanings logic_meanings();
Meanings move_meanings();
Meanings float_meanings();
Meanings half_meanings();
Meanings conversion_meanings();
Meanings memory_meanings();
Meanings asynchronous_meanings();
Meanings control_meanings();
Meanings warp_meanings();
Meanings matrix_meanings();
Meanings image_meanings();

// Null for an opcode that is not emulated.
Translate meaning_of(std::string_view opcode);

}  // namespace ptxemu::isa::sass
