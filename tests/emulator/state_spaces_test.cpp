// Loads, stores, atomics and their bounds; the physical register file; and the driver's functions.
#include <gmock/gmock.h>

#include <algorithm>
#include <iterator>
#include <random>

#include "emulator/instructions/memory/address_scan.h"
#include "tests/helpers/kernel.h"

namespace ptxemu::test {
namespace {

using support::ErrorKind;
using testing::AllOf;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;
using Bytes = std::vector<std::uint8_t>;

support::Diagnostic fault_of(const TestKernel& kernel, std::size_t words = 32) {
  return launch<std::uint32_t>(kernel, words).result.fault.value_or(support::Diagnostic{.message = "no fault"});
}

struct Width {
  std::string type;
  std::string registers;
  std::uint32_t size = 0;
};

// Thread t copies element `from(t)` of the input to element `to(t)` of the output, by way of each state space.
TEST(Access, EveryWidthAndPatternCopiesTheRightBytesOnEveryHost) {
  const std::vector<Width> widths = {{"u8", "%h0", 1},
                                     {"s16", "%r9", 2},
                                     {"v2.u8", "{%h0, %h1}", 2},
                                     {"u32", "%r9", 4},
                                     {"v4.s16", "{%h0, %h1, %h2, %h3}", 8},
                                     {"u64", "%d9", 8},
                                     {"v4.u32", "{%r9, %r10, %r11, %r12}", 16},
                                     {"v2.u64", "{%d9, %d10}", 16}};
  using Index = std::uint32_t (*)(std::uint32_t);
  const std::vector<std::pair<std::string, Index>> patterns = {
      {"mov.u32 %r0, %t;", [](std::uint32_t t) { return t; }},
      {"shr.u32 %r0, %t, 3;", [](std::uint32_t t) { return t / 8; }},
      {"xor.b32 %r0, %t, 24;", [](std::uint32_t t) { return t ^ 24; }},
      {"mul.lo.u32 %r0, %t, 37; and.b32 %r0, %r0, 127;", [](std::uint32_t t) { return t * 37 % 128; }}};
  Bytes in(128 * 16);
  std::ranges::generate(in, std::mt19937(1));
  for (const std::uint32_t threads : {75U, 96U}) {
    for (const auto& [type, registers, size] : widths) {
      for (const auto& [code, from] : patterns) {
        const auto load = [&](const std::string& space) {
          return "ld" + space + "." + type + " " + registers + ", [%d0];";
        };
        const auto store = [&](const std::string& space) {
          return "st" + space + "." + type + " [%d0], " + registers + ";";
        };
        const auto at = [&](const std::string& index, const std::string& base) {
          return "mad.wide.u32 %d0, " + index + ", " + std::to_string(size) + ", " + base + ";";
        };
        const std::string body = ".shared .align 16 .b8 s[2048]; .local .align 16 .b8 l[2048];" + code +
                                 "mov.u64 %d1, s; cvta.shared.u64 %d2, s; mov.u64 %d3, l; cvta.local.u64 %d4, l;" +
                                 at("%r0", "%in") + load(".global") + at("%t", "%d1") + store(".shared") +
                                 at("%t", "%d2") + load("") + at("%r0", "%d4") + store("") + at("%r0", "%d3") +
                                 load(".local") + at("%t", "%out") + store(".global");
        Bytes want;
        for (std::uint32_t t = 0; t < threads; ++t) std::copy_n(&in[from(t) * size], size, std::back_inserter(want));
        for (const emulator::HostTarget host : host_targets()) {
          const TestKernel kernel{.body = body, .threads = threads, .load_options = {.host = host}};
          EXPECT_EQ(output_of<std::uint8_t>(kernel, want.size(), in), want) << type << " " << code;
        }
      }
    }
  }
}

TEST(AddressScan, TheHandVectorisedPathsAgreeWithThePortableOne) {
  using emulator::HostTarget;
  if (emulator::best_host_target() == HostTarget::portable) GTEST_SKIP() << "this host has no AVX2";
  std::mt19937 random(2);
  const auto below = [&](std::uint32_t bound) { return static_cast<std::uint32_t>(random() % bound); };
  std::array<int, 4> seen{};
  for (int trial = 0; trial < 20000; ++trial) {
    const emulator::CheckedRange range{.high = 7, .low = below(2) == 0 ? 0xfffff000 : 0x7fffff00, .last = 400};
    emulator::Row low;
    emulator::Row high;
    high.fill(7);
    const std::uint32_t stride = 4 * below(3);
    for (std::uint32_t first = 0; first < 32; first += 8) {
      const std::uint32_t start = range.low + 4 * below(96) - 4;
      for (std::uint32_t i = 0; i < 8; ++i) low[first + i] = start + i * stride;
    }
    if (below(4) == 0) (below(2) == 0 ? low : high)[below(32)] ^= 1U << below(32);
    const auto mask = below(2) == 0 ? emulator::all_lanes : static_cast<std::uint32_t>(random() | 1);
    emulator::LaneSet lanes;
    lanes.add(0, mask);
    emulator::Addresses addresses{{&low, true}, emulator::Column(&high, true), lanes, 4};
    if (below(4) == 0) addresses.high.reset();
    const bool wants_runs = below(4) != 0;
    const emulator::Pattern want = emulator::scan<HostTarget::portable>(addresses, range, wants_runs);
    for (const HostTarget host : host_targets()) {
      const auto scan = [&]<HostTarget Host>() { return emulator::scan<Host>(addresses, range, wants_runs); };
      ASSERT_EQ(emulator::for_host(host, scan), want);
    }
    ++seen[static_cast<std::size_t>(want)];
  }
  EXPECT_THAT(seen, Each(testing::Gt(100)));
}

TEST(Load, ExtendsToTheWholeRegisterByTheTypesSign) {
  const std::string store = "st.global.u32 [%out], 0x8001ff80;";
  EXPECT_EQ(eval<std::int64_t>(store + "ld.global.s8 d, [%out];"), -128);
  EXPECT_EQ(eval<std::uint64_t>(store + "mov.u64 d, -1; ld.global.b16 d, [%out+2];"), 0x8001U);
  EXPECT_EQ(eval<std::uint64_t>(store + "ld.global.s32 d, [%out];"), 0xffffffff8001ff80);
}

TEST(Move, PacksAndUnpacksWithTheFirstElementLowest) {
  EXPECT_EQ(eval<std::uint64_t>("mov.b32 {%h0, %h1}, 0x11112222; mov.b64 d, {%h1, %h0, %h0, %h1};"),
            0x1111222222221111U);
  EXPECT_EQ(eval<std::uint32_t>(
                ".reg .b8 b<4>; mov.b32 %r0, 0x01020304; mov.b32 {b0, b1, b2, b3}, %r0; mov.b32 d, {b3, b2, b1, b0};"),
            0x04030201U);
}

TEST(Bounds, AreExactForTheLastLaneOfAFullWarp) {
  const support::Diagnostic fault =
      fault_of({.body = "mad.wide.u32 %d0, %t, 4, %out; st.global.u32 [%d0+4], 1;", .threads = 32});
  EXPECT_EQ(fault.kind, ErrorKind::out_of_bounds);
  EXPECT_THAT(fault.message, AllOf(HasSubstr("just past the end of 'out' (128 bytes"), HasSubstr("thread (31, 0, 0)")));
}

TEST(Bounds, SayHowFarBeforeABufferAnAccessIs) {
  EXPECT_THAT(fault_of({.body = "ld.global.u32 %r0, [%out+-12];"}).message,
              HasSubstr("12 bytes before the start of 'out'"));
}

TEST(Bounds, HoldForEachVariableOfEverySpace) {
  for (const std::string space : {"shared", "local", "const", "global"}) {
    const std::string variables = "." + space + " .align 4 .b8 first[6], second[16];";
    const std::string body =
        "ld." + space + ".u8 %h0, [second]; ld." + space + ".u32 %r0, [first+4]; st.global.u32 [%out], %r0;";
    const support::Diagnostic fault =
        space == "local" ? fault_of({.body = variables + body}) : fault_of({.body = body, .declarations = variables});
    EXPECT_THAT(fault.message, HasSubstr("running 2 bytes past the end of 'first'")) << space;
  }
  EXPECT_THAT(fault_of({.body = "ld.param.u32 %r0, [in_param+8];"}).message, HasSubstr("offset 8 of 'in_param'"));
}

TEST(Bounds, NameDynamicSharedMemoryOnlyIfThereIsAnyOrTheKernelDeclaresIt) {
  const std::string tile = ".shared .align 4 .b8 tile[64];";
  const std::string overrun = "ld.shared.u32 %r0, [tile+1000];";
  EXPECT_THAT(fault_of({.body = overrun, .declarations = tile}).message, HasSubstr("936 bytes past the end of 'tile'"));
  EXPECT_THAT(fault_of({.body = overrun, .declarations = tile, .dynamic_shared = 16}).message,
              HasSubstr("before the start of 'dynamic shared memory' (16 bytes"));
  EXPECT_THAT(
      fault_of({.body = "ld.shared.u32 %r0, [rest];", .declarations = ".extern .shared .align 4 .b8 rest[];"}).message,
      HasSubstr("'rest' (0 bytes"));
}

TEST(Bounds, CompareAnAddressesHighWordToo) {
  const char* body =
      "mad.wide.u32 %d0, %t, 4, %out; setp.eq.u32 %p0, %t, 9; @%p0 add.u64 %d0, %d0, 0x100000000; ld.global.u32 %r0, "
      "[%d0];";
  EXPECT_THAT(fault_of({.body = body, .threads = 32}).message, HasSubstr("thread (9, 0, 0)"));
}

TEST(Bounds, DynamicSharedMemoryHasTheLaunchesSize) {
  TestKernel kernel{.body = "st.shared.u32 [pool+96], 1;",
                    .declarations = ".extern .shared .align 4 .b8 pool[];",
                    .dynamic_shared = 100};
  EXPECT_EQ(fault_of(kernel).message, "no fault");
  kernel.dynamic_shared = 99;
  EXPECT_EQ(fault_of(kernel).kind, ErrorKind::out_of_bounds);
}

TEST(Bounds, AVectorIsAlignedToItsWholeSize) {
  EXPECT_EQ(fault_of({.body = "ld.global.v2.u32 {%r0, %r1}, [%out+4];"}).kind, ErrorKind::misaligned);
  EXPECT_EQ(fault_of({.body = "red.global.add.v2.f32 [%out+4], {%r0, %r1};"}).kind, ErrorKind::misaligned);
}

TEST(Bounds, ConstantMemoryCannotBeWrittenThroughAGenericPointer) {
  EXPECT_THAT(fault_of({.body = "cvta.const.u64 %d0, c; st.u32 [%d0], 1;", .declarations = ".const .u32 c;"}).hint,
              HasSubstr("read-only"));
}

TEST(Bounds, AFrameIsGoneWhenItsCallReturns) {
  const char* leak = ".func (.reg .u64 p) leak() { .local .u32 x; cvta.local.u64 p, x; }";
  EXPECT_EQ(fault_of({.body = "call (%d0), leak; ld.u32 %r0, [%d0];", .declarations = leak}).kind,
            ErrorKind::out_of_bounds);
}

TEST(Alloca, GivesEachThreadItsOwnSizeUntilTheStackIsRestored) {
  const std::string allocate =
      "stacksave.u64 %d2; mad.wide.u32 %d1, %t, 4, 4; alloca.u64 %d0, %d1; add.u64 %d0, %d0, %d1;";
  EXPECT_THAT(eval_each<std::uint32_t>(
                  {.body = allocate + "st.local.u32 [%d0+-4], %t; ld.local.u32 d, [%d0+-4];", .threads = 3}),
              ElementsAre(0, 1, 2));
  EXPECT_EQ(fault_of({.body = allocate + "st.local.u32 [%d0], 1;"}).kind, ErrorKind::out_of_bounds);
  EXPECT_EQ(fault_of({.body = allocate + "stackrestore.u64 %d2; st.local.u32 [%d0+-4], 1;"}).kind,
            ErrorKind::out_of_bounds);
}

TEST(Garbage, UnwrittenStorageDependsOnTheSeedAndIsNotZero) {
  for (const char* body : {"", ".shared .u32 s; ld.shared.u32 d, [s];", ".local .u32 l; ld.local.u32 d, [l];"}) {
    TestKernel kernel{.body = body};
    const std::uint32_t first = eval_each<std::uint32_t>(kernel).front();
    EXPECT_NE(first, 0U);
    EXPECT_EQ(eval_each<std::uint32_t>(kernel).front(), first);
    kernel.options.garbage_seed = 1;
    EXPECT_NE(eval_each<std::uint32_t>(kernel).front(), first);
  }
}

TEST(Garbage, AReadThatCanComeBeforeARegistersOnlyWriteFindsIt) {
  EXPECT_NE(eval<std::uint32_t>("add.u32 d, %r0, 0; mov.u32 %r0, 7;"), 7U);
  EXPECT_THAT(
      eval_each<std::uint32_t>(
          {.body = "setp.eq.u32 %p0, %t, 1; @%p0 bra skip; mov.u32 %r0, 7; skip: add.u32 d, %r0, 0;", .threads = 2}),
      ElementsAre(7, testing::Ne(7)));
}

TEST(Atomics, LanesTakeTurnsAndBlocksLoseNoUpdate) {
  EXPECT_THAT(eval_each<std::uint32_t>(
                  {.body = "atom.global.inc.u32 d, [c], 2;", .declarations = ".global .u32 c;", .threads = 5}),
              ElementsAre(0, 1, 2, 0, 1));
  EXPECT_THAT(eval_each<std::uint32_t>(
                  {.body = "atom.global.dec.u32 d, [c], 2;", .declarations = ".global .u32 c = 7;", .threads = 5}),
              ElementsAre(7, 2, 1, 0, 2));
  TestKernel kernel{.body = "red.global.add.u64 [%out], 0x100000001;", .threads = 33, .blocks = 3000};
  kernel.options.threads = 2;
  EXPECT_THAT(output_of<std::uint64_t>(kernel, 1), ElementsAre(99000 * 0x100000001ULL));
}

TEST(Atomics, AFloatAddFlushesSubnormalsInGlobalMemoryOnly) {
  EXPECT_EQ(eval<std::uint32_t>("red.global.add.f32 [%out], 0f00000003; ld.global.u32 d, [%out];"), 0U);
  EXPECT_EQ(
      eval<std::uint32_t>(".shared .u32 s; st.shared.u32 [s], 0; cvta.shared.u64 %d0, s; red.add.f32 [%d0], 0f00000003;"
                          "ld.shared.u32 d, [s];"),
      3U);
}

TEST(AsyncCopy, ArrivesAtTheWaitForItsGroupAndFillsWithZeros) {
  const std::string issue = R"(.shared .align 8 .u32 s[4]; st.shared.v2.u32 [s], {1, 1}; st.shared.u32 [s+8], 1;
    cp.async.ca.shared.global [s], [%in], 8, 4; cp.async.commit_group;
    cp.async.ca.shared.global [s+8], [%in], 4; cp.async.commit_group; cp.async.wait_group 1;)";
  const auto word = [&](const char* offset) {
    return eval_each<std::uint32_t>({.body = issue + "ld.shared.u32 d, [s+" + offset + "];"},
                                    std::vector<std::uint32_t>{5})
        .front();
  };
  EXPECT_EQ(word("0"), 5U);
  EXPECT_EQ(word("4"), 0U);
  EXPECT_EQ(word("8"), 1U);
}

TEST(Traffic, CountsTheBytesOfExecutingThreadsWithSpillsApart) {
  const auto local = launch<int>({.body = R"(.local .align 8 .b8 mine[8], __ptxemu_spill[4];
    st.local.u64 [mine], 0; cvta.local.u64 %d0, mine; ld.u16 %h0, [%d0];
    setp.lt.u32 %p0, %t, 3; @%p0 st.local.u32 [__ptxemu_spill], %t;)",
                                  .threads = 40},
                                 0)
                         .result.counters.local;
  EXPECT_EQ(local.store_bytes, 40U * 8 + 3 * 4);
  EXPECT_EQ(local.load_bytes, 40U * 2);
  EXPECT_EQ(local.spill_store_bytes, 3U * 4);
  EXPECT_EQ(local.spill_load_bytes, 0U);
}

