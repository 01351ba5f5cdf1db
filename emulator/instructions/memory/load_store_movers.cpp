#include "emulator/instructions/memory/load_store_movers.h"

#include <bit>
#include <cstring>

#if defined(__x86_64__)
#include <immintrin.h>
#endif

#include "emulator/instructions/memory/overhang.h"
#include "emulator/instructions/memory/warp_access.h"

namespace ptxemu::emulator {
namespace {

template <class T>
std::uint32_t read_element(const std::byte* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof(T));
  return to_words(value).low;
}

template <class T>
void write_element(std::byte* bytes, std::uint32_t word) {
  const auto value = static_cast<T>(word);
  std::memcpy(bytes, &value, sizeof(T));
}

#if defined(__x86_64__)
// This uses intrinsics, since compilers would go through memory.
template <class T>
[[PTXEMU_AVX2]] void widen_in_vector(Row& row, std::uint32_t run, const std::byte* bytes) {
  const __m128i narrow =
      sizeof(T) == 1 ? _mm_loadu_si64(bytes) : _mm_loadu_si128(reinterpret_cast<const __m128i*>(bytes));
  const __m256i from_bytes = std::is_signed_v<T> ? _mm256_cvtepi8_epi32(narrow) : _mm256_cvtepu8_epi32(narrow);
  const __m256i from_halves = std::is_signed_v<T> ? _mm256_cvtepi16_epi32(narrow) : _mm256_cvtepu16_epi32(narrow);
  octets(row)[run] = reinterpret_cast<Octet>(sizeof(T) == 1 ? from_bytes : from_halves);
}
#endif

template <HostTarget Host, class T>
void widen_run(Row& row, std::uint32_t run, const std::byte* bytes) {
#if defined(__x86_64__)
  if constexpr (Host != HostTarget::portable) return widen_in_vector<T>(row, run, bytes);
#endif
  for (std::uint32_t i = 0; i < 8; ++i) row[8 * run + i] = read_element<T>(bytes + i * sizeof(T));
}

struct RunStarts {
  std::byte* host = nullptr;
  RunOffsets offsets;

  std::size_t warps() const { return offsets.size() / octets_per_row; }
  std::byte* start(std::size_t warp, std::size_t run) const { return host + offsets[warp * octets_per_row + run]; }
};

template <std::uint32_t Count, class Make>
auto array_of(Make make) {
  return [&]<std::uint32_t... I>(std::integer_sequence<std::uint32_t, I...>) {
    return std::array{make(I)...};
  }(std::make_integer_sequence<std::uint32_t, Count>());
}

// Runs a warp's accesses to its stack, where the threads' words are interleaved. It calls `whole(row)` if all lanes
// access whole words at one address, and otherwise `part(lane, element, bytes)`.
template <class T, std::uint32_t Count, class Whole, class Part>
void access_stack(Row* stack, const Row& low, LaneMask mask, const CheckedRange& range, Whole whole, Part part) {
  const std::uint32_t shift = range.local - range.low;
  const std::uint32_t first = low[*SetBits(mask)];
  if (sizeof(T) == 4 && (lanes_holding(low, first) & mask) == mask) return whole(&stack[(first + shift) / 4]);
  const auto access = [&](std::uint32_t lane) {
    const std::uint32_t start = low[lane] + shift;
    for (std::uint32_t i = 0; i < Count; ++i) {
      const std::uint32_t address = start + i * sizeof(T);
      part(lane, i, reinterpret_cast<std::byte*>(&stack[address / 4][lane]) + (sizeof(T) == 4 ? 0 : address % 4));
    }
  };
  if (mask == all_lanes) {
#pragma GCC unroll 4
    for (std::uint32_t lane = 0; lane < warp_size; ++lane) access(lane);
  } else {
    for (const std::uint32_t lane : SetBits(mask)) access(lane);
  }
}

template <class T, std::uint32_t Count>
struct LoadMovers {
  static constexpr std::uint32_t size = sizeof(T) * Count;

  static auto results_of(const Op& op, RegisterFile& file, bool everyone) {
    return array_of<Count>([&](std::uint32_t i) { return file.target(op.results[i], everyone); });
  }

