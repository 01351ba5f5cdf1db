// The runtime API's header, as a library that defines its calls over the driver's needs it.
#pragma once

#include "cuda/core/toolkit.h"

#pragma GCC visibility push(default)
#include <cuda_runtime_api.h>
#pragma GCC visibility pop
