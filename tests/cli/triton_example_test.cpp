// The example whose code comes from Triton and whose expected values come from NumPy.
#include "tests/cli/program.h"

namespace ptxemu::cli {
namespace {

TEST(TritonExample, MatchesNumPyBeforeAndAfterAllocation) {
  const std::string launch = PTXEMU_SOURCE_DIR "/examples/triton_matmul/launch.json";
  report_of({"run", launch});
  for (const char* allocator : {"ssa", "linear-scan"}) {
    report_of({"verify", launch, "--allocator", allocator, "--maxreg", "40"});
  }
}

}  // namespace
}  // namespace ptxemu::cli