constexpr const char* overlapping = R"(
  .func (.reg .b64 r) f() {
    .reg .b32 %R<6>; .reg .b64 %RD<5>;
  $ptxemu_allocated_6:
    mov.b64 %RD4, 0x100000002; mov.b32 %R5, 7; mov.b64 r, %RD4;
  })";

TEST(PhysicalFile, APairOverlapsItsTwoRegistersUnlessTheAllocationIsIgnored) {
  TestKernel kernel{.body = "call (d), f;", .declarations = overlapping};
  EXPECT_EQ(eval_each<std::uint64_t>(kernel).front(), 0x700000002U);
  kernel.load_options.ignore_allocation = true;
  EXPECT_EQ(eval_each<std::uint64_t>(kernel).front(), 0x100000002U);
}

TEST(PhysicalFile, AnInstructionReadsAllOfItsSourcesBeforeItWrites) {
  const char* swap = R"(
    .func (.reg .b64 r) f() {
      .reg .b32 %R<2>; .reg .b64 %RD<1>;
    $ptxemu_allocated_2:
      mov.b32 %R0, 1; mov.b32 %R1, 2; mov.b64 %RD0, {%R1, %R0}; mov.b64 r, %RD0;
    })";
  EXPECT_EQ(eval_each<std::uint64_t>({.body = "call (d), f;", .declarations = swap}).front(), 0x100000002U);
}

