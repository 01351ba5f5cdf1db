// ld, ldu and st. An access is Count elements of type T, each with a word of the register file to itself.
#include <algorithm>
#include <cstring>
#include <optional>
#include <span>

#include "emulator/instructions/decoders.h"
#include "emulator/instructions/memory/variables_in_rows.h"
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

// The local address that all the active lanes access, if they agree.
std::optional<std::uint32_t> common_address(const Row& low, LaneMask mask, const Reach& reach) {
  const std::uint32_t first = low[*SetBits(mask)];
  return (lanes_holding(low, first) & mask) == mask ? std::optional(reach.local + (first - reach.low)) : std::nullopt;
}

template <class T, std::uint32_t Count>
class Load {
 public:
  template <HostTarget Host>
  static void run(const Op& op, Machine& machine, const LaneSet& lanes) {
    Results results;
    for (std::uint32_t i = 0; i < Count; ++i) results[i] = &machine.registers.row(0, op.results[i].row);
    access_by_warp<size, Access::load, Host>(
        op, machine, lanes,
        [&](std::uint32_t warp, LaneMask mask, Pattern pattern, const Row& low, const Reach& reach) {
          if (reach.space == isa::Space::local)
            return from_stack(machine.memory.local, results, warp, mask, low, reach);
          if (pattern != Pattern::scattered) return from_runs<Host>(results, warp, pattern, low, reach);
          gather(results, warp, mask, low, reach);
        },
        [&](const Request& request) {
          std::array<std::byte, size> bytes;
          machine.read(request, bytes.data(), op.settings.as<AccessSettings>().spill);
          spread(bytes.data(), results, request.thread);
        });
  }

 private:
  static constexpr std::uint32_t size = sizeof(T) * Count;
  // Each result's row in warp 0.
  using Results = std::array<Row*, Count>;

  static void spread(const std::byte* bytes, const Results& results, ThreadId thread) {
    for (std::uint32_t i = 0; i < Count; ++i)
      results[i][thread.warp][thread.lane] = read_element<T>(bytes + i * sizeof(T));
  }

  static void gather(const Results& results, std::uint32_t warp, LaneMask mask, const Row& low, const Reach& reach) {
    if (Count > 1 || std::popcount(mask) < 6) {
      for (const std::uint32_t lane : SetBits(mask))
        spread(reach.host + (low[lane] - reach.low), results, {warp, lane});
      return;
    }
    // Idle lanes read the start of the reach. With no branch to mispredict, many cache misses are in flight at once.
    Row offsets;
    for (std::uint32_t lane = 0; lane < warp_size; ++lane)
      offsets[lane] = (low[lane] - reach.low) & select_lane(mask, lane);
    Row values;
    for (std::uint32_t lane = 0; lane < warp_size; ++lane) values[lane] = read_element<T>(reach.host + offsets[lane]);
    blend_lanes(results[0][warp], values, mask);
  }

  template <HostTarget Host>
  static void from_runs(const Results& results, std::uint32_t warp, Pattern pattern, const Row& low,
                        const Reach& reach) {
    std::array<const std::byte*, octets_per_row> runs;
    for (std::uint32_t run = 0; run < octets_per_row; ++run) runs[run] = reach.host + (low[8 * run] - reach.low);
    if (pattern == Pattern::broadcast) {
      for (std::uint32_t i = 0; i < Count; ++i) {
        for (std::uint32_t run = 0; run < octets_per_row; ++run) {
          fill_octet<Host>(results[i][warp], run, read_element<T>(runs[run] + i * sizeof(T)));
        }
      }
    } else if constexpr (sizeof(T) == 4 && Count == 1) {
      for (std::uint32_t run = 0; run < octets_per_row; ++run) {
        octets(results[0][warp])[run] = *reinterpret_cast<const Octet*>(runs[run]);
      }
    } else {
      // Side by side, the elements can be widened and dealt out in vectors.
      std::array<T, warp_size * Count> elements;
      for (std::uint32_t run = 0; run < octets_per_row; ++run)
        std::memcpy(&elements[8 * Count * run], runs[run], 8 * size);
      std::array<Row, Count> rows;
      for (std::uint32_t lane = 0; lane < warp_size; ++lane) {
        for (std::uint32_t i = 0; i < Count; ++i) rows[i][lane] = to_words(elements[lane * Count + i]).low;
      }
      for (std::uint32_t i = 0; i < Count; ++i) copy_row(results[i][warp], rows[i]);
    }
  }

