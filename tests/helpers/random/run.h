// Runs a random kernel, in any of its forms.
#pragma once

#include <cstdlib>
#include <cstring>

#include "emulator/run.h"
#include "tests/helpers/random/kernel.h"

namespace ptxemu::test {

// A number from the environment.
inline std::uint64_t setting(const char* name, std::uint64_t otherwise) {
  const char* text = std::getenv(name);
  return text != nullptr ? std::stoull(text) : otherwise;
}

template <class T>
std::vector<std::byte> bytes_of(T value) {
  const auto bytes = std::as_bytes(std::span(&value, 1));
  return {bytes.begin(), bytes.end()};
}

struct RandomRun {
  std::vector<std::uint32_t> words;
  emulator::Counters counters;
};

// Throws support::Error at a fault.
inline RandomRun run_random(const isa::Module& module, isa::Dim3 block, std::uint64_t garbage,
                            const emulator::LoadOptions& options = {}, const std::string& kernel = "random_kernel") {
  memory::DeviceMemory memory(memory::address_width_of(module));
  const memory::Allocation out = memory.allocate("out", block.count() * RandomKernel::bytes_per_thread);
  emulator::LoadedModule loaded(module, memory, options);
  const emulator::LaunchResult result =
      emulator::run(loaded,
                    {.kernel = *module.find_function(kernel),
                     .block = block,
                     .arguments = {bytes_of(out.address), bytes_of(RandomKernel::scale)}},
                    {.threads = 1, .max_instructions = 10'000'000, .garbage_seed = garbage, .fresh_garbage = true});
  if (result.fault) throw support::Error(*result.fault);
  RandomRun outcome{std::vector<std::uint32_t>(out.size / sizeof(std::uint32_t)), result.counters};
  std::memcpy(outcome.words.data(), out.host, out.size);
  return outcome;
}

}  // namespace ptxemu::test
