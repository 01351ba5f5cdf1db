// The register files that have been described, and the one that each GPU gets.
#include "traces/register_file_model.h"

#include <array>

namespace ptxemu::traces {
namespace {

constexpr KnownDesign gpgpu_sim{"gpgpu-sim", {BankMapping::warp_shifted, 16}};
constexpr KnownDesign gpgpu_sim_sub_core{"gpgpu-sim-sub-core", {BankMapping::sub_core, 8}};
constexpr KnownDesign kepler{"kepler", {BankMapping::kepler, 4}};
constexpr KnownDesign maxwell{"maxwell", {BankMapping::modulo, 4}, ReuseCache::per_slot};
constexpr KnownDesign volta{"volta", {BankMapping::modulo, 2, 2}, ReuseCache::per_slot};
constexpr KnownDesign ampere{"ampere", {BankMapping::modulo, 2}, ReuseCache::per_bank_and_slot};

constexpr std::array designs{gpgpu_sim, gpgpu_sim_sub_core, kepler, maxwell, volta, ampere};
constexpr auto mapping_names = std::to_array<std::string_view>({"modulo", "kepler", "warp-shifted", "sub-core"});
constexpr auto reuse_names = std::to_array<std::string_view>({"none", "per-slot", "per-bank-and-slot"});

const KnownDesign& design_of(std::uint32_t sm) {
  // No mapping is published for the GPUs before Kepler, so they get the one that GPGPU-Sim assumes.
  if (sm < 30) return gpgpu_sim;
  if (sm < 50) return kepler;
  if (sm < 70) return maxwell;
  return sm < 80 ? volta : ampere;
}

}  // namespace

RegisterFileModel register_file_of(const isa::Architecture& architecture) {
  const KnownDesign& design = design_of(architecture.sm);
  return {.layout = design.layout, .reuse = design.reuse};
}

std::span<const KnownDesign> known_designs() { return designs; }
std::span<const std::string_view> bank_mapping_names() { return mapping_names; }
std::span<const std::string_view> reuse_cache_names() { return reuse_names; }
std::string_view name_of(BankMapping mapping) { return mapping_names[static_cast<std::size_t>(mapping)]; }
std::string_view name_of(ReuseCache cache) { return reuse_names[static_cast<std::size_t>(cache)]; }

}  // namespace ptxemu::traces
