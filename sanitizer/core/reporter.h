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

// What is wrong between two accesses to one byte.
enum class Conflict : std::uint8_t {
  race,
  between_proxies,  // they are ordered, but by no proxy fence
  non_coherent,     // the later one may not see the earlier
  strong,           // they need an order and have none, though they are no race
};

// The reporter's state that outlives a launch.
struct Findings {
  std::vector<Finding> fresh;
  // Those of Conflict::strong.
  std::vector<Finding> unordered;
  // What has been reported already: the kind, the module's file, and the two lines.
  std::set<std::tuple<support::ErrorKind, std::string, std::uint32_t, std::uint32_t>> known;
};

class Reporter {
 public:
  Reporter(const emulator::LaunchContext& context, Findings& findings) : context_(context), findings_(findings) {}

  // Whether this launch has already had such a finding for this pair of instructions. A pair has at most one conflict.
  bool has_reported(InstructionIndex a, InstructionIndex b) const {
    return reported_.contains(pair_of(support::ErrorKind::race, a, b));
  }
  bool has_reported_use(InstructionIndex use, InstructionIndex read) const {
    return reported_.contains(pair_of(support::ErrorKind::uninitialized, use, read));
  }

  bool has_reported_undefined(InstructionIndex site) const {
    return reported_.contains(pair_of(support::ErrorKind::undefined, site, site));
  }

  // Names the byte at an address in global or shared memory. Returns nothing if no object holds it.
  std::optional<Finding::Object> object_at(isa::Space space, std::uint64_t address) const;

  void conflict(Conflict conflict, const ThreadAction& later, const ThreadAction& earlier, isa::Space space,
                std::uint64_t address, std::string hint);
  // `use.action` describes what the value reaches, such as "an address".
  void uninitialized(const ThreadAction& use, const ThreadAction& read, const Finding::Object& object);
  // Undefined behaviour that one instruction shows. `object` names what it misuses.
  void undefined(const ThreadAction& act, std::string object, std::string message, std::string hint);
  // Two threads meet at different instructions, one of which is .aligned.
  void met_apart(const ThreadAction& later, const ThreadAction& earlier, std::string hint);

 private:
  using Pair = std::tuple<support::ErrorKind, std::uint32_t, std::uint32_t>;

  static Pair pair_of(support::ErrorKind kind, std::uint32_t a, std::uint32_t b);
  const isa::Instruction& instruction_of(const ThreadAction& act) const;
  std::string by_whom(const ThreadAction& act) const;
  std::string line_of(const ThreadAction& act) const;
  Finding::Access access_of(const ThreadAction& act) const;
  support::Diagnostic diagnose(support::ErrorKind kind, const ThreadAction& act, std::string message,
                               std::string hint = {}) const;
  void add(const ThreadAction& access, const ThreadAction& cause, Finding finding, std::vector<Finding>& list);

  const emulator::LaunchContext& context_;
  Findings& findings_;
  std::set<Pair> reported_;
};

}  // namespace ptxemu::sanitizer
