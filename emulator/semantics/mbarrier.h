// An mbarrier object, encoded in its eight bytes of shared memory.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

namespace ptxemu::emulator {

class Mbarrier {
 public:
  static constexpr std::uint32_t most = (1 << 20) - 1;

  static Mbarrier expecting(std::uint32_t arrivals) {
    Mbarrier barrier;
    barrier.expected_ = barrier.pending_ = arrivals;
    barrier.mark_ = valid_mark;
    return barrier;
  }
  // The state that an arrival returns is the whole object.
  static Mbarrier from_bits(std::uint64_t bits) { return std::bit_cast<Mbarrier>(bits); }
  std::uint64_t bits() const { return std::bit_cast<std::uint64_t>(*this); }
  static Mbarrier at(const std::byte* object) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, object, sizeof(bits));
    return from_bits(bits);
  }
  void store_to(std::byte* object) const { std::memcpy(object, this, sizeof(*this)); }

  // Only two bits are spare for the mark, so some garbage looks valid.
  bool is_valid() const { return mark_ == valid_mark; }
  std::uint32_t pending() const { return pending_; }
  std::int32_t transactions() const { return static_cast<std::int32_t>(transactions_ << 11U) >> 11; }
  bool phase() const { return phase_ != 0; }
  bool has_completed(bool parity) const { return phase() != parity; }

  void add_transactions(std::int32_t count) {
    transactions_ += static_cast<std::uint32_t>(count);
    advance_if_complete();
  }
  void arrive(std::uint32_t count, bool drop) {
    if (drop) expected_ -= count;
    pending_ -= count;
    advance_if_complete();
  }

 private:
  static constexpr std::uint64_t valid_mark = 2;

  void advance_if_complete() {
    if (pending_ != 0 || transactions_ != 0) return;
    phase_ ^= 1;
    pending_ = expected_;
  }

  std::uint64_t expected_ : 20 = 0;
  std::uint64_t pending_ : 20 = 0;
  std::uint64_t transactions_ : 21 = 0;  // two's complement
  std::uint64_t phase_ : 1 = 0;
  std::uint64_t mark_ : 2 = 0;
};

}  // namespace ptxemu::emulator
