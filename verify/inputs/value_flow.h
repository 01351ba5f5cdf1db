// A data-flow graph over a kernel's values, along which facts about them propagate.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "isa/types.h"

namespace ptxemu::verify {

class ValueFlow {
 public:
  using Value = std::uint32_t;

  enum class Pointerlike : std::uint8_t { no, by_its_width, surely };

  struct Facts {
    // Facts from how the value is produced.
    Pointerlike looks = Pointerlike::no;
    std::optional<isa::Type> made_as;         // a floating-point type
    std::optional<std::uint32_t> block_axis;  // it is that coordinate of %ctaid

    // Facts from how the value is used.
    bool pointer = false;  // an address is this plus an offset
    bool index = false;    // it goes into an address in another way
    bool integer = false;
    std::optional<isa::Type> used_as;      // a floating-point type
    std::vector<std::uint64_t> landmarks;  // constants that it is compared with
  };

  Value add();
  Facts& operator[](Value value) { return facts_[value]; }

  void copy(Value to, Value from) { edges_.push_back({Edge::Kind::copy, to, from}); }
  // The same number, or some of the same bits, in another width.
  void resize(Value to, Value from) { edges_.push_back({Edge::Kind::resize, to, from}); }
  // Either addend may be a pointer, and the other is then an offset.
  void sum(Value to, Value first, Value second);
  void compute(Value to, Value from) { edges_.push_back({Edge::Kind::compute, to, from}); }
  void add_landmark(Value value, std::uint64_t constant);

  void spread();

 private:
  struct Edge {
    enum class Kind : std::uint8_t { copy, resize, first_addend, second_addend, compute };

    Kind kind = Kind::copy;
    Value to = 0;
    Value from = 0;
    Value other_addend = 0;
  };

  // These return whether any fact changed.
  bool spread_forward(const Edge& edge);
  bool spread_backward(const Edge& edge);
  bool carries_pointer(const Edge& edge) const;

  std::vector<Facts> facts_;
  std::vector<Edge> edges_;
};

}  // namespace ptxemu::verify
