// Arrays of numbers: what a buffer starts with, or should end with.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <variant>
#include <vector>

#include "isa/types.h"
#include "memory/element.h"

namespace ptxemu::memory {

using Bytes = std::vector<std::byte>;

inline constexpr std::uint64_t largest_array = std::uint64_t{4} << 30;  // in bytes

// A view of typed elements that something else owns.
struct ArrayView {
  isa::Type type = isa::Type::u8;
  std::span<const std::byte> bytes;

  std::uint64_t count() const { return bytes.size() / isa::bytes_of(type); }
  std::uint64_t operator[](std::uint64_t index) const;
};

// A generated array keeps only its generator until it is written, so that its elements are never in memory twice.
// The factories throw support::Error.
class TypedArray {
 public:
  // Little-endian.
  static TypedArray of_bytes(isa::Type type, Bytes bytes);
  // The bytes must outlive it and its copies.
  static TypedArray borrowing(isa::Type type, std::span<const std::byte> bytes);
  static TypedArray filled(isa::Type type, std::uint64_t count, Number value);
  // 0, 1, 2 and so on; integers wrap, and floats round.
  static TypedArray iota(isa::Type type, std::uint64_t count);
  // The generator is part of the launch-file format, so it never changes: docs/launch-file.md defines it.
  static TypedArray random(isa::Type type, std::uint64_t count, std::uint64_t seed, bool both_signs = false);

  isa::Type type() const { return type_; }
  std::uint64_t count() const { return count_; }
  std::uint64_t size() const { return count_ * isa::bytes_of(type_); }

  bool is_all_zeros() const;
  // Unset unless it is random.
  std::optional<std::uint64_t> seed() const;
  // A random array with another seed.
  TypedArray with_seed(std::uint64_t seed) const;

  // `zeroed` must be size() bytes of zeros. An array of zeros skips the write, and so commits no pages.
  void write_to(std::span<std::byte> zeroed) const;
  Bytes bytes() const;

  // The type is what a file or a NumPy array happened to hold, and not the user's choice.
  bool type_is_from_file = false;

 private:
  struct Constant {
    std::uint64_t bits;
  };
  struct Iota {};
  struct Random {
    std::uint64_t seed;
    bool both_signs;
  };
  struct Listed {
    std::span<const std::byte> bytes;
    // Copies of the array share it. It is null if the bytes are borrowed.
    std::shared_ptr<const Bytes> owner;
  };
  using Contents = std::variant<Listed, Constant, Iota, Random>;

  TypedArray(isa::Type type, std::uint64_t count, Contents contents);

  isa::Type type_;
  std::uint64_t count_;
  Contents contents_;
};

// Adds the low `size` bytes of `bits`, lowest first.
void append_bits(Bytes& bytes, std::uint64_t bits, std::size_t size);
// "00ff" is the bytes 0 and 255. Throws support::Error.
Bytes parse_hex(std::string_view digits);

}  // namespace ptxemu::memory
