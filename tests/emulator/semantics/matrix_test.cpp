// The matrix instructions, against plain matrix products and the manual's layouts.
#include <bit>
#include <numeric>
#include <utility>

#include "tests/emulator/semantics/matrices.h"

namespace ptxemu::test {
namespace {

// Runs "instruction {d}, {a}, {b}, {c}, e tail" in two warps, which must agree. d is shaped like `d`.
Fragment run(const std::string& instruction, Fragment d, const std::vector<Fragment>& sources, int sm = 90,
             const std::string& tail = "") {
  constexpr int stride = 32;  // words for each operand of each lane
  TestKernel kernel{.header = fmt::format(".version 9.0\n.target sm_{}\n.address_size 64\n", sm), .threads = 64};
  kernel.body = "and.b32 %r0, %t, 31; mad.wide.u32 %d0, %r0, 128, %in; mad.wide.u32 %d1, %t, 128, %out;\n";
  const auto count_of = [](const Fragment& f) { return static_cast<int>(f.lanes[0].size()) * 32 / f.register_bits; };
  std::string operands = declare(kernel.body, 'd', count_of(d), d.register_bits);
  Words in(sources.size() * 32 * stride);
  for (std::size_t s = 0; s < sources.size(); ++s) {
    const int bits = sources[s].register_bits;
    const std::string list = declare(kernel.body, "abce"[s], count_of(sources[s]), bits);
    operands += ", " + (s == 3 ? "e0" : list);
    for (int i = 0; i < count_of(sources[s]); ++i) {
      kernel.body +=
          fmt::format("ld.global.b{} {}{}, [%d0+{}];\n", bits, "abce"[s], i, s * 128 * stride + i * bits / 8);
    }
    for (std::size_t lane = 0; lane < 32; ++lane)
      std::ranges::copy(sources[s].lanes[lane], &in[(s * 32 + lane) * stride]);
  }
  kernel.body += fmt::format("{} {}{};\n", instruction, operands, tail);
  for (int i = 0; i < count_of(d); ++i) {
    kernel.body += fmt::format("st.global.b{} [%d1+{}], d{};\n", d.register_bits, i * d.register_bits / 8, i);
  }

  const Words out = output_of<uint32_t>(kernel, 64 * stride, in);
  for (const emulator::HostTarget host : host_targets()) {
    kernel.load_options.host = host;
    EXPECT_TRUE(out == output_of<uint32_t>(kernel, 64 * stride, in)) << instruction << " differs by host";
  }
  EXPECT_TRUE(std::equal(out.begin(), out.begin() + 32 * stride, out.begin() + 32 * stride)) << instruction;
  for (std::size_t lane = 0; lane < 32; ++lane)
    std::copy_n(&out[lane * stride], d.lanes[lane].size(), d.lanes[lane].begin());
  return d;
}

TEST(Mma, MultipliesInEveryShapeAndType) {
  const std::vector<Form> forms = {{16, 8, "f16", "f16", "f16"},
                                   {16, 16, "f16", "f16", "f16"},
                                   {16, 8, "f32", "f16", "f16"},
                                   {16, 16, "f32", "f16", "f16"},
                                   {16, 8, "f32", "bf16", "bf16"},
                                   {16, 16, "f32", "bf16", "bf16"},
                                   {16, 4, "f32", "tf32", "tf32"},
                                   {16, 8, "f32", "tf32", "tf32"},
                                   {16, 16, "f32", "e4m3", "e5m2"},
                                   {16, 32, "f32", "e5m2", "e4m3"},
                                   {16, 32, "f16", "e4m3", "e4m3"},
                                   {8, 4, "f64", "f64", "f64"},
                                   {16, 4, "f64", "f64", "f64"},
                                   {16, 8, "f64", "f64", "f64"},
                                   {16, 16, "f64", "f64", "f64"},
                                   {8, 16, "s32", "s8", "u8"},
                                   {16, 16, "s32", "u8", "s8"},
                                   {16, 32, "s32", "s8", "s8"},
                                   {8, 32, "s32", "u4", "s4"},
                                   {16, 32, "s32", "s4", "u4"},
                                   {16, 64, "s32", "s4", "s4"},
                                   {8, 128, "s32", "b1", "b1", ".xor.popc"},
                                   {16, 128, "s32", "b1", "b1", ".and.popc"},
                                   {16, 256, "s32", "b1", "b1", ".xor.popc"}};
  std::mt19937 random(1);
  for (const Form& form : forms) {
    const Element sum = element(form.sum);
    const Matrix a = random_matrix(random, form.m, form.k, element(form.a));
    const Matrix b = random_matrix(random, form.k, 8, element(form.b));
    const Matrix c = random_matrix(random, form.m, 8, sum);
    const Fragment d = as_c(sum, multiplied(a, b, c, form.suffix == ".xor.popc"));
    for (const int sm : {89, 90}) {
      if (sm == 89 && form.sum == "f64" && form.m == 16) continue;
      EXPECT_TRUE(run(form.mma(), d, {as_a(element(form.a), a), as_b(element(form.b), b), as_c(sum, c)}, sm) == d)
          << form.mma() << " on sm_" << sm;
    }
  }
}

TEST(Mma, InTheShapeOfVoltaIsFourProducts) {
  std::mt19937 random(1);
  const Element half = element("f16");
  std::vector<Matrix> a, b, c, d;
  for (int i = 0; i < 4; ++i) {
    a.push_back(random_matrix(random, 8, 4, half));
    b.push_back(random_matrix(random, 4, 8, half));
    c.push_back(random_matrix(random, 8, 8, half));
    d.push_back(multiplied(a[i], b[i], c[i]));
  }
  const auto product = [](int lane) { return lane % 16 / 4; };
  const auto high = [](int lane) { return lane < 16 ? 0 : 4; };
  const auto sums = [&](const std::string& type, const std::vector<Matrix>& m) {
    return fragment(element(type), 8, [&](int lane, int i) {
      if (type == "f16") return m[product(lane)][lane % 4 + high(lane)][i];
      return m[product(lane)][(lane & 1) + (i & 2) + high(lane)][(i & 4) + (lane & 2) + (i & 1)];
    });
  };
  for (const std::string layouts : {"row.row", "row.col", "col.row", "col.col"}) {
    const Fragment as = fragment(half, 4, [&](int lane, int i) {
      const Matrix& m = a[product(lane)];
      return layouts.starts_with("row") ? m[lane % 4 + high(lane)][i] : m[i + high(lane)][lane % 4];
    });
    const Fragment bs = fragment(half, 4, [&](int lane, int i) {
      const Matrix& m = b[product(lane)];
      return layouts.ends_with("row") ? m[lane % 4][i + high(lane)] : m[i][lane % 4 + high(lane)];
    });
    for (const auto& [d_type, c_type] : {std::pair("f16", "f16"), std::pair("f32", "f16"), std::pair("f32", "f32")}) {
      const std::string mma = fmt::format("mma.sync.aligned.m8n8k4.{}.{}.f16.f16.{}", layouts, d_type, c_type);
      EXPECT_TRUE(run(mma, sums(d_type, d), {as, bs, sums(c_type, c)}, 70) == sums(d_type, d)) << mma;
    }
  }
}

TEST(SparseMma, PlacesEachStoredElementByTheSelectedLanesMetadata) {
  const std::vector<std::pair<Form, int>> forms_and_selectors = {
      {{16, 16, "f32", "f16", "f16"}, 3},  {{16, 32, "f16", "f16", "f16"}, 1},   {{16, 32, "f32", "bf16", "bf16"}, 0},
      {{16, 8, "f32", "tf32", "tf32"}, 2}, {{16, 16, "f32", "tf32", "tf32"}, 1}, {{16, 32, "s32", "s8", "u8"}, 1},
      {{16, 64, "s32", "u8", "s8"}, 0},    {{16, 64, "f32", "e4m3", "e5m2"}, 0}, {{16, 64, "s32", "s4", "u4"}, 1},
      {{16, 128, "s32", "u4", "s4"}, 0}};
  std::mt19937 random(1);
  for (const auto& [form, selector] : forms_and_selectors) {
    const Element sum = element(form.sum);
    const Matrix stored = random_matrix(random, 16, form.k / 2, element(form.a));
    const Matrix b = random_matrix(random, form.k, 8, element(form.b));
    const Matrix c = random_matrix(random, 16, 8, sum);
    const Sparsity a = spread(random, stored, form, selector);
    const Fragment d = as_c(sum, multiplied(a.dense, b, c));
    const std::vector sources = {as_a(element(form.a), stored), as_b(element(form.b), b), as_c(sum, c), a.metadata};
    for (const char* variant : {".sp", ".sp::ordered_metadata"}) {
      EXPECT_TRUE(run(form.mma(variant), d, sources, 89, fmt::format(", {}", selector)) == d) << form.mma(variant);
    }
  }
}

// The bits of c plus the products of these pairs, which follow one another along k.
uint64_t dot(const Form& form, int sm, double c, const std::vector<std::pair<double, double>>& pairs) {
  Matrix a(form.m, std::vector<double>(form.k));
  Matrix b(form.k, std::vector<double>(8));
  Matrix sums(form.m, std::vector<double>(8));
  for (std::size_t k = 0; k < pairs.size(); ++k) std::tie(a[0][k], b[k][0]) = pairs[k];
  sums[0][0] = c;
  const Element sum = element(form.sum);
  const Fragment cs = as_c(sum, sums);
  const Words d = run(form.mma(), cs, {as_a(element(form.a), a), as_b(element(form.b), b), cs}, sm).lanes[0];
  return (uint64_t{d[d.size() > 1 ? 1 : 0]} << 32 | d[0]) & ones(sum.bits);
}

const Form halves{16, 16, "f32", "f16", "f16"};
const Form tensor_floats{16, 8, "f32", "tf32", "tf32"};

TEST(MmaSum, CutsEachTermTo24FractionBitsBeforeHopperAnd25FromIt) {
  const std::vector four_tiny(4, std::pair(0x1p-12, 0x1p-13));
  EXPECT_EQ(dot(halves, 80, 1, four_tiny), 0x3f800000);
  EXPECT_EQ(dot(halves, 90, 1, four_tiny), 0x3f800001);
  EXPECT_EQ(dot(halves, 80, 1, {{0x1p-12, 0x1p-12}, {0x1p-12, 0x1p-12}}), 0x3f800001);
}

TEST(MmaSum, AlignsToTheSumOfTheFactorsExponentsWithoutNormalising) {
  // The first product is 2.25, yet its exponent is 0; so 2^-24 survives.
  EXPECT_EQ(dot(halves, 80, 0x1p-24, {{1.5, 1.5}, {-1.5, 1.5}}), 0x33800000);
  EXPECT_EQ(dot(halves, 80, 0x1p-24, {{2.25, 1}, {-2.25, 1}}), 0);
}

TEST(MmaSum, TruncatesToF32ButRoundsToF16) {
  EXPECT_EQ(dot(halves, 90, -1, {{-0x1p-12, 0x1.8p-12}}), 0xbf800000);
  EXPECT_EQ(dot({16, 16, "f16", "f16", "f16"}, 90, 1, {{0x1p-5, 0x1.8p-6}}), 0x3c01);
}

TEST(MmaSum, OnAmpereFeedsTheFirstHalfOfKIntoTheSecond) {
  std::vector<std::pair<double, double>> pairs(16);
  pairs[0] = pairs[8] = {0x1p-12, 0x1p-12};
  EXPECT_EQ(dot(halves, 80, 1, pairs), 0x3f800000);
  EXPECT_EQ(dot(halves, 90, 1, pairs), 0x3f800001);
}

TEST(MmaSum, OfFp8OnAdaKeeps13FractionBits) {
  const Form bytes{16, 32, "f32", "e5m2", "e5m2"};
  EXPECT_EQ(dot(bytes, 89, 1, {{0x1p-7, 0x1p-6}, {0x1p-7, 0x1p-7}, {0x1p-7, 0x1p-7}}), 0x3f800400);
  EXPECT_EQ(dot(bytes, 89, 1, {{0x1p-7, 0x1p-6}, {1, 1}}), 0x40000000);
}

TEST(MmaSum, TruncatesTf32AndCountsSubnormals) {
  EXPECT_EQ(dot(tensor_floats, 80, 0, {{1 + 0x1.ffp-11, 1}}), 0x3f800000);
  EXPECT_EQ(dot(halves, 80, 0, {{0x1p-24, 1}}), 0x33800000);
}

TEST(MmaSum, GivesPlusZeroInfinityOnOverflowAndTheCanonicalNan) {
  EXPECT_EQ(dot(tensor_floats, 80, -0.0, std::vector(8, std::pair(-0.0, 1.0))), 0);
  EXPECT_EQ(dot(tensor_floats, 80, 0, {{0x1p127, -2}}), 0xff800000);
  EXPECT_EQ(dot(tensor_floats, 80, 0, {{infinity, 0}}), 0x7fffffff);
  EXPECT_EQ(dot(tensor_floats, 80, infinity, {{infinity, -1}}), 0x7fffffff);
}

TEST(MmaSum, InF64IsAChainOfFusedMultiplyAdds) {
  const std::vector<std::pair<double, double>> pairs = {{0x1p-53, 1}, {0x1p-53, 1}};
  EXPECT_EQ(dot({8, 4, "f64", "f64", "f64"}, 80, 1, pairs), 0x3ff0000000000000);
  EXPECT_EQ(dot({8, 4, "f64", "f64", "f64", ".rp"}, 80, 1, pairs), 0x3ff0000000000002);
}

TEST(MmaSum, OfIntegersWrapsUnlessSatfinite) {
  EXPECT_EQ(dot({16, 16, "s32", "s8", "s8"}, 80, 0x7fffffff, {{1, 1}}), 0x80000000);
  EXPECT_EQ(dot({16, 16, "s32", "s8", "s8", ".satfinite"}, 80, 0x7fffffff, {{1, 1}}), 0x7fffffff);
  EXPECT_EQ(dot({16, 16, "s32", "s8", "s8", ".satfinite"}, 80, -0x1p31, {{-1, 1}}), 0x80000000);
}

TEST(Mma, FaultsInAWarpThatLacksLanes) {
  const TestKernel kernel{.body = "movmatrix.sync.aligned.m8n8.trans.b16 %r1, %t;", .threads = 48};
  const auto fault = launch<uint32_t>(kernel, 1).result.fault;
  ASSERT_TRUE(fault.has_value());
  EXPECT_NE(fault->message.find("0xffff0000"), std::string::npos) << fault->message;
}

// A matrix as it lies in memory, with `stride` elements from one row, or column, to the next.
Words laid_out(const Element& type, const Matrix& matrix, bool by_rows, std::size_t stride) {
  Words words(2048);
  for (std::size_t i = 0; i < matrix.size(); ++i) {
    for (std::size_t j = 0; j < matrix[i].size(); ++j)
      type.put(words, by_rows ? i * stride + j : j * stride + i, matrix[i][j]);
  }
  return words;
}

// Loads A, B and C, multiplies, and stores D in the same layout as C.
void expect_wmma(const Form& form, bool a_by_rows, bool b_by_rows, bool padded) {
  std::mt19937 random(1);
  const Element factor = element(form.a);
  const Element sum = element(form.sum);
  const Matrix a = random_matrix(random, form.m, form.k, factor);
  const Matrix b = random_matrix(random, form.k, form.n, factor);
  const Matrix c = random_matrix(random, form.m, form.n, sum);
  const auto layout = [](bool by_rows) { return by_rows ? "row" : "col"; };
  const auto stride_of = [&](const Matrix& m, bool by_rows) {
    return (by_rows ? m[0].size() : m.size()) * (padded ? 2 : 1);
  };
  const auto stride_text = [&](const Matrix& m, bool by_rows) {
    return padded ? fmt::format(", {}", stride_of(m, by_rows)) : "";
  };

  TestKernel kernel{.threads = 32};
  Words in;
  const auto load = [&](char name, const Element& type, const Matrix& m, bool by_rows) {
    const int bits = std::max(type.bits, 32);
    const int count = name != 'c' && type.name == "f16" ? 8 : per_lane(m) * type.bits / bits;
    std::string list = declare(kernel.body, name, count, bits);
    kernel.body += fmt::format("wmma.load.{}.sync.aligned.{}.{}.global.{} {}, [%in+{}]{};\n", name, layout(by_rows),
                               form.shape(), type.name, list, 4 * in.size(), stride_text(m, by_rows));
    const Words words = laid_out(type, m, by_rows, stride_of(m, by_rows));
    in.insert(in.end(), words.begin(), words.end());
    return list;
  };
  const std::string as = load('a', factor, a, a_by_rows);
  const std::string bs = load('b', factor, b, b_by_rows);
  const std::string cs = load('c', sum, c, a_by_rows);
  const std::string factors = form.a == "f16" ? "" : fmt::format(".{0}.{0}", form.a);
  kernel.body += fmt::format("wmma.mma{0}.sync.aligned.{1}.{2}.{3}.{4}{5}.{4} {6}, {7}, {8}, {6};\n", form.suffix,
                             layout(a_by_rows), layout(b_by_rows), form.shape(), form.sum, factors, cs, as, bs);
  kernel.body += fmt::format("wmma.store.d.sync.aligned.{}.{}.{} [%out], {}{};", layout(a_by_rows), form.shape(),
                             form.sum, cs, stride_text(c, a_by_rows));

  const Words expected =
      laid_out(sum, multiplied(a, b, c, form.suffix == ".xor.popc"), a_by_rows, stride_of(c, a_by_rows));
  EXPECT_TRUE(output_of<uint32_t>(kernel, expected.size(), in) == expected) << kernel.body;
}

TEST(Wmma, MultipliesInEveryShapeTypeAndLayout) {
  std::vector<Form> forms = {{16, 8, "f32", "tf32", "", "", 16}, {8, 4, "f64", "f64"}};
  for (const auto& [m, n] : {std::pair(16, 16), std::pair(8, 32), std::pair(32, 8)}) {
    for (const auto& [sum, factor] : {std::pair("f16", "f16"), std::pair("f32", "f16"), std::pair("f32", "bf16"),
                                      std::pair("s32", "s8"), std::pair("s32", "u8")}) {
      forms.push_back({m, 16, sum, factor, "", "", n});
    }
  }
  for (const bool padded : {false, true}) {
    for (const Form& form : forms) {
      for (int layouts = 0; layouts < 4; ++layouts) expect_wmma(form, layouts / 2 == 0, layouts % 2 == 0, padded);
    }
    expect_wmma({8, 32, "s32", "s4"}, true, false, padded);
    expect_wmma({8, 128, "s32", "b1", "", ".xor.popc"}, true, false, padded);
  }
}

// Element i of an array of 16-bit integers is i.
std::vector<std::uint16_t> counting() {
  std::vector<std::uint16_t> values(256);
  std::iota(values.begin(), values.end(), 0);
  return values;
}

// Checks the 16-bit halves of each lane's %r1, %r2 and so on.
void expect_halves(const std::string& body, int count, const std::function<int(int, int)>& expected) {
  TestKernel kernel{.body = body, .declarations = ".shared .align 16 .b8 tile[512];", .threads = 32};
  kernel.body += fmt::format("mad.wide.u32 %d1, %t, {}, %out;", 2 * count);
  for (int i = 0; i < count / 2; ++i) kernel.body += fmt::format("st.global.u32 [%d1+{}], %r{};", 4 * i, i + 1);
  std::vector<std::uint16_t> wanted(32 * static_cast<std::size_t>(count));
  for (int i = 0; i < 32 * count; ++i) wanted[i] = expected(i / count, i % count);
  EXPECT_EQ(output_of<std::uint16_t>(kernel, wanted.size(), counting()), wanted) << body;
}

TEST(Wmma, LaysA16By16FragmentOutAsTwoOfMmas) {
  const std::string eight = " {%r1, %r2, %r3, %r4, %r5, %r6, %r7, %r8}, [%in];";
  const auto as_mma = [](int lane, int i) {
    return 16 * (lane / 4 + i / 2 % 2 * 8) + lane % 4 * 2 + i % 2 + i / 4 % 2 * 8;
  };
  expect_halves("wmma.load.a.sync.aligned.row.m16n16k16.f16" + eight, 16, as_mma);
  expect_halves("wmma.load.c.sync.aligned.row.m16n16k16.f16 {%r1, %r2, %r3, %r4}, [%in];", 8, as_mma);
  expect_halves("wmma.load.b.sync.aligned.row.m16n16k16.f16" + eight, 16,
                [](int lane, int i) { return 16 * (lane % 4 * 2 + i % 2 + i / 2 % 2 * 8) + lane / 4 + i / 4 % 2 * 8; });
}

// Each lane copies 16 bytes of the input to the tile, and leaves in %r0 the address of those of lane 31 - %t.
const std::string fill_tile = R"(
  mad.wide.u32 %d0, %t, 16, %in; ld.global.v4.u32 {%r1, %r2, %r3, %r4}, [%d0];
  mov.u32 %r0, tile; mad.lo.u32 %r9, %t, 16, %r0; st.shared.v4.u32 [%r9], {%r1, %r2, %r3, %r4};
  sub.u32 %r10, 31, %t; mad.lo.u32 %r0, %r10, 16, %r0; bar.sync 0;
)";

TEST(Ldmatrix, TakesEachRowsAddressFromALane) {
  const auto plain = [](int lane, int i) { return 8 * (31 - (i / 2 * 8 + lane / 4)) + lane % 4 * 2 + i % 2; };
  const auto transposed = [](int lane, int i) { return 8 * (31 - (i / 2 * 8 + lane % 4 * 2 + i % 2)) + lane / 4; };
  expect_halves(fill_tile + "ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%r1, %r2, %r3, %r4}, [%r0];", 8, plain);
  expect_halves(fill_tile + "ldmatrix.sync.aligned.m8n8.x2.trans.shared.b16 {%r1, %r2}, [%r0];", 4, transposed);
  // The other lanes' addresses are not used.
  expect_halves(fill_tile + "setp.ge.u32 %p1, %t, 8; selp.u32 %r1, 1, %r0, %p1;" +
                    "ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%r1}, [%r1];",
                2, plain);
}

TEST(Stmatrix, IsTheInverseOfLdmatrix) {
  for (const char* trans : {"", ".trans"}) {
    const std::string body = fmt::format(R"(
        ldmatrix.sync.aligned.m8n8.x4{0}.shared.b16 {{%r1, %r2, %r3, %r4}}, [%r0]; bar.sync 0;
        stmatrix.sync.aligned.m8n8.x4{0}.shared.b16 [%r9], {{%r1, %r2, %r3, %r4}}; bar.sync 0;
        ld.shared.v4.u32 {{%r1, %r2, %r3, %r4}}, [%r9];)",
                                         trans);
    expect_halves(fill_tile + body, 8, [](int lane, int i) { return 8 * (31 - lane) + i; });
  }
}

TEST(Movmatrix, Transposes) {
  expect_halves(
      "mad.wide.u32 %d0, %t, 4, %in; ld.global.u32 %r1, [%d0]; movmatrix.sync.aligned.m8n8.trans.b16 %r1, %r1;", 2,
      [](int lane, int i) { return 8 * (lane % 4 * 2 + i) + lane / 4; });
}

}  // namespace
}  // namespace ptxemu::test
