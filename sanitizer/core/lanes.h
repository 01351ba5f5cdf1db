// Imports the emulator's names for lanes, which the sanitizer uses throughout.
#pragma once

#include "emulator/machine/lanes.h"

namespace ptxemu::sanitizer {

using emulator::all_lanes;
using emulator::lane_bit;
using emulator::LaneMask;
using emulator::Lanes;
using emulator::Row;
using emulator::SetBits;
using emulator::ThreadId;
using emulator::warp_size;

}  // namespace ptxemu::sanitizer
