// The 32 lanes of a warp, and sets of a block's lanes.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <type_traits>

#include "isa/types.h"

namespace ptxemu::emulator {

using isa::warp_size;
inline constexpr std::uint32_t max_warps_per_block = 32;
inline constexpr std::uint32_t warps_per_group = 4;  // of wgmma

using LaneMask = std::uint32_t;
inline constexpr LaneMask all_lanes = ~LaneMask{0};

template <class T>
using Lanes = std::array<T, warp_size>;

// A word for each lane of a warp; or, for a predicate, a lane mask for each warp of a block.
struct alignas(64) Row : Lanes<std::uint32_t> {};
static_assert(max_warps_per_block == warp_size);

// Testing against this table vectorizes on every host; a shift by the lane does not.
inline constexpr Row lane_bit = [] {
  Row bits{};
  for (std::uint32_t lane = 0; lane < warp_size; ++lane) bits[lane] = 1U << lane;
  return bits;
}();

// All ones if the lane is in the mask, else 0.
constexpr std::uint32_t select_lane(LaneMask mask, std::uint32_t lane) {
  return (mask & lane_bit[lane]) == lane_bit[lane] ? ~0U : 0U;
}

// The positions of a mask's set bits, lowest first.
class SetBits {
 public:
  explicit constexpr SetBits(std::uint32_t mask) : rest_(mask) {}

  constexpr SetBits begin() const { return *this; }
  static constexpr SetBits end() { return SetBits(0); }
  constexpr std::uint32_t operator*() const { return std::countr_zero(rest_); }
  constexpr void operator++() { rest_ &= rest_ - 1; }
  bool operator==(const SetBits&) const = default;

 private:
  std::uint32_t rest_;
};

// Eight lanes of a row. Unlike a plain loop, which compilers turn into a memcpy with narrower moves, a copy of these
// keeps its width.
using Octet [[gnu::vector_size(32), gnu::may_alias, gnu::aligned(4)]] = std::uint32_t;
inline constexpr std::uint32_t octets_per_row = warp_size / 8;

inline Octet* octets(Row& row) { return reinterpret_cast<Octet*>(row.data()); }
inline const Octet* octets(const Row& row) { return reinterpret_cast<const Octet*>(row.data()); }

inline void copy_row(Row& to, const Row& from) {
  for (std::uint32_t i = 0; i < octets_per_row; ++i) octets(to)[i] = octets(from)[i];
}

inline void fill_row(Row& row, std::uint32_t value) {
  for (std::uint32_t& word : row) word = value;
}

inline Row select_lanes(LaneMask mask) {
  Row selected;
  for (std::uint32_t lane = 0; lane < warp_size; ++lane) selected[lane] = select_lane(mask, lane);
  return selected;
}

inline void blend_lanes(Row& to, const Row& from, LaneMask mask) {
  const Row selected = select_lanes(mask);
  for (std::uint32_t i = 0; i < octets_per_row; ++i) {
    octets(to)[i] ^= (octets(to)[i] ^ octets(from)[i]) & octets(selected)[i];
  }
}

inline void copy_lanes(Row& to, const Row& from, LaneMask mask) {
  mask == all_lanes ? copy_row(to, from) : blend_lanes(to, from, mask);
}

inline LaneMask lanes_holding(const Row& row, std::uint32_t value) {
  LaneMask mask = 0;
  for (std::uint32_t lane = 0; lane < warp_size; ++lane) mask |= lane_bit[lane] & (row[lane] == value ? ~0U : 0U);
  return mask;
}

// A mask that is known at compile time to have every lane.
using WholeWarp = std::integral_constant<LaneMask, all_lanes>;

struct ThreadId {
  std::uint32_t warp = 0;  // within the block
  std::uint32_t lane = 0;

  constexpr std::uint32_t linear() const { return warp * warp_size + lane; }
};

// A subset of a block's threads.
class LaneSet {
 public:
  LaneSet() : masks_{} {}
  // Copying uses stores as wide as the loads that follow, so that store forwarding works.
  LaneSet(const LaneSet& other) : warps_(other.warps_), partial_(other.partial_) { copy_row(masks_, other.masks_); }
  LaneSet& operator=(const LaneSet& other) {
    copy_row(masks_, other.masks_);
    warps_ = other.warps_;
    partial_ = other.partial_;
    return *this;
  }

  static LaneSet first_threads(std::uint32_t count) {
    LaneSet set;
    for (std::uint32_t warp = 0; warp * warp_size < count; ++warp) {
      const std::uint32_t left = count - warp * warp_size;
      set.add(warp, left >= warp_size ? all_lanes : (1U << left) - 1);
    }
    return set;
  }

  bool empty() const { return warps_ == 0; }
  // The warps that have a lane in the set.
  SetBits warps() const { return SetBits(warps_); }
  LaneMask operator[](std::uint32_t warp) const { return masks_[warp]; }
  const Row& masks() const { return masks_; }
  ThreadId first() const { return {*warps(), *SetBits(masks_[*warps()])}; }

