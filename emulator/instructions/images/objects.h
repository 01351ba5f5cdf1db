// Shared by the texture and surface instructions: decoding the operand that names an object, and looking it up.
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

// The geometry that an instruction names, or that an image has.
struct Geometry {
  Shape shape = Shape::line;
  bool layered = false;

  // How many coordinates follow the layer.
  std::uint32_t axes() const { return shape >= Shape::volume ? 3 : shape == Shape::plane ? 2 : 1; }
  // 1D and 2D are interchangeable, as programs expect of an array whose height is 1.
  bool suits(const Image& image) const;
  // For example, ".a2d".
  std::string name() const;
};

Geometry take_geometry(Lowering& lowering);

// The positions of the parts of "[handle, {layer, x, y, z}]" among an op's sources. An absent part has the value 0.
inline constexpr std::size_t handle_source = 0;
inline constexpr std::size_t layer_source = 1;
inline constexpr std::size_t position_sources = 2;
inline constexpr std::size_t further_sources = 5;

Slot handle_in(Lowering& lowering, std::size_t operand);
Slots point_in(Lowering& lowering, std::size_t operand, Geometry geometry, isa::Type type);

// Returns nothing unless the handle refers to a live object of this kind. Observers do not see this read.
std::optional<Object> find_object(BlockState& block, ThreadId thread, std::uint64_t handle, ObjectKind kind);
// The same, but throws a Fault.
Object object_at(BlockState& block, ThreadId thread, std::uint64_t handle, ObjectKind kind);
[[noreturn]] void refuse_geometry(ThreadId thread, Geometry used, const Object& object);

}  // namespace ptxemu::emulator::images
