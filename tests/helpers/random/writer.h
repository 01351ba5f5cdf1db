// Writing a function's body from patterns, on registers that are picked at random.
#pragma once

#include <cstdint>
#include <map>
#include <random>
#include <string>
#include <string_view>
#include <vector>

namespace ptxemu::test {

// The standard's distributions differ between libraries, but its engines do not.
class Rng {
 public:
  explicit Rng(std::uint64_t seed) : engine_(seed) {}

  std::uint32_t below(std::size_t bound) { return static_cast<std::uint32_t>(engine_() % bound); }
  std::uint32_t from(std::uint32_t least, std::uint32_t most) { return least + below(most - least + 1); }
  bool one_in(std::uint32_t odds) { return below(odds) == 0; }
  const auto& pick(const auto& choices) { return choices[below(choices.size())]; }

 private:
  std::mt19937_64 engine_;
};

// A pattern is PTX with these placeholders:
//   $p $b $h $r $d $q   a register that has been written: a predicate, or one of 8, 16, 32, 64 or 128 bits
//   $P $B $H $R $D $Q   a result: a new register, or one that is overwritten
//   $i $k $n            $r or a constant; any constant; one below 32
//   $0 to $4, $5 to $9  a 32-bit, or 64-bit, temporary that lasts for the pattern
class BodyWriter {
 public:
  // For each letter, the registers that are written on every path to here.
  using Pools = std::map<char, std::vector<std::string>>;

  // `capacities` bounds each pool, and so the register pressure.
  BodyWriter(Rng& rng, std::map<char, std::uint32_t> capacities) : rng_(rng), capacities_(std::move(capacities)) {}

  // Results join the pools, unless `guarded`: then they are old registers, and each instruction gets a guard.
  void write(std::string_view pattern, bool guarded = false);
  void write_label(std::string_view label);
  // Makes the function's result depend on a register.
  void observe(const std::string& reg);
  void observe_all();

  // A new register that is in no pool.
  std::string new_register(char letter);
  std::string new_label();
  // A register from a pool, which is filled if it is empty.
  std::string source(char letter);
  void offer(char letter, std::string reg);

  // Runs `write_region`, whose new registers are not written on the paths around it.
  void in_region(const auto& write_region) {
    Pools outer = pools_;
    write_region();
    if (rng_.one_in(2)) observe(source('r'));
    pools_ = std::move(outer);
  }

  std::uint32_t instructions() const { return instructions_; }
  // The body, with the registers' declarations.
  std::string text() const;

 private:
  std::string expand(std::string_view instruction, std::map<char, std::string>& temporaries, bool guarded);
  std::string result(char letter, const std::vector<std::string>& taken, bool guarded);

  Rng& rng_;
  std::map<char, std::uint32_t> capacities_;
  std::map<char, std::uint32_t> counts_;
  Pools pools_;
  std::string body_;
  std::uint32_t instructions_ = 0;
  std::uint32_t labels_ = 0;
};

// "b32" for 'r'.
std::string_view type_of_letter(char letter);

}  // namespace ptxemu::test