  static void from_stack(LocalMemory& stack, const Results& results, std::uint32_t warp, LaneMask mask, const Row& low,
                         const Reach& reach) {
    if (const auto address = sizeof(T) == 4 ? common_address(low, mask, reach) : std::nullopt) {
      for (std::uint32_t i = 0; i < Count; ++i) copy_lanes(results[i][warp], stack.row(warp, *address + 4 * i), mask);
      return;
    }
    for (const std::uint32_t lane : SetBits(mask)) {
      const std::uint32_t address = reach.local + (low[lane] - reach.low);
      for (std::uint32_t i = 0; i < Count; ++i) {
        results[i][warp][lane] = read_element<T>(stack.byte({warp, lane}, address + i * sizeof(T)));
      }
    }
  }
};

template <class T, std::uint32_t Count>
class Store {
 public:
  template <HostTarget Host>
  static void run(const Op& op, Machine& machine, const LaneSet& lanes) {
    const auto data_of = [&](std::uint32_t warp) {
      Data data;
      for (std::uint32_t i = 0; i < Count; ++i)
        data[i] = &machine.registers.row(warp, op.sources[first_data_source + i]);
      return data;
    };
    access_by_warp<size, Access::store, Host>(
        op, machine, lanes,
        [&](std::uint32_t warp, LaneMask mask, Pattern pattern, const Row& low, const Reach& reach) {
          const Data data = data_of(warp);
          if (reach.space == isa::Space::local) return to_stack(machine.memory.local, data, warp, mask, low, reach);
          if (pattern == Pattern::consecutive) return to_runs(data, low, reach);
          for (const std::uint32_t lane : SetBits(mask)) collect(reach.host + (low[lane] - reach.low), data, lane);
        },
        [&](const Request& request) {
          std::array<std::byte, size> bytes;
          collect(bytes.data(), data_of(request.thread.warp), request.thread.lane);
          machine.write(request, bytes.data(), op.settings.as<AccessSettings>().spill);
        });
  }

 private:
  static constexpr std::uint32_t size = sizeof(T) * Count;
  using Data = std::array<const Row*, Count>;

  static void collect(std::byte* bytes, const Data& data, std::uint32_t lane) {
    for (std::uint32_t i = 0; i < Count; ++i) write_element<T>(bytes + i * sizeof(T), (*data[i])[lane]);
  }

  static void to_runs(const Data& data, const Row& low, const Reach& reach) {
    for (std::uint32_t run = 0; run < octets_per_row; ++run) {
      std::byte* const bytes = reach.host + (low[8 * run] - reach.low);
      if constexpr (sizeof(T) == 4 && Count == 1) {
        *reinterpret_cast<Octet*>(bytes) = octets(*data[0])[run];
      } else {
        for (std::uint32_t lane = 0; lane < 8; ++lane) collect(bytes + lane * size, data, 8 * run + lane);
      }
    }
  }

  static void to_stack(LocalMemory& stack, const Data& data, std::uint32_t warp, LaneMask mask, const Row& low,
                       const Reach& reach) {
    if (const auto address = sizeof(T) == 4 ? common_address(low, mask, reach) : std::nullopt) {
      for (std::uint32_t i = 0; i < Count; ++i) copy_lanes(stack.row(warp, *address + 4 * i), *data[i], mask);
      return;
    }
    for (const std::uint32_t lane : SetBits(mask)) {
      const std::uint32_t address = reach.local + (low[lane] - reach.low);
      for (std::uint32_t i = 0; i < Count; ++i) {
        write_element<T>(stack.byte({warp, lane}, address + i * sizeof(T)), (*data[i])[lane]);
      }
    }
  }
};