  std::uint32_t warp_count() const { return std::popcount(warps_); }
  std::uint32_t thread_count() const {
    std::uint32_t count = warp_size * std::popcount(warps_ & ~partial_);
    for (const std::uint32_t warp : SetBits(partial_)) count += std::popcount(masks_[warp]);
    return count;
  }
  // A bit for each warp that has all of its lanes in the set.
  std::uint32_t whole_warps() const { return warps_ & ~partial_; }
  // Whether the set is exactly the first warp_count() warps. This is the usual case, and lets handlers skip masking.
  bool is_dense() const { return (partial_ | (warps_ & (warps_ + 1))) == 0; }

  void add(std::uint32_t warp, LaneMask lanes) { set(warp, masks_[warp] | lanes); }
  void remove(std::uint32_t warp, LaneMask lanes) { set(warp, masks_[warp] & ~lanes); }
  LaneSet& operator|=(const LaneSet& other) {
    combine(warps_ | other.warps_, [&](std::uint32_t i) { octets(masks_)[i] |= octets(other.masks_)[i]; });
    return *this;
  }

  // The lanes in which a predicate has this value.
  LaneSet where(const Row& predicate, bool value) const {
    const LaneMask flip = value ? 0 : all_lanes;
    LaneSet subset;
    subset.combine(
        warps_, [&](std::uint32_t i) { octets(subset.masks_)[i] = octets(masks_)[i] & (octets(predicate)[i] ^ flip); });
    return subset;
  }
  // Whether a predicate is true in any lane, and false in any. votes_on() loads single words, since comparisons store
  // single words.
  struct Votes {
    bool any_true;
    bool any_false;
  };
  Votes votes_on(const Row& predicate) const {
    LaneMask where_true = 0;
    LaneMask where_false = 0;
    for (const std::uint32_t warp : warps()) {
      where_true |= masks_[warp] & predicate[warp];
      where_false |= masks_[warp] & ~predicate[warp];
    }
    return {where_true != 0, where_false != 0};
  }
  LaneSet without(const LaneSet& other) const { return where(other.masks_, false); }

  // Calls `visit(warp, mask)`, where the mask is a WholeWarp if the set is dense.
  template <class Visitor>
  void for_each_warp(Visitor visit) const {
    if (is_dense()) {
      for (std::uint32_t warp = 0, count = warp_count(); warp < count; ++warp) visit(warp, WholeWarp());
    } else {
      for (const std::uint32_t warp : warps()) visit(warp, masks_[warp]);
    }
  }

  template <class Visitor>
  void for_each_thread(Visitor visit) const {
    for (const std::uint32_t warp : warps()) {
      for (const std::uint32_t lane : SetBits(masks_[warp])) visit(ThreadId{warp, lane});
    }
  }

  bool operator==(const LaneSet& other) const {
    if (warps_ != other.warps_ || partial_ != other.partial_) return false;
    LaneMask differences = 0;
    for (const std::uint32_t warp : SetBits(partial_)) differences |= masks_[warp] ^ other.masks_[warp];
    return differences == 0;
  }

 private:
  void set(std::uint32_t warp, LaneMask mask) {
    masks_[warp] = mask;
    warps_ = (warps_ & ~lane_bit[warp]) | (mask != 0 ? lane_bit[warp] : 0);
    partial_ = (partial_ & ~lane_bit[warp]) | (mask != 0 && mask != all_lanes ? lane_bit[warp] : 0);
  }
  // Calls `update(index)` for each octet of masks up to the last of `warps`, and recomputes the per-warp bits. Most
  // blocks need only one octet.
  void combine(std::uint32_t warps, auto update) {
    warps_ = partial_ = 0;
    for (std::uint32_t i = 0; i < octets_per_row && warps >> 8 * i != 0; ++i) {
      update(i);
      const Octet masks = octets(masks_)[i];
      const Octet bit = octets(lane_bit)[0];
      // A warp's bit in the first byte if it has some lanes, and in the second if it lacks some.
      Octet bits = (Octet(masks != 0) & bit) | (Octet(masks != all_lanes) & bit << 8);
      bits |= __builtin_shufflevector(bits, bits, 4, 5, 6, 7, 0, 1, 2, 3);
      bits |= __builtin_shufflevector(bits, bits, 2, 3, 0, 1, 6, 7, 4, 5);
      const std::uint32_t both = bits[0] | bits[1];
      warps_ |= (both & 0xff) << 8 * i;
      partial_ |= (both & both >> 8) << 8 * i;
    }
  }

  Row masks_;  // with an initialiser, GCC would clear it before each copy
  // Each has a bit per warp: `warps_` if the warp has any lanes in the set, `partial_` if it has some but not all.
  std::uint32_t warps_ = 0;
  std::uint32_t partial_ = 0;
};

}  // namespace ptxemu::emulator
