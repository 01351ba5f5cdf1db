#include "emulator/instructions/images/objects.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "emulator/decode/lowering.h"
#include "emulator/machine/block_state.h"
#include "emulator/machine/fault.h"

namespace ptxemu::emulator::images {
namespace {

std::string_view name_of(ObjectKind kind) { return kind == ObjectKind::texture ? "texture" : "surface"; }

std::optional<Object> object_in(BlockState& block, ThreadId thread, std::uint64_t address, ObjectKind kind) {
  const Request request{thread, isa::Space::global, address, sizeof(Object)};
  const auto window = block.memory.window_around(request, *block.frame, block.registers, false);
  if (!window) return std::nullopt;
  Object object;
  std::memcpy(&object, window->host + (address - window->start), sizeof object);
  return object.kind == kind && object.is_valid() ? std::optional(object) : std::nullopt;
}

}  // namespace

bool Geometry::suits(const Image& image) const {
  return layered == (image.layers != 0) && std::max(shape, Shape::plane) == std::max(image.shape, Shape::plane);
}

std::string Geometry::name() const {
  return fmt::format(".{}{}", layered ? "a" : "", shape == Shape::cube ? "cube" : fmt::format("{}d", axes()));
}

Geometry take_geometry(Lowering& lowering) {
  using enum Shape;
  // clang-format off
  const auto geometry = lowering.take_choice<Geometry>({
      {"1d", {line}}, {"2d", {plane}}, {"3d", {volume}}, {"cube", {cube}},
      {"a1d", {line, true}}, {"a2d", {plane, true}}, {"acube", {cube, true}}});
  // clang-format on
  if (!geometry) lowering.unsupported("multisampled textures are not emulated");
  return *geometry;
}

Slot handle_in(Lowering& lowering, std::size_t operand) {
  const isa::Operand& given = lowering.operand(operand);
  if (const isa::Variable* reference = lowering.variable_of(given.terms.front())) {
    lowering.unsupported(fmt::format("{} is a texture or surface reference, and only objects run", reference->name));
  }
  if (given.terms.size() - given.coordinates > 1) lowering.unsupported("separate samplers are not emulated");
  return lowering.source(given.terms.front(), isa::Type::u64);
}

Slots point_in(Lowering& lowering, std::size_t operand, Geometry geometry, isa::Type type) {
  Slots slots{handle_in(lowering, operand)};
  const auto& terms = lowering.operand(operand).terms;
  slots.push_back(geometry.layered ? lowering.source(terms[1], isa::Type::u32) : lowering.constant(0));
  const std::size_t first = geometry.layered ? 2 : 1;
  for (std::uint32_t axis = 0; axis < geometry.axes(); ++axis)
    slots.push_back(lowering.source(terms[first + axis], type));
  slots.resize(further_sources, lowering.constant(0));
  return slots;
}

std::optional<Object> find_object(BlockState& block, ThreadId thread, std::uint64_t handle, ObjectKind kind) {
  if (!block.context.program.is_machine_code()) return object_in(block, thread, handle, kind);
  // Machine code keeps only the low word of a handle. Should two objects share that, neither is found.
  const memory::DeviceMemory& memory = block.context.memory;
  const auto& all = memory.global().allocations();
  const auto end = std::ranges::lower_bound(all, memory.generic().first_window(), {}, &memory::Allocation::address);
  const std::uint64_t limit = end == all.begin() ? 0 : std::prev(end)->address + std::prev(end)->size;
  std::optional<Object> found;
  for (handle += memory.generic().first_buffer(); handle < limit; handle += std::uint64_t{1} << 32) {
    const std::optional<Object> object = object_in(block, thread, handle, kind);
    if (object && std::exchange(found, object)) return std::nullopt;
  }
  return found;
}

Object object_at(BlockState& block, ThreadId thread, std::uint64_t handle, ObjectKind kind) {
  if (const auto object = find_object(block, thread, handle, kind)) return *object;
  const ObjectKind other = kind == ObjectKind::texture ? ObjectKind::surface : ObjectKind::texture;
  throw Fault(support::ErrorKind::out_of_bounds, thread, fmt::format("{:#x} is not a {} object", handle, name_of(kind)),
              find_object(block, thread, handle, other)
                  ? fmt::format("it is a {} object", name_of(other))
                  : "it was destroyed, or never made; a program makes these, so run it with `ptxemu exec`");
}

void refuse_geometry(ThreadId thread, Geometry used, const Object& object) {
  const Geometry actual{object.image.shape, object.image.layers != 0};
  throw Fault(support::ErrorKind::trap, thread,
              fmt::format("a {} access to a {} whose geometry is {}", used.name(), name_of(object.kind), actual.name()),
              "the function that reads or writes an array must match its dimensions, layers and cubemap flag");
}

}  // namespace ptxemu::emulator::images
