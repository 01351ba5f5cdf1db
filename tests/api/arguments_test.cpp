#include <gmock/gmock.h>

#include <array>
#include <bit>
#include <cstdint>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "tests/api/modules.h"

namespace ptxemu::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using Floats = std::vector<float>;

static_assert(!std::is_constructible_v<Argument, float*>);
static_assert(!std::is_constructible_v<Argument, std::vector<bool>>);
static_assert(!std::is_constructible_v<Argument, std::vector<std::string>>);

TEST(Arguments, AnyContiguousRangeIsABuffer) {
  const float x[] = {1, 2, 3};
  std::array<float, 3> y{10, 20, 30};
  saxpy().run("saxpy", 1, 32, 3, 2.0F, x, y);
  EXPECT_THAT(y, ElementsAre(12, 24, 36));
  saxpy().run("saxpy", {1}, {32}, 2, 1.0F, Floats{100, 200}, std::span(y).subspan(1));
  EXPECT_THAT(y, ElementsAre(12, 124, 236));
  saxpy().run("saxpy", 1, 32, 1, -2.0F, Argument::buffer(x + 2, 1), Argument::buffer(y.data(), 1));
  EXPECT_THAT(y, ElementsAre(6, 124, 236));
}

TEST(Arguments, ALaunchKeepsItsTemporaries) {
  Floats y{1};
  const Launch launch{.arguments = {1, 2.0F, Floats{5}, y}};
  const Floats in_its_place{7};
  saxpy().run({launch});
  EXPECT_THAT(y, ElementsAre(11));
}

TEST(Arguments, AValueKeepsItsBits) {
  struct Pair {
    std::uint32_t low;
    std::uint32_t high;
  };
  enum class Mode : std::uint8_t { second = 2 };
  const Module module = Module::from_text(
      ptx_of(".param .u64 out, .param .f32 f, .param .align 4 .b8 pair[8], .param .u8 mode, .param .u64 null",
             "ld.param.u64 %rd0, [out]; ld.param.b32 %r0, [f]; ld.param.u32 %r1, [pair+4]; ld.param.u8 %r2, [mode];"
             "ld.param.u64 %rd1, [null]; popc.b64 %r3, %rd1; st.global.v4.u32 [%rd0], {%r0, %r1, %r2, %r3};"));
  constexpr std::uint32_t signalling_nan = 0x7f800001;
  std::vector<std::uint32_t> out(4, 9);
  module.run("k", 1, 1, out, std::bit_cast<float>(signalling_nan), Argument::by_value(Pair{3, 4}), Mode::second,
             nullptr);
  EXPECT_THAT(out, ElementsAre(signalling_nan, 4, 2, 0));
}

TEST(Arguments, AWrongCountSizeOrKindIsRefused) {
  Floats x(4);
  const auto refusal = [module = saxpy()](std::vector<Argument> arguments) {
    const Error error = error_of([&] { module.run({{.arguments = std::move(arguments)}}); });
    EXPECT_EQ(error.kind(), "invalid-launch");
    EXPECT_FALSE(error.is_fault());
    return error.message();
  };
  EXPECT_THAT(refusal({4, 2.0F, x}), HasSubstr("takes 4 arguments, but the launch gives 3"));
  EXPECT_THAT(refusal({4, 2.0F, x, x, 1}), HasSubstr("takes 4 arguments, but the launch gives 5"));
  EXPECT_EQ(refusal({4, 2.0, x, x}), "parameter 2 of 'saxpy' is .f32: it takes 4 bytes, but the argument has 8");
  EXPECT_THAT(refusal({x.size(), 2.0F, x, x}), HasSubstr("parameter 1 of 'saxpy' is .u32: it takes 4 bytes"));
  EXPECT_EQ(refusal({4, 2, x, x}), "parameter 2 of 'saxpy' is .f32, but the argument is not floating-point");
  EXPECT_EQ(refusal({2.0F, 4, x, x}), "parameter 1 of 'saxpy' is .u32, but the argument is floating-point");
  EXPECT_THAT(refusal({x, 2.0F, x, x}), HasSubstr("cannot hold the address of the buffer 'arg0'"));
  EXPECT_THAT(refusal({4, nullptr, x, x}), HasSubstr("parameter 2"));
  EXPECT_THAT(refusal({nullptr, 2.0F, x, x}), HasSubstr("parameter 1"));
  EXPECT_THAT(refusal({4, 2.0F, 0, x}), HasSubstr("parameter 3"));
}

TEST(Arguments, BoundsAreExactEvenWhereAnotherArgumentFollowsOnTheHost) {
  Floats both{1, 2, 3, 4, 5, 6, 7};
  const auto y = std::span(both).first(3);
  const auto x = std::span(both).last(4);
  const Error error = error_of([&] { saxpy().run("saxpy", 1, 32, 4, 2.0F, x, y); });
  EXPECT_EQ(error.kind(), "out-of-bounds");
  EXPECT_TRUE(error.is_fault());
  EXPECT_THAT(error.message(), HasSubstr("just past the end of 'arg3' (12 bytes"));
}

