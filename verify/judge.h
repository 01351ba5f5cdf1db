// Decides whether a rewrite's results are those of its original. Launch files, generated launches and a CUDA program's
// launches all come here, each with a runner of its own.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "support/progress.h"
#include "verify/conditions.h"
#include "verify/noise.h"
#include "verify/sides.h"
#include "verify/verdict.h"
#include "workload/differences.h"

namespace ptxemu::verify {

struct JudgeOptions {
  Freedoms freedoms;
  // Whether ptxas may fuse some of the rewrite's products.
  bool rewrite_fuses = false;
  // Whether the runner has ptxas's compilations of the original, and whether the rewrite is the one that may fuse.
  bool asks_ptxas = false;
  bool is_compilation = false;
  // These findings in the original explain no difference.
  std::span<const sanitizer::Finding> known_findings;
  // Whether a mismatch gets an explanation and a likely cause, which take more runs.
  bool explains = true;
  // Advances once for the first run in each mode.
  support::Activity* runs = nullptr;
};

// The members throw support::Error.
class Judge {
 public:
  // A run of the rewrite.
  struct Rewrite {
    RunMode mode;
    std::unique_ptr<Run> run;
  };

  // Sets the rewrite up, so that a mistake in it shows before anything runs.
  Judge(Sides& sides, const JudgeOptions& options);

  // Runs the rewrite in each mode, after the reference has run. The observers see the first mode. If the runner allows,
  // `meanwhile` runs at the same time.
  Verdict judge_first_run(const Watchers& watchers, const std::function<void()>& meanwhile = {});
  // Conditions that the original cannot run under are passed over.
  Verdict judge_under(const Conditions& conditions);

  std::span<const Rewrite> first_runs() const { return first_runs_; }
  // The run that mismatched under other conditions, or else the first.
  const Run& latest_rewrite() const { return failed_ ? *failed_ : *first_runs_.front().run; }
  // How the original's products had to be fused for the sides to agree.
  Fusion fusion() const { return fusion_; }

 private:
  Verdict judge(const Rewrite& rewrite, const Conditions& conditions);
  Verdict judge_unfused(const Rewrite& rewrite);
  Verdict judge_fault(const Rewrite& rewrite, const Conditions& conditions);
  Verdict judge_results(const Rewrite& rewrite, const Conditions& conditions, workload::Differences differences,
                        Freedoms freedoms);
  bool agrees_under(const Conditions& conditions, const Run& rewrite);
  bool agrees_once_fused(const Run& rewrite);
  Verdict blame_on_misuse(const workload::Failure& difference);
  ExplainedFailure explained(workload::Failure failure, const RunMode& mode, const Conditions& conditions,
                             const std::optional<workload::Differences::Element>& element);

  Sides& sides_;
  JudgeOptions options_;
  std::vector<Rewrite> first_runs_;
  std::unique_ptr<Run> failed_;
  Fusion fusion_ = Fusion::none;
};

// The warning that the sides agree only after such a fusion.
support::Diagnostic remark_on(Fusion fusion);

}  // namespace ptxemu::verify
