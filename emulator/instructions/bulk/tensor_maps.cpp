// tensormap.replace and tensormap.cp_fenceproxy, with which a kernel builds its own tensor maps.
#include <fmt/core.h>

#include <cstring>
#include <mutex>

#include "emulator/decode/lowering.h"
#include "emulator/instructions/bulk/tensor_route.h"
#include "emulator/instructions/decoders.h"
#include "emulator/machine/fault.h"
#include "emulator/machine/observation.h"

namespace ptxemu::emulator {
namespace {

using isa::Space;

enum class MapField : std::uint8_t { address, rank, box, extent, stride, step, type, interleave, swizzle, fill };

struct Replacement {
  Space space = Space::generic;
  MapField field = MapField::address;
  std::uint32_t ordinal = 0;
};

std::byte* find_map(BlockState& block, ThreadId thread, Space space, std::uint64_t address, Access access) {
  const Request request{thread, space, address, tensor_map_size, access};
  if (block.observation) block.observation->access(request);
  return block.bytes_of(request, tensor_map_alignment);
}

// A value that does not fit its field faults here, since it could not be detected after packing.
void replace(TensorMap& map, const Replacement& what, std::uint64_t value, ThreadId thread) {
  const auto within = [&](std::uint64_t least, std::uint64_t most) {
    if (value >= least && value <= most) return static_cast<std::uint32_t>(value);
    throw Fault(support::ErrorKind::trap, thread,
                fmt::format("this field of a tensor map takes {} to {}, not {}", least, most, value));
  };
  TensorMap::Dimension& dimension = map.dimensions[what.ordinal];
  switch (what.field) {
    case MapField::address: map.address = value; break;
    case MapField::rank: map.rank = within(0, TensorMap::most_dimensions - 1) + 1; break;
    case MapField::box: dimension.box = within(1, TensorMap::largest_box); break;
    case MapField::extent: dimension.extent = value; break;
    case MapField::step: dimension.step = within(1, TensorMap::largest_step); break;
    case MapField::type: map.type = static_cast<TensorType>(value); break;
    case MapField::interleave: map.interleave = static_cast<Interleave>(value); break;
    case MapField::swizzle: map.swizzle = static_cast<Swizzle>(value); break;
    case MapField::fill: map.fills_with_nan = value != 0; break;
    case MapField::stride:
      // Libraries leave arbitrary values in the dimensions beyond a map's rank.
      if (what.ordinal < map.rank && (value % 16 != 0 || value >> 40 != 0)) {
        throw Fault(support::ErrorKind::trap, thread, fmt::format("a tensor map is given a stride of {} bytes", value),
                    "a stride must be a multiple of 16 below 2^40");
      }
      dimension.stride = value;
  }
}

void run_replace(const Op& op, BlockState& block, const LaneSet& lanes) {
  const auto& what = op.settings.as<Replacement>();
  lanes.for_each_thread([&](ThreadId thread) {
    const std::uint64_t address = block.registers.read(thread, op.sources[0]);
    std::byte* const bytes = find_map(block, thread, what.space, address, Access::store);
    TensorMap map = unpack_at(bytes, thread, address);
    replace(map, what, block.registers.read(thread, op.sources[1]), thread);
    std::memcpy(bytes, pack(map).data(), tensor_map_size);
  });
}

// Each warp makes a single copy.
void run_publish(const Op& op, BlockState& block, const LaneSet& lanes) {
  const std::scoped_lock lock(block.context.strong_accesses);
  for (const std::uint32_t warp : lanes.warps()) {
    const ThreadId thread{warp, *SetBits(lanes[warp])};
    const auto address = [&](std::size_t index) { return block.registers.read(thread, op.sources[index]); };
    const std::byte* const from = find_map(block, thread, Space::shared, address(1), Access::load);
    std::memcpy(find_map(block, thread, Space::global, address(0), Access::store), from, tensor_map_size);
  }
}

std::uint64_t constant_operand(const Lowering& lowering, std::size_t index) {
  return lowering.operand(index).terms.front().as<isa::Immediate>()->bits;
}

void decode_replace(Lowering& lowering) {
  lowering.take_any({"tile", "b1024", "b32", "b64"});
  const Space space = lowering.take_space();
  const std::size_t last = lowering.operand_count() - 1;
  if (lowering.take("swizzle_atomicity")) {
    if (constant_operand(lowering, last) != 0) lowering.unsupported("a swizzle moves only chunks of 16 bytes");
    return;
  }
  using enum MapField;
  // clang-format off
  const MapField field = *lowering.take_choice<MapField>({
      {"global_address", address}, {"rank", rank}, {"box_dim", box}, {"global_dim", extent}, {"global_stride", stride},
      {"element_stride", step}, {"elemtype", type}, {"interleave_layout", interleave}, {"swizzle_mode", swizzle},
      {"fill_mode", fill}});
  // clang-format on
  if (field == type && constant_operand(lowering, last) > static_cast<int>(TensorType::tf32_ftz)) {
    lowering.unsupported("types narrower than a byte are not emulated");
  }
  if (field == swizzle && constant_operand(lowering, last) > static_cast<int>(Swizzle::bytes128)) {
    lowering.unsupported("the 96-byte swizzle is not emulated");
  }
  // Stride 0 belongs to dimension 1.
  const std::uint64_t ordinal = last == 2 ? constant_operand(lowering, 1) + (field == stride ? 1 : 0) : 0;
  if (ordinal == TensorMap::most_dimensions) return;
  lowering.emit({Primitive::replace_in_tensor_map, &run_replace}, {}, {lowering.address(0), lowering.source(last)},
                Settings(Replacement{space, field, static_cast<std::uint32_t>(ordinal)}));
}

void decode_tensormap(Lowering& lowering) {
  if (lowering.take("replace")) return decode_replace(lowering);
  lowering.take_any({"cp_fenceproxy", "global", "shared::cta", "tensormap::generic", "release", "cta", "cluster", "gpu",
                     "sys", "sync", "aligned"});
  lowering.emit_collective({Primitive::publish_tensor_map, &run_publish}, lowering.constant(all_lanes), {},
                           {lowering.address(0, Space::global), lowering.address(1, Space::shared)});
}

constexpr auto decoders = std::to_array<Decoder>({{Opcode::tensormap, decode_tensormap}});

}  // namespace

Decoders tensor_map_decoders() { return decoders; }

}  // namespace ptxemu::emulator
