// What the instructions on textures and surfaces share: the operand that names an object, and finding that object.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "emulator/machine/op.h"
#include "emulator/semantics/images/image.h"
#include "isa/types.h"

namespace ptxemu::emulator {
class Lowering;
}

namespace ptxemu::emulator::images {

// As an instruction gives it, or as an image has it.
struct Geometry {
  Shape shape = Shape::line;
  bool layered = false;

  // How many coordinates follow the layer.
  std::uint32_t axes() const { return shape >= Shape::volume ? 3 : shape == Shape::plane ? 2 : 1; }
  // Lines and planes pass for one another, as programs expect of an array whose height is 1.
  bool suits(const Image& image) const;
  // ".a2d"
  std::string name() const;
};

Geometry take_geometry(Lowering& lowering);

// Where the parts of "[handle, {layer, x, y, z}]" are among an op's sources. One that is absent is 0.
inline constexpr std::size_t handle_source = 0;
inline constexpr std::size_t layer_source = 1;
inline constexpr std::size_t position_sources = 2;
inline constexpr std::size_t further_sources = 5;

Slot handle_in(Lowering& lowering, std::size_t operand);
Slots point_in(Lowering& lowering, std::size_t operand, Geometry geometry, isa::Type type);

// Nothing unless the handle is that of a live object of this kind. The observers do not see this read.
std::optional<Object> find_object(BlockState& block, ThreadId thread, std::uint64_t handle, ObjectKind kind);
// The same, but throws a Fault.
Object object_at(BlockState& block, ThreadId thread, std::uint64_t handle, ObjectKind kind);
[[noreturn]] void refuse_geometry(ThreadId thread, Geometry used, const Object& object);

}  // namespace ptxemu::emulator::images
