// The limits of docs/limits.md: what is just within one works, and what is past it is refused by name.
#include <fmt/core.h>
#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

#include "tests/cli/program.h"
#include "tests/helpers/scratch.h"

namespace ptxemu::cli {
namespace {

using testing::HasSubstr;

// Each copy has its number in place of {0}, and the next in place of {1}.
std::string numbered(std::string_view pattern, int count) {
  std::string all;
  for (int i = 0; i < count; ++i) all += fmt::format(fmt::runtime(pattern), i, i + 1);
  return all;
}

class Limits : public testing::Test {
 protected:
  std::string module_with(const std::string& declarations, const std::string& body = "") const {
    return scratch.write("k.ptx", ".version 8.0\n.target sm_80\n.address_size 64\n" + declarations +
                                      "\n.entry k() {\n.reg .b32 r; .reg .b64 d; .reg .pred p;\n" + body + "\n}\n");
  }
  std::string kernel_with(const std::string& body) const { return module_with("", body); }
  std::string launch_with(const std::string& members) const {
    kernel_with("");
    return scratch.write("launch.json", R"({"module": "k.ptx", "launches": [{"kernel": "k"}], )" + members + "}");
  }
  // The file is sparse, so it takes no room on the disk.
  std::string file_of_size(std::string_view name, std::uint64_t size) const {
    std::filesystem::resize_file(scratch.write(name, ""), size);
    return scratch.path(name);
  }

  static std::string refusal(const std::string& input, Words flags = {}, int code = 2) {
    flags.insert(flags.begin(), {"run", input});
    const Outcome outcome = ptxemu(flags);
    EXPECT_EQ(outcome.code, code);
    return outcome.err;
  }
  static bool runs(const std::string& input) { return ptxemu({"run", input}).code == 0; }

