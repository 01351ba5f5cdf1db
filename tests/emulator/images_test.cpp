// Textures and surfaces. The expected values are worked out from the PTX manual and the CUDA programming guide.
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <numeric>

#include "emulator/semantics/images/image.h"
#include "tests/helpers/kernel.h"
#include "tests/helpers/refusal.h"
#include "tests/helpers/sanitized_kernel.h"

namespace ptxemu::emulator::images {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Floats = std::vector<float>;
using Words = std::vector<std::uint32_t>;
using enum ChannelKind;

// A kernel that finds an object's handle in %in, and leaves its results in %r0 to %r3.
struct Bench {
  static constexpr std::size_t texels_at = 256;

  // The texels are given without the padding of their rows.
  template <class T>
  Bench(const Image& image, const std::vector<T>& texels, const Sampler& sampler = {})
      : object{.image = image, .sampler = sampler}, bytes(texels_at + image.level(std::max(image.levels, 1U)).address) {
    const auto* next = reinterpret_cast<const std::byte*>(texels.data());
    for (std::uint32_t index = 0; index < std::max(image.levels, 1U); ++index) {
      const Level level = image.level(index);
      const std::size_t size = std::size_t{level.extent[0]} * level.texel_size;
      for (std::uint64_t row = level.address; row < image.level(index + 1).address; row += level.pitch, next += size) {
        std::memcpy(&bytes[texels_at + row], next, size);
      }
    }
  }

  template <class T = float>
  std::vector<T> run(const std::string& body, std::uint32_t threads = 1) {
    const std::string text =
        fmt::format("add.u64 %d0, %in, {};\n{}\nst.global.v4.b32 [%out], {{%r0, %r1, %r2, %r3}};", texels_at, body);
    test::TestKernel kernel{.body = text, .threads = threads};
    if (sanitized) kernel = test::sanitized(kernel);
    kernel.run = [this, run = kernel.run](LoadedModule& loaded, const Launch& launch, const LaunchOptions& options) {
      const auto& all = loaded.memory().global().allocations();
      const memory::Allocation& in = *std::ranges::find(all, "in", &memory::Allocation::name);
      Object placed = object;
      placed.image.address = in.address + texels_at;
      std::memcpy(in.host, &placed, sizeof placed);
      return run(loaded, launch, options);
    };
    return test::output_of<T>(kernel, 4, bytes);
  }

  template <class T = float>
  std::vector<T> fetch(std::string_view mnemonic, std::string_view point, std::string_view more = "") {
    return run<T>(fmt::format("{} {{%r0, %r1, %r2, %r3}}, [%in, {{{}}}]{};", mnemonic, point, more));
  }
  // The red channel at float coordinates.
  float red(std::string_view form, std::string_view point, std::string_view more = "") {
    return fetch(fmt::format("tex.{}.v4.f32.f32", form), point, more).front();
  }
  support::Diagnostic refusal(const std::string& body) {
    return test::refusal_of([&] { run(body); });
  }

