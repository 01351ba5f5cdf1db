// mma, dense and sparse, and wmma.mma.
#include "emulator/instructions/matrix/multiply.h"

#include <algorithm>
#include <array>
#include <utility>

#include "emulator/instructions/arithmetic/common.h"
#include "emulator/instructions/decoders.h"

namespace ptxemu::emulator {
namespace {

using isa::Type;
using Layout = Fragment::Layout;
using tensor_core::Product;

void multiply_in_warp(const Multiplication& mma, const Op& op, RegisterFile& file, std::uint32_t warp) {
  const Product& product = mma.product;
  std::array<std::uint64_t, tensor_core::max_elements> a, b, sums;
  const Slot* b_slots = op.sources.data() + mma.a.registers();
  gather(file, warp, mma.a, op.sources.data(), a.data());
  gather(file, warp, mma.b, b_slots, b.data());
  gather(file, warp, mma.c, b_slots + mma.b.registers(), sums.data());

  std::array<std::uint8_t, tensor_core::max_elements> columns;
  find_columns(mma.a, product.k, file.row(warp, op.sources.back()), mma.selector, columns.data());

  for (std::uint32_t row = 0; row < mma.d.rows; row += product.m) {
    tensor_core::multiply(product, {&a[row * product.k], columns.data(), &b[row * product.k], &sums[row * product.n]});
  }
  scatter(file, warp, mma.d, op.results.data(), sums.data());
}

void run_multiplication(const Op& op, BlockState& block, const LaneSet& lanes) {
  const auto& mma = op.settings.as<Multiplication>();
  for (const std::uint32_t warp : lanes.warps()) {
    require_whole_warp(lanes, warp);
    multiply_in_warp(mma, op, block.registers, warp);
  }
}

// Takes every modifier except the layouts.
Product take_product(Lowering& lowering) {
  Product product;
  const bool names_factors = lowering.instruction().mnemonic.types().size() == 4;
  product.d = lowering.take_type();
  if (names_factors) {
    product.a = lowering.take_type();
    product.b = lowering.take_type();
  }
  product.c = lowering.take_type();

  const MatrixShape shape = take_shape(lowering);
  product.m = shape.m;
  product.n = shape.n;
  product.k = product.a == Type::b1 ? shape.k / 32 : shape.k;
  product.stored = lowering.take("sp") || lowering.take("sp::ordered_metadata") ? product.k / 2 : product.k;

  const bool is_wmma = lowering.instruction().opcode == isa::Opcode::wmma;
  product.summation = tensor_core::summation_on(lowering.module().sm(), isa::bits_of(product.a), shape.k, is_wmma);
  product.rounding = take_rounding(lowering).value_or(Rounding::nearest_even);
  product.satfinite = lowering.take("satfinite");
  if (lowering.take("popc")) product.exclusive_or = take_connective(lowering) == Connective::exclusive;
  return product;
}

Multiplication in_tiles(const Product& product) {
  return {.product = product,
          .d = {Layout::sum, element_bits(product.d), product.m, product.n},
          .a = {Layout::a, element_bits(product.a), product.m, product.stored},
          .b = {Layout::b, element_bits(product.b), product.n, product.k},
          .c = {Layout::sum, element_bits(product.c), product.m, product.n}};
}

Multiplication in_quads(const Product& product, bool a_by_rows, bool b_by_rows) {
  const auto sum = [](Type type) {
    return Fragment{type == Type::f32 ? Layout::quad_f32_sum : Layout::quad_rows, element_bits(type), 32, 8};
  };
  const auto factor = [](bool along_k) {
    return Fragment{along_k ? Layout::quad_rows : Layout::quad_columns, 16, 32, 4};
  };
  return {product, sum(product.d), factor(a_by_rows), factor(!b_by_rows), sum(product.c)};
}

// A wmma fragment's layout is the same whether the matrix was row- or column-major in memory.
void decode_multiplication(Lowering& lowering) {
  lowering.take("mma");
  const auto is_kind = [](std::string_view word) { return word.starts_with("kind::"); };
  if (std::ranges::any_of(lowering.untaken(), is_kind)) lowering.unsupported("Blackwell's kinds are not emulated");
  const Product product = take_product(lowering);
  const bool a_by_rows = take_row_major(lowering);
  const bool b_by_rows = take_row_major(lowering);
  const bool quads = product.a == Type::f16 && product.k == 4;
  Multiplication mma = quads ? in_quads(product, a_by_rows, b_by_rows) : in_tiles(product);

  // A wmma fragment of f16 factors repeats its first registers, so only those are read.
  Slots sources;
  for (const auto& [operand, fragment] : {std::pair(1, mma.a), std::pair(2, mma.b), std::pair(3, mma.c)}) {
    for (std::uint32_t i = 0; i < fragment.registers(); ++i) sources.push_back(lowering.source(operand, i));
  }
  if (product.stored != product.k) {
    sources.push_back(lowering.source(4));
    mma.selector = immediate(lowering, 5).value_or(0);
  }
  emit_for_warp(lowering, {Primitive::mma, compiled_for<&run_multiplication>(lowering.host())}, lowering.results(0),
                sources, Settings(mma));
}

}  // namespace

Decoders matrix_product_decoders() {
  static constexpr auto decoders = std::to_array<Decoder>({
      {Opcode::mma, decode_multiplication},
      {Opcode::wmma, decode_multiplication, [](const isa::Instruction& wmma) { return !wmma.memory.warp_wide; }},
  });
  return decoders;
}

}  // namespace ptxemu::emulator
