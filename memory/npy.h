// Reading NumPy's .npy files.
#pragma once

#include <optional>
#include <string_view>

#include "memory/typed_array.h"

namespace ptxemu::memory {

bool is_npy(std::string_view file);

// The elements in row-major order, whatever the file's shape and byte order. A bool is a u8.
// With a `type`, the elements' bytes are reread as that. Throws support::Error.
TypedArray parse_npy(std::string_view file, std::optional<isa::Type> type = std::nullopt);

}  // namespace ptxemu::memory
