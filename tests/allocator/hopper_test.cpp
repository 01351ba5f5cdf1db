// Allocating around wgmma and setmaxnreg. The emulator delivers wgmma results late, and fills the registers that a
// thread has given up with garbage.
#include <random>

#include "allocator/checker/checker.h"
#include "isa/allocated_form.h"
#include "tests/allocator/allocating.h"

namespace ptxemu::test {
namespace {

using allocator::Algorithm;
using ::testing::HasSubstr;

const std::string fence = "wgmma.fence.sync.aligned;\n";
const std::string commit = "wgmma.commit_group.sync.aligned;\n";
std::string wait(std::uint64_t pending) { return fmt::format("wgmma.wait_group.sync.aligned {};\n", pending); }

// A wgmma that accumulates into the four values from %v<sums> on. Its fragment of A is the four from %v<a> on.
std::string product(std::uint64_t sums, std::uint64_t a, bool adds = true) {
  const auto four = [](std::uint64_t v) { return fmt::format("{{%v{}, %v{}, %v{}, %v{}}}", v, v + 1, v + 2, v + 3); };
  return fmt::format("wgmma.mma_async.sync.aligned.m64n8k32.s32.u8.u8 {}, {}, %d0, {:d};\n", four(sums), four(a), adds);
}

std::string resize(std::string_view how, int registers) {
  return fmt::format("setmaxnreg.{}.sync.aligned.u32 {}; bar.sync 0;\n", how, registers);
}

constexpr int values = 40;

TestKernel around(const std::string& body, const std::string& functions = "") {
  return {.body = R"(mov.u32 %r8, tile; mad.lo.u32 %r9, %t, 4, %r8; mul.lo.u32 %r10, %t, 0x9e3779b9;
                     st.shared.u32 [%r9], %r10; bar.sync 0;
                     shr.u32 %r8, %r8, 4; cvt.u64.u32 %d0, %r8; or.b64 %d0, %d0, 0x80000;)" +
                  load_values(values) + body + store_values(values),
          .declarations = ".shared .align 128 .b8 tile[512];\n" + functions,
          .header = ".version 8.7\n.target sm_90a\n.address_size 64\n",
          .threads = 128};
}

// A loop whose last product is still in flight when the next trip begins.
const std::string pipeline = "mov.u32 %r0, 0;\nloop:\n" + repeated(4, "add.u32 %v1{0}, %v2{0}, %r0;") + fence +
                             product(0, 10) + commit + wait(1) + repeated(4, "xor.b32 %v2{0}, %v2{0}, %v3{0};") +
                             fence + product(4, 20) + commit + wait(1) +
                             "add.u32 %r0, %r0, 1; setp.lt.u32 %p0, %r0, 3; @%p0 bra loop;\n" + wait(0);

class Hopper : public ::testing::TestWithParam<Algorithm> {
 protected:
  static allocator::Options capped(std::uint32_t cap) { return {.algorithm = GetParam(), .max_registers = cap}; }

  static std::uint32_t least_cap_of(const TestKernel& kernel) {
    try {
      allocator::allocate(module_of(kernel.text()), capped(1));
    } catch (const allocator::CapError& error) {
      return error.least_cap();
    }
    return 1;
  }

