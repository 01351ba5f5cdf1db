// txq, suq and istypep.
#include <algorithm>
#include <bit>

#include "emulator/decode/lowering.h"
#include "emulator/instructions/decoders.h"
#include "emulator/instructions/images/objects.h"
#include "emulator/machine/block_state.h"

namespace ptxemu::emulator {
namespace images {
namespace {

using Answer = std::uint32_t (*)(const Object& object, std::int32_t level);

struct Query {
  ObjectKind kind = ObjectKind::texture;
  Answer answer = nullptr;
};

template <std::size_t Axis>
std::uint32_t extent(const Object& object, std::int32_t level) {
  const auto last = static_cast<std::int32_t>(std::max(object.image.levels, 1U) - 1);
  return object.image.level(std::clamp(level, 0, last)).extent[Axis];
}

// The manual's order is wrap, mirror, clamp_ogl, clamp_to_edge, clamp_to_border.
template <std::size_t Axis>
std::uint32_t address_mode(const Object& object, std::int32_t) {
  constexpr std::array<std::uint32_t, 4> numbers = {0, 3, 1, 4};
  return numbers[static_cast<std::size_t>(object.sampler.address_modes[Axis])];
}

// These two give OpenCL's numbers, which are the only ones that the manual has.
std::uint32_t channel_data_type(const Object& object, std::int32_t) {
  const TexelFormat format = object.image.format;
  if (format.bits == TexelFormat::packed_bits) return 0x10d6;
  const std::uint32_t width = std::countr_zero(format.bits / 8U);
  switch (format.kind) {
    case ChannelKind::snorm: return 0x10d0 + width;
    case ChannelKind::signed_integer: return 0x10d7 + width;
    case ChannelKind::unsigned_integer: return 0x10da + width;
    case ChannelKind::floating: return 0x10dc + width;
    default: return 0x10d2 + width;
  }
}

std::uint32_t channel_order(const Object& object, std::int32_t) {
  const std::uint32_t channels = object.image.format.channels;
  return channels == 1 ? 0x10b0 : channels == 2 ? 0x10b2 : 0x10b5;
}

std::uint32_t array_size(const Object& object, std::int32_t) { return object.image.layers; }
std::uint32_t mipmap_levels(const Object& object, std::int32_t) { return object.image.levels; }
std::uint32_t normalized_coords(const Object& object, std::int32_t) { return object.sampler.normalized; }
std::uint32_t filter_mode(const Object& object, std::int32_t) {
  return object.sampler.filter == Filter::linear ? 1 : 0;
}
// No texture is multisampled or has a separate sampler, and a surface is always over an array.
std::uint32_t none(const Object&, std::int32_t) { return 0; }

void run_query(const Op& op, BlockState& block, const LaneSet& lanes) {
  const auto& query = op.settings.as<Query>();
  RegisterFile& registers = block.registers;
  lanes.for_each_thread([&](ThreadId thread) {
    const std::uint64_t handle = registers.read(thread, op.sources[0]);
    // Machine code has one instruction for both kinds.
    const bool is_surface =
        block.context.program.is_machine_code() && find_object(block, thread, handle, ObjectKind::surface);
    const Object object = object_at(block, thread, handle, is_surface ? ObjectKind::surface : query.kind);
    const auto level = static_cast<std::int32_t>(registers.read(thread, op.sources[1]));
    registers.write(thread, op.results[0], query.answer(object, level));
  });
}

template <ObjectKind Kind>
void decode_query(Lowering& lowering) {
  lowering.take_type();
  // clang-format off
  const Answer answer = *lowering.take_choice<Answer>({
      {"width", extent<0>}, {"height", extent<1>}, {"depth", extent<2>}, {"array_size", array_size},
      {"channel_data_type", channel_data_type}, {"channel_order", channel_order}, {"num_mipmap_levels", mipmap_levels},
      {"addr_mode_0", address_mode<0>}, {"addr_mode_1", address_mode<1>}, {"addr_mode_2", address_mode<2>},
      {"normalized_coords", normalized_coords}, {"filter_mode", filter_mode},
      {"num_samples", none}, {"force_unnormalized_coords", none}, {"memory_layout", none}});
  // clang-format on
  const Slot level = lowering.take("level") ? lowering.source(2) : lowering.constant(0);
  lowering.emit({Primitive::image_query, &run_query}, {lowering.result(0)}, {handle_in(lowering, 1), level},
                Settings(Query{Kind, answer}));
}

void run_test(const Op& op, BlockState& block, const LaneSet& lanes) {
  lanes.for_each_thread([&](ThreadId thread) {
    const std::uint64_t handle = block.registers.read(thread, op.sources[0]);
    const bool found = find_object(block, thread, handle, op.settings.as<ObjectKind>()).has_value();
    block.registers.write(thread, op.results[0], found ? 1 : 0);
  });
}

void decode_istypep(Lowering& lowering) {
  const isa::Type type = lowering.take_type();
  if (type == isa::Type::samplerref) lowering.unsupported("separate samplers are not emulated");
  lowering.emit({Primitive::is_image, &run_test},
                Settings(type == isa::Type::texref ? ObjectKind::texture : ObjectKind::surface));
}

constexpr auto decoders = std::to_array<Decoder>({{Opcode::txq, decode_query<ObjectKind::texture>},
                                                  {Opcode::suq, decode_query<ObjectKind::surface>},
                                                  {Opcode::istypep, decode_istypep}});

}  // namespace
}  // namespace images

Decoders image_query_decoders() { return images::decoders; }

}  // namespace ptxemu::emulator
