// Lifts a pure function of one lane's values to a handler.
//
// The function's parameters are the op's sources, in order: bool for a predicate, else any type of up to 8 bytes (see
// words.h). A first parameter that is a const reference takes the op's settings instead. It returns one such value,
// or a std::pair, tuple or array of them for an op with several results.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <tuple>
#include <type_traits>
#include <utility>

#include "emulator/machine/block_state.h"
#include "emulator/machine/host_rows.h"
#include "emulator/machine/op.h"
#include "emulator/semantics/float/format.h"
#include "emulator/semantics/words.h"

namespace ptxemu::emulator {

enum class Vectorize : std::uint8_t {
  // Computes idle lanes too, so that the loop vectorizes. The function must be defined for every input.
  yes,
  // Computes only the active lanes. This suits a function that is costly or cannot vectorize.
  no,
};

namespace lifting {

template <class T>
constexpr isa::Type type_of() {
  using enum isa::Type;
  if constexpr (std::same_as<T, bool>) return pred;
  if constexpr (std::same_as<T, Half>) return f16;
  if constexpr (std::same_as<T, BFloat>) return bf16;
  if constexpr (std::floating_point<T>) return sizeof(T) == 4 ? f32 : f64;
  constexpr bool is_signed = std::signed_integral<T> || std::same_as<T, SignedWordPair>;
  return (is_signed ? std::array{s8, s16, s32, s64} : std::array{u8, u16, u32, u64})[std::countr_zero(sizeof(T))];
}

// The number of words in each of an op's sources or results, two bits apiece, with the first operand lowest. A single 1
// bit marks the end.
using OperandWidths = std::uint32_t;

template <class T>
inline constexpr OperandWidths words_in = std::same_as<T, bool> ? 0
                                          : sizeof(T) == 8      ? 2
                                                                : 1;

template <class T>
std::uint8_t flags_of(RegisterFile& file, std::uint32_t offset) {
  if constexpr (words_in<T> == 0) return RegisterState::plain;
  return file.state_at(offset).flags | file.state_at(offset, words_in<T> - 1).flags;
}

// Runs the function for some lanes, once the operands' rows have been written out.
using Body = void (*)(const Op& op, RegisterFile& file, const LaneSet& lanes);

// Runs an op whose operands have tags that must be resolved first. If all sources are uniform, it computes just one
// warp for the whole block.
void settle_tags_and_run(const Op& op, BlockState& block, const LaneSet& lanes, Body body, OperandWidths sources,
                         OperandWidths results);

template <class T>
class Source {
 public:
  Source(RegisterFile& file, Slot, std::uint32_t offset)
      : low_(file.state_at(offset).values()), high_(file.state_at(offset, words_in<T> - 1).values()) {}

  T operator()(std::uint32_t warp, std::uint32_t lane) const {
    return from_words<T>({low_[warp][lane], high_[warp][lane]});
  }
  void advance() {
    low_.advance();
    high_.advance();
  }

 private:
  Column low_;
  Column high_;
};

template <>
class Source<bool> {
 public:
  Source(RegisterFile& file, Slot slot, std::uint32_t)
      : masks_(file.block_row(slot.row).data()), flip_(slot.negated ? all_lanes : 0) {}

  bool operator()(std::uint32_t warp, std::uint32_t lane) const {
    return ((masks_[warp] ^ flip_) & lane_bit[lane]) != 0;
  }
  void advance() { ++masks_; }

 private:
  const LaneMask* masks_;
  LaneMask flip_;
};

// A warp's results are staged, and reach the register file only when all of its sources have been read.
template <class T>
class Result {
 public:
  struct Staged {
    Row low;
    Row high;

    void set(std::uint32_t lane, T value) {
      const WordPair words = to_words(value);
      low[lane] = words.low;
      if constexpr (sizeof(T) == 8) high[lane] = words.high;
    }
  };

