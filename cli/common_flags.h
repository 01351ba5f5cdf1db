// The flags that several commands share, and the options that they become.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/command.h"
#include "isa/types.h"
#include "support/files.h"
#include "traces/filter.h"
#include "verify/criteria.h"
#include "verify/inputs/pins.h"
#include "workload/allocation.h"
#include "workload/gpu_choice.h"
#include "workload/run_options.h"
#include "workload/workload.h"

namespace ptxemu::cli {

// Whether --maxreg may be a list.
enum class Caps : std::uint8_t { one, many };

FlagGroup allocation_flags();
FlagGroup filter_flags();
std::vector<Flag> limit_flags();
Flag ptxas_flag();
// Returns `own`, followed by the flags of every command that runs kernels.
std::vector<FlagGroup> with_running_flags(std::vector<FlagGroup> own);

// These throw support::Error on a bad value.
// The input of a command that takes no launch file.
support::Path module_from(const Arguments& arguments);
workload::Workload workload_from(const Arguments& arguments);
// The same flags, where the rest of the launch is generated.
verify::Pins pins_from(const Arguments& arguments);
workload::RunOptions run_options_from(const Arguments& arguments, Caps caps = Caps::one);
workload::AllocationOptions allocation_options_from(const Arguments& arguments, Caps caps = Caps::one);
// The values of --maxreg that name no kernel.
std::vector<std::uint32_t> common_caps_from(const Arguments& arguments);
std::vector<Flag> tolerance_flags();
verify::Tolerances tolerances_from(const Arguments& arguments);
// Those, with --assume and --skip.
verify::Criteria criteria_from(const Arguments& arguments);
std::uint64_t dynamic_shared_from(const Arguments& arguments);
workload::GpuChoice architecture_from(const Arguments& arguments);
// Parses a list such as "0,8-15".
traces::Selection selection_from(const Arguments& arguments, const std::string& flag);
traces::Filter filter_from(const Arguments& arguments);
std::optional<isa::Dim3> dimensions_from(const Arguments& arguments, const std::string& flag);
std::uint64_t whole_number(std::string_view flag, std::string_view text, std::uint64_t least, std::uint64_t most);

[[noreturn]] void bad_usage(std::string message, std::string hint = {});

}  // namespace ptxemu::cli