TEST(PhysicalFile, ARegisterPastTheFunctionsCountIsRefused) {
  const TestKernel kernel{.body = "call f;",
                          .declarations = ".func f() { .reg .b32 %R<9>; $ptxemu_allocated_8: mov.b32 %R8, 0; }"};
  EXPECT_THAT([&] { launch<int>(kernel, 0); },
              ThrowsMessage<support::Error>(HasSubstr("uses %R8, but has only 8 registers")));
}

constexpr const char* driver = R"(
  .extern .func (.param .b32 r) vprintf(.param .b64 format, .param .b64 arguments);
  .extern .func (.param .b64 r) malloc(.param .b64 size);
  .extern .func free(.param .b64 pointer);
  .extern .func elsewhere();)";

TEST(Printf, FormatsEachThreadsArgumentsAsCDoes) {
  const std::string format = "%03d %+.2f %llx %-4s|%c%% %hhd %q";
  std::vector<char> in(format.begin(), format.end());
  in.insert(in.end(), {'\0', 'h', 'i', '\0'});
  const std::string body = R"(.local .align 8 .b8 a[40]; st.local.u32 [a], %t; st.local.f64 [a+8], 2.5;
    st.local.u64 [a+16], 0xabc00000001; add.u64 %d1, %in, )" +
                           std::to_string(format.size() + 1) + R"(;
    st.local.u64 [a+24], %d1; st.local.v2.u32 [a+32], {65, 255};
    cvta.local.u64 %d0, a; call (%r0), vprintf, (%in, %d0); st.global.u32 [%out], %r0;)";
  const auto run = launch<int>({.body = body, .declarations = driver, .blocks = 2}, 1, in);
  ASSERT_EQ(run.result.output.size(), 2U);
  EXPECT_EQ(run.result.output[1].text, "001 +2.50 abc00000001 hi  |A% -1 %q");
  EXPECT_THAT(run.out, ElementsAre(6));
}

