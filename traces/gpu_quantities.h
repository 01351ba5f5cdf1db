// The numbers that describe a GPU, with the keys that they have in GPU files and in the descriptions of traces.
#pragma once

#include <cstdint>

#include "traces/register_file_model.h"

namespace ptxemu::traces {

struct GpuQuantity {
  const char* key;
  std::uint32_t least;
  std::uint32_t most;
  std::uint32_t& (*in)(Gpu&);
};

// The limits keep every product of them within 32 bits, and SMs, warps and banks within a trace's columns.
// clang-format off
inline constexpr GpuQuantity gpu_quantities[] = {
    {"sms",                      1,    4096,    [](Gpu& gpu) -> auto& { return gpu.architecture.sm_count; }},
    {"warps_per_sm",             1,    256,     [](Gpu& gpu) -> auto& { return gpu.architecture.warps_per_sm; }},
    {"blocks_per_sm",            1,    256,     [](Gpu& gpu) -> auto& { return gpu.architecture.blocks_per_sm; }},
    {"shared_per_sm",            0,    1 << 24, [](Gpu& gpu) -> auto& { return gpu.architecture.shared_per_sm; }},
    {"registers_per_sm",         1024, 1 << 24, [](Gpu& gpu) -> auto& { return gpu.architecture.registers_per_sm; }},
    {"max_registers_per_thread", 1,    255,     [](Gpu& gpu) -> auto& { return gpu.architecture.max_registers_per_thread; }},
    {"register_unit",            1,    1 << 16, [](Gpu& gpu) -> auto& { return gpu.architecture.register_unit; }},
    {"banks",                    1,    256,     [](Gpu& gpu) -> auto& { return gpu.register_file.layout.banks; }},
    {"reads_per_bank",           1,    256,     [](Gpu& gpu) -> auto& { return gpu.register_file.layout.reads_per_bank; }},
    {"cache_entries",            0,    255,     [](Gpu& gpu) -> auto& { return gpu.register_file.cache_entries; }},
};
// clang-format on

}  // namespace ptxemu::traces
