// What verify covered and where a mismatch comes from, for a terminal.
#pragma once

#include <string>

#include "harness/verify.h"
#include "harness/verify_auto.h"

namespace ptxemu::cli {

std::string describe_findings(const harness::VerifyResult& result);
// A paragraph for each kernel.
std::string describe_kernels(const harness::AutoResult& result);

}  // namespace ptxemu::cli
