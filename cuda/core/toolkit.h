// Includes the driver API's header in the way that a library that defines the calls needs.
#pragma once

// Declares every version of every call under its own symbol, and leaves no macro that renames one.
#define __CUDA_API_VERSION_INTERNAL  // NOLINT(bugprone-reserved-identifier)
#pragma GCC visibility push(default)
#include <cuda.h>
#pragma GCC visibility pop
