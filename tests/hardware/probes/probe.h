// A probe is a small kernel with fixed inputs, whose results on a GPU are recorded.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tests/hardware/probes/values.h"
#include "tests/helpers/kernel.h"

namespace ptxemu::test {

using Words = std::vector<std::uint64_t>;

struct Probe {
  std::string name;
  TestKernel kernel;
  // A row of words for each thread, and then any that the threads share.
  Words input;
  std::uint32_t inputs_per_thread = 0;
  std::uint32_t outputs_per_thread = 0;

  std::size_t output_size() const { return std::size_t{kernel.threads} * kernel.blocks * outputs_per_thread; }
};

using ProbeVisitor = std::function<void(const Probe&)>;

struct ProbeFamily {
  std::string_view name;
  void (*for_each)(const ProbeVisitor&);
};

std::span<const ProbeFamily> probe_families();

// Builds a probe around some instructions, by giving them registers to read and to write.
class ProbeWriter {
 public:
  // Each returns a new register.
  std::string source(isa::Type type, Draw draw);
  std::string result(isa::Type type);
  std::string source_and_result(isa::Type type, Draw draw);

  // The words of `shared` start at the global address %common.
  Probe finish(std::string name, std::string_view instructions, std::uint32_t threads, const Words& shared = {}) const;

 private:
  std::string declare(isa::Type type);
  void store(isa::Type type, const std::string& name);

  std::string before_;
  std::string after_;
  std::vector<Draw> draws_;
  std::uint32_t registers_ = 0;
  std::uint32_t results_ = 0;
};

inline constexpr std::uint32_t threads_per_probe_block = 128;

}  // namespace ptxemu::test
