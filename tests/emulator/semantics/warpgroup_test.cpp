// wgmma, against plain matrix products and the manual's canonical layouts.
#include <gmock/gmock.h>

#include "tests/emulator/semantics/matrices.h"

namespace ptxemu::test {
namespace {

using ::testing::HasSubstr;

const std::string hopper = ".version 8.7\n.target sm_90a\n.address_size 64\n";
constexpr int shared_bytes = 32768;
constexpr int b_start = 9216;
constexpr int words_per_thread = 136;  // four of A, the metadata, and from word 8 the accumulators

// How a factor lies in shared memory.
struct Tiling {
  int span = 16;  // of the swizzle; 16 for none
  bool transposed = false;
  int shift = 0;  // of the swizzle's pattern, in bytes

  int leading(int lines) const {
    return !transposed ? (span == 16 ? 16 * lines : 16) : span == 16 ? 16 * lines : 32 * span;
  }
  int stride() const { return 8 * span; }

  uint64_t descriptor(int start, int lines) const {
    const uint64_t mode = span == 128 ? 1 : span == 64 ? 2 : span == 32 ? 3 : 0;
    return mode << 62 | uint64_t(shift / 128) << 49 | uint64_t(stride() / 16) << 32 |
           uint64_t(leading(lines) / 16) << 16 | uint64_t(start + shift) / 16;
  }

  // An element's offset in bits, from the manual's table, where T is the number of elements in 128 bits.
  int place(int line, int k, int lines, int bits) const {
    const int t = 128 / bits;
    const int wide = span / 16;
    const int lbo = 8 * leading(lines) / bits;
    const int sbo = 8 * stride() / bits;
    int element = line % 8 * wide * t + line / 8 * sbo + k % t + k / t * (span == 16 ? lbo : t);
    if (transposed) {
      element = line % (wide * t) + line / (wide * t) * (span == 16 ? sbo : lbo) + k % 8 * wide * t +
                k / 8 * (span == 16 ? lbo : sbo);
    }
    const int byte = element * bits / 8;
    return (shift + (byte ^ (byte >> 7 & (wide - 1)) << 4)) * 8 + element * bits % 8;
  }
};

struct Trial {
  Form form;                           // its k is the instruction's
  std::optional<Tiling> a = Tiling{};  // none for registers
  Tiling b;
  std::optional<int> selector;  // if A is sparse
  int scale_d = 1;
  int scale_a = 1;
  int scale_b = 1;

  int sums() const { return form.n * element(form.sum).bits / 64; }

  std::string instruction(const std::string& d) const {
    std::string text =
        fmt::format("wgmma.mma_async{}.sync.aligned.{}.{}.{}.{}{} {}, {}, %d3", selector ? ".sp" : "", form.shape(),
                    form.sum, form.a, form.b, form.suffix, d, a ? "%d2" : "{%r0, %r1, %r2, %r3}");
    if (selector) text += fmt::format(", %r4, {}", *selector);
    text += fmt::format(", {}", scale_d);
    if (form.sum != "s32") text += fmt::format(", {}, {}", scale_a, scale_b);
    if (element(form.a).bits == 16 && a) text += a->transposed ? ", 1" : ", 0";
    if (element(form.a).bits == 16) text += b.transposed ? ", 1" : ", 0";
    return text + ";\n";
  }