  static void alone(const Op& op, BlockState& block, const Request& request) {
    std::array<std::byte, size> bytes;
    load_despite_overhang(op, block, request, bytes);
    for (std::uint32_t i = 0; i < Count; ++i) {
      block.registers.write(request.thread, op.results[i], read_element<T>(&bytes[i * sizeof(T)]));
    }
  }

  static void scattered(const Op& op, BlockState& block, const LaneSet& lanes, const CheckedRange& range) {
    const Column low = block.registers.source(op.sources[0]);
    const auto results = results_of(op, block.registers, block.registers.is_everyone(lanes));
    if (range.space == isa::Space::local) return from_stack(results, low, block.memory.local, lanes, range);
    const auto gather = [&, origin = range.origin()](Column addresses) {
#pragma GCC unroll 4
      for (const std::uint32_t thread : block.threads.of(lanes)) {
        const auto* const bytes = std::bit_cast<const std::byte*>(origin + addresses.of_thread(thread));
        for (std::uint32_t i = 0; i < Count; ++i) {
          Column(results[i], true).of_thread(thread) = read_element<T>(bytes + i * sizeof(T));
        }
      }
    };
    // The usual case gets a loop without Column's offset mask: the shorter the loop, the more cache misses the host
    // overlaps.
    low.is_per_warp() ? gather(Column(&low[0], true)) : gather(low);
  }

  static void from_stack(std::array<Row*, Count> results, Column low, LocalMemory& local, const LaneSet& lanes,
                         const CheckedRange& range) {
    for (const std::uint32_t warp : lanes.warps()) {
      access_stack<T, Count>(
          &local.row(warp, 0), low[warp], lanes[warp], range,
          [&](const Row* rows) {
            for (std::uint32_t i = 0; i < Count; ++i) copy_lanes(results[i][warp], rows[i], lanes[warp]);
          },
          [&](std::uint32_t lane, std::uint32_t i, std::byte* bytes) {
            results[i][warp][lane] = read_element<T>(bytes);
          });
    }
  }

  template <HostTarget Host>
  static void consecutive(const Op& op, RegisterFile& file, std::byte* host, RunOffsets offsets) {
    const RunStarts runs{host, offsets};
    const auto results = results_of(op, file, runs.warps() == file.warps());
    for (std::size_t warp = 0; warp < runs.warps(); ++warp) {
      if constexpr (sizeof(T) == 4 && Count == 1) {
        HostRows<Host>::load_octets(
            results[0][warp],
            array_of<octets_per_row>([&](std::uint32_t run) -> const std::byte* { return runs.start(warp, run); }));
      } else if constexpr (Count == 1) {
        for (std::uint32_t run = 0; run < octets_per_row; ++run)
          widen_run<Host, T>(results[0][warp], run, runs.start(warp, run));
      } else {
        // Once the elements are contiguous, they can be deinterleaved with vector instructions.
        std::array<T, warp_size * Count> elements;
        for (std::uint32_t run = 0; run < octets_per_row; ++run) {
          std::memcpy(&elements[8 * Count * run], runs.start(warp, run), 8 * size);
        }
        std::array<Row, Count> rows;
        for (std::uint32_t lane = 0; lane < warp_size; ++lane) {
          for (std::uint32_t i = 0; i < Count; ++i) rows[i][lane] = to_words(elements[lane * Count + i]).low;
        }
        for (std::uint32_t i = 0; i < Count; ++i) HostRows<Host>::write(results[i][warp], rows[i], WholeWarp());
      }
    }
  }

  template <HostTarget Host>
  static void broadcast(const Op& op, RegisterFile& file, std::byte* host, RunOffsets offsets) {
    const RunStarts runs{host, offsets};
    const auto results = results_of(op, file, runs.warps() == file.warps());
    for (std::size_t warp = 0; warp < runs.warps(); ++warp) {
      for (std::uint32_t i = 0; i < Count; ++i) {
        // Read all values before writing any, or GCC would store them one lane at a time.
        const auto values = array_of<octets_per_row>(
            [&](std::uint32_t run) { return read_element<T>(runs.start(warp, run) + i * sizeof(T)); });
        HostRows<Host>::fill_octets(results[i][warp], values);
      }
    }
  }

