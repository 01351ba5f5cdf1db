// Random kernels give the same results before and after allocation.
//
// docs/checker.md lists the environment variables that say which are tried.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <set>

#include "allocator/allocate.h"
#include "allocator/checker/checker.h"
#include "emulator/run.h"
#include "isa/call_graph.h"
#include "isa/text/printer.h"
#include "isa/validation/validator.h"
#include "tests/helpers/random/kernel.h"
#include "tests/helpers/random/run.h"
#include "tests/helpers/random/writer.h"

namespace ptxemu {
namespace {

using test::RandomKernel;
using test::RandomRun;
using test::run_random;
using test::setting;

isa::Module load(std::string text) { return isa::load({.file = "random.ptx", .text = std::move(text)}); }

std::uint32_t least_cap(const isa::Module& module) {
  try {
    allocator::allocate(module, {.max_registers = 1});
  } catch (const allocator::CapError& error) {
    return error.least_cap();
  }
  return 1;
}

// Tight caps find the most bugs, so half of the trials are within three of the least.
allocator::Options random_options(test::Rng& rng, std::string_view algorithm, std::uint32_t least, isa::Dim3 block) {
  return {.algorithm = *allocator::algorithm_named(algorithm),
          .max_registers = least + rng.below(rng.one_in(2) ? 4 : 32),
          .spill_to = rng.one_in(3) ? allocator::SpillSpace::shared : allocator::SpillSpace::local,
          .block = {.threads = block.count()}};
}

// Adds what the allocated code executes to `total`.
testing::AssertionResult survives_allocation(std::uint64_t seed, emulator::Counters& total) {
  const std::uint64_t length = setting("PTXEMU_RANDOM_LENGTH", RandomKernel::usual_length);
  const RandomKernel kernel = test::random_kernel(seed, length);
  std::string trial = "before allocation";
  const auto failure = [&](std::string_view why) {
    return testing::AssertionFailure() << fmt::format("the kernel that `random_kernel {} {}` prints, {}: {}", seed,
                                                      length, trial, why);
  };
  try {
    const isa::Module module = load(kernel.text);
    const RandomRun before = run_random(module, kernel.block, seed);
    const std::uint32_t least = least_cap(module);
    test::Rng rng(seed);
    for (const std::string_view algorithm : allocator::algorithm_names()) {
      const allocator::Options options = random_options(rng, algorithm, least, kernel.block);
      trial = fmt::format("with --allocator {} --maxreg {} --spill-to {}", algorithm, options.max_registers,
                          options.spill_to == allocator::SpillSpace::shared ? "shared" : "local");
      const isa::Module allocated = load(isa::print(allocator::allocate(module, options).module));
      const RandomRun after = run_random(allocated, kernel.block, seed + 1);
      total += after.counters;
      if (after.words != before.words) return failure("the results differ on the physical register file");
      if (run_random(allocated, kernel.block, seed + 2, {.ignore_allocation = true}).words != before.words) {
        return failure("the results differ as ordinary PTX");
      }
    }
  } catch (const support::Error& error) {
    return failure(support::render(error.diagnostic()));
  }
  return testing::AssertionSuccess();
}

TEST(RandomKernels, GiveTheSameResultsAfterAllocation) {
  const std::uint64_t first = setting("PTXEMU_RANDOM_SEED", 0);
  const std::uint64_t count = setting("PTXEMU_RANDOM_KERNELS", 200);
  emulator::Counters total;
  for (std::uint64_t seed = first; seed < first + count; ++seed) EXPECT_TRUE(survives_allocation(seed, total));
  if (count < 100) return;
  EXPECT_GT(total.local.spill_load_bytes, 0U);
  EXPECT_GT(total.shared.spill_load_bytes, 0U);
}

// Changes one register to another of its type, or moves one access to a neighbouring slot.
void corrupt(test::Rng& rng, allocator::AssignmentRecord& record) {
  const std::vector<isa::Register>& registers = record.allocated.registers;
  isa::Instruction& instruction = record.allocated.body[rng.below(record.allocated.body.size())];
  std::vector<isa::RegisterId*> mentions;
  isa::for_each_register(instruction, [&](isa::RegisterId& id, isa::Role) { mentions.push_back(&id); });
  const auto address = std::ranges::find(instruction.operands, isa::Operand::Shape::address, &isa::Operand::shape);
  if (address != instruction.operands.end() && rng.one_in(2)) {
    address->offset ^= 4 << rng.below(7);
  } else if (!mentions.empty()) {
    isa::RegisterId& victim = *rng.pick(mentions);
    std::vector<isa::RegisterId> others;
    for (isa::RegisterId id = 0; id < registers.size(); ++id) {
      if (registers[id].type == registers[victim].type) others.push_back(id);
    }
    victim = rng.pick(others);
  }
}

TEST(RandomKernels, GiveTheSameResultsAfterAnyCorruptionThatTheCheckerAccepts) {
  const std::uint64_t first = setting("PTXEMU_RANDOM_SEED", 0);
  std::uint32_t refused = 0;
  for (std::uint64_t seed = first; seed < first + setting("PTXEMU_CORRUPTED_KERNELS", 30); ++seed) {
    const RandomKernel kernel = test::random_kernel(seed);
    const isa::Module module = load(kernel.text);
    const std::vector<std::uint32_t> want = run_random(module, kernel.block, seed).words;
    test::Rng rng(seed);
    allocator::Options options =
        random_options(rng, rng.pick(allocator::algorithm_names()), least_cap(module), kernel.block);
    std::vector<allocator::AssignmentRecord> sound;
    options.on_assignment = [&](const allocator::AssignmentRecord& record) { sound.push_back(record); };
    isa::Module allocated = allocator::allocate(module, options).module;

    for (int trial = 0; trial < 10; ++trial) {
      std::vector<allocator::AssignmentRecord> records = sound;
      corrupt(rng, records[rng.below(records.size())]);
      try {
        allocator::Checker checker(module, allocated);
        for (const allocator::AssignmentRecord& record : records) {
          checker.check(record, {options.max_registers, *options.block.threads});
          allocated.functions[record.function].body = record.allocated.body;
        }
      } catch (const support::Error&) {
        ++refused;
        continue;
      }
      ASSERT_EQ(run_random(allocated, kernel.block, seed).words, want) << "seed " << seed << ", trial " << trial;
    }
  }
  EXPECT_GT(refused, 0U);
}

TEST(RandomKernels, GiveEachThreadAResultOfItsOwnWhateverTheGarbage) {
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    const RandomKernel kernel = test::random_kernel(seed);
    const isa::Module module = load(kernel.text);
    const std::vector<std::uint32_t> words = run_random(module, kernel.block, 1).words;
    EXPECT_EQ(run_random(module, kernel.block, 2).words, words) << seed;
    EXPECT_GE(std::set(words.begin(), words.end()).size(), kernel.block.count()) << seed;
  }
}

TEST(RandomKernels, HaveEveryKindOfControlFlowAndCall) {
  std::string all;
  bool recurses = false;
  for (std::uint64_t seed = 0; seed < 50; ++seed) {
    const RandomKernel kernel = test::random_kernel(seed);
    recurses |= isa::CallGraph(load(kernel.text)).is_recursive(0);
    all += kernel.text;
  }
  EXPECT_TRUE(recurses);
  for (const char* part : {"brx.idx", ".callprototype", "(.reg .b32 depth", "(.param .b32 depth", "bar.sync", "shfl",
                           "vote", "addc", "mov.b128", "cvt.u8", "ld.local"}) {
    EXPECT_NE(all.find(part), std::string::npos) << part;
  }
}

}  // namespace
}  // namespace ptxemu
