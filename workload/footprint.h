// The host memory that an input takes, checked before the work on it begins.
#pragma once

#include <cstdint>
#include <string>

#include "isa/module.h"
#include "workload/workload.h"

namespace ptxemu::workload {

inline constexpr std::uint64_t largest_module = 1 << 30;

// Throws support::Error unless PTX of this size is within the limit, and the host can hold it once parsed.
void require_room_to_parse(const std::string& file, std::uint64_t size);
// Throws likewise unless the host can hold the buffers and the module's variables on this many devices at once.
void require_room_for(const Workload& workload, const isa::Module& module, std::uint64_t devices);

}  // namespace ptxemu::workload
