// Loads and stores that name a variable whose words are rows of the register file (see VariableLocation). Their bounds
// are checked at decoding, and they run as copies.
#pragma once

#include "emulator/decode/lowering.h"

namespace ptxemu::emulator {

// `words` has a slot for each word, or narrower element, of the access. Both functions return false and emit nothing if
// the address does not name such a variable.
bool emit_load_from_rows(Lowering& lowering, const isa::Operand& address, isa::Type type, const Slots& words);
bool emit_store_to_rows(Lowering& lowering, const isa::Operand& address, isa::Type type, const Slots& words);

}  // namespace ptxemu::emulator
