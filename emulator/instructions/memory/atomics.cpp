// atom and red. Lanes run in order, lowest first.
#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstring>
#include <utility>

#include "emulator/instructions/arithmetic/by_type.h"
#include "emulator/instructions/decoders.h"
#include "emulator/instructions/memory/overhang.h"
#include "emulator/instructions/memory/warp_access.h"
#include "emulator/semantics/atomic.h"
#include "emulator/semantics/bitwise.h"
#include "emulator/semantics/float/floating.h"
#include "emulator/semantics/integer.h"

namespace ptxemu::emulator {
namespace {

// Views a slot's words as a value of type T for each thread.
template <class T>
class ThreadValues {
 public:
  // `column_of(word)` returns the Column of one word.
  explicit ThreadValues(auto column_of) : ThreadValues(column_of, std::make_integer_sequence<std::uint32_t, words>()) {}

  T get(ThreadId thread) const {
    std::array<std::uint32_t, words> bits;
    for (std::uint32_t word = 0; word < words; ++word) bits[word] = columns_[word][thread.warp][thread.lane];
    T value;
    std::memcpy(static_cast<void*>(&value), bits.data(), sizeof(T));
    return value;
  }
  void set(ThreadId thread, T value) const {
    std::array<std::uint32_t, words> bits{};
    std::memcpy(bits.data(), &value, sizeof(T));
    for (std::uint32_t word = 0; word < words; ++word) columns_[word][thread.warp][thread.lane] = bits[word];
  }

 private:
  static constexpr std::uint32_t words = (sizeof(T) + 3) / 4;

  template <std::uint32_t... I>
  ThreadValues(auto column_of, std::integer_sequence<std::uint32_t, I...>) : columns_{column_of(I)...} {}

  std::array<Column, words> columns_;
};

// Who else may be updating an object at the same time.
enum class Sharing : std::uint8_t {
  block,
  device,
  host,  // whose atomics do not take our lock
};

// Memory has the same address on the host only if the host program can access it directly.
Sharing sharing_of(isa::Space space, std::uint64_t address, const std::byte* host) {
  if (space == isa::Space::shared) return Sharing::block;
  return address == std::bit_cast<std::uintptr_t>(host) ? Sharing::host : Sharing::device;
}

template <auto Update, auto UpdateInShared = Update>
struct Atomic;

template <class T, class... Operands, T (*Update)(T, Operands...), T (*UpdateInShared)(T, Operands...)>
struct Atomic<Update, UpdateInShared> {
  struct AtomicOperands {
    AtomicOperands(const Op& op, RegisterFile& file, bool everyone)
        : b([&](std::uint32_t word) { return file.source(op.sources[first_data_source], word); }),
          c([&](std::uint32_t word) { return file.source(op.sources.back(), word); }),
          result([&](std::uint32_t word) { return Column(file.target(op.results[0].part(word), everyone), true); }) {}

    // Returns whether the object changed.
    bool update(ThreadId thread, std::byte* object, Sharing sharing) const {
      const auto [old, changed] = apply(object, sharing, b.get(thread), c.get(thread));
      result.set(thread, old);
      return changed;
    }

    ThreadValues<T> b;
    ThreadValues<T> c;
    ThreadValues<T> result;
  };

  static void alone(const Op& op, BlockState& block, const Request& request) {
    if (const std::optional<Overlap> overlap = overlap_of(block, request))
      return update_overhanging(op, block, request, *overlap);
    const Window window = block.window_of(request);
    block.signalled |= AtomicOperands(op, block.registers, false)
                           .update(request.thread, window.host + (request.address - window.start),
                                   sharing_of(window.space, window.start, window.host));
    block.count_traffic(window.space, Access::atomic, sizeof(T));
  }

