// For each primitive, how unwritten bits propagate through it.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string_view>

#include "emulator/machine/op.h"

namespace ptxemu::sanitizer {

using LaneValues = emulator::LaneFunction::LaneValues;

// For an op with a lane function, maps one lane's source values and their unknown bits to the unknown bits of the
// results. It must be conservative: it marks every bit that any value of the unknown bits could change.
using BitRule = LaneValues (*)(const emulator::Op& op, const LaneValues& values, const LaneValues& unknown);

struct ShadowRule {
  enum class Kind : std::uint8_t {
    // The results depend on the lane's own data sources, as `bits` says. Without `bits`, any taint taints all results.
    compute,
    // Each result is a copy of the corresponding source.
    copy,
    // The results take the taint of the bytes that are accessed, and memory takes the taint of stored data.
    load,
    store,
    atomic,
    exchange,
    memory_copy,
    // Each lane's results depend on other lanes.
    shuffle,
    ballot,
    reduce,
    transpose,
    multiply,
    accumulate,
  };
  // How a lane's accesses correspond to the bytes of its data.
  enum class AccessLayout : std::uint8_t {
    whole,
    // Several accesses cover the data's bytes in order.
    pieces,
    // The layouts of ldmatrix and stmatrix.
    matrix_rows,
    matrix_columns,
  };
  // How an op uses a source. In every role except the first three, the source must have been written.
  enum class Role : char {
    data = 'd',
    // Data that the result only keeps, so that the op does not count as its first reader.
    kept = 'k',
    unused = '-',
    address = 'a',
    control = 'c',
    driver_argument = 'x',
    global_data = 'g',
  };

  Kind kind = Kind::compute;
  // One Role character for each source. The last one also applies to any further sources.
  std::string_view roles = "d";
  AccessLayout layout = AccessLayout::whole;
  BitRule bits = nullptr;
  // How many of its first sources the op merely rearranges, provided that the others are literals or predicates.
  std::uint8_t moved_sources = 0;

  Role role_of(std::size_t source) const { return static_cast<Role>(roles[std::min(source, roles.size() - 1)]); }
};

// Returns nothing for a primitive without a rule. That is a bug, which the tests catch.
std::optional<ShadowRule> shadow_rule_of(emulator::Primitive primitive);

}  // namespace ptxemu::sanitizer
