// Affine tags change no result. The expected values are computed here, one thread at a time.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <array>
#include <functional>
#include <random>

#include "tests/helpers/kernel.h"

namespace ptxemu::test {
namespace {

using std::int32_t, std::int64_t, std::uint32_t, std::uint64_t;
using testing::HasSubstr;

constexpr uint32_t words = 6;
constexpr uint32_t pairs = 4;

struct Thread {
  isa::Dim3 tid;
  std::array<uint32_t, words> r{};
  std::array<uint64_t, pairs> d{};
  bool p = false;
};

// A random program on %r0 to %r5, %d0 to %d3 and %p0, and its effect on each thread of a block.
class RandomProgram {
 public:
  RandomProgram(uint32_t seed, isa::Dim3 block) : random_(seed) {
    for (uint32_t i = 0; i < block.count(); ++i) threads_.push_back({block.coordinates(i)});
    add("setp.ne.u32 %p0, 0, 0;", [](Thread&) {}, false);
    for (uint32_t i = 0; i < words; ++i) set_word(i, false);
    for (uint32_t i = 0; i < pairs; ++i) set_pair(i, false);
    for (int i = 0; i < 40; ++i) add_any(pick(8) == 0);
  }

  const std::string& text() const { return text_; }
  const std::vector<Thread>& threads() const { return threads_; }

 private:
  uint32_t pick(std::size_t count) { return static_cast<uint32_t>(random_() % count); }
  // A value near a point where words wrap or change sign.
  uint32_t edge() { return std::array{0U, 0U, 0U, 0x8000'0000U, 0x4000'0000U}[pick(5)] + pick(80) - 40; }

  void add(const std::string& instruction, const std::function<void(Thread&)>& effect, bool guarded) {
    text_ += (guarded ? "@%p0 " : "") + instruction + "\n";
    for (Thread& thread : threads_) {
      if (!guarded || thread.p) effect(thread);
    }
  }

  void set_word(uint32_t to, bool guarded) {
    const uint32_t axis = pick(5);
    const uint32_t value = edge();
    if (axis > 2) return add(fmt::format("mov.u32 %r{}, {};", to, value), [=](Thread& t) { t.r[to] = value; }, guarded);
    add(fmt::format("mov.u32 %r{}, %tid.{};", to, "xyz"[axis]), [=](Thread& t) { t.r[to] = t.tid[axis]; }, guarded);
  }

  void set_pair(uint32_t to, bool guarded) {
    const uint64_t value = uint64_t{edge()} << 32 | edge();
    add(fmt::format("mov.u64 %d{}, {:#x};", to, value), [=](Thread& t) { t.d[to] = value; }, guarded);
  }