  // It faults if it would change a byte outside its object.
  static void update_overhanging(const Op& op, BlockState& block, const Request& request, const Overlap& overlap) {
    std::array<std::byte, sizeof(T)> before;
    overlap.read(before);
    std::array<std::byte, sizeof(T)> after = before;
    const bool changed =
        AtomicOperands(op, block.registers, false).update(request.thread, after.data(), Sharing::device);
    std::copy_n(&after[overlap.first], overlap.size, &before[overlap.first]);
    if (before != after || sizeof(T) != 4) block.memory.refuse(request, *block.frame, request.size);
    if (changed) std::copy_n(&after[overlap.first], overlap.size, overlap.host);
    block.signalled |= changed;
    block.count_traffic(overlap.window.space, Access::atomic, sizeof(T));
  }

  [[gnu::flatten]] static void scattered(const Op& op, BlockState& block, const LaneSet& lanes,
                                         const CheckedRange& range) {
    const Column low = block.registers.source(op.sources[0]);
    const AtomicOperands operands(op, block.registers, block.registers.is_everyone(lanes));
    const std::uint64_t start = (std::uint64_t{range.high} << 32 | range.low) + op.settings.as<AccessSettings>().offset;
    const Sharing sharing = sharing_of(range.space, start, range.host);
    bool changed = false;
    lanes.for_each_thread([&](ThreadId thread) {
      changed |= operands.update(thread, range.host + (low[thread.warp][thread.lane] - range.low), sharing);
    });
    block.signalled |= changed;
  }

