// The job `verify --auto`: judge a rewrite of each of a module's kernels, on launches that are made up.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "harness/verify.h"
#include "harness/verify/trials/pins.h"

namespace ptxemu::harness {

struct AutoOptions {
  // Nothing is saved or sanitized. The instruction limit is that of one trial.
  VerifyOptions verify;
  Pins pins;
  double min_coverage = 0.5;
  std::uint64_t seed = 0;
  // Just so many for each kernel, however long they take.
  std::optional<std::uint32_t> trials;
  // Only this one: the numbers in its name.
  std::optional<std::vector<std::uint32_t>> trial;
};

struct FailingTrial {
  std::string name;
  isa::Dim3 grid;
  isa::Dim3 block;
  std::vector<std::string> arguments;  // for people
  // A command that runs it again. It is for a caller that has a command line to fill in.
  std::string replay;
};

struct KernelVerdict {
  std::string kernel;
  // A mismatch, or why it is inconclusive.
  std::optional<Failure> failure;
  std::optional<FailingTrial> failing_trial;
  std::optional<Explanation> explanation;
  // Of the trials that were compared.
  CoverageReport before;
  CoverageReport after;

  // Each trial is one of the other three.
  std::uint32_t trials = 0;
  std::uint32_t compared = 0;
  std::uint32_t dropped = 0;   // the original faulted, or did not end
  std::uint32_t unjudged = 0;  // the sides differed, but the original is not well defined there

  Status status() const { return failure ? failure->status : Status::ok; }
};

struct AutoResult {
  std::vector<KernelVerdict> kernels;
  // That of the first kernel that differs, or else of the first that is inconclusive.
  std::optional<Failure> failure;
};

// Both throw isa::Error. A kernel that cannot run is inconclusive, and no error.
AutoResult verify_auto(const Path& module, const AutoOptions& options, Warnings& warnings);
// For modules that are parsed and validated. Without a rewrite, it allocates the original.
AutoResult verify_auto(isa::Module original, std::optional<isa::Module> rewrite, const AutoOptions& options,
                       Warnings& warnings);

}  // namespace ptxemu::harness
