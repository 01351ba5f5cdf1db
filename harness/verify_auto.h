// The job `verify --auto`: judge a rewrite of each of a module's kernels, on launches that are made up.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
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
  // The rewrite lacks it, which leaves it inconclusive.
  bool lost = false;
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

enum class Side : std::uint8_t { before, after };

// A kernel or a whole file that only one side has.
struct Unpaired {
  Side only_in = Side::before;
  std::string file;
  std::optional<std::string> kernel;
};

struct AutoResult {
  std::string file;
  // If it is a file, and not our allocation.
  std::optional<std::string> rewrite;
  // Those that were given for kernels of this module.
  std::vector<std::pair<std::string, std::uint32_t>> kernel_caps;
  // The original's.
  std::vector<KernelVerdict> kernels;
  std::vector<Unpaired> unpaired;
  // That of the first kernel that differs, or else of the first that is inconclusive.
  std::optional<Failure> failure;

  Status status() const { return failure ? failure->status : Status::ok; }
};

// Those of the chosen kernels that only the rewrite has.
std::vector<Unpaired> kernels_added(const isa::Module& original, const isa::Module& rewrite, const Pins& pins);

// Both throw isa::Error. A kernel that cannot run is inconclusive, and no error.
AutoResult verify_auto(const Path& module, const AutoOptions& options, Warnings& warnings);
// For modules that are parsed and validated. Without a rewrite, it allocates the original.
AutoResult verify_auto(isa::Module original, std::optional<isa::Module> rewrite, const AutoOptions& options,
                       Warnings& warnings);

}  // namespace ptxemu::harness
