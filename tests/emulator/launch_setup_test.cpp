// What compiled code expects from the launch setup and the driver: memory for cooperative groups, OpenCL's pointers,
// and special kinds of call.
#include <gmock/gmock.h>

#include "tests/helpers/kernel.h"

namespace ptxemu::emulator {
namespace {

using std::uint32_t;
using test::eval_each;
using testing::Each;
using testing::ElementsAre;

TEST(ReservedShared, StartsAsZerosInEveryBlockAndIsApartFromTheKernelsOwn) {
  for (const bool fresh_garbage : {false, true}) {
    EXPECT_THAT(eval_each<uint32_t>({.body = R"(
        .shared .u32 own[256];
        st.shared.u32 [own+284], 100;
        mov.u32 %r0, %reserved_smem_offset_1;
        atom.shared.add.u32 %r1, [%r0+284], 1;
        ld.shared.u32 %r2, [own+284];
        add.u32 d, %r1, %r2;)",
                                     .threads = 2,
                                     .blocks = 2,
                                     .options = {.threads = 1, .fresh_garbage = fresh_garbage}}),
                ElementsAre(100, 101, 100, 101));
  }
}

TEST(GridWorkspace, HoldsABarrierAtWhichAllBlocksMeet) {
  EXPECT_THAT(eval_each<uint32_t>({.body = R"(
            mov.u32 %r0, %envreg1; mov.u32 %r1, %envreg2; mov.b64 %d0, {%r1, %r0};
            red.release.gpu.add.u32 [%d0+4], 1;
      wait: ld.acquire.gpu.u32 d, [%d0+4]; setp.lt.u32 %p0, d, 5; @%p0 bra wait;)",
                                   .blocks = 5}),
              Each(5));
}

TEST(PointerParameters, SharedOnesCountFromDynamicMemoryAndConstOnesSeeTheBufferAsItIsAtTheLaunch) {
  const isa::Module module = isa::load({.file = "opencl.ptx", .text = R"(
    .version 8.0
    .target sm_80
    .address_size 64
    .entry k(.param .u64 .ptr .global out, .param .u64 .ptr .const in, .param .u64 .ptr .shared scratch) {
      .reg .b32 %r<2>; .reg .b64 %d<3>;
      .shared .u32 own;
      ld.param.u64 %d0, [out]; ld.param.u64 %d1, [in]; ld.param.u64 %d2, [scratch];
      st.shared.u32 [own], 7; st.shared.u32 [%d2], 1000;
      ld.shared.u32 %r0, [own]; ld.const.u32 %r1, [%d1]; add.u32 %r0, %r0, %r1;
      st.global.u32 [%d0], %r0;
    })"});
  memory::DeviceMemory memory(memory::AddressWidth::wide);
  const memory::Allocation buffer = memory.allocate("buffer", 8);
  LoadedModule loaded(module, memory);
  const auto bytes_of = [](std::uint64_t value) {
    const auto bytes = std::as_bytes(std::span(&value, 1));
    return std::vector(bytes.begin(), bytes.end());
  };
  const std::vector second_word = bytes_of(buffer.address + 4);
  const Launch launch{.dynamic_shared = 4, .arguments = {second_word, second_word, bytes_of(0)}};
  for (const int sum : {7, 14}) {
    EXPECT_FALSE(run(loaded, launch, {}).fault);
    EXPECT_EQ(std::to_integer<int>(buffer.host[4]), sum);
  }
}

TEST(VariadicCall, PassesAnArrayOfAnySizeOrNone) {
  EXPECT_THAT(eval_each<uint32_t>({.body = R"(
      .param .align 4 .b8 one[4];
      .param .align 4 .b8 three[12];
      st.param.b32 [three], 1; st.param.b32 [three+4], 20; st.param.b32 [three+8], %t;
      call (%r0), sum, (3, three);
      st.param.b32 [one], 300;
      call (%r1), sum, (1, one);
      call (%r2), sum, (0);
      add.u32 d, %r0, %r1; add.u32 d, d, %r2;)",
                                   .declarations = R"(
      .func (.reg .b32 total) sum(.reg .b32 count, .param .align 4 .b8 rest[]) {
              .reg .b32 word; .reg .b64 next; .reg .pred done;
              mov.u32 total, 0; mov.u64 next, rest;
        more: setp.eq.u32 done, count, 0; @done ret;
              ld.local.u32 word, [next]; add.u32 total, total, word;
              add.u64 next, next, 4; sub.u32 count, count, 1; bra more;
      })",
                                   .threads = 2}),
              ElementsAre(321, 322));
}

TEST(DriverFunctions, CanBeCalledThroughPointers) {
  const test::KernelRun run = test::launch<uint32_t>({.body = R"(
      takes_and_gives: .callprototype (.param .b64 _) _ (.param .b64 _);
      takes: .callprototype _ (.param .b64 _);
      mov.u64 %d0, malloc; call (%d1), %d0, (4), takes_and_gives;
      st.u32 [%d1], 9; ld.u32 %r0, [%d1]; st.global.u32 [%out], %r0;
      mov.u64 %d0, free; call %d0, (%d1), takes;
      ld.u32 %r0, [%d1];)",
                                                      .declarations = R"(
      .extern .func (.param .b64 block) malloc(.param .b64 size);
      .extern .func free(.param .b64 block);)"},
                                                     1);
  EXPECT_THAT(run.out, ElementsAre(9));
  ASSERT_TRUE(run.result.fault);
  EXPECT_THAT(run.result.fault->message, testing::HasSubstr("was freed"));
}

}  // namespace
}  // namespace ptxemu::emulator
