// Devices, stop tokens, and the jobs that measure. The Python package's tests go through these too.
#include <gmock/gmock.h>

#include <cstdint>
#include <vector>

#include "tests/api/modules.h"
#include "tests/helpers/scratch.h"

namespace ptxemu::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(Device, KeepsBuffersAndVariablesBetweenCalls) {
  const Module module =
      kernel_on_words("ld.global.u64 %rd2, [%rd1]; atom.global.add.u32 %r3, [count], 1; st.global.u32 [%rd2+4], %r3;",
                      ".global .u32 count = 5;");
  Device device;
  std::vector<std::uint32_t> target(2);
  const std::vector<std::uint64_t> table{device.keep(Argument(target).named("target"))};
  device.run(module, {{.arguments = {table}}});
  device.run(module, {{.arguments = {table}}});
  EXPECT_THAT(target, ElementsAre(0, 6));
  device.release(table[0]);
  EXPECT_EQ(error_of([&] { device.run(module, {{.arguments = {table}}}); }).kind(), "out-of-bounds");
}

TEST(Device, FindsAnArgumentWithinAKeptBuffer) {
  Device device;
  std::vector<float> all{1, 2, 3, 4};
  device.keep(Argument::buffer(all.data(), 3));
  const auto run = [&](std::size_t count) {
    device.run(saxpy(), {{.arguments = {1, Argument::converted(10), Argument::buffer(all.data(), 1).at(4),
                                        Argument::buffer(&all[2], count)}}});
  };
  run(1);
  EXPECT_THAT(all, ElementsAre(1, 2, 23, 4));
  EXPECT_THAT(error_of([&] { run(2); }).message(), HasSubstr("lies partly in"));
  EXPECT_THAT(error_of([&] { device.keep(all); }).message(), HasSubstr("overlap"));
}

TEST(StopToken, StopsOnlyTheCallsThatItWatches) {
  const StopToken token;
  token.request_stop();
  std::vector<std::uint32_t> word(1);
  const Module endless = kernel_on_words("again: red.global.add.u32 [%rd1], 1; bra again;");
  EXPECT_EQ(error_of([&] { token.watch([&] { endless.run("k", 1, 1, word); }); }).kind(), "interrupted");
  kernel_on_words("st.global.u32 [%rd1], 7;").run("k", 1, 1, word);
  EXPECT_EQ(word[0], 7U);
}

TEST(Measuring, SweepsProfilesAndTracesWithoutChangingABuffer) {
  std::vector<float> y{1};
  const std::vector<Launch> launches{{.block = 256, .arguments = {1, 2.0F, std::vector<float>{1}, y}}};
  const std::vector<SweepRow> rows = saxpy().sweep(launches, {.caps = {6, 32}}).rows;
  ASSERT_EQ(rows.size(), 2U);
  // An sm_80 holds 2,048 threads.
  EXPECT_EQ(rows[1].blocks_per_sm, 8U);
  EXPECT_THAT(saxpy().profile(launches).json, HasSubstr("\"saxpy\""));

  const Scratch scratch;
  saxpy().trace(launches, scratch.path("t.csv"), {.only = {.warps = {1}}});
  EXPECT_THAT(scratch.read("t.csv"), HasSubstr("\n0,0,1,0,0,"));
  EXPECT_THAT(scratch.read("t.csv"), testing::Not(HasSubstr("\n0,0,0,")));
  EXPECT_THAT(y, ElementsAre(1));
}

}  // namespace
}  // namespace ptxemu::test
