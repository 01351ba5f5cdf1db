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

// The offset that all the active lanes have, if they have one.
std::optional<std::uint32_t> common_offset(const Row& offsets, LaneMask mask) {
  const std::uint32_t first = offsets[*SetBits(mask)];
  return (lanes_holding(offsets, first) & mask) == mask ? std::optional(first) : std::nullopt;
}

template <class T, std::uint32_t Count>
class Load {
 public:
  static void run(const Op& op, Machine& machine, const LaneSet& lanes) {
    Addresses access(op, machine);
    const auto lock = lock_if_strong(access.settings, machine);
    machine.polls += access.settings.strong ? 1 : 0;
    std::array<Row*, Count> results;
    for (std::uint32_t i = 0; i < Count; ++i) results[i] = &machine.registers.row(0, op.results[i].row);

    for (const std::uint32_t warp : lanes.warps()) {
      const LaneMask mask = lanes[warp];
      const bool windowed = access.find_window(warp, mask);
      const bool local = access.window().space == isa::Space::local;
      std::array<std::byte*, octets_per_row> runs;
      Row offsets;
      if (windowed && !local && mask == all_lanes && access.find_runs(warp, runs)) {
        for (std::uint32_t i = 0; i < Count; ++i) from_runs(results[i][warp], runs, i, access.runs_are_broadcasts());
      } else if (!windowed || !access.find_offsets(warp, mask, offsets)) {
        by_thread(access, machine, results, warp, mask);
        continue;
      } else if (local) {
        from_stack(machine.memory.local, access.window().local, offsets, results, warp, mask);
      } else {
        const std::byte* const host = access.window().host;
        for (const std::uint32_t lane : SetBits(mask)) spread(host + offsets[lane], results, {warp, lane});
      }
      access.count(mask);
    }
  }

 private:
  static constexpr std::uint32_t size = sizeof(T) * Count;
  using Addresses = WarpAccess<size, Access::load>;
  using Results = std::array<Row*, Count>;

  static void spread(const std::byte* bytes, const Results& results, ThreadId thread) {
    for (std::uint32_t i = 0; i < Count; ++i)
      results[i][thread.warp][thread.lane] = read_element<T>(bytes + i * sizeof(T));
  }

  static void from_runs(Row& row, const std::array<std::byte*, octets_per_row>& runs, std::uint32_t element,
                        bool broadcast) {
    for (std::uint32_t i = 0; i < octets_per_row; ++i) {
      const auto lane = [&](std::uint32_t n) { return read_element<T>(runs[i] + n * size + element * sizeof(T)); };
      if (broadcast) {
        octets(row)[i] = Octet{} + lane(0);
      } else if constexpr (size == 4 && Count == 1) {
        octets(row)[i] = *reinterpret_cast<const Octet*>(runs[i]);
      } else {
        octets(row)[i] = Octet{lane(0), lane(1), lane(2), lane(3), lane(4), lane(5), lane(6), lane(7)};
      }
    }
  }

  static void from_stack(LocalMemory& stack, std::uint32_t start, const Row& offsets, const Results& results,
                         std::uint32_t warp, LaneMask mask) {
    const auto common = sizeof(T) == 4 ? common_offset(offsets, mask) : std::nullopt;
    for (std::uint32_t i = 0; i < Count; ++i) {
      const std::uint32_t element = start + i * sizeof(T);
      if (common) {
        copy_lanes(results[i][warp], stack.row(warp, element + *common), mask);
        continue;
      }
      for (const std::uint32_t lane : SetBits(mask)) {
        results[i][warp][lane] = read_element<T>(stack.byte({warp, lane}, element + offsets[lane]));
      }
    }
  }

  [[gnu::noinline]] static void by_thread(Addresses access, Machine& machine, Results results, std::uint32_t warp,
                                          LaneMask mask) {
    for (const std::uint32_t lane : SetBits(mask)) {
      std::array<std::byte, size> bytes;
      machine.load({warp, lane}, access.settings.space, access.address_of({warp, lane}), bytes, access.settings.spill);
      spread(bytes.data(), results, {warp, lane});
    }
  }
};