  static void uniform(const Op& op, RegisterFile& file, std::byte* host, RunOffsets) {
    for (std::uint32_t i = 0; i < Count; ++i) file.set_uniform(op.results[i], read_element<T>(host + i * sizeof(T)));
  }

  template <HostTarget Host>
  static constexpr Mover mover{size,
                               Access::load,
                               &alone,
                               copy_for<&scattered, Host>,
                               copy_for<&consecutive<Host>, Host>,
                               copy_for<&broadcast<Host>, Host>,
                               copy_for<&uniform, Host>};
};

template <class T, std::uint32_t Count>
struct StoreMovers {
  static constexpr std::uint32_t size = sizeof(T) * Count;
  using Data = std::array<Column, Count>;

  static Data data_of(const Op& op, RegisterFile& file) {
    return array_of<Count>([&](std::uint32_t i) { return file.source(op.sources[first_data_source + i]); });
  }

  static void collect(std::byte* bytes, const Data& data, std::uint32_t thread) {
    for (std::uint32_t i = 0; i < Count; ++i) write_element<T>(bytes + i * sizeof(T), data[i].of_thread(thread));
  }

  static void alone(const Op& op, BlockState& block, const Request& request) {
    std::array<std::byte, size> bytes;
    collect(bytes.data(), data_of(op, block.registers), request.thread.linear());
    block.write(request, bytes.data(), op.settings.as<AccessSettings>().spill);
  }

  static void scattered(const Op& op, BlockState& block, const LaneSet& lanes, const CheckedRange& range) {
    const Column low = block.registers.source(op.sources[0]);
    const Data data = data_of(op, block.registers);
    if (range.space == isa::Space::local) return to_stack(data, low, block.memory.local, lanes, range);
    std::byte* const host = range.host;
    const std::uint32_t start = range.low;
#pragma GCC unroll 4
    for (const std::uint32_t thread : block.threads.of(lanes))
      collect(host + (low.of_thread(thread) - start), data, thread);
  }

  static void to_stack(Data data, Column low, LocalMemory& local, const LaneSet& lanes, const CheckedRange& range) {
    for (const std::uint32_t warp : lanes.warps()) {
      access_stack<T, Count>(
          &local.row(warp, 0), low[warp], lanes[warp], range,
          [&](Row* rows) {
            for (std::uint32_t i = 0; i < Count; ++i) copy_lanes(rows[i], data[i][warp], lanes[warp]);
          },
          [&](std::uint32_t lane, std::uint32_t i, std::byte* bytes) { write_element<T>(bytes, data[i][warp][lane]); });
    }
  }

  static void consecutive(const Op& op, RegisterFile& file, std::byte* host, RunOffsets offsets) {
    const RunStarts runs{host, offsets};
    const Data data = data_of(op, file);
    for (std::size_t warp = 0; warp < runs.warps(); ++warp) {
      if constexpr (sizeof(T) == 4 && Count == 1) {
        for (std::uint32_t run = 0; run < octets_per_row; ++run) {
          *reinterpret_cast<Octet*>(runs.start(warp, run)) = octets(data[0][warp])[run];
        }
      } else {
        std::array<T, warp_size * Count> elements;
        for (std::uint32_t lane = 0; lane < warp_size; ++lane) {
          for (std::uint32_t i = 0; i < Count; ++i) elements[lane * Count + i] = static_cast<T>(data[i][warp][lane]);
        }
        for (std::uint32_t run = 0; run < octets_per_row; ++run) {
          std::memcpy(runs.start(warp, run), &elements[8 * Count * run], 8 * size);
        }
      }
    }
  }