  test::Scratch scratch;
};

TEST_F(Limits, FilesAreRefusedByTheirSizeUnread) {
  EXPECT_THAT(refusal(file_of_size("a.ptx", (1 << 30) + 1)), HasSubstr("exceeds the limit of 1024 MiB"));
  EXPECT_THAT(refusal(file_of_size("a.json", (64 << 20) + 1)), HasSubstr("exceeds the limit of 64 MiB"));
  EXPECT_THAT(refusal(saxpy, {"--gpu", file_of_size("a.json", (1 << 20) + 1)}), HasSubstr("the limit of 1 MiB"));
  EXPECT_THAT(refusal(saxpy_ptx, {"--arg", "x=u8:" + file_of_size("a.bin", (4ULL << 30) + 1)}),
              HasSubstr("exceeds the limit of 4096 MiB"));
}

TEST_F(Limits, AStreamThatNeverEndsIsRefusedToo) {
  EXPECT_THAT(refusal(saxpy, {"--gpu", "/dev/zero"}), HasSubstr("exceeds the limit of 1 MiB"));
}

TEST_F(Limits, Nesting) {
  const auto nested = [](int depth, char open, const std::string& inside, char close) {
    return std::string(depth, open) + inside + std::string(depth, close);
  };
  EXPECT_TRUE(runs(kernel_with(nested(499, '{', "", '}'))));  // the body is the first
  EXPECT_THAT(refusal(kernel_with(nested(500, '{', "", '}'))), HasSubstr("blocks are nested more than 500 deep"));
  EXPECT_TRUE(runs(kernel_with("mov.u32 r, " + nested(200, '(', "1", ')') + ";")));
  EXPECT_THAT(refusal(kernel_with("mov.u32 r, " + nested(201, '(', "1", ')') + ";")), HasSubstr("more than 200 deep"));
  EXPECT_TRUE(runs(module_with(".global .u8 x" + numbered("[1]", 32) + " = " + nested(32, '{', "1", '}') + ";")));
  EXPECT_THAT(refusal(module_with(".global .u8 x" + numbered("[1]", 33) + ";")), HasSubstr("more than 32 dimensions"));
  EXPECT_TRUE(runs(launch_with("\"note\": " + nested(63, '[', "", ']'))));
  EXPECT_THAT(refusal(launch_with("\"note\": " + nested(64, '[', "", ']'))), HasSubstr("nested more than 64 deep"));
}

TEST_F(Limits, ValuesInJson) {
  std::string values(2 * 4'000'000, '0');
  for (std::size_t at = 1; at < values.size(); at += 2) values[at] = ',';
  EXPECT_THAT(refusal(launch_with("\"note\": [" + values + "0]")), HasSubstr("more than 4000000 values"));
}

TEST_F(Limits, OnlyTheRegistersThatAreUsedCostAnything) {
  EXPECT_TRUE(runs(kernel_with(".reg .b32 %r<100000000>; mov.u32 %r99999999, 1;")));
  EXPECT_THAT(refusal(kernel_with(".reg .b32 %r<2000000000>;")), HasSubstr("a range holds at most 100000000"));
  EXPECT_THAT(refusal(kernel_with(".param .b32 x[524289];")), HasSubstr("may take 524288 words a thread"));
  EXPECT_THAT(refusal(kernel_with("$ptxemu_allocated_256: ret;")), HasSubstr("sm_80 allows 255"));
}

TEST_F(Limits, WhatAModuleStandsForWithoutSpellingItOut) {
  EXPECT_TRUE(runs(kernel_with(".local .u8 x<4096>;")));
  EXPECT_THAT(refusal(kernel_with(".local .u8 x<4097>;")), HasSubstr("more than 4096 names"));
  EXPECT_THAT(refusal(kernel_with(numbered(".local .u8 a_long_name_for_a_variable_{0}_<4096>;", 1000))),
              HasSubstr("more than 1 MiB of names"));
  EXPECT_TRUE(runs(module_with(".global .u8 x[2][1048576] = {{}, {1}};")));
  EXPECT_THAT(refusal(module_with(numbered(".global .u8 x{0}[2][600000] = {{{{}}, {{1}}}};", 2))),
              HasSubstr("skip more than 1048576 values"));
}

TEST_F(Limits, VariablesInEachStateSpace) {
  EXPECT_THAT(refusal(module_with(".global .u8 x[1099511627777];")), HasSubstr("the limit of 1024 GiB in .global"));
  for (const std::string space : {".const", ".shared", ".local", ".param"}) {
    EXPECT_THAT(refusal(kernel_with(space + " .u8 x[4294967297];")), HasSubstr("the limit of 4 GiB in " + space));
    EXPECT_TRUE(runs(kernel_with(space + " .align 65536 .u8 x;"))) << space;
    EXPECT_THAT(refusal(kernel_with(space + " .align 131072 .u8 x;")), HasSubstr("the limit of 65536 in " + space));
  }
  EXPECT_TRUE(runs(module_with(".global .align 2147483648 .u8 x;")));
  EXPECT_THAT(refusal(module_with(".global .align 4294967296 .u8 x;")), HasSubstr("fits in 32 bits"));
  EXPECT_TRUE(runs(module_with(".const .u8 x[16000000];")));
  EXPECT_THAT(refusal(module_with(".const .u8 x[16777217];")), HasSubstr("does not fit in constant memory"));
  const auto reading = [](const std::string& space, int size) {
    return "." + space + " .u8 x[" + std::to_string(size) + "]; .reg .b16 %byte; ld." + space + ".u8 %byte, [x];";
  };
  EXPECT_TRUE(runs(kernel_with(reading("shared", 49152))));
  EXPECT_THAT(refusal(kernel_with(reading("shared", 49153))), HasSubstr("ptxas allows 49152 for sm_80"));
  EXPECT_THAT(refusal(kernel_with(reading("shared", 166913))), HasSubstr("sm_80 allows a block 166912 bytes"));
}

TEST_F(Limits, AKernelsParameters) {
  report_of({"info", module_with(".entry big(.param .u64 a, .param .b8 b[32756]) {}")});
  EXPECT_THAT(refusal(module_with(".entry big(.param .u64 a, .param .b8 b[32757]) {}")),
              HasSubstr("the parameters of big take 32765 bytes, but a kernel's may take 32764"));
}

TEST_F(Limits, Buffers) {
  const auto with_buffers = [&](int count, std::string_view bytes) {
    const std::string each = fmt::format(R"(, "b{{0}}": {{{{"type": "u8", "count": {}, "fill": "random"}}}})", bytes);
    return launch_with(R"("buffers": {"note": "")" + numbered(each, count) + "}");
  };
  EXPECT_THAT(refusal(with_buffers(1, "4294967297")), HasSubstr("the limit of 4 GiB for one array"));
  EXPECT_THAT(refusal(with_buffers(5, "4294967296")), HasSubstr("buffers.b4: the buffers exceed the limit of 16 GiB"));
  EXPECT_THAT(refusal(with_buffers(10'001, "1")), HasSubstr("buffers.b10000: there are more than 10000 buffers"));
}

TEST_F(Limits, WhatTheHostCannotHoldIsRefusedBeforeAnyOfItIsMade) {
  const std::string module = module_with(numbered(".global .u8 x{0}[1024][1073741824];", 1000));
  EXPECT_THAT(refusal(module), HasSubstr("holding the buffers and variables takes 1024000.0 GiB of memory"));
  EXPECT_THAT(ptxemu({"verify", module, "--maxreg", "8"}).err,
              HasSubstr("holding 4 copies of the buffers and variables takes 4096000.0 GiB of memory"));
}

TEST_F(Limits, AFileAModuleOrABlockThatWouldPassUlimitIsRefused) {
  const std::string array = file_of_size("a.bin", 200 << 20);
  const std::string long_module = scratch.write("long.ptx", std::string(16 << 20, ' '));
  const std::string deep_stacks = kernel_with(".local .u8 x[500000];");
  rlim_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages;
  rlimit usual{};
  getrlimit(RLIMIT_AS, &usual);
  const rlimit tight{pages * getpagesize() + (300 << 20), usual.rlim_max};
  ASSERT_EQ(setrlimit(RLIMIT_AS, &tight), 0);
  EXPECT_THAT(refusal(saxpy_ptx, {"--arg", "x=u8:" + array}), HasSubstr("a.bin' takes 400 MiB of memory"));
  EXPECT_THAT(refusal(long_module), HasSubstr("long.ptx' takes 384 MiB of memory"));
  EXPECT_THAT(refusal(deep_stacks, {"--block", "1024"}), HasSubstr("a block of k takes 488 MiB of memory"));
  setrlimit(RLIMIT_AS, &usual);
}

TEST_F(Limits, TheGridAndTheBlockAreTheArchitectures) {
  const std::string module = kernel_with("trap;");
  EXPECT_THAT(refusal(module, {"--grid", "2147483647,65535,65535", "--block", "1024"}, 3), HasSubstr("trap"));
  for (const char* grid : {"2147483648", "1,65536", "1,1,65536"}) {
    EXPECT_THAT(refusal(module, {"--grid", grid}), HasSubstr("sm_80 allows 2147483647 x 65535 x 65535"));
  }
  EXPECT_THAT(refusal(module, {"--block", "33,32"}), HasSubstr("sm_80 allows 1024 threads"));
  EXPECT_THAT(refusal(module, {"--arch", "sm_20", "--grid", "65536"}), HasSubstr("allows 65535 x 65535 x 65535"));
  EXPECT_THAT(refusal(module, {"--arch", "sm_13", "--grid", "1,1,2"}), HasSubstr("allows 65535 x 65535 x 1"));
  EXPECT_THAT(refusal(module, {"--arch", "sm_13", "--block", "513"}), HasSubstr("512 threads, within 512 x 512 x 64"));
  EXPECT_THAT(refusal(module, {"--threads", "1025"}), HasSubstr("from 1 to 1024"));
}

TEST_F(Limits, ABadGridIsRefusedBeforeAnythingRuns) {
  kernel_with("trap;");
  const std::string launch = scratch.write(
      "launch.json", R"({"module": "k.ptx", "launches": [{"kernel": "k"}, {"kernel": "k", "grid": [1, 65536]}]})");
  EXPECT_THAT(refusal(launch), HasSubstr("a grid of 1 x 65536 x 1 is too large"));
}

TEST_F(Limits, TheStack) {
  EXPECT_TRUE(runs(kernel_with(".local .u8 x[524000];")));
  EXPECT_THAT(refusal(kernel_with(".local .u8 x[524289];")), HasSubstr("a thread's stack holds 512 KiB"));
  EXPECT_THAT(refusal(kernel_with("alloca.u64 d, 524289;"), {}, 3), HasSubstr("stack overflow"));
  EXPECT_THAT(refusal(module_with(".func f() { call f; }", "call f;"), {}, 3), HasSubstr("32769 calls deep"));
  EXPECT_THAT(refusal(module_with(".func f() { .param .b32 x[100000]; call f; }", "call f;"), {}, 3),
              HasSubstr("may save 768 MiB of registers"));
}

TEST_F(Limits, NoChainOfBlocksOrCallsOverflowsTheHostsStack) {
  constexpr int length = 10'000;
  const std::string blocks = numbered("L{0}: add.u32 r, r, 1; setp.eq.u32 p, r, 0; @p bra L{1};\n", length);
  const std::string calls = ".func f0() {}\n" + numbered(".func f{1}() {{ call f{0}; }}\n", length);
  Words words{"verify", module_with(calls, "mov.u32 r, %tid.x;\n" + blocks + "L10000: call f10000;"), "--maxreg=8",
              "--threads=1", "--skip=evidence"};
  const auto verify = [](void* command) -> void* {
    report_of(*static_cast<Words*>(command));
    return nullptr;
  };
  // Even the smallest frame for each link would overflow this.
  pthread_attr_t small_stack;
  pthread_attr_init(&small_stack);
  pthread_attr_setstacksize(&small_stack, 32 * length);
  pthread_t thread;
  ASSERT_EQ(pthread_create(&thread, &small_stack, verify, &words), 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&small_stack);
}

}  // namespace
}  // namespace ptxemu::cli
