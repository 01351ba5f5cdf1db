// Catches data that a kernel would take for something that it is not. It throws support::Error.
#pragma once

#include "isa/module.h"
#include "workload/workload.h"

namespace ptxemu::workload {

// Refuses a buffer whose file gave it a type, if the launches only ever access it as floats of another size. An
// array of the library's caller is also refused if its 64-bit elements are indexed as words.
void refuse_misread(const Buffer& buffer, const Workload& workload, const isa::Module& module);

}  // namespace ptxemu::workload