  template <HostTarget Host>
  static constexpr Mover mover{size, Access::store, &alone, copy_for<&scattered, Host>, copy_for<&consecutive, Host>};
};

// Compilers seldom emit vectors of eight words or of narrow elements, so those get only the basic movers.
template <template <class, std::uint32_t> class Direction, class T, std::uint32_t Count>
const Mover& mover_on(HostTarget host, Access access) {
  using Moves = Direction<T, Count>;
  if constexpr (Count == 1 || (sizeof(T) == 4 && Count < 8)) {
    return *for_host(host, []<HostTarget Host>() { return &Moves::template mover<Host>; });
  } else {
    static const Mover plainest{Moves::size, access, &Moves::alone, &Moves::scattered};
    return plainest;
  }
}

template <template <class, std::uint32_t> class Direction, class T>
const Mover& mover_of(HostTarget host, Access access, std::size_t words) {
  switch (words) {
    case 1: return mover_on<Direction, T, 1>(host, access);
    case 2: return mover_on<Direction, T, 2>(host, access);
    case 4: return mover_on<Direction, T, 4>(host, access);
    default: return mover_on<Direction, T, 8>(host, access);
  }
}

#if defined(__x86_64__)
// On other hosts a gather is no faster than a loop, and on some a microcode fix has made it far slower.
bool gathers_quickly() { return __builtin_cpu_is("intel") && __builtin_cpu_supports("avx512bf16"); }

// A scattered load of one word for each thread.
[[PTXEMU_AVX512]] void gather_words(const Op& op, BlockState& block, const LaneSet& lanes, const CheckedRange& range) {
  using Avx512Rows = HostRows<HostTarget::avx512>;
  if (range.space == isa::Space::local) {
    return LoadMovers<std::uint32_t, 1>::mover<HostTarget::avx512>.scattered(op, block, lanes, range);
  }
  const Column low = block.registers.source(op.sources[0]);
  Row* const results = block.registers.target(op.results[0], block.registers.is_everyone(lanes));
  // A gather's offsets are signed, so they count from the middle of the 4 GiB that a checked range may span.
  constexpr std::uint32_t half_span = 1U << 31;
  const auto* const middle = std::bit_cast<const void*>(std::bit_cast<std::uintptr_t>(range.host) + half_span);
  const __m512i middle_address = _mm512_set1_epi32(static_cast<int>(range.low + half_span));
  for (const std::uint32_t warp : lanes.warps()) {
    for (std::size_t i = 0; i < 2; ++i) {
      const __m512i offsets = _mm512_sub_epi32(Avx512Rows::halves(low[warp])[i], middle_address);
      __m512i& words = Avx512Rows::halves(results[warp])[i];
      words = _mm512_mask_i32gather_epi32(words, Avx512Rows::half(lanes[warp], i), offsets, middle, 1);
    }
  }
}

constexpr Mover gathering_mover = [] {
  Mover mover = LoadMovers<std::uint32_t, 1>::mover<HostTarget::avx512>;
  mover.scattered = &gather_words;
  return mover;
}();
#endif

}  // namespace

const Mover& load_mover(HostTarget host, isa::Type type, std::size_t words) {
  if (type == isa::Type::s8) return mover_of<LoadMovers, std::int8_t>(host, Access::load, words);
  if (type == isa::Type::s16) return mover_of<LoadMovers, std::int16_t>(host, Access::load, words);
  if (isa::bytes_of(type) == 1) return mover_of<LoadMovers, std::uint8_t>(host, Access::load, words);
  if (isa::bytes_of(type) == 2) return mover_of<LoadMovers, std::uint16_t>(host, Access::load, words);
#if defined(__x86_64__)
  if (words == 1 && host == HostTarget::avx512 && gathers_quickly()) return gathering_mover;
#endif
  return mover_of<LoadMovers, std::uint32_t>(host, Access::load, words);
}

const Mover& store_mover(HostTarget host, isa::Type type, std::size_t words) {
  if (isa::bytes_of(type) == 1) return mover_of<StoreMovers, std::uint8_t>(host, Access::store, words);
  if (isa::bytes_of(type) == 2) return mover_of<StoreMovers, std::uint16_t>(host, Access::store, words);
  return mover_of<StoreMovers, std::uint32_t>(host, Access::store, words);
}

}  // namespace ptxemu::emulator
