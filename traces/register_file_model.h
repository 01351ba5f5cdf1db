// How an SM's register file is built: its banks, and the caches in front of them. It has no timing.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "isa/architecture.h"

namespace ptxemu::traces {

// Which of N banks holds register r of the warp in slot w.
enum class BankMapping : std::uint8_t {
  modulo,        // r mod N
  kepler,        // r mod 2 + 2 * (r / 4 mod 2), with N = 4
  warp_shifted,  // (r + w) mod N
  sub_core,      // (r + w) mod n + n * (w mod 4), with n = N / 4
};

inline constexpr std::uint32_t sub_cores = 4;

struct BankLayout {
  BankMapping mapping = BankMapping::modulo;
  std::uint32_t banks = 2;
  // How many different registers a bank gives one instruction without a conflict.
  std::uint32_t reads_per_bank = 1;

  // Every mapping repeats after `banks` warps.
  constexpr std::uint32_t bank_of(std::uint32_t warp, std::uint32_t reg) const {
    switch (mapping) {
      case BankMapping::modulo: break;
      case BankMapping::kepler: return reg % 2 + 2 * (reg / 4 % 2);
      case BankMapping::warp_shifted: return (reg + warp) % banks;
      case BankMapping::sub_core: return (reg + warp) % (banks / sub_cores) + banks / sub_cores * (warp % sub_cores);
    }
    return reg % banks;
  }
  bool operator==(const BankLayout&) const = default;
};

// A reuse cache keeps a source operand, so that the next read of that register in the same slot skips its bank.
enum class ReuseCache : std::uint8_t { none, per_slot, per_bank_and_slot };

// The source slots that have a reuse cache: the first three.
inline constexpr std::uint32_t reuse_slots = 3;

struct RegisterFileModel {
  BankLayout layout;
  ReuseCache reuse = ReuseCache::none;
  // A register-file cache's entries for each thread. No GPU has one; 6 is the size that the literature studies.
  std::uint32_t cache_entries = 6;

  bool operator==(const RegisterFileModel&) const = default;
};

RegisterFileModel register_file_of(const isa::Architecture& architecture);

// A design that has been described, in hardware or in a simulator.
struct KnownDesign {
  std::string_view name;  // "maxwell", "gpgpu-sim"
  BankLayout layout;
  ReuseCache reuse = ReuseCache::none;
};

std::span<const KnownDesign> known_designs();

// The names as files spell them, in the order of the enumerators: "warp-shifted", "per-slot".
std::span<const std::string_view> bank_mapping_names();
std::span<const std::string_view> reuse_cache_names();
std::string_view name_of(BankMapping mapping);
std::string_view name_of(ReuseCache cache);

// A simulated GPU.
struct Gpu {
  isa::Architecture architecture;
  RegisterFileModel register_file;
};

}  // namespace ptxemu::traces
