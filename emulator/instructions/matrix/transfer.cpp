// Moving matrices: ldmatrix, stmatrix, movmatrix, wmma.load and wmma.store.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <span>

#include "emulator/instructions/decoders.h"
#include "emulator/instructions/matrix/fragment.h"
#include "emulator/machine/fault.h"
#include "emulator/machine/observation.h"

namespace ptxemu::emulator {
namespace {

// One register, across a warp, holds a row-major 8 by 8 matrix of 16-bit elements.
Row transposed(const Row& matrix) {
  const auto element = [&](std::uint32_t row, std::uint32_t column) {
    return matrix[4 * row + column / 2] >> 16 * (column % 2) & 0xffff;
  };
  Row result;
  for (std::uint32_t lane = 0; lane < warp_size; ++lane) {
    result[lane] = element(lane % 4 * 2, lane / 4) | element(lane % 4 * 2 + 1, lane / 4) << 16;
  }
  return result;
}

struct RowTransfer {
  isa::Space space = isa::Space::generic;
  bool transposes = false;
};

using MatrixRegisters = std::array<Row, 4>;

// The matrix row whose address this lane gives.
std::span<std::byte> row_of(MatrixRegisters& matrices, std::uint32_t lane) {
  return std::as_writable_bytes(std::span(matrices[lane / 8]).subspan(lane % 8 * 4, 4));
}

bool is_strict(const BlockState& block) { return block.observation && block.observation->wants_strict_addresses(); }

// Up to sm_75, even the lanes that give no row must hold a valid address.
void check_unused_addresses(const Op& op, BlockState& block, std::uint32_t warp, isa::Space space) {
  for (std::uint32_t lane = 8 * op.results.size(); lane < warp_size; ++lane) {
    const Request request{{warp, lane}, space, block.registers.read({warp, lane}, op.sources[0]), 16};
    try {
      if (is_strict(block) || request.address % request.size != 0) block.window_of(request);
    } catch (Fault& fault) {
      fault.hint = "on sm_75 every lane of an ldmatrix needs a valid address; repeat those of the lanes that are used";
      throw;
    }
  }
}

void load_rows(const Op& op, BlockState& block, const LaneSet& lanes) {
  const auto [space, transposes] = op.settings.as<RowTransfer>();
  for (const std::uint32_t warp : lanes.warps()) {
    require_whole_warp(lanes, warp);
    if (block.context.architecture.sm <= 75) check_unused_addresses(op, block, warp, space);
    MatrixRegisters matrices;
    for (std::uint32_t lane = 0; lane < 8 * op.results.size(); ++lane) {
      block.load({warp, lane}, space, block.registers.read({warp, lane}, op.sources[0]), row_of(matrices, lane));
    }
    for (std::size_t i = 0; i < op.results.size(); ++i) {
      block.registers.row(warp, op.results[i]) = transposes ? transposed(matrices[i]) : matrices[i];
    }
  }
}

// The first source is the address.
void store_rows(const Op& op, BlockState& block, const LaneSet& lanes) {
  const auto [space, transposes] = op.settings.as<RowTransfer>();
  const std::size_t count = op.sources.size() - 1;
  for (const std::uint32_t warp : lanes.warps()) {
    require_whole_warp(lanes, warp);
    MatrixRegisters matrices;
    for (std::size_t i = 0; i < count; ++i) {
      const Row& matrix = block.registers.row(warp, op.sources[1 + i]);
      matrices[i] = transposes ? transposed(matrix) : matrix;
    }
    for (std::uint32_t lane = 0; lane < 8 * count; ++lane) {
      block.store({warp, lane}, space, block.registers.read({warp, lane}, op.sources[0]), row_of(matrices, lane));
    }
  }
}

void transpose(const Op& op, BlockState& block, const LaneSet& lanes) {
  for (const std::uint32_t warp : lanes.warps()) {
    require_whole_warp(lanes, warp);
    block.registers.row(warp, op.results[0]) = transposed(block.registers.row(warp, op.sources[0]));
  }
}

RowTransfer take_row_transfer(Lowering& lowering) {
  lowering.take_any({"sync", "aligned", "m8n8", "b16", "x1", "x2", "x4"});
  return {lowering.take_space(), lowering.take("trans")};
}

void decode_ldmatrix(Lowering& lowering) {
  const RowTransfer transfer = take_row_transfer(lowering);
  emit_for_warp(lowering, {transfer.transposes ? Primitive::load_matrix_transposed : Primitive::load_matrix, load_rows},
                lowering.results(0), {lowering.address(1)}, Settings(transfer));
}

void decode_stmatrix(Lowering& lowering) {
  const RowTransfer transfer = take_row_transfer(lowering);
  Slots sources = lowering.sources(1);
  sources.insert(sources.begin(), lowering.address(0));
  emit_for_warp(lowering,
                {transfer.transposes ? Primitive::store_matrix_transposed : Primitive::store_matrix, store_rows}, {},
                sources, Settings(transfer));
}

void decode_movmatrix(Lowering& lowering) {
  lowering.take_any({"sync", "aligned", "m8n8", "b16", "trans"});
  emit_for_warp(lowering, {Primitive::transpose_matrix, transpose}, {lowering.result(0)}, {lowering.source(1)});
}

// The op's sources are the address, the stride, and for a store the data.
struct FragmentTransfer {
  Fragment fragment;
  isa::Space space = isa::Space::generic;
  // Whether the fragment's rows are contiguous in memory, rather than its columns.
  bool by_rows = false;
};

// One lane's registers, end to end.
using LaneWords = std::array<std::uint32_t, 8>;

// A lane accesses memory an element at a time, or a register at a time if a register's elements are adjacent there.
class FragmentAccesses {
 public:
  explicit FragmentAccesses(const FragmentTransfer& transfer)
      : transfer_(transfer),
        together_(transfer.by_rows != transfer.fragment.is_transposed_sum() ? transfer.fragment.per_register() : 1) {
    for (std::uint32_t index = 0; index < transfer.fragment.per_lane(); index += together_) {
      offsets_.push_back(transfer.fragment.of_index(index));
    }
  }

