// Runs either side under any conditions, and compares runs. The original's first run is the reference.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "emulator/machine/observer.h"
#include "isa/architecture.h"
#include "verify/conditions.h"
#include "verify/criteria.h"
#include "verify/runner.h"
#include "verify/stored_types.h"
#include "workload/device.h"
#include "workload/differences.h"

namespace ptxemu::verify {

// What watches a run.
struct Watchers {
  std::vector<emulator::Observer*> observers;
  workload::Sanitizing sanitizing;
};

// The members throw support::Error.
class Sides {
 public:
  struct Options {
    const isa::Architecture& architecture;
    // The limit on each launch of the reference.
    std::optional<std::uint64_t> max_instructions;
    Tolerances tolerances;
  };

  Sides(Runner& runner, Options options);

  Runner& runner() const { return runner_; }
  bool has_tolerances() const { return options_.tolerances.any(); }
  // The others need this to have run without a fault.
  const Run& run_reference(const Watchers& watchers);
  const Run& reference() const { return fused_ ? *fused_ : *reference_; }
  // The reference, before any fuse_original().
  const Run& as_written() const { return *reference_; }
  // From now on, the original is fused like this unless conditions ask for another.
  void fuse_original(Fusion fusion);

  std::unique_ptr<Run> run_original(Conditions conditions, const Watchers& watchers = {});
  std::unique_ptr<Run> run_rewrite(const RunMode& mode, const Conditions& conditions, const Watchers& watchers = {});
  // For a run that the runner has set up under the same conditions.
  void execute_rewrite(Run& run, const Conditions& conditions, const Watchers& watchers) const;
  // A run of the original under the sanitizer, which goes on after findings. It is made on first use.
  const workload::Execution& sanitized_original();

  // What differs by more than the tolerances. `original` is a run of the original.
  workload::Differences differences(const Run& original, const Run& other);
  bool agree(const Run& original, const Run& other) {
    return !original.execution().fault && !other.execution().fault && differences(original, other).empty();
  }

 private:
  void execute(Run& run, const Conditions& conditions, const Watchers& watchers, bool is_launched_alike) const;

  Runner& runner_;
  Options options_;
  std::unique_ptr<Run> reference_;
  Fusion fusion_ = Fusion::none;
  std::unique_ptr<Run> fused_;
  std::optional<workload::Execution> sanitized_;
  std::optional<StoredTypes> stored_;
};

}  // namespace ptxemu::verify
