// What a warp's lanes have in common: how well their values compress, and how many sectors their addresses touch.
#pragma once

#include <cstddef>
#include <cstdint>

#include "emulator/machine/observer.h"

namespace ptxemu::traces {

// The index into Compression::writes for these lanes of a row. Only the `bits` of each word count.
using CompressionTest = std::size_t (*)(const emulator::Row& row, emulator::LaneMask mask, std::uint32_t bits);
// The fastest version of the test that this host can run.
CompressionTest compression_test();

// Local memory interleaves a warp's words, so a 32-byte sector holds one word of eight lanes.
std::uint32_t local_sectors(const emulator::AccessEvent& access);

}  // namespace ptxemu::traces
