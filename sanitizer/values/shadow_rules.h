// For each primitive, how bits that were never written pass through it.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string_view>

#include "emulator/machine/op.h"

namespace ptxemu::sanitizer {

using Values = emulator::LaneFunction::Values;

// For an op that has a lane function: given one lane's sources and their unknown bits, the unknown bits of its results.
// It must cover every bit that some values of the unknown bits would change.
using BitRule = Values (*)(const emulator::Op& op, const Values& values, const Values& unknown);

struct ShadowRule {
  enum class Kind : std::uint8_t {
    // The results come from the lane's own data: as `bits` says, or else all of them from any of it.
    compute,
    // Each result is its source.
    copy,
    // The results take the bytes that are accessed, and a store's data goes to memory.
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
  enum class Layout : std::uint8_t {
    whole,
    // Several accesses take them in turn.
    pieces,
    // Those of ldmatrix and stmatrix.
    matrix_rows,
    matrix_columns,
  };
  // What a source is to its op. Any but the first two must have been written.
  enum class Role : char {
    data = 'd',
    unused = '-',
    address = 'a',
    control = 'c',
    driver_argument = 'x',
    global_data = 'g',
  };

  Kind kind = Kind::compute;
  // A Role for each source. The last stands for any further ones too.
  std::string_view roles = "d";
  Layout layout = Layout::whole;
  BitRule bits = nullptr;

  Role role_of(std::size_t source) const { return static_cast<Role>(roles[std::min(source, roles.size() - 1)]); }
};

// Nothing for a primitive that has been given no rule, which is a bug that the tests find.
std::optional<ShadowRule> shadow_rule_of(emulator::Primitive primitive);

}  // namespace ptxemu::sanitizer
