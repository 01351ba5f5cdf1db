// What the judge needs in order to run both sides, as often as it likes and each time from the same memory.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "emulator/machine/launch.h"
#include "isa/architecture.h"
#include "isa/runnable_module.h"
#include "verify/conditions.h"
#include "workload/device.h"

namespace ptxemu::verify {

// One way of running a rewrite.
struct RunMode {
  std::string when;  // "after allocation"
  // Register names do not overlap, as they would on the physical register file.
  bool as_ordinary_ptx = false;
};

inline const RunMode compiled_mode{"in ptxas's code"};

// Allocated code must be right in both modes: on the physical file, and as ptxas would read it.
std::vector<RunMode> modes_of_allocated_code(const std::string& when);

// One side's run of all the launches, and its results.
class Run {
 public:
  virtual ~Run() = default;

  virtual const isa::RunnableModule& runnable() const = 0;
  // Call this only once. It stops at a fault. Throws support::Error.
  virtual void execute(const workload::Device::Plan& plan, workload::Sanitizing sanitizing) = 0;
  virtual const workload::Execution& execution() const = 0;
  virtual std::vector<workload::NamedArray> arrays() const = 0;
};

// A runner must outlive its runs. The members throw support::Error.
class Runner {
 public:
  virtual ~Runner() = default;

  virtual std::vector<RunMode> modes() const = 0;
  // These apply the conditions' stress and arithmetic, if the runner can. The rest are for the plan.
  virtual std::unique_ptr<Run> original(const Conditions& conditions) = 0;
  virtual std::unique_ptr<Run> rewrite(const RunMode& mode, const Conditions& conditions) = 0;
  // Whether both sides have the same grids and blocks, so that their threads correspond.
  virtual bool are_launched_alike() const { return true; }
  // Returns, for each array of `original`, the array of `other` to compare it with. That has the same size, and the
  // address 0 if `other` lacks it.
  virtual std::vector<workload::NamedArray> counterparts(const Run& original, const Run& other) = 0;
  // Whether several runs may execute at once.
  virtual bool is_concurrent() const = 0;
};

// The instruction limit for a rewrite, given the original's count. Past it, the rewrite is taken to be in an endless
// loop.
constexpr std::uint64_t allowance_for(std::uint64_t original) { return 100 * original + 1'000'000; }

emulator::LaunchOptions repeatable_launch(const isa::Architecture& gpu, std::optional<std::uint64_t> max_instructions);
// The options for launch `index` of a run that is to be compared with `reference`.
emulator::LaunchOptions launch_held_to(const isa::Architecture& gpu, const workload::Execution& reference,
                                       std::size_t index, bool is_launched_alike);

}  // namespace ptxemu::verify
