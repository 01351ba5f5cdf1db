// Catches files that are not the raw data that they are given as. Each function throws support::Error.
#pragma once

#include <optional>
#include <string_view>

#include "isa/types.h"

namespace ptxemu::workload {

void refuse_lfs_pointer(std::string_view file);
// For a file that is about to be read as raw elements. A kernel may read any file as bytes.
void refuse_formatted_numbers(std::string_view file, std::string_view extension, std::optional<isa::Type> type);

}  // namespace ptxemu::workload
