// What a command has to say, for people and for scripts.
#pragma once

#include <optional>
#include <string>
#include <variant>

#include "jobs/alloc.h"
#include "jobs/exec.h"
#include "jobs/info.h"
#include "jobs/init.h"
#include "jobs/profile.h"
#include "jobs/run.h"
#include "jobs/step.h"
#include "jobs/sweep.h"
#include "jobs/trace.h"
#include "jobs/verify.h"
#include "jobs/verify_auto.h"
#include "jobs/verify_folder.h"
#include "verify/verification.h"
#include "workload/outcome.h"

namespace ptxemu::cli {

struct Report {
  std::string text;
  std::optional<workload::Failure> failure;
  std::variant<std::monostate, jobs::RunResult, jobs::AllocResult, verify::VerifyResult, jobs::TraceResult,
               jobs::StepResult, jobs::ProfileResult, jobs::SweepResult, jobs::InfoResult, jobs::ExecResult,
               jobs::AutoResult, jobs::FolderResult, jobs::InitResult>
      result;
  // The name of the real GPU that the result was compared with.
  std::optional<std::string> gpu;

  // For a command that ran another program, which prints its own output: these replace the failure's text and exit
  // code.
  struct Ending {
    std::string remarks;  // for standard error
    int exit_code = 0;
  };
  std::optional<Ending> ending;
};

}  // namespace ptxemu::cli
