// Lifts a pure function of one lane's values to a handler.
//
// The function's parameters are the op's sources, in order: bool for a predicate, else any type of up to 8 bytes (see
// words.h). A first parameter that is a const reference takes the op's settings instead. It returns one such value,
// or a std::pair, tuple or array of them for an op with several results.
#pragma once

#include <cstddef>
#include <tuple>
#include <type_traits>
#include <utility>

#include "emulator/machine/machine.h"
#include "emulator/machine/op.h"
#include "emulator/semantics/words.h"

namespace ptxemu::emulator {

enum class Pace : std::uint8_t {
  // Computes idle lanes too, so that the loop vectorizes. The function must be defined for every input.
  vector,
  // Computes only the active lanes, for a function that is costly or cannot vectorize.
  scalar,
};

namespace lifting {

template <class T>
class Source {
 public:
  Source(RegisterFile& file, Slot slot) : low_(file.column(slot)), high_(file.column(slot, sizeof(T) == 8 ? 1 : 0)) {}

  T operator()(std::uint32_t warp, std::uint32_t lane) const {
    return from_words<T>({low_[warp][lane], high_[warp][lane]});
  }

 private:
  Column low_;
  Column high_;
};

template <>
class Source<bool> {
 public:
  Source(RegisterFile& file, Slot slot) : masks_(&file.block_row(slot.row)), flip_(slot.negated ? all_lanes : 0) {}

  bool operator()(std::uint32_t warp, std::uint32_t lane) const {
    return (((*masks_)[warp] ^ flip_) & lane_bit[lane]) != 0;
  }

 private:
  const Row* masks_;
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

  Result(RegisterFile& file, Slot slot)
      : low_(&file.row(0, slot.row)), high_(&file.row(0, slot.row + (sizeof(T) == 8 ? 1 : 0))) {}

  void commit(const Staged& staged, std::uint32_t warp, auto mask) const {
    write_lanes(low_[warp], staged.low, mask);
    if constexpr (sizeof(T) == 8) write_lanes(high_[warp], staged.high, mask);
  }

 private:
  Row* low_;
  Row* high_;
};

template <>
class Result<bool> {
 public:
  struct Staged {
    // A bit in each lane. Gathering them here would keep an op with a second result from vectorizing.
    Row bits;

    void set(std::uint32_t lane, bool value) { bits[lane] = lane_bit[lane] & (0U - static_cast<std::uint32_t>(value)); }
  };

  Result(RegisterFile& file, Slot slot) : masks_(&file.block_row(slot.row)) {}

  void commit(const Staged& staged, std::uint32_t warp, LaneMask mask) const {
    LaneMask bits = 0;
    for (const LaneMask bit : staged.bits) bits |= bit;
    (*masks_)[warp] = ((*masks_)[warp] & ~mask) | (bits & mask);
  }

 private:
  Row* masks_;
};

// An aggregate, since std::tuple would zero the rows that are staged in it, and is slow to compile.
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

template <class T>
constexpr auto result_indices() {
  if constexpr (Several<T>) {
    return std::make_index_sequence<std::tuple_size_v<T>>();
  } else {
    return std::index_sequence<0>();
  }
}

template <Pace Speed, class Returned, class... In, class Function, std::size_t... I, std::size_t... O>
void run(Function function, const Op& op, RegisterFile& file, const LaneSet& lanes, std::index_sequence<I...>,
         std::index_sequence<O...>) {
  Bundle<Member<I, Source<In>>...> sources{{Source<In>(file, op.sources[I])}...};
  Bundle<Member<O, Result<decltype(nth<O>(Returned()))>>...> results{{{file, op.results[O]}}...};
  const auto run_warp = [&](std::uint32_t warp, auto mask) {
    Bundle<Member<O, typename Result<decltype(nth<O>(Returned()))>::Staged>...> staged;
    const auto compute = [&](std::uint32_t lane) {
      // Not const: GCC would keep a const pair in memory, and the loop would not vectorize.
      Returned returned = function(member<I>(sources)(warp, lane)...);
      (member<O>(staged).set(lane, nth<O>(returned)), ...);
    };
    if constexpr (Speed == Pace::vector) {
      for (std::uint32_t lane = 0; lane < warp_size; ++lane) compute(lane);
    } else {
      staged = {};
      for (const std::uint32_t lane : SetBits(mask)) compute(lane);
    }
    (member<O>(results).commit(member<O>(staged), warp, mask), ...);
  };
  if constexpr (Speed == Pace::vector) {
    lanes.for_each_warp(run_warp);
  } else {
    for (const std::uint32_t warp : lanes.warps()) run_warp(warp, lanes[warp]);
  }
}

template <auto Function, Pace Speed, class Returned, class... In>
void run_function(Returned (*)(In...), const Op& op, RegisterFile& file, const LaneSet& lanes) {
  run<Speed, Returned, In...>([](In... values) { return Function(values...); }, op, file, lanes,
                              std::index_sequence_for<In...>(), result_indices<Returned>());
}

template <auto Function, Pace Speed, class Returned, class Given, class... In>
void run_function(Returned (*)(const Given&, In...), const Op& op, RegisterFile& file, const LaneSet& lanes) {
  const auto settings = op.settings.as<Given>();
  run<Speed, Returned, In...>([&](In... values) { return Function(settings, values...); }, op, file, lanes,
                              std::index_sequence_for<In...>(), result_indices<Returned>());
}

}  // namespace lifting

template <auto Function, Pace Speed>
void lanewise(const Op& op, Machine& machine, const LaneSet& lanes) {
  lifting::run_function<Function, Speed>(Function, op, machine.registers, lanes);
}

}  // namespace ptxemu::emulator