  Object object;
  std::vector<std::byte> bytes;
  bool sanitized = false;
};

Floats counting(std::size_t count) {
  Floats values(count);
  std::iota(values.begin(), values.end(), 0.0F);
  return values;
}

Bench line_of_four(const Sampler& sampler = {}) {
  return {{.extent = {4, 1, 1}, .shape = Shape::line}, Floats{10, 20, 30, 40}, sampler};
}

Bench one_texel(TexelFormat format, const Words& bits) { return {{.format = format}, bits}; }

TEST(Tex, PointFilteringTakesTheTexelThatHoldsTheCoordinate) {
  Bench bench = line_of_four();
  EXPECT_EQ(bench.red("1d", "0.99"), 10);
  EXPECT_EQ(bench.red("1d", "1.0"), 20);
  bench.object.sampler.normalized = 1;
  EXPECT_EQ(bench.red("1d", "0.74"), 30);
  EXPECT_EQ(bench.red("1d", "0.75"), 40);
}

TEST(Tex, AddressModesSayWhatLiesOutside) {
  const auto around = [](AddressMode mode) {
    Bench bench =
        line_of_four({.border = {std::bit_cast<std::uint32_t>(7.0F)}, .address_modes = {mode}, .normalized = 1});
    return Floats{bench.red("1d", "-0.3"), bench.red("1d", "1.1"), bench.red("1d", "2.3")};
  };
  EXPECT_THAT(around(AddressMode::clamp), ElementsAre(10, 40, 40));
  EXPECT_THAT(around(AddressMode::wrap), ElementsAre(30, 10, 20));
  EXPECT_THAT(around(AddressMode::mirror), ElementsAre(20, 40, 20));
  EXPECT_THAT(around(AddressMode::border), ElementsAre(7, 7, 7));
}

TEST(Tex, InfiniteCoordinatesClampAndNanIsZero) {
  Bench bench = line_of_four({.filter = Filter::linear});
  EXPECT_EQ(bench.red("1d", "0f7f800000"), 40);
  EXPECT_EQ(bench.red("1d", "0fff800000"), 10);
  EXPECT_EQ(bench.red("1d", "0f7fffffff"), 10);
}

TEST(Tex, LinearFilteringRoundsItsWeightToEightBits) {
  Bench bench = line_of_four({.address_modes = {AddressMode::border}, .filter = Filter::linear});
  EXPECT_EQ(bench.red("1d", "1.5"), 20);
  EXPECT_EQ(bench.red("1d", "2.0"), 25);
  EXPECT_EQ(bench.red("1d", "0.6"), 10 + 10 * 26.0F / 256);
  EXPECT_EQ(bench.red("1d", "0.7"), 10 + 10 * 51.0F / 256);
  EXPECT_EQ(bench.red("1d", "4.0"), 20);  // half of it is the border
}

TEST(Tex, TheProductOfTwoWeightsIsRoundedToo) {
  Bench bench({.extent = {2, 2, 1}}, Floats{0, 0, 0, 256}, {.filter = Filter::linear});
  EXPECT_EQ(bench.red("2d", "1.0, 0.75"), 32);
  EXPECT_EQ(bench.red("2d", "0.6, 0.6"), 3);  // 26 * 26 / 256 is 2.64
}

TEST(Tex, ATexelWithNoWeightCannotSpoilTheResult) {
  Bench bench({.extent = {2, 1, 1}}, Floats{1, std::numeric_limits<float>::infinity()}, {.filter = Filter::linear});
  EXPECT_EQ(bench.red("2d", "0.5, 0.5"), 1);
}

TEST(Tex, AVolumeIsFilteredAlongThreeAxes) {
  Bench bench({.extent = {2, 2, 2}, .shape = Shape::volume}, counting(8), {.filter = Filter::linear});
  EXPECT_EQ(bench.red("3d", "0.75, 1.0, 1.25, 0.0"), 0.25 + 2 * 0.5 + 4 * 0.75);
}

TEST(Tex, APitchedPlaneSkipsTheEndsOfItsRows) {
  Bench bench({.extent = {2, 2, 1}, .pitch = 64}, counting(4));
  EXPECT_EQ(bench.red("2d", "9.0, 1.0"), 3);
  EXPECT_EQ(bench.red("1d", "1.0"), 1);
}

TEST(Tex, LayersAreNotFilteredAndOnePastTheLastIsTheLast) {
  Bench bench({.extent = {2, 1, 1}, .layers = 3, .stored_layers = 3}, counting(6), {.filter = Filter::linear});
  EXPECT_EQ(bench.red("a2d", "1, 1.0, 0.5, 0.0"), 2.5);
  EXPECT_EQ(bench.red("a1d", "99, 0.5"), 4);
  bench.object.image.first_layer = bench.object.image.layers = 1;
  EXPECT_EQ(bench.red("a1d", "0, 0.5"), 2);
}

TEST(Tex, ALayerIsAnIntegerEvenAmongFloatCoordinates) {
  Bench bench({.layers = 3, .stored_layers = 3}, counting(3));
  EXPECT_EQ(bench.red("a1d", "1, 0.5"), 1);
  EXPECT_EQ(bench.refusal("tex.a1d.v4.f32.f32 {%r0, %r1, %r2, %r3}, [%in, {1.0, 0.5}];").hint, "a layer is an integer");
}

TEST(Tex, IntegerCoordinatesBypassTheSamplerAndGiveZerosOutside) {
  Bench bench({.extent = {4, 1, 1}, .shape = Shape::buffer}, Floats{10, 20, 30, 40}, {.normalized = 1});
  EXPECT_EQ(bench.fetch("tex.1d.v4.f32.s32", "3").front(), 40);
  EXPECT_THAT(bench.fetch("tex.1d.v4.f32.s32", "4"), ElementsAre(0, 0, 0, 0));
  EXPECT_THAT(bench.fetch("tex.1d.v4.f32.s32", "-1"), ElementsAre(0, 0, 0, 0));
}

TEST(Tex, AnOffsetMovesByWholeTexels) {
  Bench bench({.extent = {4, 4, 1}}, counting(16), {.normalized = 1});
  EXPECT_EQ(bench.red("2d", "0.5, 0.5", ", {1, -2}"), 3);
  EXPECT_THAT(test::refusal_of([&] { bench.red("2d", "0.5, 0.5", ", {8, 0}"); }).message, HasSubstr("offset of 8"));
}

TEST(Tex, EachFormatIsWidenedToFourWords) {
  const auto floats = [](TexelFormat format, const Words& bits) {
    return one_texel(format, bits).fetch("tex.2d.v4.f32.f32", "0.0, 0.0");
  };
  const auto integers = [](TexelFormat format, const Words& bits) {
    return one_texel(format, bits).fetch<std::int32_t>("tex.2d.v4.s32.f32", "0.0, 0.0");
  };
  EXPECT_THAT(integers({unsigned_integer, 8, 4}, {0x80ff0201}), ElementsAre(1, 2, 255, 128));
  EXPECT_THAT(integers({signed_integer, 16, 2}, {0x8000ffff}), ElementsAre(-1, -32768, 0, 0));
  EXPECT_THAT(floats({unorm, 8, 4}, {0x0033ff00}), ElementsAre(0, 1, 0.2F, 0));
  EXPECT_THAT(floats({snorm, 8, 4}, {0x007f8180}), ElementsAre(-1, -1, 1, 0));
  EXPECT_THAT(floats({floating, 16, 2}, {0xc0003800}), ElementsAre(0.5, -2, 0, 0));
  EXPECT_THAT(floats({unorm, 10, 4}, {1U << 30 | 1023 << 20 | 341}), ElementsAre(1.0F / 3, 0, 1, 1.0F / 3));
  // Alpha stays linear.
  EXPECT_THAT(floats({srgb, 8, 4}, {0x3333ff0a}),
              ElementsAre(testing::FloatNear(0.0030353, 1e-7), 1, testing::FloatNear(0.0331048, 1e-7), 0.2F));
}

TEST(Tex, NormalizedChannelsAreFilteredAsSixteenBitIntegers) {
  Bench bench({.extent = {2, 1, 1}, .format = {unorm, 16}}, Words{0x000e000a}, {.filter = Filter::linear});
  EXPECT_EQ(bench.red("1d", "0.8"), 11 / 65535.0F);
}

TEST(Tex, GivesHalvesAndSaysThatTheTexelIsResident) {
  Bench bench({.format = {floating, 32, 4}}, Floats{0.5, -2, 1, 0});
  const Words out = bench.run<std::uint32_t>(R"(
      tex.2d.v2.f16x2.f32 {%r0, %r1}|%p0, [%in, {0.0, 0.0}]; selp.u32 %r2, 1, 0, %p0;
      tex.2d.v4.f16.f32 {%h0, %h1, %h2, %h3}, [%in, {0.0, 0.0}]; mov.b32 %r3, {%h2, %h1};)");
  EXPECT_THAT(out, ElementsAre(0xc0003800, 0x00003c00, 1, 0xc0003c00));
}

TEST(Tex, AResultMayOverwriteACoordinate) {
  Bench bench({.extent = {2, 2, 1}}, counting(4));
  EXPECT_THAT(
      bench.run("mov.f32 %r0, 1.5; mov.f32 %r1, 1.5; tex.2d.v4.f32.f32 {%r1, %r0, %r2, %r3}, [%in, {%r0, %r1}];"),
      ElementsAre(0, 3, 0, 0));
}

// Face f has the texels 4f to 4f + 3.
Bench cube(const Sampler& sampler = {}) { return {{.extent = {2, 2, 1}, .shape = Shape::cube}, counting(24), sampler}; }

TEST(TexCube, TheMajorAxisPicksTheFaceAndTheOthersTheTexel) {
  Bench bench = cube();
  // In each, the guide's s is positive and its t negative.
  const std::array directions = {"2.0, 1.0, -1.0", "-2.0, 1.0, 1.0", "1.0, 2.0, -1.0",
                                 "1.0, -2.0, 1.0", "1.0, 1.0, 2.0",  "-1.0, 1.0, -2.0"};
  for (std::size_t face = 0; face < directions.size(); ++face) {
    EXPECT_EQ(bench.red("cube", fmt::format("{}, 0.0", directions[face])), 4 * face + 1);
  }
  Bench two({.layers = 2, .stored_layers = 2, .shape = Shape::cube}, counting(12));
  EXPECT_EQ(two.red("acube", "1, 0.0, -1.0, 0.0"), 9);
}

TEST(TexCube, SeamlessFilteringCrossesToTheNextFace) {
  // On the edge between the top right texel of +z, which is 17, and the top left one of +x, which is 0.
  EXPECT_EQ(cube({.filter = Filter::linear}).red("cube", "1.0, 0.5, 1.0, 0.0"), 17);
  Bench bench = cube({.filter = Filter::linear, .seamless = 1});
  EXPECT_EQ(bench.red("cube", "1.0, 0.5, 1.0, 0.0"), 8.5);
  // At the corner, the bottom right texel of +y joins them.
  EXPECT_FLOAT_EQ(bench.red("cube", "1.0, 1.0, 1.0, 0.0"), (17 + 0 + 11) / 3.0F);
}

// Every texel of level n is 100 n.
Bench mipmap(Filter between_levels) {
  Floats texels(16, 0);
  texels.insert(texels.end(), {100, 100, 100, 100, 200});
  return {{.extent = {4, 4, 1}, .levels = 3},
          texels,
          {.greatest_level = 9, .level_filter = between_levels, .normalized = 1}};
}

TEST(TexLevel, TakesTheNearestLevelOrBlendsTwo) {
  EXPECT_EQ(mipmap(Filter::point).red("level.2d", "0.5, 0.5", ", 0.75"), 100);
  Bench bench = mipmap(Filter::linear);
  EXPECT_EQ(bench.red("level.2d", "0.5, 0.5", ", 1.25"), 125);
  EXPECT_EQ(bench.red("level.2d", "0.5, 0.5", ", 7.0"), 200);
  EXPECT_EQ(bench.red("level.2d", "0.5, 0.5", ", -1.0"), 0);
  EXPECT_EQ(bench.fetch("tex.level.2d.v4.f32.s32", "1, 1", ", 1").front(), 100);
}

TEST(TexLevel, IsBiasedAndThenClamped) {
  Bench bench = mipmap(Filter::linear);
  bench.object.sampler.level_bias = 0.5;
  bench.object.sampler.greatest_level = 1.25;
  EXPECT_EQ(bench.red("level.2d", "0.5, 0.5", ", 0.0"), 50);
  EXPECT_EQ(bench.red("level.2d", "0.5, 0.5", ", 1.0"), 125);
  EXPECT_EQ(bench.red("base.2d", "0.5, 0.5"), 0);
}

TEST(TexGrad, TheLevelIsTheLogarithmOfTheLongerGradientInTexels) {
  Bench bench = mipmap(Filter::linear);
  EXPECT_EQ(bench.red("grad.2d", "0.5, 0.5", ", {0.25, 0.0}, {0.0, 0.5}"), 100);
  EXPECT_EQ(bench.red("grad.2d", "0.5, 0.5", ", {0.5, 0.5}, {0.0, 0.0}"), 150);
  EXPECT_EQ(bench.red("grad.2d", "0.5, 0.5", ", {0.0, 0.0}, {0.0, 0.0}"), 0);
  bench.object.sampler.anisotropic = 1;
  EXPECT_THAT(test::refusal_of([&] { bench.red("grad.2d", "0.5, 0.5", ", {0.25, 0.0}, {0.0, 0.5}"); }).message,
              HasSubstr("anisotropic"));
}

TEST(TexGrad, ACubesGradientsAreProjectedOntoItsFace) {
  Floats texels(24, 0);
  texels.resize(30, 100);
  Bench bench({.extent = {2, 2, 1}, .levels = 2, .shape = Shape::cube}, texels,
              {.greatest_level = 1, .level_filter = Filter::linear});
  // At a distance of 2 the face is 4 wide, so a step of (2, 2) covers the diagonal of a texel.
  EXPECT_EQ(bench.red("grad.cube", "0.0, 0.0, 2.0, 0.0", ", {2.0, 2.0, 0.0, 0.0}, {0.0, 0.0, 9.0, 0.0}"), 50);
}

TEST(Tld4, GathersOneChannelAnticlockwiseFromTheLowerLeft) {
  Bench bench({.extent = {2, 2, 1}, .format = {floating, 32, 2}}, counting(8));
  EXPECT_THAT(bench.fetch("tld4.r.2d.v4.f32.f32", "1.0, 1.0"), ElementsAre(4, 6, 2, 0));
  EXPECT_THAT(bench.fetch("tld4.g.2d.v4.f32.f32", "1.0, 1.0", ", {1, 0}"), ElementsAre(7, 7, 3, 3));
}

TEST(Txq, DescribesTheImageAndItsSampler) {
  Bench bench = mipmap(Filter::linear);
  bench.object.sampler.address_modes[1] = AddressMode::border;
  EXPECT_THAT(bench.run<int>(R"(txq.width.b32 %r0, [%in]; txq.level.height.b32 %r1, [%in], 1;
                                txq.num_mipmap_levels.b32 %r2, [%in]; txq.array_size.b32 %r3, [%in];)"),
              ElementsAre(4, 2, 3, 0));
  EXPECT_THAT(bench.run<int>(R"(txq.addr_mode_1.b32 %r0, [%in]; txq.normalized_coords.b32 %r1, [%in];
                                txq.channel_data_type.b32 %r2, [%in]; txq.channel_order.b32 %r3, [%in];)"),
              ElementsAre(4, 1, 0x10de, 0x10b0));
}

TEST(Istypep, TellsTexturesFromSurfacesAndFromOtherAddresses) {
  EXPECT_THAT(line_of_four().run<int>(R"(
      istypep.texref %p0, %in; istypep.surfref %p1, %in; istypep.texref %p2, %out;
      selp.u32 %r0, 1, 0, %p0; selp.u32 %r1, 1, 0, %p1; selp.u32 %r2, 1, 0, %p2; mov.u32 %r3, 0;)"),
              ElementsAre(1, 0, 0, 0));
}

TEST(Tex, AMisusedObjectIsAFaultThatNamesTheCause) {
  const std::string fetch = "tex.1d.v4.f32.f32 {%r0, %r1, %r2, %r3}, [%in, {0.0}];";
  Bench bench = line_of_four({.filter = Filter::linear});
  EXPECT_THAT(bench.refusal("mov.u64 %in, 1;" + fetch).message, HasSubstr("0x1 is not a texture object"));
  EXPECT_EQ(bench.refusal("suq.width.b32 %r0, [%in];").hint, "it is a texture object");
  EXPECT_THAT(test::refusal_of([&] { bench.red("3d", "0.0, 0.0, 0.0, 0.0"); }).message,
              HasSubstr("a .3d access to a texture whose geometry is .1d"));
  EXPECT_EQ(bench.refusal("st.global.u64 [%in+8], 64;" + fetch).kind, support::ErrorKind::out_of_bounds);
  bench.object.image.format.kind = signed_integer;
  EXPECT_THAT(bench.refusal(fetch).message, HasSubstr("linear filtering of a texture of integers"));
  bench.object.image.extent[0] = 0;
  EXPECT_THAT(bench.refusal(fetch).message, HasSubstr("is not a texture object"));
}

TEST(Tex, WhatIsNotEmulatedIsRefusedByName) {
  const auto why = [](const std::string& mnemonic, const std::string& operands) {
    const test::TestKernel kernel{.body = mnemonic + " {%r0, %r1, %r2, %r3}, " + operands + ";",
                                  .declarations = ".global .texref image;"};
    return test::refusal_of([&] { test::output_of<float>(kernel, 0); }).message;
  };
  EXPECT_THAT(why("tex.1d.v4.f32.f32", "[image, {0.0}]"), HasSubstr("reference"));
  EXPECT_THAT(why("tex.1d.v4.f32.f32", "[%in, {0.0}], 0.5"), HasSubstr("depth textures"));
  EXPECT_THAT(why("tex.2dms.v4.f32.s32", "[%in, {0, 0, 0, 0}]"), HasSubstr("multisampled"));
}

// A surface whose words are 1, 2, 3 and so on.
Bench surface(Image image, TexelFormat format = {unsigned_integer, 32}) {
  image.format = format;
  Words words(64);
  std::iota(words.begin(), words.end(), 1);
  Bench bench(image, words);
  bench.object.kind = ObjectKind::surface;
  return bench;
}

TEST(Suld, XCountsBytesAndTheOtherCoordinatesRowsAndSlices) {
  EXPECT_THAT(surface({.extent = {2, 2, 2}, .shape = Shape::volume}).run<int>(R"(
      suld.b.3d.b32.trap {%r0}, [%in, {4, 0, 1, 0}];
      suld.b.3d.v2.b32.trap {%r1, %r2}, [%in, {0, 1, 0, 0}];
      suld.b.3d.b8.trap {%h0}, [%in, {4, 1, 1, 0}]; cvt.u32.u16 %r3, %h0;)"),
              ElementsAre(6, 3, 4, 8));
  EXPECT_EQ(surface({.shape = Shape::cube}).run<int>("suld.b.a2d.b32.trap {%r0}, [%in, {5, 0, 0, 0}];")[0], 6);
}

TEST(Suld, OutOfRangeItClampsGivesZeroOrFaults) {
  Bench bench = surface({.extent = {3, 2, 1}});
  EXPECT_THAT(bench.run<int>(R"(
      suld.b.2d.b32.clamp {%r0}, [%in, {12, -1}]; suld.b.2d.b32.zero {%r1}, [%in, {0, 2}];
      suld.b.2d.v2.b32.clamp {%r2, %r3}, [%in, {8, 1}];)"),
              ElementsAre(3, 0, 4, 5));
  EXPECT_THAT(bench.refusal("suld.b.2d.b32.trap {%r0}, [%in, {12, 0}];").message,
              HasSubstr("out-of-bounds surface access of 4 bytes at byte 12, row 0, slice 0"));
  EXPECT_EQ(bench.refusal("suld.b.2d.b32.zero {%r0}, [%in, {1, 0}];").kind, support::ErrorKind::misaligned);
}

constexpr std::string_view load_row = "suld.b.1d.v4.b32.trap {%r0, %r1, %r2, %r3}, [%in, {0}];";

TEST(Sust, OutOfRangeItClampsOrIsDropped) {
  EXPECT_THAT(surface({.extent = {4, 1, 1}}).run<int>(R"(
      mov.u32 %r0, 9; mov.u16 %h0, 0x0107; sust.b.1d.b32.clamp [%in, {-8}], {%r0}; sust.b.1d.b32.zero [%in, {16}], {%r0};
      sust.b.1d.v2.b8.trap [%in, {4}], {%h0, %h0};)" + std::string(load_row)),
              ElementsAre(9, 0x0707, 3, 4));
}

TEST(Sust, AFormattedStoreCountsTexelsAndConvertsToTheirFormat) {
  const auto stored = [](TexelFormat format, const std::string& values) {
    return surface({.extent = {4, 1, 1}}, format)
        .run<std::uint32_t>("sust.p.1d.v4.b32.trap [%in, {1}], {" + values + "};" + std::string(load_row))[1];
  };
  EXPECT_EQ(stored({signed_integer, 8, 4}, "-1, 300, -300, 5"), 0x05807fffU);
  EXPECT_EQ(stored({unorm, 8, 4}, "0x3e4ccccd, 0x40000000, 0xbf800000, 0"), 0x0000ff33U);  // 0.2, 2, -1 and 0
  EXPECT_EQ(stored({floating, 16, 2}, "0x3f000000, 0xc0000000, 0, 0"), 0xc0003800U);
}

TEST(Sured, EveryThreadsValueCounts) {
  EXPECT_THAT(surface({.extent = {4, 1, 1}}, {signed_integer, 32})
                  .run<int>(R"(
      sub.s32 %r9, %t, 5; sured.b.add.1d.u32.trap [%in, {0}], %t; sured.b.min.1d.u32.trap [%in, {4}], %r9;
      sured.p.min.1d.b32.trap [%in, {2}], %r9; sured.b.or.1d.b32.trap [%in, {12}], %t;)" +
                                std::string(load_row),
                            32),
              ElementsAre(1 + 496, 0, -5, 31));
}

