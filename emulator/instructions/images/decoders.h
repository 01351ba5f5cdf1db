// The decoders of the instructions on textures and surfaces.
#pragma once

#include "emulator/instructions/decoders.h"

namespace ptxemu::emulator {

Decoders texture_decoders();
Decoders surface_decoders();
Decoders image_query_decoders();

}  // namespace ptxemu::emulator
