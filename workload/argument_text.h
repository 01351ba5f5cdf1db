// The short form of a kernel's arguments that a command line takes, such as "x=f32[1024]:random".
#pragma once

#include <string_view>

#include "workload/workload.h"

namespace ptxemu::workload {

// The forms, as a table for people.
extern const std::string_view argument_forms;

// Gives the workload's last launch one more argument, and the workload any buffer that it defines. Throws
// support::Error.
void add_argument(Workload& workload, std::string_view text);

}  // namespace ptxemu::workload
