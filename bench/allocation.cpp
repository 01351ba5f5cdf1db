// Times the allocation, with its check, of random kernels of 10,000 and 100,000 instructions.
//
// Each runs in a process of its own, so that its peak memory can be told. Exits with 1 if the default allocator needs
// 1 GiB, or more than 15 times as long for the larger kernel.
#include <fmt/core.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <ctime>
#include <limits>

#include "allocator/allocate.h"
#include "isa/validator.h"
#include "tests/support/random/kernel.h"

namespace ptxemu {
namespace {

constexpr std::uint32_t cap = 32;
constexpr int repeats = 3;
constexpr double most_growth = 15;
constexpr double most_mebibytes = 1024;

struct Measurement {
  std::size_t instructions = 0;
  double seconds = std::numeric_limits<double>::infinity();  // of processor time, in the fastest repeat
  double mebibytes = 0;                                      // of the whole process, the input included
};

Measurement measure(allocator::Algorithm algorithm, std::uint64_t seed, std::uint32_t instructions) {
  const isa::Module module = isa::load({.file = "random.ptx", .text = test::random_kernel(seed, instructions).text});
  Measurement measurement{.instructions = module.functions.back().body.size()};
  for (int repeat = 0; repeat < repeats; ++repeat) {
    const std::clock_t start = std::clock();
    allocator::allocate(module, {.algorithm = algorithm, .max_registers = cap});
    measurement.seconds = std::min(measurement.seconds, static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC);
  }
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  measurement.mebibytes = static_cast<double>(usage.ru_maxrss) / 1024;
  return measurement;
}

Measurement measure_apart(allocator::Algorithm algorithm, std::uint64_t seed, std::uint32_t instructions) {
  std::array<int, 2> ends{};
  Measurement measurement;
  if (pipe(ends.data()) != 0) throw isa::Error(isa::ErrorKind::io, "cannot make a pipe");
  std::fflush(stdout);
  if (fork() == 0) {
    measurement = measure(algorithm, seed, instructions);
    _exit(write(ends[1], &measurement, sizeof measurement) == sizeof measurement ? 0 : 1);
  }
  close(ends[1]);
  const bool arrived = read(ends[0], &measurement, sizeof measurement) == sizeof measurement;
  close(ends[0]);
  wait(nullptr);
  if (!arrived) throw isa::Error(isa::ErrorKind::internal, "a measurement failed");
  return measurement;
}

bool meets_targets(std::string_view name, std::uint64_t seed) {
  const allocator::Algorithm algorithm = *allocator::algorithm_named(name);
  const Measurement small = measure_apart(algorithm, seed, 10'000);
  const Measurement large = measure_apart(algorithm, seed, 100'000);
  const double growth = large.seconds / small.seconds;
  for (const Measurement* each : {&small, &large}) {
    fmt::print("{:12} {:4} {:12} {:8.3f} {:8.0f}{}\n", name, seed, each->instructions, each->seconds, each->mebibytes,
               each == &large ? fmt::format(" {:7.1f}", growth) : "");
  }
  return growth <= most_growth && large.mebibytes < most_mebibytes;
}

int run() {
  fmt::print("allocator    seed instructions  seconds peak MiB  growth\n");
  bool met = true;
  for (const std::string_view name : allocator::algorithm_names()) {
    for (const std::uint64_t seed : {1, 2}) {
      const bool is_default = name == allocator::algorithm_names().front();
      if (!meets_targets(name, seed) && is_default) met = false;
    }
  }
  fmt::print("the default allocator {} the targets: under {} MiB, and a growth of at most {}\n",
             met ? "meets" : "misses", most_mebibytes, most_growth);
  return met ? 0 : 1;
}

}  // namespace
}  // namespace ptxemu

int main() try { return ptxemu::run(); } catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