template <class T, std::uint32_t Count>
class Store {
 public:
  static void run(const Op& op, Machine& machine, const LaneSet& lanes) {
    Addresses access(op, machine);
    const auto lock = lock_if_strong(access.settings, machine);
    for (const std::uint32_t warp : lanes.warps()) {
      const LaneMask mask = lanes[warp];
      Data data;
      for (std::uint32_t i = 0; i < Count; ++i)
        data[i] = &machine.registers.row(warp, op.sources[first_data_source + i]);
      const bool windowed = access.find_window(warp, mask);
      const bool local = access.window().space == isa::Space::local;
      std::array<std::byte*, octets_per_row> runs;
      Row offsets;
      if (windowed && !local && mask == all_lanes && access.find_runs(warp, runs)) {
        to_runs(runs, data);
      } else if (!windowed || !access.find_offsets(warp, mask, offsets)) {
        by_thread(access, machine, data, warp, mask);
        continue;
      } else if (local) {
        to_stack(machine.memory.local, access.window().local, offsets, data, warp, mask);
      } else {
        std::byte* const host = access.window().host;
        for (const std::uint32_t lane : SetBits(mask)) collect(host + offsets[lane], data, lane);
      }
      access.count(mask);
    }
  }

 private:
  static constexpr std::uint32_t size = sizeof(T) * Count;
  using Addresses = WarpAccess<size, Access::store>;
  using Data = std::array<const Row*, Count>;

  static void collect(std::byte* bytes, const Data& data, std::uint32_t lane) {
    for (std::uint32_t i = 0; i < Count; ++i) write_element<T>(bytes + i * sizeof(T), (*data[i])[lane]);
  }

  static void to_runs(const std::array<std::byte*, octets_per_row>& runs, const Data& data) {
    for (std::uint32_t i = 0; i < octets_per_row; ++i) {
      if constexpr (size == 4 && Count == 1) {
        *reinterpret_cast<Octet*>(runs[i]) = octets(*data[0])[i];
      } else {
        for (std::uint32_t lane = 0; lane < 8; ++lane) collect(runs[i] + lane * size, data, 8 * i + lane);
      }
    }
  }

  static void to_stack(LocalMemory& stack, std::uint32_t start, const Row& offsets, const Data& data,
                       std::uint32_t warp, LaneMask mask) {
    const auto common = sizeof(T) == 4 ? common_offset(offsets, mask) : std::nullopt;
    for (std::uint32_t i = 0; i < Count; ++i) {
      const std::uint32_t element = start + i * sizeof(T);
      if (common) {
        copy_lanes(stack.row(warp, element + *common), *data[i], mask);
        continue;
      }
      for (const std::uint32_t lane : SetBits(mask)) {
        write_element<T>(stack.byte({warp, lane}, element + offsets[lane]), (*data[i])[lane]);
      }
    }
  }

  [[gnu::noinline]] static void by_thread(Addresses access, Machine& machine, Data data, std::uint32_t warp,
                                          LaneMask mask) {
    for (const std::uint32_t lane : SetBits(mask)) {
      std::array<std::byte, size> bytes;
      collect(bytes.data(), data, lane);
      machine.store({warp, lane}, access.settings.space, access.address_of({warp, lane}), bytes, access.settings.spill);
    }
  }
};

template <template <class, std::uint32_t> class Direction, class T>
Handler handler_for(Lowering& lowering, std::size_t count) {
  switch (count) {
    case 1: return compiled_for<&Direction<T, 1>::run>(lowering.host());
    case 2: return compiled_for<&Direction<T, 2>::run>(lowering.host());
    case 4: return compiled_for<&Direction<T, 4>::run>(lowering.host());
    case 8: return &Direction<T, 8>::run;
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