  // The input is an image of shared memory, and then each thread's words.
  TestKernel kernel() const {
    TestKernel kernel{.declarations = ".extern .shared .align 1024 .b8 tiles[];",
                      .header = hopper,
                      .threads = 128,
                      .dynamic_shared = shared_bytes};
    std::string& body = kernel.body;
    const std::string d = declare(body, 'd', sums(), 32);
    body += fmt::format(R"(
      mov.u32 %r8, tiles; shl.b32 %r9, %t, 4;
      fill: cvt.u64.u32 %d0, %r9; add.u64 %d0, %d0, %in; ld.global.v4.b32 {{%r0, %r1, %r2, %r3}}, [%d0];
      add.u32 %r10, %r8, %r9; st.shared.v4.b32 [%r10], {{%r0, %r1, %r2, %r3}};
      add.u32 %r9, %r9, 2048; setp.lt.u32 %p0, %r9, {0}; @%p0 bra fill;
      fence.proxy.async; bar.sync 0;
      shr.u32 %r8, %r8, 4; cvt.u64.u32 %d4, %r8; add.u64 %d2, %d4, {2}; add.u64 %d3, %d4, {3};
      mad.wide.u32 %d0, %t, {1}, %in; add.u64 %d0, %d0, {0}; mad.wide.u32 %d1, %t, {1}, %out;
      ld.global.v4.b32 {{%r0, %r1, %r2, %r3}}, [%d0]; ld.global.b32 %r4, [%d0+16];)",
                        shared_bytes, 4 * words_per_thread, a.value_or(Tiling{}).descriptor(0, 64),
                        b.descriptor(b_start, form.n));
    for (int i = 0; i < sums(); ++i) body += fmt::format("ld.global.b32 d{}, [%d0+{}];\n", i, 32 + 4 * i);
    body += "wgmma.fence.sync.aligned;\n" + instruction(d);
    body += "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;\n";
    for (int i = 0; i < sums(); ++i) body += fmt::format("st.global.b32 [%d1+{}], d{};\n", 32 + 4 * i, i);
    return kernel;
  }
};

Matrix rows_of_warp(const Matrix& matrix, std::ptrdiff_t warp) {
  return {matrix.begin() + 16 * warp, matrix.begin() + 16 * (warp + 1)};
}

void put_lanes(Words& threads, int warp, int first_word, const Fragment& fragment) {
  for (int lane = 0; lane < 32; ++lane) {
    std::ranges::copy(fragment.lanes[lane], &threads[(32 * warp + lane) * words_per_thread + first_word]);
  }
}

void put_sums(Words& threads, const Element& type, const Matrix& sums) {
  for (int warp = 0; warp < 4; ++warp) {
    put_lanes(threads, warp, 8, fragment(type, per_lane(sums) / 4, [&](int lane, int i) {
                return sums[16 * warp + lane / 4 + i / 2 % 2 * 8][i / 4 * 8 + lane % 4 * 2 + i % 2];
              }));
  }
}

void put_tile(Words& shared, int start, const Tiling& tiling, const Element& type, int lines, int k, auto value) {
  for (int line = 0; line < lines; ++line) {
    for (int i = 0; i < k; ++i) {
      type.put(shared, (8 * start + tiling.place(line, i, lines, type.bits)) / type.bits, value(line, i));
    }
  }
}

void expect_product(const Trial& trial) {
  static std::mt19937 random(1);
  const Form& form = trial.form;
  const int stored_k = trial.selector ? form.k / 2 : form.k;
  const Matrix stored = random_matrix(random, 64, stored_k, element(form.a));
  const Matrix b = random_matrix(random, form.k, form.n, element(form.b));
  const Matrix c = random_matrix(random, 64, form.n, element(form.sum));

  Words in(shared_bytes / 4);
  Words threads(std::size_t{128} * words_per_thread);
  put_tile(in, b_start, trial.b, element(form.b), form.n, form.k, [&](int column, int k) { return b[k][column]; });
  if (trial.a) put_tile(in, 0, *trial.a, element(form.a), 64, stored_k, [&](int row, int k) { return stored[row][k]; });
  put_sums(threads, element(form.sum), c);
  Matrix a;
  for (int warp = 0; warp < 4; ++warp) {
    Sparsity rows{rows_of_warp(stored, warp)};
    if (!trial.a) put_lanes(threads, warp, 0, as_a(element(form.a), rows.dense));
    if (trial.selector) rows = spread(random, rows.dense, form, *trial.selector);
    put_lanes(threads, warp, 4, rows.metadata);
    a.insert(a.end(), rows.dense.begin(), rows.dense.end());
  }
  in.insert(in.end(), threads.begin(), threads.end());

  for (auto& row : a) std::ranges::for_each(row, [&](double& x) { x *= trial.scale_a * trial.scale_b; });
  Words want(threads.size());
  put_sums(want, element(form.sum), multiplied(a, b, trial.scale_d != 0 ? c : Matrix(64, std::vector<double>(form.n))));
  TestKernel kernel = trial.kernel();
  for (const emulator::HostTarget host : host_targets()) {
    kernel.load_options.host = host;
    EXPECT_TRUE(output_of<uint32_t>(kernel, want.size(), in) == want)
        << trial.instruction("d") << "with swizzles of " << trial.a.value_or(Tiling{}).span << " and " << trial.b.span;
  }
}

const std::vector<Form> forms = {
    {64, 16, "f32", "f16", "f16", "", 24},        {64, 16, "f16", "f16", "f16", "", 40},
    {64, 16, "f32", "bf16", "bf16", "", 8},       {64, 8, "f32", "tf32", "tf32", "", 16},
    {64, 32, "f32", "e4m3", "e5m2", "", 16},      {64, 32, "f16", "e5m2", "e4m3", "", 8},
    {64, 32, "s32", "s8", "u8", "", 24},          {64, 32, "s32", "u8", "s8", ".satfinite", 8},
    {64, 256, "s32", "b1", "b1", ".and.popc", 16}};

TEST(Wgmma, MultipliesInEveryTypeWithAFromSharedMemoryOrRegisters) {
  for (const Form& form : forms) {
    expect_product({form});
    expect_product({.form = form, .a = std::nullopt, .b = {128}});
  }
  expect_product({.form = {64, 16, "f32", "f16", "f16", "", 256}, .b = {64}});
}

TEST(Wgmma, ReadsEverySwizzleInBothDirections) {
  const Form form{64, 16, "f32", "bf16", "bf16", "", 136};
  for (const int span : {16, 32, 64, 128}) {
    for (const bool transposed : {false, true}) expect_product({form, Tiling{span, transposed}, {span, !transposed}});
  }
}

TEST(Wgmma, StartsTheSwizzlesPatternAtTheBaseOffset) {
  expect_product({forms[0], Tiling{128, false, 384}, {64, true, 128}});
}

TEST(Wgmma, NegatesItsFactorsAndDropsItsAccumulatorsAsItsScalesSay) {
  expect_product({.form = forms[0], .scale_a = -1});
  expect_product({.form = forms[3], .scale_a = -1, .scale_b = -1});
  expect_product({.form = forms[4], .scale_d = 0, .scale_b = -1});
  expect_product({.form = forms[6], .scale_d = 0});
}

TEST(Wgmma, SpreadsASparseAAsItsMetadataSays) {
  for (Form form : forms) {
    if (form.a == "b1") continue;
    form.k *= 2;
    const int bits = element(form.a).bits;
    expect_product({.form = form, .b = {16, bits == 16}, .selector = 0});
    expect_product({.form = form, .a = std::nullopt, .b = {64}, .selector = bits == 8 ? 0 : 1});
  }
}

// Shared memory holds bytes of 1, so each PRODUCT adds 32 to %r0 to %r3, and each OTHER to %r4 to %r7.
TestKernel with_ones(std::string body) {
  for (const auto& [name, text] : std::map<std::string, std::string>{
           {"PRODUCT", "wgmma.mma_async.sync.aligned.m64n8k32.s32.u8.u8 {%r0, %r1, %r2, %r3}, %d0, %d0, 1"},
           {"OTHER", "wgmma.mma_async.sync.aligned.m64n8k32.s32.u8.u8 {%r4, %r5, %r6, %r7}, %d0, %d0, 1"},
           {"COMMIT", "wgmma.commit_group.sync.aligned"},
           {"WAIT", "wgmma.wait_group.sync.aligned"}}) {
    for (auto at = body.find(name); at != std::string::npos; at = body.find(name)) body.replace(at, name.size(), text);
  }
  return {
      .body = R"(mov.u32 %r8, ones; and.b32 %r9, %t, 31; mad.lo.u32 %r9, %r9, 4, %r8; st.shared.u32 [%r9], 0x01010101;
                     bar.sync 0; shr.u32 %r8, %r8, 4; cvt.u64.u32 %d0, %r8; mov.u32 %r0, 0; mov.u32 %r4, 0;
                     wgmma.fence.sync.aligned;)" +
              body,
      .declarations = ".shared .align 128 .b8 ones[128];",
      .header = hopper,
      .threads = 128};
}

