// A profile as data. docs/profile.md has the definitions.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "isa/debug/source_line.h"
#include "isa/types.h"
#include "traces/register_file_model.h"

namespace ptxemu::traces {

// An access is one warp instruction reading or writing one 32-bit register.
struct Accesses {
  std::uint64_t reads = 0;
  std::uint64_t writes = 0;

  bool operator==(const Accesses&) const = default;
  Accesses& operator+=(const Accesses& other) {
    reads += other.reads;
    writes += other.writes;
    return *this;
  }
};

// The accesses and conflicts that one design of the banks would have.
struct BankUse {
  std::string design;
  BankLayout layout;
  ReuseCache reuse = ReuseCache::none;
  std::vector<Accesses> banks;
  // Conflicts are counted in extra cycles.
  std::uint64_t conflicts = 0;
  std::uint64_t conflicts_without_reuse = 0;
  std::uint64_t reuse_hits = 0;
};

// A histogram's bin, which counts the values from `least` up to the next bin's.
struct Bin {
  std::uint64_t least = 0;
  std::uint64_t values = 0;

  bool operator==(const Bin&) const = default;
};

// The accesses to the main file that a cache in front of it removes.
struct CacheGain {
  std::uint32_t entries = 0;
  std::uint64_t reads = 0;
  std::uint64_t writes = 0;       // if every evicted value is written back
  std::uint64_t live_writes = 0;  // if only values that will be read again are written back

  bool operator==(const CacheGain&) const = default;
};

struct ValueUse {
  std::vector<Bin> reads;
  std::vector<Bin> lifetimes;  // of the values that are read
  std::uint64_t read_once_within_3 = 0;
  std::vector<CacheGain> caches;  // indexed by the number of entries

  std::uint64_t dead() const { return reads[0].values; }
  std::uint64_t read_once() const { return reads[1].values; }
};

// Counts writes by the size of their lanes' deltas from the first lane: 0, 1 or 2 bytes, or more.
struct Compression {
  static constexpr std::array<std::uint32_t, 4> bytes_of_kind{4, 4 + 31, 4 + 2 * 31, 128};

  std::array<std::uint64_t, 4> writes{};

  Compression& operator+=(const Compression& other);
  std::uint64_t total() const;
  std::uint64_t bytes() const;
  // Nothing if there were no writes.
  std::optional<double> ratio() const;
};

struct Transfers {
  std::uint64_t instructions = 0;
  std::uint64_t bytes = 0;
  std::uint64_t sectors = 0;  // in local memory only

  bool operator==(const Transfers&) const = default;
  Transfers& operator+=(const Transfers& other);
};

struct LoadsAndStores {
  Transfers loads;
  Transfers stores;

  LoadsAndStores& operator+=(const LoadsAndStores& other);
};

struct LocalTraffic {
  LoadsAndStores own;  // the program's arrays and frames
  LoadsAndStores spills;
  LoadsAndStores shared_spills;

  LocalTraffic& operator+=(const LocalTraffic& other);
};

// The counts of one instruction, or of several together.
struct Counts {
  // Over several instructions, these three are maxima. The others are sums.
  std::uint64_t executions = 0;
  std::uint32_t live = 0;
  std::optional<std::uint32_t> pressure;  // the live registers before allocation

  std::uint64_t warp_instructions = 0;
  std::uint64_t lanes = 0;  // the executing lanes
  Accesses accesses;
  Accesses uniform;  // of the uniform registers of machine code
  std::uint64_t dead_writes = 0;
  std::uint64_t conflicts = 0;  // on the simulated GPU
  std::uint64_t spill_load_bytes = 0;
  std::uint64_t spill_store_bytes = 0;
  std::uint64_t own_local_bytes = 0;

  Counts& operator+=(const Counts& other);
  std::optional<double> active_lanes() const;
};

// An allocated instruction, a line of PTX or a line of the source.
struct ListingRow {
  std::string function;
  std::uint32_t line = 0;  // in the input; for a source line, its first there
  std::optional<isa::SourceLine> source;
  std::string label;
  std::string text;
  // These three are of an instruction. Machine code has offsets, and may name the values that it probably spills.
  bool spill = false;
  std::optional<std::uint32_t> offset;
  std::vector<std::string> spilled;
  Counts counts;
};

// A value that machine code probably spills, with the bytes that all threads moved for it.
struct SpilledValue {
  std::string name;
  std::uint32_t line = 0;  // that defines it
  std::optional<isa::SourceLine> source;
  std::uint64_t load_bytes = 0;
  std::uint64_t store_bytes = 0;
};

// The result of allocating and running a kernel at one register cap.
struct CapCost {
  std::uint32_t cap = 0;
  std::uint32_t registers = 0;
  std::uint32_t blocks_per_sm = 0;
  double occupancy = 0;
  std::uint64_t spill_load_bytes = 0;
  std::uint64_t spill_store_bytes = 0;
};

// A kernel's launches are summed, and its callees included.
struct KernelProfile {
  std::string kernel;
  std::string name;  // demangled
  std::string module;
  std::string allocator;
  std::string architecture;
  std::uint32_t registers = 0;
  std::uint64_t launches = 0;
  // Of the first launch.
  isa::Dim3 grid;
  isa::Dim3 block;
  std::uint32_t blocks_per_sm = 0;
  double occupancy = 0;

  Counts totals;
  std::vector<Accesses> by_register;
  std::vector<std::vector<Accesses>> by_warp;  // by slot on the SM, then by register
  std::vector<BankUse> designs;                // the simulated GPU's first
  ValueUse values;
  std::uint32_t cache_entries = 0;
  std::vector<std::uint64_t> live;  // warp instructions, by how many registers were live
  Compression whole_writes;
  Compression divergent_writes;
  LocalTraffic local;

  std::vector<ListingRow> instructions;
  std::vector<ListingRow> lines;
  std::vector<ListingRow> source_lines;
  std::vector<SpilledValue> spilled;  // by their bytes, the most first
  std::vector<CapCost> caps;          // empty without a sweep

  const CacheGain& cache() const { return values.caches[cache_entries]; }
  double mean_live() const;
  double utilisation() const { return registers != 0 ? mean_live() / registers : 0; }
};

struct Profile {
  std::vector<KernelProfile> kernels;  // in the order of their first launches
  // The message of the fault that cut it short.
  std::optional<std::string> fault;
};

}  // namespace ptxemu::traces