  Result(RegisterFile& file, Slot, std::uint32_t offset)
      : low_(&file.state_at(offset).values()[0]), high_(&file.state_at(offset, words_in<T> - 1).values()[0]) {}

  template <HostTarget Host>
  void commit(const Staged& staged, std::size_t warp, auto mask) const {
    HostRows<Host>::write(low_[warp], staged.low, mask);
    if constexpr (sizeof(T) == 8) HostRows<Host>::write(high_[warp], staged.high, mask);
  }

 private:
  Row* low_;
  Row* high_;
};

template <>
class Result<bool> {
 public:
  struct Staged {
    // A word for each lane. Packing the bits into a mask here would keep an op with a second result from vectorizing.
    Row selected;

    void set(std::uint32_t lane, bool value) { selected[lane] = 0U - static_cast<std::uint32_t>(value); }
  };

  Result(RegisterFile& file, Slot slot, std::uint32_t) : masks_(&file.block_row(slot.row)) {}

  template <HostTarget Host>
  void commit(const Staged& staged, std::size_t warp, LaneMask mask) const {
    const LaneMask bits = HostRows<Host>::mask_of(staged.selected);
    (*masks_)[warp] = ((*masks_)[warp] & ~mask) | (bits & mask);
  }

 private:
  Row* masks_;
};

// Replaces std::tuple, which would zero the staged rows and is slow to compile.
template <std::size_t Index, class T>
struct Member {
  T value;
};

template <class... Members>
struct Bundle : Members... {};

template <std::size_t Index, class T>
T& member(Member<Index, T>& holder) {
  return holder.value;
}

template <class T>
concept Several = requires { std::tuple_size<T>::value; };

template <std::size_t Index, class T>
constexpr auto nth(const T& results) {
  if constexpr (Several<T>) {
    return std::get<Index>(results);
  } else {
    return results;
  }
}

template <std::size_t Index, class T>
using Nth = decltype(nth<Index>(T()));

template <class T>
constexpr auto result_indices() {
  if constexpr (Several<T>) {
    return std::make_index_sequence<std::tuple_size_v<T>>();
  } else {
    return std::index_sequence<0>();
  }
}

// `Given` is the type of the function's settings, or void.
template <auto Function, class Given, class Returned, class SourceIndices, class ResultIndices, class... In>
struct Lifted;

template <auto Function, class Given, class Returned, std::size_t... I, std::size_t... O, class... In>
struct Lifted<Function, Given, Returned, std::index_sequence<I...>, std::index_sequence<O...>, In...> {
  static_assert(sizeof...(I) <= 4 && sizeof...(O) <= 4, "see Op::source_states");

  using Fixed = std::conditional_t<std::is_void_v<Given>, char, Given>;

  static Returned call(const Fixed& settings, In... values) {
    if constexpr (std::is_void_v<Given>) {
      return Function(values...);
    } else {
      return Function(settings, values...);
    }
  }

  static LaneFunction::LaneValues evaluate(const Settings& settings, const LaneFunction::LaneValues& sources) {
    const Returned returned = call(settings.as<Fixed>(), from_words<In>(to_words(sources[I]))...);
    return {from_words<std::uint64_t>(to_words(nth<O>(returned)))...};
  }

  static constexpr std::array<isa::Type, sizeof...(I)> source_types{type_of<In>()...};
  static constexpr std::array result_types{type_of<Nth<O, Returned>>()...};
  static constexpr LaneFunction function{source_types, result_types, evaluate};

  class LaneOperands {
   public:
    LaneOperands(const Op& op, RegisterFile& file)
        : sources_{{{file, op.sources[I], op.source_states[I]}}...},
          results_{{{file, op.results[O], op.result_states[O]}}...},
          settings_(op.settings.as<Fixed>()) {}

