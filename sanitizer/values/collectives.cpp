#include "sanitizer/values/collectives.h"

#include <algorithm>
#include <array>

#include "emulator/semantics/shuffle.h"
#include "sanitizer/values/products.h"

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