uint32_t result_of(const std::string& body) { return eval_each<uint32_t>(with_ones(body)).back(); }

// ptxas adds a wait before an early use.
TEST(Wgmma, GivesItsResultsEvenToAReadBeforeTheWait) {
  EXPECT_EQ(result_of("PRODUCT; COMMIT; WAIT 0; mov.b32 d, %r0;"), 32U);
  EXPECT_EQ(result_of("PRODUCT; COMMIT; mov.b32 d, %r0; WAIT 0;"), 32U);
  EXPECT_EQ(result_of("PRODUCT; COMMIT; OTHER; COMMIT; WAIT 1; mad.lo.u32 d, %r4, 100, %r0;"), 3232U);
}

TEST(Wgmma, ChainsOnItsAccumulatorsWithoutAWait) {
  EXPECT_EQ(result_of("PRODUCT; PRODUCT; COMMIT; PRODUCT; COMMIT; WAIT 0; mov.b32 d, %r0;"), 96U);
}

TEST(Wgmma, LetsOneThreadReuseATileAfterTheWaitInAnySchedule) {
  TestKernel kernel =
      with_ones("PRODUCT; COMMIT; WAIT 0; mov.b32 d, %r0; setp.eq.u32 %p0, %t, 0; @%p0 st.shared.u32 [ones], 0;");
  kernel.options.schedule = emulator::Schedule::lowest_warp_first;
  EXPECT_THAT(eval_each<uint32_t>(kernel), ::testing::Each(32U));
}

support::Diagnostic fault_of(const std::string& body, uint32_t threads = 128) {
  TestKernel kernel = with_ones(body);
  kernel.threads = threads;
  return launch<uint32_t>(kernel, 0).result.fault.value_or(support::Diagnostic{});
}

TEST(Wgmma, FaultsOnATileOutOfBoundsABadDescriptorOrAPartOfAWarpgroup) {
  const support::Diagnostic outside = fault_of("or.b64 %d0, %d0, 0x800000000; PRODUCT;");
  EXPECT_EQ(outside.kind, support::ErrorKind::out_of_bounds);
  EXPECT_THAT(outside.hint, HasSubstr("a stride of 128"));
  EXPECT_THAT(fault_of("setp.eq.u32 %p0, %t, 70; @%p0 add.u64 %d0, %d0, 1; PRODUCT;").message,
              HasSubstr("is not the same in all threads"));
  EXPECT_THAT(fault_of("or.b64 %d0, %d0, 0x2000000000000; PRODUCT;").message, HasSubstr("base offset but no swizzle"));
  EXPECT_THAT(fault_of("PRODUCT;", 96).message, HasSubstr("all 128 threads"));
}

}  // namespace
}  // namespace ptxemu::test
