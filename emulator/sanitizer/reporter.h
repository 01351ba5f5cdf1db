// Words the findings, and keeps one for each pair of lines.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "emulator/machine/launch_context.h"
#include "emulator/sanitizer/finding.h"

namespace ptxemu::emulator::sanitizer {

// An index into Program::instructions.
using Site = std::uint32_t;

// What one thread does at one instruction.
struct Act {
  Site site = 0;
  std::uint64_t block = 0;
  std::uint32_t thread = 0;  // linear, in the block
  std::string_view action;
};

// What outlasts a launch.
struct Findings {
  std::vector<Finding> fresh;
  // The kind, the module's file, and the two lines.
  std::set<std::tuple<isa::ErrorKind, std::string, std::uint32_t, std::uint32_t>> known;
};

class Reporter {
 public:
  Reporter(const LaunchContext& context, Findings& findings) : context_(context), findings_(findings) {}

  // Whether this launch has met that pair of instructions already.
  bool has_met(isa::ErrorKind kind, Site a, Site b) const { return met_.contains(pair_of(kind, a, b)); }

  // The byte at an address of global or shared memory; nothing if there is none.
  std::optional<Finding::Object> object_at(isa::Space space, std::uint64_t address) const;

  void race(const Act& later, const Act& earlier, const Finding::Object& object, std::string hint);
  // The use's action is what the value reaches.
  void uninitialized(const Act& use, const Act& read, const Finding::Object& object);

 private:
  using Pair = std::tuple<isa::ErrorKind, std::uint32_t, std::uint32_t>;

  static Pair pair_of(isa::ErrorKind kind, std::uint32_t a, std::uint32_t b);
  const isa::Instruction& instruction_of(const Act& act) const;
  std::string line_of(const Act& act) const;
  Finding::Deed deed_of(const Act& act) const;
  isa::Diagnostic diagnose(isa::ErrorKind kind, const Act& act, std::string message, std::string hint = {}) const;
  void add(const Act& deed, const Act& cause, Finding finding);

  const LaunchContext& context_;
  Findings& findings_;
  std::set<Pair> met_;
};

}  // namespace ptxemu::emulator::sanitizer
