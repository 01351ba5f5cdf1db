// The driver API's header, as a library that defines its calls needs it.
#pragma once

// Declares every version of every call under its own symbol, and leaves no macro that renames one.
#define __CUDA_API_VERSION_INTERNAL  // NOLINT(bugprone-reserved-identifier)
#pragma GCC visibility push(default)
#include <cuda.h>
#pragma GCC visibility pop
