// Formats the findings, and keeps one for each pair of source lines.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "emulator/machine/lanes.h"
#include "emulator/machine/launch_context.h"
#include "sanitizer/core/finding.h"

namespace ptxemu::sanitizer {

// An index into Program::instructions.
using InstructionIndex = std::uint32_t;

// What one thread does at one instruction.
struct ThreadAction {
  InstructionIndex site = 0;
  std::uint64_t block = 0;
  std::uint32_t thread = 0;  // linear, in the block
  std::string_view action;
};

// The reporter's state that outlives a launch.
struct Findings {
  std::vector<Finding> fresh;
  // What has been reported already: the kind, the module's file, and the two lines.
  std::set<std::tuple<support::ErrorKind, std::string, std::uint32_t, std::uint32_t>> known;
};

class Reporter {
 public:
  Reporter(const emulator::LaunchContext& context, Findings& findings) : context_(context), findings_(findings) {}

  // Whether this launch has already had a finding for this pair of instructions.
  bool has_reported(support::ErrorKind kind, InstructionIndex a, InstructionIndex b) const {
    return reported_.contains(pair_of(kind, a, b));
  }

  // Names the byte at an address in global or shared memory. Returns nothing if no object holds it.
  std::optional<Finding::Object> object_at(isa::Space space, std::uint64_t address) const;

  void race(const ThreadAction& later, const ThreadAction& earlier, const Finding::Object& object, std::string hint);
  // `use.action` describes what the value reaches, such as "an address".
  void uninitialized(const ThreadAction& use, const ThreadAction& read, const Finding::Object& object);

 private:
  using Pair = std::tuple<support::ErrorKind, std::uint32_t, std::uint32_t>;

  static Pair pair_of(support::ErrorKind kind, std::uint32_t a, std::uint32_t b);
  const isa::Instruction& instruction_of(const ThreadAction& act) const;
  std::string line_of(const ThreadAction& act) const;
  Finding::Access access_of(const ThreadAction& act) const;
  support::Diagnostic diagnose(support::ErrorKind kind, const ThreadAction& act, std::string message,
                               std::string hint = {}) const;
  void add(const ThreadAction& access, const ThreadAction& cause, Finding finding);

  const emulator::LaunchContext& context_;
  Findings& findings_;
  std::set<Pair> reported_;
};

}  // namespace ptxemu::sanitizer
