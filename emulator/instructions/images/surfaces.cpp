// suld, sust and sured.
#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <mutex>

#include "emulator/decode/lowering.h"
#include "emulator/instructions/decoders.h"
#include "emulator/instructions/images/objects.h"
#include "emulator/machine/block_state.h"
#include "emulator/machine/fault.h"
#include "emulator/machine/observation.h"

namespace ptxemu::emulator {
namespace images {
namespace {

using isa::Space;

enum class OutOfRange : std::uint8_t { trap, clamp, zero };
enum class SurfaceReduction : std::uint8_t { add, min, max, bit_and, bit_or };

struct SurfaceAccess {
  Geometry geometry;
  OutOfRange out_of_range = OutOfRange::trap;
  // With .p, x counts values instead of bytes, and the surface's format gives their type.
  bool formatted = false;
  std::uint32_t element_size = 0;
  std::uint32_t elements = 1;
  SurfaceReduction reduction = SurfaceReduction::add;
  bool is_signed = false;

  std::uint32_t size() const { return element_size * elements; }
};

// A cube's faces are the layers of an .a2d access.
bool suits(Geometry geometry, const Image& image) {
  return image.shape == Shape::cube ? geometry.shape == Shape::plane && geometry.layered : geometry.suits(image);
}

// Calls `visit(thread, image)` for each thread.
template <class Visitor>
void for_each_surface(const Op& op, BlockState& block, const LaneSet& lanes, Visitor visit) {
  const Geometry geometry = op.settings.as<SurfaceAccess>().geometry;
  std::optional<std::uint64_t> last;
  Object surface;
  lanes.for_each_thread([&](ThreadId thread) {
    if (const std::uint64_t handle = block.registers.read(thread, op.sources[handle_source]); handle != last) {
      last = handle;
      surface = object_at(block, thread, handle, ObjectKind::surface);
      if (!suits(geometry, surface.image)) refuse_geometry(thread, geometry, surface);
    }
    visit(thread, surface.image);
  });
}

// The address of a thread's access of `size` bytes. Returns nothing if the access should read zeros, or be dropped.
std::optional<std::uint64_t> locate(const Op& op, BlockState& block, ThreadId thread, const Image& image,
                                    std::uint32_t size) {
  const auto& access = op.settings.as<SurfaceAccess>();
  const auto source = [&](std::size_t index) { return block.registers.read(thread, op.sources[index]); };
  const auto coordinate = [&](std::size_t axis) { return static_cast<std::int32_t>(source(position_sources + axis)); };
  const std::int64_t byte = std::int64_t{coordinate(0)} * (access.formatted ? size : 1);
  if (byte % size != 0) {
    throw Fault(support::ErrorKind::misaligned, thread,
                fmt::format("misaligned surface access of {} bytes at byte {} of a row", size, byte),
                fmt::format("x counts bytes, and must be a multiple of {}", size));
  }

  const Level level = image.level(0);
  const std::int64_t row_size = std::int64_t{level.extent[0]} * level.texel_size;
  const std::int64_t slices = std::int64_t{level.extent[2]} * image.stored_layers * image.slices_per_layer();
  const Index limits = {row_size / size, level.extent[1], slices};
  const Index wanted = {byte / size, coordinate(1),
                        access.geometry.layered ? static_cast<std::int64_t>(source(layer_source)) : coordinate(2)};
  Index nearest;
  std::ranges::transform(wanted, limits, nearest.begin(), [](std::int64_t index, std::int64_t limit) {
    return std::min(std::max<std::int64_t>(index, 0), limit - 1);
  });
  const bool fits_a_row = limits[0] > 0;
  if (fits_a_row && (nearest == wanted || access.out_of_range == OutOfRange::clamp)) {
    return level.address_of({0, nearest[1], nearest[2]}, 0) + nearest[0] * size;
  }
  if (access.out_of_range != OutOfRange::trap) return std::nullopt;
  throw Fault(
      support::ErrorKind::out_of_bounds, thread,
      fmt::format("out-of-bounds surface access of {} bytes at byte {}, row {}, slice {}", size, byte, wanted[1],
                  wanted[2]),
      fmt::format("the surface's size is {} x {} x {}, in bytes, rows and slices", row_size, limits[1], slices));
}

void run_load(const Op& op, BlockState& block, const LaneSet& lanes) {
  const auto& access = op.settings.as<SurfaceAccess>();
  for_each_surface(op, block, lanes, [&](ThreadId thread, const Image& image) {
    std::array<std::byte, sizeof(Texel)> bytes{};
    if (const auto address = locate(op, block, thread, image, access.size())) {
      block.load(thread, Space::global, *address, std::span(bytes).first(access.size()));
    }
    for (std::size_t i = 0; i < access.elements; ++i) {
      std::uint64_t value = 0;
      std::memcpy(&value, &bytes[i * access.element_size], access.element_size);
      block.registers.write(thread, op.results[i], value);
    }
  });
}

void run_store(const Op& op, BlockState& block, const LaneSet& lanes) {
  const auto& access = op.settings.as<SurfaceAccess>();
  for_each_surface(op, block, lanes, [&](ThreadId thread, const Image& image) {
    TexelBits bits{};
    const auto bytes = std::as_writable_bytes(std::span(bits));
    for (std::size_t i = 0; i < access.elements; ++i) {
      const std::uint64_t value = block.registers.read(thread, op.sources[further_sources + i]);
      std::memcpy(&bytes[i * access.element_size], &value, access.element_size);
    }
    if (access.formatted) bits = pack(image.format, bits);
    const std::uint32_t size = access.formatted ? image.format.size() : access.size();
    if (const auto address = locate(op, block, thread, image, size)) {
      block.store(thread, Space::global, *address, bytes.first(size));
    }
  });
}

// Flipping the `sign` bit lets an unsigned comparison order signed values.
std::uint64_t reduce(SurfaceReduction reduction, std::uint64_t old, std::uint64_t value, std::uint64_t sign) {
  switch (reduction) {
    case SurfaceReduction::add: return old + value;
    case SurfaceReduction::min: return std::min(old ^ sign, value ^ sign) ^ sign;
    case SurfaceReduction::max: return std::max(old ^ sign, value ^ sign) ^ sign;
    case SurfaceReduction::bit_and: return old & value;
    default: return old | value;
  }
}

void run_reduce(const Op& op, BlockState& block, const LaneSet& lanes) {
  const auto& access = op.settings.as<SurfaceAccess>();
  const std::uint32_t size = access.size();
  const std::scoped_lock lock(block.context.strong_accesses);
  for_each_surface(op, block, lanes, [&](ThreadId thread, const Image& image) {
    const auto address = locate(op, block, thread, image, size);
    if (!address) return;
    const Request request{thread, Space::global, *address, size, Access::atomic};
    if (block.observation) block.observation->access(request);
    std::byte* const bytes = block.bytes_of(request, size);
    std::uint64_t old = 0;
    std::memcpy(&old, bytes, size);
    const bool is_signed = access.formatted ? image.format.kind == ChannelKind::signed_integer : access.is_signed;
    const std::uint64_t updated = reduce(access.reduction, old, block.registers.read(thread, op.sources.back()),
                                         is_signed ? std::uint64_t{1} << (8 * size - 1) : 0);
    std::memcpy(bytes, &updated, size);
    block.signalled |= updated != old;
  });
}

SurfaceAccess take_access(Lowering& lowering) {
  using enum OutOfRange;
  lowering.take_any({"b", "ca", "cg", "cs", "cv", "wb", "wt"});
  const isa::Type type = lowering.take_type();
  return {.geometry = take_geometry(lowering),
          .out_of_range = *lowering.take_choice<OutOfRange>({{"trap", trap}, {"clamp", clamp}, {"zero", zero}}),
          .formatted = lowering.take("p"),
          .element_size = isa::bytes_of(type),
          .elements = lowering.take_vector_size(),
          .is_signed = isa::kind_of(type) == isa::TypeKind::signed_integer};
}

void decode_suld(Lowering& lowering) {
  const SurfaceAccess access = take_access(lowering);
  lowering.emit({Primitive::surface_load, &run_load}, lowering.results(0),
                point_in(lowering, 1, access.geometry, isa::Type::s32), Settings(access));
}

void emit_write(Lowering& lowering, Operation operation, const SurfaceAccess& access) {
  Slots sources = point_in(lowering, 0, access.geometry, isa::Type::s32);
  for (const Slot data : lowering.sources(1)) sources.push_back(data);
  lowering.emit(std::move(operation).on(lowering.operand(1).type), {}, std::move(sources), Settings(access));
}

void decode_sust(Lowering& lowering) {
  const SurfaceAccess access = take_access(lowering);
  emit_write(lowering, {access.formatted ? Primitive::formatted_store : Primitive::surface_store, &run_store}, access);
}

void decode_sured(Lowering& lowering) {
  using enum SurfaceReduction;
  SurfaceAccess access = take_access(lowering);
  access.reduction = *lowering.take_choice<SurfaceReduction>(
      {{"add", add}, {"min", min}, {"max", max}, {"and", bit_and}, {"or", bit_or}});
  emit_write(lowering, {Primitive::surface_reduce, &run_reduce}, access);
}

constexpr auto decoders =
    std::to_array<Decoder>({{Opcode::suld, decode_suld}, {Opcode::sust, decode_sust}, {Opcode::sured, decode_sured}});

}  // namespace
}  // namespace images

Decoders surface_decoders() { return images::decoders; }

}  // namespace ptxemu::emulator
