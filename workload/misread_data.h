// Catches data that a kernel would take for something that it is not. Each function throws support::Error.
#pragma once

#include <optional>
#include <string_view>

#include "isa/module.h"
#include "workload/workload.h"

namespace ptxemu::workload {

void refuse_lfs_pointer(std::string_view file);
// For a file that is about to be read as raw elements. A kernel may read any file as bytes.
void refuse_formatted_numbers(std::string_view file, std::string_view extension, std::optional<isa::Type> type);
// Refuses a buffer whose file gave it a type, if the launches only ever access it as floats of another size.
void refuse_other_floats(const Buffer& buffer, const Workload& workload, const isa::Module& module);

}  // namespace ptxemu::workload