template <template <class, std::uint32_t> class Direction, class T>
Handler handler_for(Lowering& lowering, std::size_t count) {
  switch (count) {
    case 1: return access_handler<Direction<T, 1>>(lowering);
    case 2: return access_handler<Direction<T, 2>>(lowering);
    case 4: return access_handler<Direction<T, 4>>(lowering);
    case 8: return &Direction<T, 8>::template run<HostTarget::portable>;
    default: lowering.unsupported("it is wider than 32 bytes");
  }
}

Handler load_handler(Lowering& lowering, isa::Type type, std::size_t count) {
  switch (isa::bytes_of(type)) {
    case 1:
      return type == isa::Type::s8 ? handler_for<Load, std::int8_t>(lowering, count)
                                   : handler_for<Load, std::uint8_t>(lowering, count);
    case 2:
      return type == isa::Type::s16 ? handler_for<Load, std::int16_t>(lowering, count)
                                    : handler_for<Load, std::uint16_t>(lowering, count);
    default: return handler_for<Load, std::uint32_t>(lowering, count);
  }
}

Handler store_handler(Lowering& lowering, isa::Type type, std::size_t count) {
  switch (isa::bytes_of(type)) {
    case 1: return handler_for<Store, std::uint8_t>(lowering, count);
    case 2: return handler_for<Store, std::uint16_t>(lowering, count);
    default: return handler_for<Store, std::uint32_t>(lowering, count);
  }
}

// A register may be wider than the type, and then only its low words take part.
Slots words_of(const Slots& registers, isa::Type type) {
  Slots words;
  for (const Slot slot : registers) append_words(words, slot.part(0, isa::words_of(type)));
  return words;
}

void decode_load(Lowering& lowering) {
  const isa::Space space = lowering.take_space();
  const bool strong = take_ordering(lowering);
  lowering.take_vector_size();
  const isa::Type type = lowering.take_type();
  const Slots registers = lowering.results(0);
  const Slots words = words_of(registers, type);
  if (!emit_load_from_rows(lowering, lowering.operand(1), type, words)) {
    emit_access(lowering, load_handler(lowering, type, words.size()), lowering.address_in(space, 1), strong, words, {});
  }
  for (const Slot slot : registers) lowering.emit_extension(slot, type);
}

void decode_store(Lowering& lowering) {
  const isa::Space space = lowering.take_space();
  const bool strong = take_ordering(lowering);
  lowering.take_vector_size();
  const isa::Type type = lowering.take_type();
  const Slots words = words_of(lowering.sources(1), type);
  if (emit_store_to_rows(lowering, lowering.operand(0), type, words)) return;

  const Address address = lowering.address_in(space, 0);
  const auto& elements = lowering.operand(1).terms;
  const auto is_sink = [](const isa::Term& term) { return term.as<isa::Sink>() != nullptr; };
  if (std::ranges::none_of(elements, is_sink)) {
    return emit_access(lowering, store_handler(lowering, type, words.size()), address, strong, {}, words);
  }
  // A sink leaves its element of memory alone.
  emit_access_check(lowering, address, elements.size() * isa::bytes_of(type), Access::store);
  const std::size_t each = words.size() / elements.size();
  for (std::size_t i = 0; i < elements.size(); ++i) {
    if (is_sink(elements[i])) continue;
    const std::span data = std::span(words.data(), words.size()).subspan(i * each, each);
    emit_access(lowering, store_handler(lowering, type, each), address.plus(i * isa::bytes_of(type)), strong, {},
                Slots(data.begin(), data.end()));
  }
}

constexpr auto decoders = std::to_array<Decoder>({{"ld", decode_load}, {"ldu", decode_load}, {"st", decode_store}});

}  // namespace

Decoders load_store_decoders() { return decoders; }

}  // namespace ptxemu::emulator