TEST(Heap, BlocksHaveExactBoundsAndDieWhenFreed) {
  const auto after_malloc = [](const std::string& body) {
    return fault_of({.body = "call (%d0), malloc, (10);" + body, .declarations = driver}).message;
  };
  EXPECT_EQ(after_malloc("st.u16 [%d0+8], 1; call free, (%d0);"), "no fault");
  EXPECT_THAT(after_malloc("st.u16 [%d0+10], 1;"), HasSubstr("just past the end of 'malloc block'"));
  EXPECT_THAT(after_malloc("again: st.u16 [%d0], 1; call free, (%d0); bra again;"), HasSubstr("was freed"));
  EXPECT_THAT(after_malloc("call free, (%d0); call free, (%d0);"), HasSubstr("already free"));
  EXPECT_THAT(eval_each<std::uint64_t>({.body = "call (d), malloc, (0x1000000);", .declarations = driver}),
              ElementsAre(0));
}

TEST(Unsupported, IsAnErrorOnlyForAKernelThatCanReachIt) {
  TestKernel kernel{.declarations = std::string(driver) + ".func unused() { call elsewhere; frobnicate.b32; }"};
  EXPECT_EQ(fault_of(kernel).message, "no fault");
  EXPECT_EQ(emulator::unsupported_instructions(isa::load({.text = kernel.text()})).size(), 2U);
  kernel.body = "call unused;";
  EXPECT_THAT([&] { launch<int>(kernel, 0); },
              ThrowsMessage<support::Error>(HasSubstr("elsewhere is defined in another module")));
}