  void add_any(bool guarded) {
    const uint32_t a = pick(words), b = pick(words), c = pick(words), to = pick(words);
    const uint32_t e = pick(pairs), f = pick(pairs), wide = pick(pairs);
    const uint32_t k = edge(), n = pick(2) == 0 ? pick(4) : pick(31);
    const auto extend = [](uint32_t word) { return static_cast<uint64_t>(static_cast<int32_t>(word)); };
    const auto sign = [](uint64_t pair) { return static_cast<int64_t>(pair); };
    // clang-format off
    const std::vector<std::pair<std::string, std::function<void(Thread&)>>> choices = {
        {"add.u32 %r{0}, %r{1}, %r{2};", [=](Thread& t) { t.r[to] = t.r[a] + t.r[b]; }},
        {"add.s32 %r{0}, %r{1}, {7};", [=](Thread& t) { t.r[to] = t.r[a] + k; }},
        {"sub.s32 %r{0}, %r{1}, %r{2};", [=](Thread& t) { t.r[to] = t.r[a] - t.r[b]; }},
        {"mul.lo.u32 %r{0}, %r{1}, %r{2};", [=](Thread& t) { t.r[to] = t.r[a] * t.r[b]; }},
        {"mad.lo.s32 %r{0}, %r{1}, %r{2}, %r{3};", [=](Thread& t) { t.r[to] = t.r[a] * t.r[b] + t.r[c]; }},
        {"shl.b32 %r{0}, %r{1}, {8};", [=](Thread& t) { t.r[to] = t.r[a] << n; }},
        {"xor.b32 %r{0}, %r{1}, %r{2};", [=](Thread& t) { t.r[to] = t.r[a] ^ t.r[b]; }},
        {"mov.b32 %r{0}, %r{1};", [=](Thread& t) { t.r[to] = t.r[a]; }},
        {"selp.b32 %r{0}, %r{1}, %r{2}, %p0;", [=](Thread& t) { t.r[to] = t.p ? t.r[a] : t.r[b]; }},
        {"cvt.u32.u64 %r{0}, %d{5};", [=](Thread& t) { t.r[to] = static_cast<uint32_t>(t.d[e]); }},
        {"cvt.s64.s32 %d{4}, %r{1};", [=](Thread& t) { t.d[wide] = extend(t.r[a]); }},
        {"cvt.u64.u32 %d{4}, %r{1};", [=](Thread& t) { t.d[wide] = t.r[a]; }},
        {"mov.b64 %d{4}, {{%r{1}, %r{2}}};", [=](Thread& t) { t.d[wide] = uint64_t{t.r[b]} << 32 | t.r[a]; }},
        {"mul.wide.s32 %d{4}, %r{1}, %r{2};", [=](Thread& t) { t.d[wide] = extend(t.r[a]) * extend(t.r[b]); }},
        {"mul.wide.s32 %d{4}, %r{1}, 1 << {8};", [=](Thread& t) { t.d[wide] = extend(t.r[a]) << n; }},
        {"mul.wide.u32 %d{4}, %r{1}, 1 << {8};", [=](Thread& t) { t.d[wide] = uint64_t{t.r[a]} << n; }},
        {"mad.wide.u32 %d{4}, %r{1}, %r{2}, %d{5};", [=](Thread& t) { t.d[wide] = uint64_t{t.r[a]} * t.r[b] + t.d[e]; }},
        {"add.s64 %d{4}, %d{5}, %d{6};", [=](Thread& t) { t.d[wide] = t.d[e] + t.d[f]; }},
        {"sub.s64 %d{4}, %d{5}, %d{6};", [=](Thread& t) { t.d[wide] = t.d[e] - t.d[f]; }},
        {"mul.lo.u64 %d{4}, %d{5}, %d{6};", [=](Thread& t) { t.d[wide] = t.d[e] * t.d[f]; }},
        {"shl.b64 %d{4}, %d{5}, 2 * {8};", [=](Thread& t) { t.d[wide] = t.d[e] << 2 * n; }},
        {"setp.lt.u32 %p0, %r{1}, %r{2};", [=](Thread& t) { t.p = t.r[a] < t.r[b]; }},
        {"setp.ge.s32 %p0, %r{1}, %r{2};", [=](Thread& t) { t.p = sign(extend(t.r[a])) >= sign(extend(t.r[b])); }},
        {"setp.eq.b32 %p0, %r{1}, {7};", [=](Thread& t) { t.p = t.r[a] == k; }},
        {"setp.gt.s64 %p0, %d{5}, %d{6};", [=](Thread& t) { t.p = sign(t.d[e]) > sign(t.d[f]); }},
        {"setp.le.u64 %p0, %d{5}, %d{6};", [=](Thread& t) { t.p = t.d[e] <= t.d[f]; }},
        {"setp.ne.b64 %p0, %d{5}, %d{6};", [=](Thread& t) { t.p = t.d[e] != t.d[f]; }}};
    // clang-format on
    const uint32_t choice = pick(choices.size() + 8);
    if (choice >= choices.size()) return choice % 4 == 0 ? set_pair(wide, guarded) : set_word(to, guarded);
    add(fmt::format(fmt::runtime(choices[choice].first), to, a, b, c, wide, e, f, k, n), choices[choice].second,
        guarded);
  }

