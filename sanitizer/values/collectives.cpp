#include "sanitizer/values/collectives.h"

#include <algorithm>
#include <array>
#include <vector>

#include "emulator/instructions/matrix/multiply.h"
#include "emulator/semantics/shuffle.h"

namespace ptxemu::sanitizer {
namespace {

using Kind = ShadowRule::Kind;

constexpr std::uint64_t everything = ~std::uint64_t{0};

emulator::Lanes<Taint> first_sources(const CollectiveLanes& group) {
  emulator::Lanes<Taint> taints;
  for (const std::uint32_t lane : emulator::SetBits(group.lanes)) {
    const WarpValues values = group.of(lane);
    taints[lane] = values.read(values.rule.data.front(), lane);
  }
  return taints;
}

auto shuffle_of(emulator::Primitive primitive) {
  using enum emulator::ShuffleMode;
  switch (primitive) {
    case emulator::Primitive::shuffle_up: return &emulator::shuffle_source<up>;
    case emulator::Primitive::shuffle_down: return &emulator::shuffle_source<down>;
    case emulator::Primitive::shuffle_butterfly: return &emulator::shuffle_source<butterfly>;
    default: return &emulator::shuffle_source<index>;
  }
}

void shuffle(const CollectiveLanes& group) {
  const emulator::Lanes<Taint> offered = first_sources(group);
  const auto source_of = shuffle_of(group.rules[*emulator::SetBits(group.lanes)]->op->semantics.primitive);
  for (const std::uint32_t lane : emulator::SetBits(group.lanes)) {
    const WarpValues values = group.of(lane);
    const TaintRule& rule = values.rule;
    Taint choice;
    std::array<std::uint32_t, 2> controls{};
    for (std::size_t i = 0; i < controls.size(); ++i) {
      controls[i] = static_cast<std::uint32_t>(values.value_of(rule.data[i + 1], lane, group.registers));
      const Taint taint = values.read(rule.data[i + 1], lane);
      if ((taint.bits & 0x1f1f) != 0) choice.add(everything, taint.origin.computed());
    }
    const std::uint32_t from = source_of(lane, controls[0], controls[1]).lane;
    Taint taken = offered[from];
    if ((group.lanes & emulator::lane_bit[from]) == 0)
      taken = {everything, values.first_read(lane, isa::Space::generic, from)};
    values.write(rule.results.front(), lane, choice.bits != 0 ? choice : taken);
    values.write(rule.results.back(), lane, choice);
  }
}

void combine(const CollectiveLanes& group, bool bit_for_each_lane) {
  const emulator::Lanes<Taint> offered = first_sources(group);
  for (const std::uint32_t lane : emulator::SetBits(group.lanes)) {
    Taint result;
    for (const std::uint32_t member : emulator::SetBits(group.lanes & group.members[lane])) {
      if (offered[member].bits != 0)
        result.add(bit_for_each_lane ? emulator::lane_bit[member] : everything, offered[member].origin.computed());
    }
    const WarpValues values = group.of(lane);
    for (const ShadowOperand& operand : values.rule.results) values.write(operand, lane, result);
  }
}

void transpose(const CollectiveLanes& group) {
  const emulator::Lanes<Taint> offered = first_sources(group);
  emulator::Lanes<Taint> results;
  for (std::uint32_t lane = 0; lane < isa::warp_size; ++lane) {
    for (std::uint32_t byte = 0; byte < 4; ++byte) {
      const MatrixByte to = place_in_matrix(lane / 4, lane % 4 * 4 + byte, true);
      const std::uint64_t bits = offered[lane].bits >> 8 * byte & 0xff;
      if (bits != 0) results[to.lane].add(bits << 8 * to.byte, offered[lane].origin);
    }
  }
  for (const std::uint32_t lane : emulator::SetBits(group.lanes)) {
    group.of(lane).write(group.of(lane).rule.results.front(), lane, results[lane]);
  }
}

// Calls `visit(lane, register, bits, place)` for each element of a fragment.
template <class Visitor>
void for_each_element(const emulator::Fragment& fragment, Visitor visit) {
  for (std::uint32_t index = 0; index < fragment.per_lane(); ++index) {
    const std::uint32_t shift = fragment.bits < 32 ? index * fragment.bits % 32 : 0;
    const emulator::MatrixIndex offset = fragment.of_index(index);
    for (std::uint32_t lane = 0; lane < isa::warp_size; ++lane) {
      const emulator::MatrixIndex first = fragment.of_lane(lane);
      visit(lane, index / fragment.per_register(), bit_range(shift, fragment.bits),
            emulator::MatrixIndex{first.row + offset.row, first.column + offset.column});
    }
  }
}

// An element of the result depends on a row of A, a column of B and an element of C. This precision is needed because a
// partial tile leaves some of those unwritten, and does not store the affected results.
void multiply(const CollectiveLanes& group) {
  const WarpValues values = group.of(*emulator::SetBits(group.lanes));
  const TaintRule& rule = values.rule;
  const auto mma = rule.op->settings.as<emulator::Multiplication>();

  const ShadowOperand* operands = rule.data.data();
  const auto gather_taint = [&](const emulator::Fragment& fragment, bool by_element) {
    std::vector<Taint> taints(std::size_t{fragment.rows} * (by_element ? fragment.columns : 1));
    for_each_element(fragment,
                     [&](std::uint32_t lane, std::uint32_t reg, std::uint64_t bits, emulator::MatrixIndex place) {
                       const Taint taint = values.read(operands[reg], lane);
                       if ((taint.bits & bits) != 0)
                         taints[by_element ? place.row * fragment.columns + place.column : place.row] = taint;
                     });
    operands += fragment.registers();
    return taints;
  };
  const std::vector<Taint> rows = gather_taint(mma.a, false);
  const std::vector<Taint> columns = gather_taint(mma.b, false);
  const std::vector<Taint> sums = gather_taint(mma.c, true);

  std::vector<emulator::Lanes<Taint>> results(rule.results.size());
  for_each_element(mma.d, [&](std::uint32_t lane, std::uint32_t reg, std::uint64_t bits, emulator::MatrixIndex place) {
    // When several products are stacked, their B matrices are stacked too.
    const std::uint32_t column = place.row / mma.product.m * mma.product.n + place.column;
    for (const Taint* taint : {&rows[place.row], &columns[column], &sums[place.row * mma.c.columns + place.column]}) {
      if (taint->bits != 0) results[reg][lane].add(bits, taint->origin.computed());
    }
  });
  for (std::size_t reg = 0; reg < results.size(); ++reg) {
    for (const std::uint32_t lane : emulator::SetBits(group.lanes))
      values.write(rule.results[reg], lane, results[reg][lane]);
  }
}

// A wgmma keeps the taint of its accumulators, unless scale-d discards their values.
void accumulate(const CollectiveLanes& group) {
  const std::uint32_t lane = *emulator::SetBits(group.lanes);
  const WarpValues values = group.of(lane);
  const ShadowOperand& scale = values.rule.data.front();
  if (values.value_of(scale, lane, group.registers) == 0) values.clean_results(group.lanes);
}

}  // namespace

void run_collective(const CollectiveLanes& group) {
  const auto for_each_instruction = [&](auto visit) {
    for (emulator::LaneMask left = group.lanes; left != 0;) {
      emulator::LaneMask here = 0;
      for (const std::uint32_t lane : emulator::SetBits(left))
        here |= group.rules[lane] == group.rules[*emulator::SetBits(left)] ? emulator::lane_bit[lane] : 0;
      visit(group.of(*emulator::SetBits(here)), here);
      left &= ~here;
    }
  };
  emulator::LaneMask tainted = 0;
  for_each_instruction([&](const WarpValues& values, emulator::LaneMask lanes) {
    tainted |= values.tainted(values.rule.reads) & lanes;
  });
  const Kind kind = group.of(*emulator::SetBits(group.lanes)).rule.shadow.kind;
  if (kind == Kind::accumulate) return accumulate(group);
  if (kind == Kind::shuffle && (tainted != 0 || group.lanes != emulator::all_lanes)) return shuffle(group);
  if (tainted != 0) {
    if (kind == Kind::ballot || kind == Kind::reduce) return combine(group, kind == Kind::ballot);
    if (kind == Kind::transpose) return transpose(group);
    if (kind == Kind::multiply) return multiply(group);
  }
  for_each_instruction([](const WarpValues& values, emulator::LaneMask lanes) { values.clean_results(lanes); });
}

}  // namespace ptxemu::sanitizer
