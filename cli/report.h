// What a command has to say, for people and for scripts.
#pragma once

#include <optional>
#include <string>
#include <variant>

#include "harness/alloc.h"
#include "harness/exec.h"
#include "harness/info.h"
#include "harness/init.h"
#include "harness/profile.h"
#include "harness/run.h"
#include "harness/step.h"
#include "harness/sweep.h"
#include "harness/trace.h"
#include "harness/verify.h"
#include "harness/verify_auto.h"
#include "harness/verify_folder.h"

namespace ptxemu::cli {

struct Report {
  std::string text;
  std::optional<harness::Failure> failure;
  std::variant<std::monostate, harness::RunResult, harness::AllocResult, harness::VerifyResult, harness::TraceResult,
               harness::StepResult, harness::ProfileResult, harness::SweepResult, harness::InfoResult,
               harness::ExecResult, harness::AutoResult, harness::FolderResult, harness::InitResult>
      result;
  // The name of the real one that it was compared with.
  std::optional<std::string> gpu;

  // For a command that ran another program, which has had its say: these replace the failure's text and exit code.
  struct Ending {
    std::string remarks;  // for standard error
    int exit_code = 0;
  };
  std::optional<Ending> ending;
};

}  // namespace ptxemu::cli
