// An mbarrier object, encoded in its eight bytes of shared memory as machine code builds and reads it.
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
    barrier.expected_ = barrier.pending_ = -arrivals;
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

  // Only two bits are redundant, so some garbage looks valid. Zeros do not.
  bool is_valid() const {
    return (expects_none_ != 0) == (expected_ == 0) && transactions() >= -std::int32_t{most} - 1 &&
           transactions() <= std::int32_t{most};
  }
  std::uint32_t pending() const { return -static_cast<std::uint32_t>(pending_) & most; }
  std::int32_t transactions() const { return static_cast<std::int32_t>(transactions_ << 10U) >> 10; }
  bool phase() const { return phase_ != 0; }
  bool has_completed(bool parity) const { return phase() != parity; }

  void add_transactions(std::int32_t count) {
    transactions_ += static_cast<std::uint32_t>(count);
    advance_if_complete();
  }
  void arrive(std::uint32_t count, bool drop) {
    if (drop) expected_ += count;
    expects_none_ = expected_ == 0 ? 1 : 0;
    pending_ += count;
    advance_if_complete();
  }

 private:
  void advance_if_complete() {
    if (pending_ != 0 || transactions_ != 0) return;
    phase_ ^= 1;
    pending_ = expected_;
  }

  // The counts of arrivals are negated, and all three counts are in two's complement.
  std::uint64_t expects_none_ : 1 = 0;
  std::uint64_t expected_ : 20 = 0;
  std::uint64_t transactions_ : 22 = 0;
  std::uint64_t pending_ : 20 = 0;
  std::uint64_t phase_ : 1 = 0;
};

}  // namespace ptxemu::emulator
