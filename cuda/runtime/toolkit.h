// Includes the runtime API's header in the way that a library that defines the calls over the driver's needs.
#pragma once

#include "cuda/core/toolkit.h"

#pragma GCC visibility push(default)
#include <cuda_runtime_api.h>
#pragma GCC visibility pop
