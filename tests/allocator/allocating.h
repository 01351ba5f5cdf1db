// Allocating a few lines of PTX, and running them before and after.
#pragma once

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <numeric>
#include <string>
#include <string_view>
#include <vector>

#include "allocator/allocate.h"
#include "isa/text/printer.h"
#include "tests/helpers/kernel.h"

namespace ptxemu::test {

inline isa::Module module_of(const std::string& text) { return isa::load({.file = "test.ptx", .text = text}); }

// `pattern` for each number below `count`, in which {0} is that number, {1} four times it, and {2} the next,
// cyclically.
inline std::string repeated(int count, std::string_view pattern) {
  std::string text;
  for (int i = 0; i < count; ++i) text += fmt::format(fmt::runtime(pattern), i, 4 * i, (i + 1) % count) + "\n";
  return text;
}

// %v0 and on hold different values in each thread, which cannot be recomputed.
inline std::string load_values(int count) {
  return fmt::format(".reg .b32 %v<{}>; mad.wide.u32 %d14, %t, 4, %in;\n", count) +
         repeated(count, "ld.global.u32 %v{0}, [%d14+{1}];");
}

// Each thread has 64 words of output.
inline std::string store_values(int count) {
  return "mad.wide.u32 %d15, %t, 256, %out;\n" + repeated(count, "st.global.u32 [%d15+{1}], %v{0};");
}

struct Allocated {
  allocator::KernelReport report;
  std::string text;
  emulator::Counters counters;

  std::uint64_t spill_bytes() const { return report.static_spill_store_bytes + report.static_spill_load_bytes; }
  std::uint64_t spill_traffic() const { return counters.local.spill_load_bytes + counters.local.spill_store_bytes; }
};

// Expects the same output from the kernel as written, on the physical register file, and as ordinary PTX.
inline Allocated allocate_and_run(TestKernel kernel, const allocator::Options& options) {
  constexpr std::size_t words = 64;
  kernel.threads = std::max(kernel.threads, 32U);
  std::vector<std::uint32_t> in(kernel.threads + words);
  std::generate(in.begin(), in.end(), [state = 1U]() mutable { return state = state * 1664525 + 1013904223; });
  const std::vector<std::uint32_t> expected = output_of<std::uint32_t>(kernel, kernel.threads * words, in);
  EXPECT_THAT(expected, ::testing::Contains(::testing::Ne(0U))) << "the test's kernel writes nothing";

  const allocator::Allocation allocation = allocator::allocate(module_of(kernel.text()), options);
  Allocated result{.report = allocation.kernels.back(), .text = isa::print(allocation.module)};
  EXPECT_LE(result.report.registers, options.max_registers);
  for (const bool ignore_allocation : {true, false}) {
    kernel.load_options.ignore_allocation = ignore_allocation;
    const auto run = launch<std::uint32_t>(module_of(result.text), kernel, expected.size(), in);
    EXPECT_FALSE(run.result.fault) << run.result.fault->message;
    EXPECT_TRUE(run.out == expected) << "at a cap of " << options.max_registers << "\n" << result.text;
    result.counters = run.result.counters;
  }
  return result;
}

}  // namespace ptxemu::test
