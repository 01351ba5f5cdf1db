// wgmma. Each warp computes its 16 rows of a product at issue. They reach the accumulators at once, since ptxas adds a
// wait wherever the code uses one early.
#include "emulator/instructions/matrix/warpgroup.h"

#include <fmt/core.h>

#include <array>
#include <utility>

#include "emulator/decode/program_builder.h"
#include "emulator/instructions/arithmetic/common.h"
#include "emulator/instructions/decoders.h"
#include "emulator/machine/fault.h"

namespace ptxemu::emulator {
namespace {

using isa::Type;
using tensor_core::Product;

// A warp's rows of A, or a tile's columns of B.
struct Factor {
  std::array<std::uint64_t, rows_per_warp * row_bytes> bits;
  tensor_core::Factors floats;
};

// One warp's rows of A.
struct Share {
  std::uint32_t warp = 0;
  Factor a;
  std::array<std::uint8_t, rows_per_warp * row_bytes> columns;  // of each element of `a`
};

using Tile = std::array<std::uint32_t, rows_per_warp * tile_columns>;  // the bits of D's elements, row by row
using TileRegisters = std::array<Row*, 4>;

// A lane holds two adjacent elements in each half of the rows, so each half is laid out in lane order.
Tile tile_in(const TileRegisters& registers, bool packed) {
  Tile tile;
  for (std::uint32_t half = 0; half < 2; ++half) {
    std::uint32_t* pairs = &tile[half * 2 * warp_size];
    const Row& even = *registers[packed ? half : 2 * half];
    const Row& odd = *registers[packed ? half : 2 * half + 1];
    for (std::uint32_t lane = 0; lane < warp_size; ++lane) {
      pairs[2 * lane] = packed ? even[lane] & 0xffff : even[lane];
      pairs[2 * lane + 1] = packed ? odd[lane] >> 16 : odd[lane];
    }
  }
  return tile;
}

void put_tile(const Tile& tile, const TileRegisters& registers, bool packed) {
  for (std::uint32_t half = 0; half < 2; ++half) {
    const std::uint32_t* pairs = &tile[half * 2 * warp_size];
    Row even;
    Row odd;
    for (std::uint32_t lane = 0; lane < warp_size; ++lane) {
      odd[lane] = pairs[2 * lane + 1];
      even[lane] = pairs[2 * lane] | (packed ? odd[lane] << 16 : 0);
    }
    copy_row(*registers[packed ? half : 2 * half], even);
    if (!packed) copy_row(*registers[2 * half + 1], odd);
  }
}

template <Type Sum>
void add_float_products(const Product& given, const Share& share, const Factor& b, Tile& tile) {
  // These constants let the compiler remove the per-element branches from the loops.
  const Product product{.n = tile_columns, .stored = given.stored, .d = Sum, .c = Sum, .summation = given.summation};
  for (std::uint32_t row = 0; row < rows_per_warp; ++row) {
    std::uint32_t* sums = &tile[row * tile_columns];
    tensor_core::Strip strip;
    for (std::uint32_t j = 0; j < tile_columns; ++j) strip[j] = tensor_core::value_of(product.d, sums[j]);
    tensor_core::add_products(product, share.a.floats, share.columns.data(), b.floats, row * product.stored,
                              (row + 1) * product.stored, 0, strip);
    for (std::uint32_t j = 0; j < tile_columns; ++j) sums[j] = tensor_core::encode_sum(product, strip[j]);
  }
}

void add_integer_products(const Product& product, const Share& share, const Factor& b, Tile& tile) {
  std::array<std::uint64_t, std::tuple_size_v<Tile>> sums;
  std::ranges::copy(tile, sums.begin());
  tensor_core::multiply(product, {share.a.bits.data(), share.columns.data(), b.bits.data(), sums.data()});
  std::ranges::copy(sums, tile.begin());
}

// The warps of one warpgroup that issue a product together, and so read B once.
class Issue {
 public:
  Issue(const Op& op, BlockState& block, SetBits warps)
      : op_(op), block_(block), warps_(warps), product_(op.settings.as<GroupProduct>()), tile_(product_.tile) {}

  void run() {
    const std::uint32_t tiles = op_.results.size() / product_.registers_per_tile();
    SharedMatrix b_matrix(block_, warps_, op_.sources[b_descriptor], product_.layout_of('B'));
    std::array<Share, warps_per_group> shares;
    for (const std::uint32_t warp : warps_) {
      read_a(warp, shares[warp % warps_per_group]);
      b_matrix.announce(warp, 0, tiles * tile_columns);
    }
    Factor b;
    for (std::uint32_t tile = 0; tile < tiles; ++tile) {
      b_matrix.read(tile * tile_columns, b.bits.data());
      for (std::uint32_t column = 0; has_floats() && column < tile_columns; ++column) {
        b.floats.decode(tile_.b, &b.bits[column * tile_.k], tile_.k,
                        [&](std::uint32_t row) { return row * tile_columns + column; });
      }
      for (const std::uint32_t warp : warps_) accumulate(shares[warp % warps_per_group], b, tile);
    }
  }

 private:
  bool has_floats() const { return tile_.d != Type::s32; }

