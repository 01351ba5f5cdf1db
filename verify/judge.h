// Decides whether a rewrite does what its original does. Launch files, generated launches and a CUDA program's launches
// all come here, each with a runner of its own.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "emulator/machine/launch.h"
#include "emulator/machine/observer.h"
#include "isa/architecture.h"
#include "memory/comparison.h"
#include "support/progress.h"
#include "verify/explanation.h"
#include "verify/runner.h"
#include "workload/device.h"
#include "workload/differences.h"
#include "workload/outcome.h"
#include "workload/workload.h"

namespace ptxemu::verify {

// What the original's own results may depend on, besides garbage. A difference that it explains is no mismatch.
enum class Nondeterminism : std::uint8_t {
  // For a user's launch: the order of warps or blocks.
  order,
  // For a generated launch, which the kernel may not be written for: also a race, or the order of atomics.
  misuse,
  // For a generated launch of a rewrite that keeps the original's order, so that even a race has one outcome.
  none,
};

struct JudgeOptions {
  const isa::Architecture& architecture;
  emulator::Schedule schedule = emulator::Schedule::in_step;
  // The limit on each launch of the original.
  std::optional<std::uint64_t> max_instructions;
  bool sanitize = false;
  std::optional<memory::Tolerance> tolerance;
  Nondeterminism nondeterminism = Nondeterminism::order;
  std::span<const workload::Expectation> expectations;
  // Advances once for the first run of each side and mode.
  support::Activity* runs = nullptr;
};

struct ExplainedFailure {
  // A mismatch, or why it is inconclusive.
  workload::Failure failure;
  // Set if the sides differ.
  std::optional<Explanation> explanation;
};

// One comparison, under one schedule. The members throw support::Error.
class Judge {
 public:
  // Sets both sides up, so that a mistake in either shows before anything runs.
  Judge(Runner& runner, const JudgeOptions& options);

  const Run& run_original(emulator::Observer* observer = nullptr);
  // Runs the rewrite in each mode, and returns nothing if all is well. The original must have run without a fault. The
  // observer sees the first mode.
  std::optional<ExplainedFailure> judge_rewrite(emulator::Observer* observer = nullptr);
  // The rewrite's run in the first mode.
  const Run& rewrite() const { return *rewrites_.front().run; }

 private:
  struct Rewrite {
    RunMode mode;
    std::unique_ptr<Run> run;
  };
  // What a rerun changes.
  struct Variation {
    emulator::Schedule schedule = emulator::Schedule::in_step;
    std::uint64_t garbage_seed = 0;
    std::optional<std::uint64_t> backwards_skipping;
  };

  workload::Device::Plan plan_for(const Variation& variation, emulator::Observer* observer = nullptr) const;
  std::optional<ExplainedFailure> judge_fault(const Rewrite& rewrite);
  std::optional<ExplainedFailure> judge_results(const Rewrite& rewrite);
  std::optional<ExplainedFailure> check_expectations() const;
  std::optional<ExplainedFailure> blame_on_misuse(const workload::Failure& difference);
  workload::Differences differences_from(const Run& other);
  std::optional<workload::Differences> noise_under(const Variation& variation);
  bool depends_on_garbage();
  void discard_what_is_not_repeatable(workload::Differences& differences);
  Explanation explanation_of(const RunMode& mode, const std::optional<workload::Differences::Element>& element);

  Runner& runner_;
  JudgeOptions options_;
  std::unique_ptr<Run> original_;
  std::vector<Rewrite> rewrites_;
};

}  // namespace ptxemu::verify