  static std::string complaint(const TestKernel& kernel, std::uint32_t cap) {
    try {
      allocator::allocate(module_of(kernel.text()), capped(cap));
    } catch (const support::Error& error) {
      return error.diagnostic().message + "; " + error.diagnostic().hint;
    }
    return "";
  }
};

TEST_P(Hopper, LeavesRegistersInFlightAloneRoundALoop) {
  const TestKernel kernel = around(pipeline);
  // Two sets of accumulators and two fragments of A, and the three registers that a store reads.
  EXPECT_EQ(least_cap_of(kernel), 16U + 3);
  EXPECT_THAT(complaint(kernel, 18), HasSubstr("16 of them held by wgmma"));
  for (const std::uint32_t cap : {19, 20, 21, 24, 32, 255}) allocate_and_run(kernel, capped(cap));
}

TEST_P(Hopper, SpillsAccumulatorsBetweenTheirProducts) {
  std::string body;
  for (int sums = 0; sums < 32; sums += 4) body += fence + product(sums, 36) + commit + wait(0);
  EXPECT_EQ(least_cap_of(around(body)), 8U + 3);
  EXPECT_GT(allocate_and_run(around(body), capped(11)).spill_bytes(), 0U);
}

TEST_P(Hopper, TakesEachRegionsCapFromItsSetmaxnreg) {
  EXPECT_GT(allocate_and_run(around(resize("dec", 24) + resize("inc", 64)), capped(255)).spill_bytes(), 0U);

  std::string text = around("").text();
  text.insert(text.find("{\n  .reg .pred"), ".maxnreg 24 ");
  const auto spills = [&](std::uint32_t cap) {
    return allocator::allocate(module_of(text), capped(cap)).kernels[0].spilled.size();
  };
  EXPECT_GT(spills(255), 0U);
  text.insert(text.find(".reg .b32 %v<"), resize("inc", 64));
  EXPECT_EQ(spills(255), 0U);
  EXPECT_GT(spills(32), 0U);
}

TEST_P(Hopper, BlamesASetmaxnregThatLeavesTooFew) {
  const std::string three = product(0, 4) + product(8, 12) + product(16, 20);
  EXPECT_THAT(complaint(around(resize("dec", 24) + fence + three + commit + wait(0)), 255),
              HasSubstr("the least cap that works is 27; this one comes from the setmaxnreg of line"));
}

TEST_P(Hopper, CallsBetweenProductsButNotDuringOne) {
  const std::string callee = ".func f() { .reg .b32 a; mov.u32 a, %tid.x; st.shared.u32 [tile+508], a; }";
  const std::string issue = fence + product(0, 4) + commit;
  allocate_and_run(around(issue + wait(0) + "call f;\n" + issue + wait(0), callee), capped(255));
  EXPECT_THAT(complaint(around(issue + "call f;\n" + wait(0), callee), 255), HasSubstr("across a call"));
}

// %v0 to %v11 accumulate and %v12 to %v19 are fragments of A, which change only after a wait for all.
std::string random_statements(std::mt19937& random, int depth, int& labels) {
  std::string text;
  for (int count = 0; count < 4; ++count) {
    const auto pick = [&](std::uint32_t first, std::uint32_t choices) { return first + random() % choices; };
    const int label = labels++;
    switch (pick(0, depth < 2 ? 8 : 6)) {
      case 0:
      case 1: text += fence + product(4 * pick(0, 3), 4 * pick(3, 2), pick(0, 4) != 0) + commit; break;
      case 2: text += wait(pick(0, 3)); break;
      case 3:
        text += wait(0) + fmt::format("xor.b32 %v{}, %v{}, %v{};\n", pick(0, 40), pick(0, 40), pick(20, 20));
        break;
      case 4:
        text += fmt::format("mad.wide.u32 %d1, %v{}, %v{}, %d1; mov.b64 {{%r5, %v{}}}, %d1;\n", pick(20, 20),
                            pick(20, 20), pick(20, 20));
        break;
      case 5: text += resize("dec", 32) + fence + product(0, 12) + commit + resize("inc", 64); break;
      case 6:
        text += fmt::format("setp.eq.u32 %p0, %r1, {1}; @%p0 bra else{0};\n", label, pick(0, 2));
        text += random_statements(random, depth + 1, labels) + fmt::format("bra end{0};\nelse{0}:\n", label);
        text += random_statements(random, depth + 1, labels) + fmt::format("end{}:\n", label);
        break;
      default:
        text +=
            fmt::format("mov.u32 %r{}, 0;\nloop{}:\n", depth + 1, label) + random_statements(random, depth + 1, labels);
        text +=
            fmt::format("add.u32 %r{0}, %r{0}, 1; setp.lt.u32 %p0, %r{0}, 2; @%p0 bra loop{1};\n", depth + 1, label);
    }
  }
  return text;
}

TEST_P(Hopper, KeepsTheResultsOfRandomPipelines) {
  for (std::uint32_t seed = 0; seed < 40; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    int labels = 0;
    const TestKernel kernel =
        around("mov.u32 %r1, 0; mov.u64 %d1, 1;" + random_statements(random, 0, labels) + wait(0));
    allocator::Options options = capped(least_cap_of(kernel) + random() % (seed % 2 == 0 ? 4 : 40));
    options.block.threads = kernel.threads;
    if (seed % 3 == 0) options.spill_to = allocator::SpillSpace::shared;
    allocate_and_run(kernel, options);
  }
}

INSTANTIATE_TEST_SUITE_P(Algorithms, Hopper, ::testing::Values(Algorithm::ssa, Algorithm::linear_scan));

// What the checker says when a copy of R<number> to itself, which changes no value, follows the first such instruction.
std::string error_after(const TestKernel& kernel, std::string_view start, std::uint32_t number) {
  const isa::Module module = module_of(kernel.text());
  allocator::AssignmentRecord record;
  const auto allocation = allocator::allocate(module, {.on_assignment = [&](const auto& made) { record = made; }});
  isa::Function& function = record.allocated;
  const auto starts = [&](const isa::Instruction& each) { return each.mnemonic.text().starts_with(start); };
  const auto at = static_cast<std::uint32_t>(std::ranges::find_if(function.body, starts) - function.body.begin() + 1);

  isa::Operand operand;
  operand.terms.push_back({isa::RegisterRef{.id = static_cast<isa::RegisterId>(function.registers.size())}});
  function.registers.push_back(isa::physical_register(isa::Type::b32, number));
  isa::Instruction copy{.mnemonic = isa::Mnemonic("mov.b32"), .operands = {operand, operand}};
  isa::validate(module, function, copy);
  function.body.insert(function.body.begin() + at, copy);
  record.provenance.insert(record.provenance.begin() + at, {.kind = allocator::Provenance::Kind::copy});
  for (allocator::RecordedBlock& block : record.blocks) {
    block.allocated_begin += block.allocated_begin >= at ? 1 : 0;
    block.allocated_end += block.allocated_end >= at ? 1 : 0;
  }
  try {
    allocator::Checker(module, allocation.module).check(record, {.registers = 255});
  } catch (const support::Error& error) {
    return error.what();
  }
  return "";
}

TEST(Checker, LetsNothingTouchARegisterFromAProductsFenceToItsWait) {
  const TestKernel kernel = around(fence + product(0, 4) + commit + wait(1) + wait(0));
  for (const char* start : {"wgmma.fence", "wgmma.commit_group", "wgmma.wait_group"}) {
    EXPECT_THAT(error_after(kernel, start, 7), HasSubstr("touches %R7 between")) << start;
  }
  EXPECT_EQ(error_after(kernel, "wgmma.commit_group", 100), "");
  EXPECT_EQ(error_after(around(fence + product(0, 4) + commit + wait(0)), "wgmma.wait_group", 7), "");
}

TEST(Checker, HoldsEachRegionToItsSetmaxnreg) {
  EXPECT_EQ(error_after(around(resize("dec", 24)), "setmaxnreg", 23), "");
  EXPECT_THAT(error_after(around(resize("dec", 24)), "setmaxnreg", 24), HasSubstr("past the 24 registers"));
}

}  // namespace
}  // namespace ptxemu::test