TEST(Overhang, IsNoOverrunUnlessItsBytesAreUsed) {
  const auto used_by = [](const std::string& use) {
    return fault_of({.body = "ld.shared.v4.u32 {%r0, %r1, %r2, %r3}, [three];" + use,
                     .declarations = ".shared .align 16 .b32 three[3];"})
        .message;
  };
  EXPECT_EQ(used_by("st.global.u32 [%out], %r2;"), "no fault");
  EXPECT_EQ(used_by("mov.u32 %r3, 1; st.global.u32 [%out], %r3;"), "no fault");
  EXPECT_THAT(used_by("mov.u32 %r4, %r3; st.global.u32 [%out], %r4;"), HasSubstr("4 bytes past the end"));
  EXPECT_THAT(used_by("setp.eq.u32 %p0, %t, 1; @%p0 mov.u32 %r3, 1; st.global.u32 [%out], %r3;"),
              HasSubstr("past the end"));
}

TEST(Overhang, OfAnAtomicIsNoOverrunUnlessItsBytesChange) {
  const auto flipping = [](const std::string& bits) {
    return fault_of({.body = "red.global.xor.b32 [half], " + bits + ";", .declarations = ".global .align 4 .b16 half;"})
        .message;
  };
  EXPECT_EQ(flipping("0xffff"), "no fault");
  EXPECT_THAT(flipping("0x10000"), HasSubstr("past the end of 'half'"));
}