  void read_a(std::uint32_t warp, Share& share) {
    share.warp = warp;
    std::uint64_t* bits = share.a.bits.data();
    if (op_.sources.size() > a_operand + 1) {
      gather(block_.registers, warp, product_.a, &op_.sources[a_operand], bits);
    } else {
      SharedMatrix matrix(block_, warps_, op_.sources[a_operand], product_.layout_of('A'));
      const std::uint32_t first = warp % warps_per_group * rows_per_warp;
      matrix.announce(warp, first, rows_per_warp);
      for (std::uint32_t row = 0; row < rows_per_warp; row += SharedMatrix::lines_per_read) {
        matrix.read(first + row, bits + row * tile_.stored);
      }
    }
    find_columns(product_.a, tile_.k, block_.registers.row(warp, op_.sources[metadata]), product_.selector,
                 share.columns.data());
    if (!has_floats()) return;
    const std::uint32_t count = rows_per_warp * tile_.stored;
    for (std::uint32_t i = 0; product_.negated && i < count; ++i) bits[i] ^= 1U << (product_.a.bits - 1);
    share.a.floats.decode(tile_.a, bits, count, [](std::uint32_t i) { return i; });
  }

  void accumulate(const Share& share, const Factor& b, std::uint32_t index) {
    const LaneMask kept = block_.registers.predicate(share.warp, op_.sources[scale_d]);
    const std::uint32_t count = product_.registers_per_tile();
    TileRegisters registers{};
    for (std::uint32_t i = 0; i < count; ++i) {
      registers[i] = &block_.registers.row(share.warp, op_.results[index * count + i]);
      if (kept != all_lanes) blend_lanes(*registers[i], Row{}, ~kept);
    }
    Tile tile = tile_in(registers, tile_.d == Type::f16);
    switch (tile_.d) {
      case Type::f32: add_float_products<Type::f32>(tile_, share, b, tile); break;
      case Type::f16: add_float_products<Type::f16>(tile_, share, b, tile); break;
      default: add_integer_products(tile_, share, b, tile);
    }
    put_tile(tile, registers, tile_.d == Type::f16);
  }

  const Op& op_;
  BlockState& block_;
  SetBits warps_;
  GroupProduct product_;
  Product tile_;
};

void require_whole_warpgroup(const BlockState& block, const LaneSet& lanes, std::uint32_t warp) {
  const std::uint32_t threads = block.context.threads_per_block();
  if (isa::round_up(warp + 1, warps_per_group) * warp_size > threads) {
    throw Fault(support::ErrorKind::deadlock, ThreadId{warp, 0},
                fmt::format("wgmma waits for all 128 threads of a warpgroup, but the block ends after {}", threads),
                "launch a multiple of 128 threads");
  }
  require_whole_warp(lanes, warp);
}

void run_product(const Op& op, BlockState& block, const LaneSet& lanes) {
  std::array<std::uint32_t, max_warps_per_block / warps_per_group> groups{};
  for (const std::uint32_t warp : lanes.warps()) {
    require_whole_warpgroup(block, lanes, warp);
    groups[warp / warps_per_group] |= lane_bit[warp];
  }
  for (const std::uint32_t warps : groups) {
    if (warps != 0) Issue(op, block, SetBits(warps)).run();
  }
}

GroupProduct take_product(Lowering& lowering) {
  Product tile{.m = rows_per_warp, .n = tile_columns};
  tile.d = tile.c = lowering.take_type();
  tile.a = lowering.take_type();
  tile.b = lowering.take_type();
  take_shape(lowering);
  lowering.take_any({"and", "popc"});
  const std::uint8_t bits = element_bits(tile.a);
  tile.stored = 8 * row_bytes / bits;
  tile.k = lowering.take("sp") ? 2 * tile.stored : tile.stored;
  // A single step sums over all of k. Unlike mma on the same GPU, wgmma sums fp8 with reduced precision.
  tile.summation = {tile.stored, static_cast<std::uint8_t>(bits == 8 ? 13 : 25)};
  tile.satfinite = lowering.take("satfinite");
  return {.tile = tile, .a = {Fragment::Layout::a, bits, tile.m, tile.stored}};
}

void decode_product(Lowering& lowering) {
  GroupProduct product = take_product(lowering);
  const bool sparse = product.tile.k != product.tile.stored;
  const std::size_t scales = sparse ? 5 : 3;
  Slots sources = lowering.sources(1);
  const bool a_in_memory = sources.size() == 1;
  sources.insert(sources.begin(),
                 {lowering.source(2), lowering.source(scales), sparse ? lowering.source(3) : lowering.constant(0)});
  if (sparse) product.selector = immediate(lowering, 4).value_or(0);
  if (product.tile.d != Type::s32) product.negated = immediate(lowering, scales + 1) != immediate(lowering, scales + 2);
  if (product.a.bits == 16) {
    product.a_transposed = a_in_memory && immediate(lowering, scales + 3) == 1U;
    product.b_transposed = immediate(lowering, lowering.operand_count() - 1) == 1U;
  }

  // All lanes reach this same instruction, so nothing is staged.
  const Op op{{Primitive::wgmma, compiled_for<&run_product>(lowering.host())},
              lowering.results(0),
              std::move(sources),
              Settings(product),
              &lowering.owner()};
  const Slot members = lowering.constant(all_lanes);
  lowering.builder().end_segment_with(exits::Collective{op, members, op, members});
}

void decode_wgmma(Lowering& lowering) {
  if (lowering.take("mma_async")) return decode_product(lowering);
  lowering.take_any({"sync", "aligned"});
  // A product reads its registers when it is issued, so there is nothing to order.
  if (lowering.take("fence")) return;
  if (lowering.take("commit_group")) {
    return emit_for_warp(lowering, {Primitive::commit_products, [](const Op&, BlockState&, const LaneSet&) {}}, {}, {});
  }
  lowering.take("wait_group");
  // After the wait, any thread may release a tile for reuse, so all four warps must have finished reading it.
  lowering.builder().end_segment_with(exits::Barrier{.kind = exits::Barrier::Kind::warpgroup});
}

}  // namespace

Decoders warpgroup_decoders() {
  static constexpr auto decoders = std::to_array<Decoder>({{Opcode::wgmma, decode_wgmma}});
  return decoders;
}

}  // namespace ptxemu::emulator
