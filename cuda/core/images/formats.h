// The driver API's names for the formats of texels.
#pragma once

#include "cuda/core/toolkit.h"
#include "emulator/semantics/images/texel.h"

namespace ptxemu::cuda {

// They throw for a format that is invalid or not emulated.
emulator::images::TexelFormat texel_format(CUarray_format format, unsigned channels);
emulator::images::TexelFormat texel_format(CUresourceViewFormat format);

}  // namespace ptxemu::cuda