TEST(Sust, AnUnwrittenValueIsAFindingUnlessItMayBePadding) {
  Bench bench = surface({.extent = {4, 1, 1}});
  bench.sanitized = true;
  const auto stores = [&](const std::string& store) {
    bench.run<int>("neg.s32 %r9, %r10;" + store + std::string(load_row));
  };
  EXPECT_EQ(test::refusal_of([&] { stores("sust.b.1d.b32.trap [%in, {0}], %r9;"); }).kind,
            support::ErrorKind::uninitialized);
  EXPECT_EQ(test::refusal_of([&] { stores("sust.p.1d.v2.b32.trap [%in, {0}], {%t, %r9};"); }).kind,
            support::ErrorKind::uninitialized);
  EXPECT_NO_THROW(stores("sust.p.1d.v2.b32.trap [%in, {0}], {%t, %r10};"));
}

TEST(Sured, RacesWithALoadButNotWithAnotherReduction) {
  Bench bench = surface({.extent = {4, 1, 1}});
  bench.sanitized = true;
  const std::string add = "sured.b.add.1d.u32.trap [%in, {0}], %t;";
  EXPECT_THAT(bench.run<int>(add + "bar.sync 0;" + std::string(load_row), 32), ElementsAre(1 + 496, 2, 3, 4));
  EXPECT_EQ(test::refusal_of([&] { bench.run<int>(add + std::string(load_row), 32); }).kind, support::ErrorKind::race);
}

}  // namespace
}  // namespace ptxemu::emulator::images
