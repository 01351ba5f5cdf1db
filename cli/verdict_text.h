// What verify covered, and its verdicts on kernels, for a terminal.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "jobs/verify.h"
#include "jobs/verify_auto.h"
#include "verify/inputs/search.h"
#include "verify/verification.h"

namespace ptxemu::cli {

// The coverage, and the explanation of a mismatch.
std::string describe_evidence(const verify::VerifyResult& result);
// One paragraph on the kernel.
std::string describe_kernel(const verify::KernelVerdict& verdict);
// A paragraph for each kernel, and then the kernels that only the rewrite has.
std::string describe_kernels(const jobs::AutoResult& result);
// A section of what only this side has.
std::string describe_unpaired(const std::vector<jobs::Unpaired>& unpaired, jobs::Side only_in);

// The lines indented under a heading, and a blank one; nothing if there are none.
std::string section(std::string_view heading, std::string_view lines);

}  // namespace ptxemu::cli
