// What the judge needs in order to run both sides, as often as it likes and each time from the same memory.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "workload/device.h"

namespace ptxemu::verify {

// One way of running a rewrite.
struct RunMode {
  std::string when;  // "after allocation"
  // Its registers' names do not overlap, as they do on the physical file.
  bool as_ordinary_ptx = false;
};

// Allocated code must be right in both: on the physical file, and as ptxas would read it.
std::vector<RunMode> modes_of_allocated_code(const std::string& when);

// All the launches of one side, and then what they left.
class Run {
 public:
  virtual ~Run() = default;

  virtual const isa::RunnableModule& code() const = 0;
  // Once only. It stops at a fault. Throws support::Error.
  virtual void execute(const workload::Device::Plan& plan, bool sanitize) = 0;
  virtual const workload::Execution& execution() const = 0;
  virtual std::vector<workload::NamedArray> arrays() const = 0;
};

// It must outlive its runs. The members throw support::Error.
class Runner {
 public:
  virtual ~Runner() = default;

  virtual std::vector<RunMode> modes() const = 0;
  virtual std::unique_ptr<Run> original() = 0;
  virtual std::unique_ptr<Run> rewrite(const RunMode& mode) = 0;
  // For each array of a run of the original, the one of another run to compare it with. It has the same size. Its
  // address is 0 if the other run lacks it.
  virtual std::vector<workload::NamedArray> counterparts(const Run& original, const Run& other) = 0;
  // Whether several runs may execute at once.
  virtual bool is_concurrent() const = 0;
};

// A rewrite that takes more instructions than this, where the original took that many, is taken to be endless.
constexpr std::uint64_t allowance_for(std::uint64_t original) { return 100 * original + 1'000'000; }

emulator::LaunchOptions repeatable_launch(const isa::Architecture& gpu, emulator::Schedule schedule,
                                          std::optional<std::uint64_t> max_instructions);
// For a launch that is to be compared with this one of the original.
emulator::LaunchOptions launch_held_to(const isa::Architecture& gpu, const workload::LaunchReport& reference,
                                       emulator::Schedule schedule);

}  // namespace ptxemu::verify
