#include "sanitizer/values/products.h"

#include <vector>

#include "emulator/instructions/matrix/multiply.h"
#include "emulator/instructions/matrix/warpgroup.h"

namespace ptxemu::sanitizer {
namespace {

using emulator::Fragment;

// Calls `visit(lane, register, bits, place)` for each element of a fragment.
template <class Visitor>
void for_each_element(const Fragment& fragment, Visitor visit) {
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

// The taint of each row of a fragment, or of each element.
std::vector<Taint> gather(const WarpValues& values, const ShadowOperand* operands, const Fragment& fragment,
                          bool by_element) {
  std::vector<Taint> taints(std::size_t{fragment.rows} * (by_element ? fragment.columns : 1));
  for_each_element(fragment,
                   [&](std::uint32_t lane, std::uint32_t reg, std::uint64_t bits, emulator::MatrixIndex place) {
                     const Taint taint = values.read(operands[reg], lane);
                     if ((taint.bits & bits) != 0)
                       taints[by_element ? place.row * fragment.columns + place.column : place.row] = taint;
                   });
  return taints;
}

void add_metadata(std::span<Taint> rows, const WarpValues& values, const ShadowOperand& metadata, const Fragment& a,
                  std::uint32_t selector) {
  for (std::uint32_t row = 0; row < a.rows; ++row) {
    for (std::uint32_t chunk = 0; chunk < emulator::sparse_chunks_of(a); ++chunk) {
      const auto [lane, shift] = emulator::metadata_field(a, selector, row, chunk);
      if (const Taint taint = values.read(metadata, lane); (taint.bits >> shift & 15) != 0) rows[row] = taint;
    }
  }
}

}  // namespace

void multiply(const CollectiveLanes& group) {
  const WarpValues values = group.of(*emulator::SetBits(group.lanes));
  const TaintRule& rule = values.rule;
  const auto mma = rule.op->settings.as<emulator::Multiplication>();
  const ShadowOperand* const b = rule.data.data() + mma.a.registers();
  std::vector<Taint> rows = gather(values, rule.data.data(), mma.a, false);
  const std::vector<Taint> columns = gather(values, b, mma.b, false);
  const std::vector<Taint> sums = gather(values, b + mma.b.registers(), mma.c, true);
  if (mma.product.stored != mma.product.k) add_metadata(rows, values, rule.data.back(), mma.a, mma.selector);

  std::vector<emulator::Lanes<Taint>> results(rule.results.size());
  for_each_element(mma.d, [&](std::uint32_t lane, std::uint32_t reg, std::uint64_t bits, emulator::MatrixIndex place) {
    // When several products are stacked, their B matrices are stacked too.
    const std::uint32_t column = place.row / mma.product.m * mma.product.n + place.column;
    for (const Taint& taint : {rows[place.row], columns[column], sums[place.row * mma.c.columns + place.column]}) {
      if (taint.bits != 0) results[reg][lane].add(bits, taint.origin.computed());
    }
  });
  for (std::size_t reg = 0; reg < results.size(); ++reg) {
    for (const std::uint32_t lane : emulator::SetBits(group.lanes))
      values.write(rule.results[reg], lane, results[reg][lane]);
  }
}

void accumulate(const CollectiveLanes& group) {
  const std::uint32_t lane = *emulator::SetBits(group.lanes);
  const WarpValues values = group.of(lane);
  const auto source = [&](emulator::ProductSourceIndex index) { return &values.rule.data[index - emulator::scale_d]; };
  if (values.value_of(*source(emulator::scale_d), lane, group.registers) == 0) values.clean_results(group.lanes);
  if (values.tainted(values.rule.reads) == 0) return;

  const auto& product = values.rule.op->settings.as<emulator::GroupProduct>();
  std::vector<Taint> rows(emulator::rows_per_warp);
  if (source(emulator::a_operand) != &values.rule.data.back())
    rows = gather(values, source(emulator::a_operand), product.a, false);
  if (product.tile.stored != product.tile.k)
    add_metadata(rows, values, *source(emulator::metadata), product.a, product.selector);
  taint_accumulators(values, true, rows);
}

void taint_accumulators(const WarpValues& values, bool by_rows, std::span<const Taint> lines) {
  const auto& product = values.rule.op->settings.as<emulator::GroupProduct>();
  const Fragment tile{Fragment::Layout::sum, emulator::element_bits(product.tile.d), emulator::rows_per_warp,
                      emulator::tile_columns};
  for (std::uint32_t index = 0; index < values.rule.results.size() / tile.registers(); ++index) {
    for_each_element(tile, [&](std::uint32_t lane, std::uint32_t reg, std::uint64_t bits, emulator::MatrixIndex place) {
      const Taint& line = lines[by_rows ? place.row : index * tile.columns + place.column];
      if (line.bits == 0) return;
      const ShadowOperand& result = values.rule.results[index * tile.registers() + reg];
      Taint taint = values.read(result, lane);
      taint.add(bits, line.origin.computed());
      values.write(result, lane, taint);
    });
  }
}

}  // namespace ptxemu::sanitizer
