// The library shares TBB's threads with a program that uses it too, but none of that program's settings.
#include <gmock/gmock.h>
#include <tbb/task_arena.h>
#include <tbb/task_group.h>

#include <cfenv>
#include <vector>

#include "tests/api/modules.h"

namespace ptxemu::test {
namespace {

using testing::Each;

constexpr int blocks = 1024;

TEST(CallersTbb, ItsRoundingModeReachesNoKernel) {
  // 1 + 2^-30 rounds to 1, unless upwards.
  const Module module =
      kernel_on_words("ld.global.f32 %f0, [%rd1]; add.f32 %f0, %f0, 0f30800000; st.global.f32 [%rd1], %f0;");
  std::vector<float> ones(blocks, 1);
  tbb::task_arena arena;
  std::fesetround(FE_UPWARD);
  arena.initialize();
  std::fesetround(FE_TONEAREST);
  arena.execute([&] { module.run("k", blocks, 1, ones); });
  EXPECT_THAT(ones, Each(1.0F));
}

TEST(CallersTbb, ItsCancellationSkipsNoBlock) {
  const Module module = kernel_on_words("st.global.u32 [%rd1], 7;");
  std::vector<int> words(blocks);
  tbb::task_group group;
  group.run_and_wait([&] {
    group.cancel();
    module.run("k", blocks, 1, words);
  });
  EXPECT_THAT(words, Each(7));
}

}  // namespace
}  // namespace ptxemu::test
