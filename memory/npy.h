// Reading NumPy's .npy files.
#pragma once

#include <optional>
#include <string_view>

#include "memory/typed_array.h"

namespace ptxemu::memory {

// The elements in row-major order, whatever the file's shape and byte order. A bool is a u8.
// NumPy has no bf16, so `type` may name another type of the same size to read the bits as. Throws isa::Error.
TypedArray parse_npy(std::string_view file, std::optional<isa::Type> type = std::nullopt);

}  // namespace ptxemu::memory
