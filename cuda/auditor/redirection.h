// Sends calls to ptxemu that the loader would not: those of a runtime that is linked statically, and those of NVIDIA's
// libraries, which programs open by path.
#pragma once

#include <link.h>

namespace ptxemu::cuda::auditor {

// Call it for each object as it is opened. Whatever it cannot redirect stays as it is, and the driver then names it.
void redirect_calls_in(const link_map& object) noexcept;

}  // namespace ptxemu::cuda::auditor
