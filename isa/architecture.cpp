// The table of GPUs, and the occupancy calculation.
#include "isa/architecture.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "isa/numbered_name.h"
#include "support/diagnostic.h"
#include "support/spelling.h"

namespace ptxemu::isa {
namespace {

constexpr std::uint32_t kib = 1024;

// clang-format off
constexpr auto table = std::to_array<Architecture>({
    //         registers                  per SM   shared memory
    // sm SMs  per SM  thread unit parts warps blocks per SM     per block  unit reserved
    { 13,  30, 16384,  124,   512, 0,    32,    8,     16 * kib,  16 * kib, 512, 0},
    { 20,  16, 32768,   63,    64, 2,    48,    8,     48 * kib,  48 * kib, 128, 0},
    { 35,  15, 65536,  255,   256, 4,    64,   16,     48 * kib,  48 * kib, 256, 0},
    { 52,  24, 65536,  255,   256, 4,    64,   32,     96 * kib,  48 * kib, 256, 0},
    { 61,  28, 65536,  255,   256, 4,    64,   32,     96 * kib,  48 * kib, 256, 0},
    { 70,  80, 65536,  255,   256, 4,    64,   32,     96 * kib,  96 * kib, 256, 0},
    { 75,  40, 65536,  255,   256, 4,    32,   16,     64 * kib,  64 * kib, 256, 0},
    { 80, 108, 65536,  255,   256, 4,    64,   32,    164 * kib, 163 * kib, 128, kib},
    { 86,  82, 65536,  255,   256, 4,    48,   16,    100 * kib,  99 * kib, 128, kib},
    { 87,  16, 65536,  255,   256, 4,    48,   16,    164 * kib, 163 * kib, 128, kib},
    { 89, 128, 65536,  255,   256, 4,    48,   24,    100 * kib,  99 * kib, 128, kib},
    { 90, 132, 65536,  255,   256, 4,    64,   32,    228 * kib, 227 * kib, 128, kib},
    {100, 148, 65536,  255,   256, 4,    64,   32,    228 * kib, 227 * kib, 128, kib},
    {110,  20, 65536,  255,   256, 4,    48,   24,    228 * kib, 227 * kib, 128, kib},
    {120, 170, 65536,  255,   256, 4,    48,   24,    100 * kib,  99 * kib, 128, kib},
});
// clang-format on

std::uint64_t blocks_by_registers(const Architecture& gpu, std::uint64_t warps, std::uint32_t per_thread) {
  if (per_thread == 0) return gpu.blocks_per_sm;
  if (per_thread > gpu.max_registers_per_thread) return 0;
  const std::uint64_t per_warp = warp_size * per_thread;
  if (gpu.sub_partitions == 0) return gpu.registers_per_sm / round_up(round_up(warps, 2) * per_warp, gpu.register_unit);
  const std::uint64_t warps_per_part =
      gpu.registers_per_sm / gpu.sub_partitions / round_up(per_warp, gpu.register_unit);
  return gpu.sub_partitions * warps_per_part / warps;
}

std::uint64_t blocks_by_shared_memory(const Architecture& gpu, std::uint64_t bytes) {
  if (bytes > gpu.max_shared_per_block) return 0;
  const std::uint64_t per_block = round_up(bytes + gpu.reserved_shared_per_block, gpu.shared_unit);
  return per_block == 0 ? gpu.blocks_per_sm : gpu.shared_per_sm / per_block;
}

// The 86 in "sm86", "compute_86" or "8.6". The 100 in "A100" is not one.
std::optional<std::uint32_t> number_in(std::string_view name) {
  std::string text;
  for (const unsigned char c : name) {
    if (std::isalnum(c) != 0) text += static_cast<char>(std::tolower(c));
  }
  const auto split = split_number(text);
  if (!split || (!split->prefix.empty() && split->prefix != "sm" && split->prefix != "compute")) return std::nullopt;
  return split->number;
}

}  // namespace

std::string Architecture::name() const { return fmt::format("sm_{}", sm); }
std::uint32_t Architecture::max_threads_per_block() const { return sm < 20 ? 512 : 1024; }
Dim3 Architecture::max_block() const { return {max_threads_per_block(), max_threads_per_block(), 64}; }
Dim3 Architecture::max_grid() const { return {sm < 30 ? 65535U : 0x7fffffffU, 65535, sm < 20 ? 1U : 65535U}; }
std::uint32_t Architecture::max_static_shared() const { return std::min(max_shared_per_block, 48 * kib); }
std::uint32_t Architecture::max_declared_shared() const { return sm < 90 ? max_static_shared() : max_shared_per_block; }
std::uint32_t Architecture::max_cluster_size() const { return sm < 90 ? 1 : sm < 120 ? 16 : 8; }

std::span<const Architecture> architectures() { return table; }

const Architecture& architecture_for(std::uint32_t sm) {
  if (sm == 88) sm = 86;
  if (sm == 101) sm = 110;  // its name before CUDA 13
  return *std::ranges::min_element(
      table, {}, [sm](const Architecture& gpu) { return std::max(gpu.sm, sm) - std::min(gpu.sm, sm); });
}

const Architecture& architecture_named(std::string_view name) {
  const std::string_view plain = name.ends_with('a') || name.ends_with('f') ? name.substr(0, name.size() - 1) : name;
  const auto* found = std::ranges::find(table, plain, &Architecture::name);
  if (found != table.end()) return *found;
  std::vector<std::string> names(table.size());
  std::ranges::transform(table, names.begin(), &Architecture::name);
  std::string hint = support::suggest({}, names, "models");
  if (const auto sm = number_in(plain))
    hint = fmt::format("did you mean '{}'? If not, {}", architecture_for(*sm).name(), hint);
  throw support::Error(support::ErrorKind::usage, fmt::format("there is no model of a GPU named '{}'", name), hint);
}

std::uint32_t resident_blocks(const Architecture& architecture, const BlockResources& block) {
  if (block.threads == 0 || block.threads > architecture.max_threads_per_block()) return 0;
  const std::uint64_t warps = round_up(block.threads, warp_size) / warp_size;
  return static_cast<std::uint32_t>(
      std::min({std::uint64_t{architecture.blocks_per_sm}, architecture.warps_per_sm / warps,
                blocks_by_registers(architecture, warps, block.registers_per_thread),
                blocks_by_shared_memory(architecture, block.shared_bytes)}));
}

Architecture with_carveout(Architecture architecture, std::uint32_t percent, std::uint64_t shared_bytes) {
  if (architecture.sm < 70) return architecture;
  const std::uint64_t wanted = std::max({std::uint64_t{architecture.shared_per_sm} * percent / 100,
                                         shared_bytes + architecture.reserved_shared_per_block,
                                         std::uint64_t{architecture.sm == 75 ? 32 * kib : 0}});
  for (const std::uint32_t size : {196, 164, 132, 100, 64, 32, 16, 8}) {
    if (size * kib >= wanted) architecture.shared_per_sm = std::min(architecture.shared_per_sm, size * kib);
  }
  return architecture;
}

std::uint32_t max_registers_for(const Architecture& architecture, std::uint32_t threads, std::uint32_t blocks) {
  std::uint32_t registers = architecture.max_registers_per_thread;
  while (registers > 0 && resident_blocks(architecture, {threads, registers}) < blocks) --registers;
  return registers;
}

}  // namespace ptxemu::isa