    // The sources have been advanced by `warp - from` warps.
    template <Vectorize Vectorized, HostTarget Host>
    void run(std::size_t warp, std::uint32_t from, auto mask) {
      Bundle<Member<O, typename Result<Nth<O, Returned>>::Staged>...> staged;
      const auto compute = [&](std::uint32_t lane) {
        // Not const: GCC would keep a const pair in memory, and the loop would not vectorize.
        Returned returned = call(settings_, member<I>(sources_)(from, lane)...);
        (member<O>(staged).set(lane, nth<O>(returned)), ...);
      };
      if constexpr (Vectorized == Vectorize::yes) {
        for (std::uint32_t lane = 0; lane < warp_size; ++lane) compute(lane);
      } else {
        staged = {};
        for (const std::uint32_t lane : SetBits(mask)) compute(lane);
      }
      (member<O>(results_).template commit<Host>(member<O>(staged), warp, mask), ...);
    }
    void advance() { (member<I>(sources_).advance(), ...); }

   private:
    Bundle<Member<I, Source<In>>...> sources_;
    Bundle<Member<O, Result<Nth<O, Returned>>>...> results_;
    Fixed settings_;
  };

  template <Vectorize Vectorized, HostTarget Host>
  static void run_masked(const Op& op, RegisterFile& file, const LaneSet& lanes) {
    LaneOperands operands(op, file);
    for (const std::uint32_t warp : lanes.warps()) operands.template run<Vectorized, Host>(warp, warp, lanes[warp]);
  }

  template <Vectorize Vectorized, HostTarget Host>
  static void run(const Op& op, BlockState& block, const LaneSet& lanes) {
    constexpr Body masked = copy_for<&run_masked<Vectorized, Host>, Host>;
    RegisterFile& file = block.registers;
    const int read = (flags_of<In>(file, op.source_states[I]) | ... | 0);
    const int written = (flags_of<Nth<O, Returned>>(file, op.result_states[O]) | ...);
    // A predicate has no uniform form, so an op that writes one runs for every warp even if its sources are uniform.
    constexpr int must_vary = (std::same_as<Nth<O, Returned>, bool> || ...) ? 0 : RegisterState::varying;
    if (((read & (must_vary | RegisterState::unwritten)) | (written & RegisterState::revocable)) != must_vary)
        [[unlikely]] {
      return settle_tags_and_run(op, block, lanes, masked, ((words_in<In> << 2 * I) | ... | (1U << 2 * sizeof...(I))),
                                 ((words_in<Nth<O, Returned>> << 2 * O) | ... | (1U << 2 * sizeof...(O))));
    }
    if (Vectorized == Vectorize::no || !lanes.is_dense()) return masked(op, file, lanes);
    if constexpr (Vectorized == Vectorize::yes) {
      LaneOperands operands(op, file);
      const std::size_t warps = lanes.warp_count();
      std::size_t warp = 0;
      do {
        operands.template run<Vectorized, Host>(warp, 0, WholeWarp());
        operands.advance();
      } while (++warp != warps);
    }
  }
};

template <auto Function, class Given, class Returned, class... In>
using LiftedFor =
    Lifted<Function, Given, Returned, std::index_sequence_for<In...>, decltype(result_indices<Returned>()), In...>;

template <auto Function, class Returned, class... In>
LiftedFor<Function, void, Returned, In...> lift(Returned (*)(In...));

template <auto Function, class Returned, class Given, class... In>
LiftedFor<Function, Given, Returned, In...> lift(Returned (*)(const Given&, In...));

}  // namespace lifting

template <auto Function>
inline constexpr const LaneFunction* lane_function = &decltype(lifting::lift<Function>(Function))::function;

template <auto Function, Vectorize Vectorized, HostTarget Host = HostTarget::portable>
Operation lanewise(Primitive primitive) {
  using Lifted = decltype(lifting::lift<Function>(Function));
  return {primitive, copy_for<&Lifted::template run<Vectorized, Host>, Host>, lane_function<Function>};
}

}  // namespace ptxemu::emulator
