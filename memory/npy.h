// Reading NumPy's .npy files.
#pragma once

#include <optional>
#include <string_view>

#include "memory/typed_array.h"

namespace ptxemu::memory {

bool is_npy(std::string_view file);

// The elements in row-major order, whatever the file's shape and byte order. A bool is a u8.
// Integers may be read as another `type` of their size: an integer type, or bf16, which NumPy lacks. Throws
// support::Error.
TypedArray parse_npy(std::string_view file, std::optional<isa::Type> type = std::nullopt);

}  // namespace ptxemu::memory
