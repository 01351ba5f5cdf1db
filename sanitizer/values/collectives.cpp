#include "sanitizer/values/collectives.h"

#include <algorithm>
#include <array>
#include <vector>

#include "emulator/instructions/matrix/multiply.h"
#include "emulator/semantics/shuffle.h"

namespace ptxemu::sanitizer {
namespace {

using Kind = TaintRule::Kind;

constexpr std::uint64_t everything = ~std::uint64_t{0};

Lanes<Taint> first_sources(const CollectiveLanes& group) {
  Lanes<Taint> taints;
  for (const std::uint32_t lane : SetBits(group.lanes)) {
    const WarpValues values = group.of(lane);
    taints[lane] = values.read(values.flow.sources.front(), lane);
  }
  return taints;
}

auto shuffle_of(const isa::Mnemonic& mnemonic) {
  return mnemonic.has("up")     ? emulator::shuffle_source<emulator::ShuffleMode::up>
         : mnemonic.has("down") ? emulator::shuffle_source<emulator::ShuffleMode::down>
         : mnemonic.has("bfly") ? emulator::shuffle_source<emulator::ShuffleMode::butterfly>
                                : emulator::shuffle_source<emulator::ShuffleMode::index>;
}

void shuffle(const CollectiveLanes& group) {
  const Lanes<Taint> offered = first_sources(group);
  const auto source_of =
      shuffle_of(group.program.instructions[group.sites[*SetBits(group.lanes)]].instruction->mnemonic);
  for (const std::uint32_t lane : SetBits(group.lanes)) {
    const WarpValues values = group.of(lane);
    const TaintRule& flow = values.flow;
    Taint choice;
    std::array<std::uint32_t, 2> controls{};
    for (std::size_t i = 0; i < controls.size(); ++i) {
      controls[i] = static_cast<std::uint32_t>(values.value_of(flow.sources[i + 1], lane, group.registers));
      const Taint taint = values.read(flow.sources[i + 1], lane);
      if ((taint.bits & 0x1f1f) != 0) choice.add(everything, taint.origin);
    }
    const std::uint32_t from = source_of(lane, controls[0], controls[1]).lane;
    Taint taken = offered[from];
    if ((group.lanes & lane_bit[from]) == 0) taken = {everything, values.first_read(lane, isa::Space::generic, from)};
    values.write(flow.results.front(), lane, choice.bits != 0 ? choice : taken);
    if (flow.results.size() > 1) values.write(flow.results.back(), lane, choice);
  }
}

void combine(const CollectiveLanes& group, bool bit_for_each_lane) {
  const Lanes<Taint> offered = first_sources(group);
  for (const std::uint32_t lane : SetBits(group.lanes)) {
    Taint result;
    for (const std::uint32_t member : SetBits(group.lanes & group.members[lane])) {
      if (offered[member].bits != 0)
        result.add(bit_for_each_lane ? lane_bit[member] : everything, offered[member].origin);
    }
    const WarpValues values = group.of(lane);
    for (const Field& field : values.flow.results) values.write(field, lane, result);
  }
}

void transpose(const CollectiveLanes& group) {
  const Lanes<Taint> offered = first_sources(group);
  Lanes<Taint> results;
  for (std::uint32_t lane = 0; lane < warp_size; ++lane) {
    for (std::uint32_t byte = 0; byte < 4; ++byte) {
      const MatrixByte to = place_in_matrix(lane / 4, lane % 4 * 4 + byte, true);
      const std::uint64_t bits = offered[lane].bits >> 8 * byte & 0xff;
      if (bits != 0) results[to.lane].add(bits << 8 * to.byte, offered[lane].origin);
    }
  }
  for (const std::uint32_t lane : SetBits(group.lanes)) {
    group.of(lane).write(group.of(lane).flow.results.front(), lane, results[lane]);
  }
}

// Calls `visit(lane, register, bits, place)` for each element of a fragment.
template <class Visitor>
void for_each_element(const emulator::Fragment& fragment, Visitor visit) {
  for (std::uint32_t index = 0; index < fragment.per_lane(); ++index) {
    const std::uint32_t shift = fragment.bits < 32 ? index * fragment.bits % 32 : 0;
    const emulator::MatrixIndex offset = fragment.of_index(index);
    for (std::uint32_t lane = 0; lane < warp_size; ++lane) {
      const emulator::MatrixIndex first = fragment.of_lane(lane);
      visit(lane, index / fragment.per_register(), bit_range(shift, fragment.bits),
            emulator::MatrixIndex{first.row + offset.row, first.column + offset.column});
    }
  }
}

// An element of the result depends on a row of A, a column of B and an element of C. A partial tile leaves the rest of
// those unwritten, and does not store what comes of them.
void multiply(const CollectiveLanes& group) {
  const WarpValues values = group.of(*SetBits(group.lanes));
  const TaintRule& flow = values.flow;
  const auto mma = flow.collective->settings.as<emulator::Multiplication>();
  const std::vector<isa::Operand>& operands = group.program.instructions[values.site].instruction->operands;

  const Field* fields = flow.sources.data();
  const auto gather_taint = [&](std::size_t operand, const emulator::Fragment& fragment, bool by_element) {
    std::vector<Taint> taints(std::size_t{fragment.rows} * (by_element ? fragment.columns : 1));
    for_each_element(fragment,
                     [&](std::uint32_t lane, std::uint32_t reg, std::uint64_t bits, emulator::MatrixIndex place) {
                       const Taint taint = values.read(fields[reg], lane);
                       if ((taint.bits & bits) != 0)
                         taints[by_element ? place.row * fragment.columns + place.column : place.row] = taint;
                     });
    fields += operands[operand].terms.size();
    return taints;
  };
  const std::vector<Taint> rows = gather_taint(1, mma.a, false);
  const std::vector<Taint> columns = gather_taint(2, mma.b, false);
  const std::vector<Taint> sums = gather_taint(3, mma.c, true);

  std::vector<Lanes<Taint>> results(flow.results.size());
  for_each_element(mma.d, [&](std::uint32_t lane, std::uint32_t reg, std::uint64_t bits, emulator::MatrixIndex place) {
    // Where several products are stacked, so are their Bs.
    const std::uint32_t column = place.row / mma.product.m * mma.product.n + place.column;
    for (const Taint* taint : {&rows[place.row], &columns[column], &sums[place.row * mma.c.columns + place.column]}) {
      if (taint->bits != 0) results[reg][lane].add(bits, taint->origin);
    }
  });
  for (std::size_t reg = 0; reg < results.size(); ++reg) {
    for (const std::uint32_t lane : SetBits(group.lanes)) values.write(flow.results[reg], lane, results[reg][lane]);
  }
}

// A wgmma leaves its accumulators as tainted as they were, unless its one predicate, scale-d, says not to use them.
void accumulate(const CollectiveLanes& group) {
  const std::uint32_t lane = *SetBits(group.lanes);
  const WarpValues values = group.of(lane);
  const Field& scale = *std::ranges::find_if(values.flow.sources, &Field::is_predicate);
  if (values.value_of(scale, lane, group.registers) == 0) values.clean_results(group.lanes);
}

}  // namespace

void run_collective(const CollectiveLanes& gathering) {
  const auto for_each_site = [&](auto visit) {
    for (LaneMask left = gathering.lanes; left != 0;) {
      const LaneMask here = left & emulator::lanes_holding(gathering.sites, gathering.sites[*SetBits(left)]);
      visit(gathering.of(*SetBits(here)), here);
      left &= ~here;
    }
  };
  LaneMask tainted = 0;
  for_each_site(
      [&](const WarpValues& values, LaneMask lanes) { tainted |= values.tainted(values.flow.reads) & lanes; });
  const Kind kind = gathering.of(*SetBits(gathering.lanes)).flow.kind;
  if (kind == Kind::accumulate) return accumulate(gathering);
  if (kind == Kind::shuffle && (tainted != 0 || gathering.lanes != all_lanes)) return shuffle(gathering);
  if (tainted != 0) {
    if (kind == Kind::ballot || kind == Kind::reduce) return combine(gathering, kind == Kind::ballot);
    if (kind == Kind::transpose) return transpose(gathering);
    if (kind == Kind::multiply) return multiply(gathering);
  }
  for_each_site([](const WarpValues& values, LaneMask lanes) { values.clean_results(lanes); });
}

}  // namespace ptxemu::sanitizer