TEST(Arguments, AnEmptyBufferHasAnAddressButNoBytes) {
  Floats none;
  Floats y{1};
  saxpy().run("saxpy", 1, 1, 0, 2.0F, none, none);
  EXPECT_THAT(error_of([&] { saxpy().run("saxpy", 1, 1, 1, 2.0F, std::span(y).first(0), y); }).message(),
              HasSubstr("'arg2' (0 bytes"));
}

TEST(Arguments, ThoseThatOverlapOnTheHostOverlapOnTheDevice) {
  Floats v{1, 2, 3};
  saxpy().run("saxpy", 1, 32, 3, 2.0F, std::as_const(v), v);
  EXPECT_THAT(v, ElementsAre(3, 6, 9));

  // Each launch reads what the one before wrote through another view.
  const auto view = [&](std::size_t first, std::size_t count) { return std::span(v).subspan(first, count); };
  saxpy().run({{.arguments = {1, 1.0F, view(2, 1), view(1, 2)}}, {.arguments = {1, 1.0F, view(1, 1), view(0, 2)}}});
  EXPECT_THAT(v, ElementsAre(18, 15, 9));
}

TEST(Arguments, AddressesDoNotDependOnTheHosts) {
  const Module module =
      Module::from_text(ptx_of(".param .u64 a, .param .u64 b", "ld.param.u64 %rd0, [a]; st.global.u64 [%rd0], %rd0;"));
  std::array<std::uint64_t, 2> words{};
  module.run("k", 1, 1, std::span(words).first(1), std::span(words).last(1));
  module.run("k", 1, 1, std::span(words).last(1), std::span(words).first(1));
  EXPECT_NE(words[0], 0U);
  EXPECT_EQ(words[0], words[1]);
}

TEST(Arguments, ChangingAConstBufferIsAnErrorAndWritesNothing) {
  Floats first{1};
  Floats v{1, 1};
  const Floats x{0, 2};
  const Error error = error_of([&] {
    saxpy().run({{.arguments = {1, 1.0F, Floats{5}, first}},
                 {.block = 2, .arguments = {2, 1.0F, x, std::as_const(v)}},
                 {.arguments = {1, 1.0F, Floats{5}, std::span(v).first(1)}}});
  });
  // 1 and 3 first differ in their third byte.
  EXPECT_THAT(error.message(), AllOf(HasSubstr("byte 6 of 'launch1_arg3'"), HasSubstr("const")));
  EXPECT_THAT(first, ElementsAre(1));
  EXPECT_THAT(v, ElementsAre(1, 1));
}

TEST(Arguments, ThirtyTwoBitPointersReachBuffersToo) {
  const Module module = Module::from_text(
      ".version 3.0\n.target sm_20\n.address_size 32\n"
      ".entry k(.param .u32 p) { .reg .b32 %r; ld.param.u32 %r, [p]; st.global.u32 [%r], 7; }");
  std::vector<int> out(1);
  module.run("k", 1, 1, out);
  EXPECT_THAT(out, ElementsAre(7));
}

TEST(Variables, AreSetBeforeAndReadAfter) {
  const Module module = kernel_on_words("ld.const.u32 %r1, [step]; atom.global.add.u32 %r2, [total], %r1;",
                                        ".const .u32 step; .global .u32 total;");
  std::array total{100};
  const Launch launch{.block = 3, .arguments = {nullptr}};
  module.run({launch, launch}, {.variables = {{"step", 5}, {"total", total}}});
  EXPECT_THAT(total, ElementsAre(130));

  const auto refusal = [&](const Variables& variables) {
    return std::string(error_of([&] { module.run({launch}, {.variables = variables}); }).what());
  };
  EXPECT_THAT(refusal({{"totl", 1}}), HasSubstr("did you mean 'total'"));
  EXPECT_THAT(refusal({{"total", std::int64_t{1}}}), HasSubstr("has 4 bytes, but its data has 8"));
  EXPECT_THAT(refusal({{"step", total}, {"total", total}}), HasSubstr("overlaps 'step'"));
}

TEST(Variables, ANumberOfTheWrongKindIsRefused) {
  const Module module = kernel_on_words("ld.const.f32 %f0, [scale]; st.global.f32 [%rd1], %f0;",
                                        ".const .f32 scale; .global .u32 total; .const .align 4 .b8 untyped[4];");
  Floats out(1);
  const Launch launch{.arguments = {out}};
  const auto refusal = [&](const Variables& variables) {
    return error_of([&] { module.run({launch}, {.variables = variables}); }).message();
  };
  EXPECT_EQ(refusal({{"scale", 2}}), "the variable 'scale' is .f32, but the argument is not floating-point");
  EXPECT_EQ(refusal({{"total", Floats{2}}}), "the variable 'total' is .u32, but the argument is floating-point");
  module.run({launch}, {.variables = {{"scale", 2.0F}, {"untyped", 2.0F}}});
  EXPECT_THAT(out, ElementsAre(2));
}

}  // namespace
}  // namespace ptxemu::test