  std::mt19937 random_;
  std::string text_;
  std::vector<Thread> threads_;
};

const std::string linear_thread = R"(
    mov.u32 %r20, %tid.z; mov.u32 %r21, %ntid.y; mov.u32 %r22, %tid.y; mad.lo.u32 %r20, %r20, %r21, %r22;
    mad.lo.u32 %t, %r20, %t_size, %t;)";

TEST(Tags, RandomIndexArithmeticGivesEveryThreadItsOwnResult) {
  constexpr std::array<isa::Dim3, 7> blocks = {{{64}, {32}, {8, 8}, {4, 4, 4}, {1, 64}, {40}, {32, 19}}};
  constexpr uint32_t stored = words + pairs + 1;
  for (uint32_t seed = 0; seed < 600; ++seed) {
    const isa::Dim3 block = blocks[seed % blocks.size()];
    const RandomProgram program(seed, block);
    std::string body = program.text() + linear_thread + fmt::format("mad.wide.u32 %d9, %t, {}, %out;", 8 * stored);
    for (uint32_t i = 0; i < words; ++i) body += fmt::format("st.global.u32 [%d9+{}], %r{};", 8 * i, i);
    for (uint32_t i = 0; i < pairs; ++i) body += fmt::format("st.global.u64 [%d9+{}], %d{};", 8 * (words + i), i);
    body += fmt::format("@%p0 st.global.u32 [%d9+{}], 1;", 8 * (stored - 1));

    std::vector<uint64_t> expected;
    for (const Thread& thread : program.threads()) {
      expected.insert(expected.end(), thread.r.begin(), thread.r.end());
      expected.insert(expected.end(), thread.d.begin(), thread.d.end());
      expected.push_back(thread.p ? 1 : 0);
    }
    TestKernel kernel{.body = body, .threads = block.x, .rows = block.y, .layers = block.z};
    for (const emulator::HostTarget host : host_targets()) {
      kernel.load_options.host = host;
      ASSERT_TRUE(output_of<uint64_t>(kernel, expected.size()) == expected) << "seed " << seed << ":\n"
                                                                            << program.text();
    }
  }
}

// The first block fills each op's inline cache, so later blocks take the fast path on their tags.
TEST(Tags, LoadsFindEachThreadsElementWhateverItsSteps) {
  std::vector<uint32_t> in(4096);
  for (uint32_t i = 0; i < in.size(); ++i) in[i] = 7 * i + 1;
  for (const auto& [width, height] : {std::pair(16U, 4U), {32U, 2U}, {4U, 16U}, {64U, 1U}}) {
    for (const auto& [per_x, per_y] : {std::pair(0, 0), {1, 0}, {0, 3}, {1, 40}, {2, 1}, {-1, 64}, {1, -32}}) {
      const std::string body = fmt::format(R"(
          mov.u32 %r0, %tid.x; mov.u32 %r1, %tid.y; add.u32 %r2, %t_block, 1000;
          mad.lo.s32 %r2, %r0, {}, %r2; mad.lo.s32 %r2, %r1, {}, %r2; mad.wide.s32 %d0, %r2, 4, %in;
          ld.global.u32 %r2, [%d0];
          mad.lo.u32 %r3, %r1, %t_size, %r0; mad.lo.u32 %r3, %t_block, 64, %r3; mad.wide.u32 %d1, %r3, 4, %out;
          st.global.u32 [%d1], %r2;)",
                                           per_x, per_y);
      std::vector<uint32_t> expected;
      for (uint32_t i = 0; i < 3 * 64; ++i)
        expected.push_back(in[1000 + i / 64 + i % width * per_x + i % 64 / width * per_y]);
      TestKernel kernel{.body = body, .threads = width, .rows = height, .blocks = 3};
      for (const emulator::HostTarget host : host_targets()) {
        kernel.load_options.host = host;
        EXPECT_EQ(output_of<uint32_t>(kernel, 3 * 64, in), expected);
      }
    }
  }
}

TEST(Tags, TheLastThreadOfALaterBlockIsStillHeldToTheBounds) {
  const TestKernel kernel{
      .body = "mad.wide.u32 %d0, %t, 4, %out; st.global.u32 [%d0], %t;", .threads = 64, .blocks = 3};
  const auto fault = launch<uint32_t>(kernel, 3 * 64 - 1).result.fault;
  ASSERT_TRUE(fault);
  EXPECT_EQ(fault->kind, support::ErrorKind::out_of_bounds);
  EXPECT_THAT(fault->message, HasSubstr("just past the end of 'out'"));
}

TEST(Tags, ALaterBlockIsStillHeldToItsAlignmentAndItsHighWord) {
  const auto fault_with = [](const std::string& step) {
    const TestKernel kernel{.body = "cvt.u64.u32 %d1, %t_block; mad.lo.u64 %d1, %d1, " + step +
                                    ", %out; mad.wide.u32 %d0, %t, 4, %d1; ld.global.u32 %r0, [%d0];",
                            .threads = 32,
                            .blocks = 2};
    return launch<uint32_t>(kernel, 128).result.fault.value().kind;
  };
  EXPECT_EQ(fault_with("2"), support::ErrorKind::misaligned);
  EXPECT_EQ(fault_with("0x100000000"), support::ErrorKind::out_of_bounds);
}

}  // namespace
}  // namespace ptxemu::test
