// How messages write a Dim3.
#pragma once

#include <fmt/core.h>

#include <string>

#include "isa/types.h"

namespace ptxemu::isa {

inline std::string shape_text(Dim3 shape) { return fmt::format("{} x {} x {}", shape.x, shape.y, shape.z); }
inline std::string index_text(Dim3 index) { return fmt::format("({}, {}, {})", index.x, index.y, index.z); }
// As --grid and --block take it.
inline std::string flag_text(Dim3 shape) { return fmt::format("{},{},{}", shape.x, shape.y, shape.z); }

}  // namespace ptxemu::isa
