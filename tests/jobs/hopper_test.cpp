// Clusters and tensor maps, as a launch file or the command line gives them.
#include <fmt/core.h>

#include "tests/jobs/jobs.h"
#include "workload/launch_file.h"

namespace ptxemu::jobs {
namespace {

using testing::HasSubstr;

// Each kernel stores the box at (4, 1) of a tensor of words, and finds its map in another place.
std::string box_module() {
  const auto kernel = [](std::string_view name, std::string_view parameter, std::string_view finding) {
    return fmt::format(R"(
      .entry {}(.param .u64 out, .param {}) {{
        .reg .b64 %map, %out; .reg .pred %p; .shared .align 128 .b8 box[32]; .shared .b64 landed;
        ld.param.u64 %out, [out]; {}
        mbarrier.init.shared.b64 [landed], 1; mbarrier.arrive.expect_tx.shared.b64 _, [landed], 32;
        cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [box], [%map, {{4, 1}}], [landed];
        wait: mbarrier.try_wait.parity.shared.b64 %p, [landed], 0; @!%p bra wait;
        cp.async.bulk.global.shared::cta.bulk_group [%out], [box], 32;
      }})",
                       name, parameter, finding);
  };
  return ".version 8.3\n.target sm_90\n.address_size 64\n.const .align 64 .b8 fixed[128];" +
         kernel("k", ".align 64 .b8 map[128]", "mov.u64 %map, map; cvta.param.u64 %map, %map;") +
         kernel("by_pointer", ".u64 map", "ld.param.u64 %map, [map];") +
         kernel("from_constant", ".u32 unused", "cvta.const.u64 %map, fixed;") + R"(
      .entry ranks(.param .u64 out) {
        .reg .b32 %r<2>; .reg .b64 %out;
        ld.param.u64 %out, [out]; mov.u32 %r0, %ctaid.y; mad.wide.u32 %out, %r0, 4, %out;
        mov.u32 %r1, %cluster_ctarank; st.global.u32 [%out], %r1;
      })";
}

class Hopper : public JobTest {
 protected:
  void expect_to_pass(const workload::Workload& workload) {
    const auto failure = run(workload, {}, warnings).failure;
    EXPECT_FALSE(failure) << failure->diagnostic.message;
  }

  std::string refusal_for(const std::string& map) const {
    return test::refusal_of([&] { workload_for("", 1, {"x=u32[32]", map}); }).message;
  }
};

TEST_F(Hopper, ALaunchFilePutsAMapInAParameterABufferOrAVariable) {
  scratch.write("k.ptx", box_module());
  expect_to_pass(workload::read_launch_file(scratch.write(
      "k.json",
      fmt::format(R"({{
    "module": "k.ptx",
    "buffers": {{"x": {{"type": "u32", "count": 32, "fill": "iota"}}, "m": {0}, "a": {1}, "b": {1}, "c": {1}}},
    "symbols": {{"fixed": {0}}},
    "launches": [{{"kernel": "k", "args": ["a", {0}]}}, {{"kernel": "by_pointer", "args": ["b", "m"]}},
                 {{"kernel": "from_constant", "args": ["c", 0]}}],
    "expect": {{"a": {2}, "b": {2}, "c": {2}}}}})",
                  R"({"tensor_map": {"buffer": "x", "offset": 16, "dims": [7, 3], "strides": [32], "box": [4, 2]}})",
                  R"({"type": "u32", "count": 8})", R"({"type": "u32", "values": [16, 17, 18, 0, 24, 25, 26, 0]})"))));
}

TEST_F(Hopper, AnArgumentsMapIsPackedAndOfTheBuffersTypeUnlessItSaysOtherwise) {
  workload::Workload workload = workload_for(box_module(), 1, {"x=u32[32]:iota"});
  workload.launches.back().arguments.clear();
  workload::add_argument(workload, "out=u32[8]");
  workload::add_argument(workload, "map:x,dims=8x2,box=4x2");
  workload.expectations.push_back(expecting("0c0000000d0000000e0000000f000000" + std::string(32, '0')));
  expect_to_pass(workload);
}

TEST_F(Hopper, AMapThatTheDriverWouldRefuseIsAnError) {
  EXPECT_THAT(refusal_for("map:x,dims=8x4,box=4"), HasSubstr("the length of 'box' is 1, but must be 2"));
  EXPECT_THAT(refusal_for("map:x,dims=7x4,box=4x4"), HasSubstr("the stride of dimension 1 is 28 bytes"));
  EXPECT_THAT(refusal_for("map:x+4,dims=8,box=4"), HasSubstr("not a multiple of 16"));
  EXPECT_THAT(refusal_for("map:x,dims=8,box=4,swizzle=48"), HasSubstr("0, 32, 64 or 128"));
  EXPECT_THAT(refusal_for("map:x,dims=8,box=4,stride=16"), HasSubstr("no field 'stride'"));
}

TEST_F(Hopper, ALaunchFileGivesTheClustersShape) {
  scratch.write("k.ptx", box_module());
  expect_to_pass(workload::read_launch_file(scratch.write("k.json", R"({
    "module": "k.ptx", "buffers": {"out": {"type": "u32", "count": 4}},
    "launches": [{"kernel": "ranks", "grid": [1, 4], "cluster": [1, 2], "args": ["out"]}],
    "expect": {"out": {"type": "u32", "values": [0, 1, 0, 1]}}})")));
}

}  // namespace
}  // namespace ptxemu::jobs
