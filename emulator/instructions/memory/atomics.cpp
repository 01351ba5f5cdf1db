// atom and red. Lanes take their turns in order, lowest first.
#include <atomic>
#include <bit>
#include <cstring>
#include <utility>

#include "emulator/instructions/arithmetic/by_type.h"
#include "emulator/instructions/decoders.h"
#include "emulator/instructions/memory/warp_access.h"
#include "emulator/semantics/atomic.h"
#include "emulator/semantics/bitwise.h"
#include "emulator/semantics/float/floating.h"
#include "emulator/semantics/integer.h"

namespace ptxemu::emulator {
namespace {

// A slot's words in one warp, as values of type T.
template <class T>
class WarpValues {
 public:
  WarpValues(RegisterFile& registers, std::uint32_t warp, Slot slot) {
    for (std::uint32_t word = 0; word < words; ++word) rows_[word] = &registers.row(warp, slot, word);
  }

  T get(std::uint32_t lane) const {
    std::array<std::uint32_t, words> bits;
    for (std::uint32_t word = 0; word < words; ++word) bits[word] = (*rows_[word])[lane];
    T value;
    std::memcpy(static_cast<void*>(&value), bits.data(), sizeof(T));
    return value;
  }
  void set(std::uint32_t lane, T value) const {
    std::array<std::uint32_t, words> bits{};
    std::memcpy(bits.data(), &value, sizeof(T));
    for (std::uint32_t word = 0; word < words; ++word) (*rows_[word])[lane] = bits[word];
  }

 private:
  static constexpr std::uint32_t words = (sizeof(T) + 3) / 4;
  std::array<Row*, words> rows_;
};

// Who else can be updating an object.
enum class Sharing : std::uint8_t {
  block,
  device,
  host,  // whose atomics take no lock of ours
};

// Only memory that a program can reach itself has the same address on the host.
Sharing sharing_of(isa::Space space, std::uint64_t address, const std::byte* host) {
  if (space == isa::Space::shared) return Sharing::block;
  return address == std::bit_cast<std::uintptr_t>(host) ? Sharing::host : Sharing::device;
}

template <auto Update, auto UpdateInShared = Update>
struct Atomic;

template <class T, class... Operands, T (*Update)(T, Operands...), T (*UpdateInShared)(T, Operands...)>
struct Atomic<Update, UpdateInShared> {
  template <HostTarget Host = HostTarget::portable>
  static void run(const Op& op, Machine& machine, const LaneSet& lanes) {
    // Returns a function that updates one lane's object, and says whether that changed it.
    const auto updater = [&](std::uint32_t warp) {
      const WarpValues<T> result(machine.registers, warp, op.results[0]);
      const WarpValues<T> b(machine.registers, warp, op.sources[first_data_source]);
      const WarpValues<T> c(machine.registers, warp, op.sources.back());
      return [=](std::uint32_t lane, std::byte* object, Sharing sharing) {
        const auto [old, changed] = apply(object, sharing, b.get(lane), c.get(lane));
        result.set(lane, old);
        return changed;
      };
    };
    access_by_warp<sizeof(T), Access::atomic, Host>(
        op, machine, lanes,
        [&](std::uint32_t warp, LaneMask mask, Pattern, const Row& low, const Reach& reach) {
          const auto update = updater(warp);
          Row offsets;
          for (std::uint32_t lane = 0; lane < warp_size; ++lane) offsets[lane] = low[lane] - reach.low;
          const auto object_of = [&](std::uint32_t lane) { return reach.host + offsets[lane]; };
          const std::uint64_t base = std::uint64_t{reach.high} << 32 | reach.low;
          const Sharing sharing = sharing_of(reach.space, base + op.settings.as<AccessSettings>().offset, reach.host);
          if (sharing == Sharing::block && mask == all_lanes) {
            // No other host thread sees shared memory, so one lane's word for it will do.
            const bool changed = update(0, object_of(0), Sharing::block);
#pragma GCC unroll 32
            for (std::uint32_t lane = 1; lane < warp_size; ++lane) update(lane, object_of(lane), Sharing::block);
            machine.signalled |= changed;
          } else {
            for (const std::uint32_t lane : SetBits(mask)) machine.signalled |= update(lane, object_of(lane), sharing);
          }
        },
        [&](const Request& request) {
          const Window window = machine.window_of(request);
          machine.signalled |=
              updater(request.thread.warp)(request.thread.lane, window.host + (request.address - window.start),
                                           sharing_of(window.space, window.start, window.host));
          machine.count_traffic(window.space, Access::atomic, sizeof(T));
        });
  }

  using Bits = std::conditional_t<sizeof(T) <= 8, BitsOf<T>, T>;

  static T updated(T old, bool shared, T b, T c) {
    if constexpr (sizeof...(Operands) == 2) {
      return Update(old, b, c);
    } else {
      return shared ? UpdateInShared(old, b) : Update(old, b);
    }
  }

  // Returns the old value, and whether the new one differs.
  static std::pair<T, bool> apply(std::byte* object, Sharing sharing, T b, T c) {
    if constexpr (sizeof(T) <= 8) {
      if (sharing == Sharing::host) [[unlikely]]
        return apply_against_host(object, b, c);
    }
    const bool shared = sharing == Sharing::block;
    T old;
    std::memcpy(static_cast<void*>(&old), object, sizeof(T));
    const T next = updated(old, shared, b, c);
    const bool differs = std::bit_cast<Bits>(next) != std::bit_cast<Bits>(old);
    // A failed attempt on a lock must not overwrite the plain store that another host thread releases it with.
    if (shared || differs) std::memcpy(object, &next, sizeof(T));
    return {old, differs};
  }

