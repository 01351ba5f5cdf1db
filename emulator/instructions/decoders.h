// The decoder of each opcode. Each file of this folder lists its own.
#pragma once

#include <span>
#include <string_view>

namespace ptxemu::isa {
struct Instruction;
}

namespace ptxemu::emulator {

class Lowering;

struct Decoder {
  std::string_view opcode;
  void (*decode)(Lowering& lowering) = nullptr;
  // Where several files share an opcode, such as add: whether an instruction is this one's. Null takes them all.
  bool (*applies)(const isa::Instruction& instruction) = nullptr;
};

using Decoders = std::span<const Decoder>;

// Null if there is none.
const Decoder* decoder_for(const isa::Instruction& instruction);

}  // namespace ptxemu::emulator
