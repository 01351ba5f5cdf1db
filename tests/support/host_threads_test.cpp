// Tasks on several host threads.
#include "support/host_threads.h"

#include <gmock/gmock.h>

#include <cfenv>
#include <thread>
#include <vector>

namespace ptxemu::support {
namespace {

std::vector<int> rounding_of_tasks_under(int rounding) {
  std::vector<int> seen(64, -1);
  std::fesetround(rounding);
  with_threads(0, [&] { run_in_parallel(seen.size(), [&](std::size_t task) { seen[task] = std::fegetround(); }); });
  return seen;
}

TEST(HostThreads, TasksRoundAsTheirCallerDoesNowNotAsItFirstDid) {
  std::thread([] {
    EXPECT_THAT(rounding_of_tasks_under(FE_UPWARD), testing::Each(FE_UPWARD));
    EXPECT_THAT(rounding_of_tasks_under(FE_TONEAREST), testing::Each(FE_TONEAREST));
  }).join();
}

}  // namespace
}  // namespace ptxemu::support