  [[gnu::noinline]] static std::pair<T, bool> apply_against_host(std::byte* object, T b, T c) {
    const std::atomic_ref<Bits> word(*reinterpret_cast<Bits*>(object));
    Bits old = word.load();
    Bits next;
    do {
      next = std::bit_cast<Bits>(updated(std::bit_cast<T>(old), false, b, c));
    } while (next != old && !word.compare_exchange_weak(old, next));
    return {std::bit_cast<T>(old), next != old};
  }
};

template <class Pick, class T, class... Others>
Handler atomic_for(const Lowering& lowering, isa::Type type, Pick pick, Types<T, Others...>) {
  if (fits<T>(type)) return &Atomic<picked<Pick, T>()>::template run<>;
  if constexpr (sizeof...(Others) == 0) {
    lowering.unsupported();
  } else {
    return atomic_for(lowering, type, pick, Types<Others...>());
  }
}

using Words = Types<std::uint32_t, std::uint64_t>;
using Ordered = Types<std::int32_t, std::uint32_t, std::int64_t, std::uint64_t>;
using Halves = Types<Half, BFloat, Two<Half>, Two<BFloat>>;

Handler float_handler(Lowering& lowering, isa::Type type) {
  lowering.take("noftz");
  if (lowering.take("min")) return atomic_for(lowering, type, []<class T>() { return &floating::min<T>; }, Halves());
  if (lowering.take("max")) return atomic_for(lowering, type, []<class T>() { return &floating::max<T>; }, Halves());
  lowering.take("add");
  if (type == isa::Type::f64) return &Atomic<&floating::add<double>>::run<>;
  if (type != isa::Type::f32) return atomic_for(lowering, type, []<class T>() { return &floating::add<T>; }, Halves());
  // Only global memory's adder flushes subnormals.
  return access_handler<Atomic<floating::flushing<floating::add<float>>, &floating::add<float>>>(lowering);
}

Handler integer_handler(Lowering& lowering, isa::Type type) {
  if (lowering.take("add")) {
    if (isa::bits_of(type) == 64) return &Atomic<&integer::add<std::uint64_t>>::run<>;
    return access_handler<Atomic<&integer::add<std::uint32_t>>>(lowering);
  }
  if (lowering.take("inc")) return &Atomic<&atomic::inc>::run<>;
  if (lowering.take("dec")) return &Atomic<&atomic::dec>::run<>;
  if (lowering.take("min")) return atomic_for(lowering, type, []<class T>() { return &integer::min<T>; }, Ordered());
  if (lowering.take("max")) return atomic_for(lowering, type, []<class T>() { return &integer::max<T>; }, Ordered());
  if (lowering.take("and")) return atomic_for(lowering, type, []<class T>() { return &bitwise::bit_and<T>; }, Words());
  if (lowering.take("or")) return atomic_for(lowering, type, []<class T>() { return &bitwise::bit_or<T>; }, Words());
  if (lowering.take("xor")) return atomic_for(lowering, type, []<class T>() { return &bitwise::bit_xor<T>; }, Words());
  if (lowering.take("exch")) {
    if (type == isa::Type::b128) return &Atomic<&atomic::exch<atomic::Quad>>::run<>;
    return atomic_for(lowering, type, []<class T>() { return &atomic::exch<T>; }, Words());
  }
  lowering.take("cas");
  if (type == isa::Type::b128) return &Atomic<&atomic::cas<atomic::Quad>>::run<>;
  return atomic_for(
      lowering, type, []<class T>() { return &atomic::cas<T>; }, Types<std::uint16_t, std::uint32_t, std::uint64_t>());
}

void decode_atomic(Lowering& lowering) {
  const isa::Mnemonic& mnemonic = lowering.instruction().mnemonic;
  const bool returns = mnemonic.opcode() == "atom";
  const std::size_t first = returns ? 1 : 0;
  const Address address = lowering.address_in(lowering.take_space(), first);
  take_ordering(lowering);
  const std::uint32_t count = lowering.take_vector_size();
  const isa::Type type = lowering.take_type();
  const Handler handler = is_float(type) ? float_handler(lowering, type) : integer_handler(lowering, type);
  const auto words = static_cast<std::uint8_t>(isa::words_of(type));

  if (count == 1) {
    Slots data{lowering.source(first + 1)};
    if (mnemonic.has("cas")) data.push_back(lowering.source(first + 2));
    return emit_access(lowering, handler, address, true, {returns ? lowering.result(0) : lowering.temporary(words)},
                       data);
  }
  // Each element of a vector is atomic on its own.
  emit_access_check(lowering, address, count * isa::bytes_of(type), Access::atomic);
  Slots old;
  for (std::uint32_t i = 0; i < count; ++i) {
    old.push_back(lowering.temporary());
    emit_access(lowering, handler, address.plus(i * isa::bytes_of(type)), true, {old.back()},
                {lowering.source(first + 1, i)});
  }
  if (returns) lowering.emit_copies(lowering.results(0), old);
}

constexpr auto decoders = std::to_array<Decoder>({{"atom", decode_atomic}, {"red", decode_atomic}});

}  // namespace

Decoders atomic_decoders() { return decoders; }

}  // namespace ptxemu::emulator
