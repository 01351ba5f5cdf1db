// Stopping one call, and no other.
#include <gmock/gmock.h>

#include <atomic>
#include <thread>

#include "support/host_threads.h"
#include "support/progress.h"
#include "support/stop_token.h"

namespace ptxemu::support {
namespace {

TEST(StopToken, StopsItsOwnCallButNotTheNext) {
  StopToken first;
  {
    const StopToken::Scope scope(&first);
    EXPECT_NO_THROW(check_for_stop());
    first.request_stop();
    EXPECT_THROW(check_for_stop(), Interruption);
  }
  EXPECT_NO_THROW(check_for_stop());
  StopToken second;
  const StopToken::Scope scope(&second);
  EXPECT_NO_THROW(check_for_stop());
}

TEST(StopToken, LeavesACallOnAnotherThreadAlone) {
  StopToken stopped;
  const StopToken::Scope scope(&stopped);
  const Shield shield;
  stopped.request_stop();
  std::thread([] {
    StopToken own;
    const StopToken::Scope own_scope(&own);
    std::atomic<int> parts = 0;
    EXPECT_NO_THROW(run_parts(16, [&](std::size_t) { ++parts; }));
    EXPECT_EQ(parts, 16);
    EXPECT_FALSE(own.is_shielded());
  }).join();
  EXPECT_TRUE(stopped.is_shielded());
}

TEST(StopToken, ReachesTheThreadsThatHelpItsCall) {
  StopToken token;
  const StopToken::Scope scope(&token);
  std::atomic<int> with_token = 0;
  run_in_parallel(256, [&](std::size_t) {
    with_token += StopToken::current() == &token ? 1 : 0;
    std::this_thread::yield();
  });
  EXPECT_EQ(with_token, 256);
  token.request_stop();
  EXPECT_THROW(run_parts(8, [](std::size_t) { ADD_FAILURE() << "a part started"; }), Interruption);
}

TEST(StopToken, SaysWhatItsOwnCallWasDoing) {
  StopToken other;
  StopToken token;
  std::thread([&] {
    const StopToken::Scope other_scope(&other);
    const Activity older("reading a.ptx");
    std::thread([&] {
      const StopToken::Scope scope(&token);
      const Activity own("reading b.ptx");
      token.request_stop();
      EXPECT_THROW(check_for_stop(), Interruption);
    }).join();
  }).join();
  EXPECT_EQ(token.describe_interruption().message, "interrupted while reading b.ptx");
}

}  // namespace
}  // namespace ptxemu::support