TEST(SharedMemory, IgnoresTheHighWordOfAnAddress) {
  EXPECT_EQ(eval<std::uint32_t>(".shared .b32 word; mov.u64 %d0, word; add.u64 %d0, %d0, 0x500000000;"
                                "st.shared.u32 [%d0], 7; ld.shared.u32 d, [word];"),
            7U);
}

TEST(SharedMemory, AVariableIsAsBadlyAlignedAsPtxasLeavesIt) {
  const auto after = [](const std::string& count) {
    return fault_of(
        {.body = ".shared .b8 first[" + count + "], second[8]; st.shared.u8 [first], 1; st.shared.u32 [second], 1;"});
  };
  EXPECT_EQ(after("4").message, "no fault");
  EXPECT_EQ(after("3").kind, ErrorKind::misaligned);
}

TEST(Heap, GivesTheAlignmentThatIsAskedFor) {
  const TestKernel kernel{
      .body =
          ".param .b64 size, alignment, block; st.param.b64 [size], 8; st.param.b64 [alignment], 4096;"
          "call (block), __cuda_syscall_aligned_malloc, (size, alignment); ld.param.b64 d, [block]; st.u64 [d], 1;",
      .declarations = ".extern .func (.param .b64 r) __cuda_syscall_aligned_malloc(.param .b64 a, .param .b64 b);",
      .threads = 3};
  for (const std::uint64_t address : eval_each<std::uint64_t>(kernel)) EXPECT_EQ(address % 4096, 0U);
}

TEST(Spin, OnAPlainLoadIsADeadlockThatSaysWhy) {
  const auto waiting_with = [](const std::string& load) {
    return fault_of({.body = "setp.ge.u32 %p0, %t, 32; @%p0 bra RAISE;\nWAIT: " + load +
                             " %r0, [%out]; setp.eq.u32 %p1, %r0, 0; @%p1 bra WAIT; ret;\n"
                             "RAISE: ld.volatile.global.u32 %r0, [%out+4]; add.u32 %r0, %r0, 1;"
                             "st.volatile.global.u32 [%out+4], %r0; setp.lt.u32 %p1, %r0, 100; @%p1 bra RAISE;"
                             "st.volatile.global.u32 [%out], 1;",
                     .threads = 64,
                     .options = {.threads = 1}});
  };
  EXPECT_EQ(waiting_with("ld.volatile.global.u32").message, "no fault");
  const support::Diagnostic fault = waiting_with("ld.global.u32");
  EXPECT_EQ(fault.kind, ErrorKind::deadlock);
  EXPECT_THAT(fault.hint, HasSubstr("volatile"));
}

}  // namespace
}  // namespace ptxemu::test
