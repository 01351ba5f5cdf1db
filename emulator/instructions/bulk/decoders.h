// The decoders of bulk copies, asynchronous stores and tensor maps.
#pragma once

#include "emulator/instructions/decoders.h"

namespace ptxemu::emulator {

// They take only their own forms of cp, st and red, and so must come before those opcodes' other decoders.
Decoders bulk_copy_decoders();
Decoders tensor_map_decoders();

}  // namespace ptxemu::emulator