  // Calls `access(address, bytes)`.
  template <class Access>
  void for_each(const Op& op, RegisterFile& file, ThreadId thread, LaneWords& words, Access access) const {
    const std::uint64_t base = file.read(thread, op.sources[0]);
    const std::uint64_t stride = file.read(thread, op.sources[1]);
    const std::uint32_t bits = transfer_.fragment.bits;
    const std::uint32_t size = together_ * bits / 8;
    const MatrixIndex first = transfer_.fragment.of_lane(thread.lane);
    for (std::size_t i = 0; i < offsets_.size(); ++i) {
      const std::uint32_t row = first.row + offsets_[i].row;
      const std::uint32_t column = first.column + offsets_[i].column;
      const std::uint64_t element = transfer_.by_rows ? row * stride + column : column * stride + row;
      access(base + element * bits / 8, std::as_writable_bytes(std::span(words)).subspan(i * size, size));
    }
  }

 private:
  FragmentTransfer transfer_;
  std::uint32_t together_;
  std::vector<MatrixIndex> offsets_;
};

std::uint32_t words_per_register(const Fragment& fragment) { return fragment.bits == 64 ? 2 : 1; }

// The alignment that each row or column needs. CUDA asks for 16 bytes. ptxas relies on that only where it uses
// ldmatrix, and otherwise on the width of one lane's access.
std::uint32_t line_alignment(const FragmentTransfer& transfer, const BlockState& block) {
  const Fragment& fragment = transfer.fragment;
  const std::uint32_t line_bytes = (transfer.by_rows ? fragment.columns : fragment.rows) * fragment.bits / 8;
  const bool is_sum = fragment.layout == Fragment::Layout::sum;
  if (is_strict(block) || (transfer.space == isa::Space::shared && !is_sum && fragment.bits == 16))
    return std::min(16U, line_bytes);
  return is_sum && transfer.by_rows ? 2 * fragment.bits / 8 : 1;
}

void check_fragment(const Op& op, BlockState& block, const LaneSet& lanes) {
  const auto& transfer = op.settings.as<FragmentTransfer>();
  const std::uint32_t alignment = line_alignment(transfer, block);
  for (const std::uint32_t warp : lanes.warps()) {
    require_whole_warp(lanes, warp);
    const ThreadId thread{warp, 0};
    const std::uint64_t base = block.registers.read(thread, op.sources[0]);
    const std::uint64_t stride = block.registers.read(thread, op.sources[1]);
    if (base % alignment == 0 && stride * transfer.fragment.bits % (8 * alignment) == 0) continue;
    throw Fault(support::ErrorKind::misaligned, thread,
                fmt::format("misaligned matrix at {:#x}, with a stride of {} elements", base, stride),
                fmt::format("each {} must start on a multiple of {} bytes",
                            transfer.by_rows != (transfer.fragment.layout == Fragment::Layout::b) ? "row" : "column",
                            alignment));
  }
}

void load_fragment(const Op& op, BlockState& block, const LaneSet& lanes) {
  const auto& transfer = op.settings.as<FragmentTransfer>();
  const std::uint32_t width = words_per_register(transfer.fragment);
  const std::uint32_t distinct = transfer.fragment.registers() * width;  // a power of two
  std::vector<Column> results;
  for (const Slot slot : op.results) {
    for (std::uint32_t word = 0; word < width; ++word) results.push_back(block.registers.column(slot, word));
  }
  check_fragment(op, block, lanes);
  const FragmentAccesses accesses(transfer);
  lanes.for_each_thread([&](ThreadId thread) {
    LaneWords words;
    accesses.for_each(op, block.registers, thread, words,
                      [&](std::uint64_t address, auto bytes) { block.load(thread, transfer.space, address, bytes); });
    // A fragment of f16 factors repeats itself to fill eight registers.
    for (std::size_t i = 0; i < results.size(); ++i) results[i][thread.warp][thread.lane] = words[i & (distinct - 1)];
  });
}

void store_fragment(const Op& op, BlockState& block, const LaneSet& lanes) {
  const auto& transfer = op.settings.as<FragmentTransfer>();
  const std::uint32_t width = words_per_register(transfer.fragment);
  check_fragment(op, block, lanes);
  const FragmentAccesses accesses(transfer);
  lanes.for_each_thread([&](ThreadId thread) {
    LaneWords words;
    for (std::uint32_t i = 0; i < transfer.fragment.registers() * width; ++i) {
      words[i] = block.registers.row(thread.warp, op.sources[2 + i / width], i % width)[thread.lane];
    }
    accesses.for_each(op, block.registers, thread, words,
                      [&](std::uint64_t address, auto bytes) { block.store(thread, transfer.space, address, bytes); });
  });
}

FragmentTransfer take_fragment_transfer(Lowering& lowering) {
  using enum Fragment::Layout;
  const auto layout =
      lowering.take_choice<Fragment::Layout>({{"a", a}, {"b", b}, {"c", sum}, {"d", sum}}).value_or(sum);
  const MatrixShape shape = take_shape(lowering);
  const Fragment fragment{layout, static_cast<std::uint8_t>(isa::bits_of(lowering.take_type())),
                          static_cast<std::uint8_t>(layout == b ? shape.n : shape.m),
                          static_cast<std::uint8_t>(layout == sum ? shape.n : shape.k)};
  return {fragment, lowering.take_space(), take_row_major(lowering) != (layout == b)};
}

void decode_fragment_transfer(Lowering& lowering) {
  const FragmentTransfer transfer = take_fragment_transfer(lowering);
  const Slot stride = lowering.operand_count() == 3
                          ? lowering.source(2)
                          : lowering.constant(transfer.by_rows ? transfer.fragment.columns : transfer.fragment.rows);
  if (lowering.take("load")) {
    return emit_for_warp(lowering, {Primitive::load_fragment, load_fragment}, lowering.results(0),
                         {lowering.address(1), stride}, Settings(transfer));
  }
  lowering.take("store");
  Slots sources = lowering.sources(1);
  sources.insert(sources.begin(), {lowering.address(0), stride});
  emit_for_warp(lowering, {Primitive::store_fragment, store_fragment}, {}, sources, Settings(transfer));
}

}  // namespace

Decoders matrix_transfer_decoders() {
  static constexpr auto decoders = std::to_array<Decoder>({
      {Opcode::ldmatrix, decode_ldmatrix},
      {Opcode::stmatrix, decode_stmatrix},
      {Opcode::movmatrix, decode_movmatrix},
      {Opcode::wmma, decode_fragment_transfer, [](const isa::Instruction& wmma) { return wmma.memory.warp_wide; }},
  });
  return decoders;
}

}  // namespace ptxemu::emulator