  static constexpr Mover mover{sizeof(T), Access::atomic, &alone, &scattered};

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

using WordSum = Atomic<&integer::add<std::uint32_t>>;

// The commonest atomic by far: whole warps adding a constant to counters in shared memory.
void add_to_counters(const Op& op, BlockState& block, const LaneSet& lanes, const CheckedRange& range) {
  RegisterFile& file = block.registers;
  const RegisterState& addend = file.state_of(op.sources[first_data_source]);
  if (range.space != isa::Space::shared || !lanes.is_dense() || (addend.flags & RegisterState::varying) != 0) {
    return WordSum::scattered(op, block, lanes, range);
  }
  const std::uint32_t step = addend.tag.base;
  const Column low = file.source(op.sources[0]);
  Row* const results = file.target(op.results[0], file.is_everyone(lanes));
  const std::uintptr_t origin = range.origin();
  for (const std::uint32_t warp : lanes.warps()) {
    const Row& addresses = low[warp];
    // The host's store throughput is the bottleneck, so four results share one store.
#pragma GCC unroll 8
    for (std::uint32_t first = 0; first < warp_size; first += 4) {
      std::array<std::uint32_t, 4> old;
      for (std::uint32_t i = 0; i < old.size(); ++i) {
        auto* const counter = std::bit_cast<std::uint32_t*>(origin + addresses[first + i]);
        old[i] = std::exchange(*counter, *counter + step);
      }
      for (std::uint32_t i = 0; i < old.size(); ++i) results[warp][first + i] = old[i];
    }
  }
  block.signalled |= step != 0;
}

constexpr Mover word_sum_mover{sizeof(std::uint32_t), Access::atomic, &WordSum::alone, &add_to_counters};

template <class Pick, class T, class... Others>
const Mover* atomic_for(const Lowering& lowering, isa::Type type, Pick pick, Types<T, Others...>) {
  if (fits<T>(type)) return &Atomic<picked<Pick, T>()>::mover;
  if constexpr (sizeof...(Others) == 0) {
    lowering.unsupported();
  } else {
    return atomic_for(lowering, type, pick, Types<Others...>());
  }
}

using Words = Types<std::uint32_t, std::uint64_t>;
using Ordered = Types<std::int32_t, std::uint32_t, std::int64_t, std::uint64_t>;
using Halves = Types<Half, BFloat, Two<Half>, Two<BFloat>>;

const Mover* float_mover(Lowering& lowering, isa::Type type) {
  lowering.take("noftz");
  if (lowering.take("min")) return atomic_for(lowering, type, []<class T>() { return &floating::min<T>; }, Halves());
  if (lowering.take("max")) return atomic_for(lowering, type, []<class T>() { return &floating::max<T>; }, Halves());
  lowering.take("add");
  if (type == isa::Type::f64) return &Atomic<&atomic::add_in_global, &atomic::add_in_shared>::mover;
  if (type != isa::Type::f32) return atomic_for(lowering, type, []<class T>() { return &floating::add<T>; }, Halves());
  // Only global memory's adder flushes subnormals.
  return &Atomic<floating::flushing<floating::add<float>>, &floating::add<float>>::mover;
}

const Mover* integer_mover(Lowering& lowering, isa::Type type) {
  if (lowering.take("add"))
    return isa::bits_of(type) == 64 ? &Atomic<&integer::add<std::uint64_t>>::mover : &word_sum_mover;
  if (lowering.take("inc")) return &Atomic<&atomic::inc>::mover;
  if (lowering.take("dec")) return &Atomic<&atomic::dec>::mover;
  if (lowering.take("min")) return atomic_for(lowering, type, []<class T>() { return &integer::min<T>; }, Ordered());
  if (lowering.take("max")) return atomic_for(lowering, type, []<class T>() { return &integer::max<T>; }, Ordered());
  if (lowering.take("and")) return atomic_for(lowering, type, []<class T>() { return &bitwise::bit_and<T>; }, Words());
  if (lowering.take("or")) return atomic_for(lowering, type, []<class T>() { return &bitwise::bit_or<T>; }, Words());
  if (lowering.take("xor")) return atomic_for(lowering, type, []<class T>() { return &bitwise::bit_xor<T>; }, Words());
  if (lowering.take("exch")) {
    if (type == isa::Type::b128) return &Atomic<&atomic::exch<atomic::Quad>>::mover;
    return atomic_for(lowering, type, []<class T>() { return &atomic::exch<T>; }, Words());
  }
  lowering.take("cas");
  if (type == isa::Type::b128) return &Atomic<&atomic::cas<atomic::Quad>>::mover;
  return atomic_for(
      lowering, type, []<class T>() { return &atomic::cas<T>; }, Types<std::uint16_t, std::uint32_t, std::uint64_t>());
}

void decode_atomic(Lowering& lowering) {
  const isa::Mnemonic& mnemonic = lowering.instruction().mnemonic;
  const bool returns = lowering.instruction().opcode == isa::Opcode::atom;
  const Primitive primitive = mnemonic.has("exch") ? Primitive::exchange : Primitive::atomic;
  const std::size_t first = returns ? 1 : 0;
  const Address address = lowering.address_in(lowering.take_space(), first);
  take_ordering(lowering);
  const std::uint32_t count = lowering.take_vector_size();
  const isa::Type type = lowering.take_type();
  const Mover* mover = is_float(type) ? float_mover(lowering, type) : integer_mover(lowering, type);
  const auto words = static_cast<std::uint8_t>(isa::words_of(type));

  if (count == 1) {
    Slots data{lowering.source(first + 1)};
    if (mnemonic.has("cas")) data.push_back(lowering.source(first + 2));
    return emit_access(lowering, primitive, type, *mover, address,
                       {returns ? lowering.result(0) : lowering.temporary(words)}, data);
  }
  // Each element of a vector is atomic on its own.
  emit_access_check(lowering, address, count * isa::bytes_of(type), Access::atomic);
  Slots old;
  for (std::uint32_t i = 0; i < count; ++i) {
    old.push_back(lowering.temporary());
    emit_access(lowering, primitive, type, *mover, address.plus(i * isa::bytes_of(type)), {old.back()},
                {lowering.source(first + 1, i)});
  }
  if (returns) lowering.emit_copies(lowering.results(0), old);
}

constexpr auto decoders = std::to_array<Decoder>({{Opcode::atom, decode_atomic}, {Opcode::red, decode_atomic}});

}  // namespace

Decoders atomic_decoders() { return decoders; }

}  // namespace ptxemu::emulator
