#include "sanitizer/core/reporter.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "emulator/machine/block_memory.h"
#include "emulator/machine/driver_memory.h"
#include "emulator/machine/fault_report.h"
#include "isa/dim3_text.h"

namespace ptxemu::sanitizer {
namespace {

using isa::Space;
using support::ErrorKind;

std::string spell(const Finding::Object& object) {
  if (object.space == Space::reg) return object.name;
  return fmt::format("offset {} of '{}' in {} memory", object.offset, object.name, isa::name_of(object.space));
}

std::optional<memory::Allocation> global_holding(const memory::DeviceMemory& memory, std::uint64_t address) {
  if (const memory::Allocation* buffer = memory.global().find(address, 1)) return *buffer;
  return memory.heap().spans(address) ? memory.heap().find(address, 1) : memory.find_unmapped(address, 1);
}

std::optional<memory::Allocation> shared_holding(const emulator::LaunchContext& context, std::uint64_t address) {
  std::vector<memory::Allocation> variables = emulator::shared_variables_of(context);
  variables.push_back(
      {"reserved shared memory", emulator::reserved_shared_address_of(context), emulator::reserved_shared_size});
  const auto found = std::ranges::find_if(variables, [&](const auto& each) { return each.contains(address, 1); });
  return found != variables.end() ? std::optional(*found) : std::nullopt;
}

}  // namespace

std::optional<Finding::Object> Reporter::object_at(Space space, std::uint64_t address) const {
  const auto holder =
      space == Space::shared ? shared_holding(context_, address) : global_holding(context_.memory, address);
  if (!holder) return std::nullopt;
  return Finding::Object{space, holder->name, address - holder->address};
}

void Reporter::conflict(Conflict conflict, const ThreadAction& later, const ThreadAction& earlier, Space space,
                        std::uint64_t address, std::string hint) {
  // An access outside any object is about to fault, so it is not reported.
  const auto object = object_at(space, address);
  if (!object) return;
  const std::string other = fmt::format("the {} on {}", earlier.action, by_whom(earlier));
  std::string message;
  switch (conflict) {
    case Conflict::race:
      message = fmt::format("race at {}: nothing orders this {} and {}", spell(*object), later.action, other);
      break;
    case Conflict::between_proxies:
      message =
          fmt::format("race at {}: no proxy fence lies between this {} and {}", spell(*object), later.action, other);
      break;
    case Conflict::non_coherent:
      message = fmt::format("race at {}: this {} may not see {}", spell(*object), later.action, other);
      break;
    case Conflict::strong:
      message = fmt::format("timing decides the value at {}: nothing orders this {} and {}", spell(*object),
                            later.action, other);
      break;
  }
  add(later, earlier,
      {.diagnostic = diagnose(ErrorKind::race, later, std::move(message), std::move(hint)),
       .note = diagnose(ErrorKind::race, earlier, fmt::format("the other access is this {}", earlier.action)),
       .object = *object},
      conflict == Conflict::strong ? findings_.unordered : findings_.fresh);
}

void Reporter::uninitialized(const ThreadAction& use, const ThreadAction& read, const Finding::Object& object) {
  std::string message = fmt::format("a value that was never written reaches {}: it comes from {}, read on {}",
                                    use.action, spell(object), line_of(read));
  add(use, read,
      {.diagnostic = diagnose(ErrorKind::uninitialized, use, std::move(message)),
       .note = diagnose(ErrorKind::uninitialized, read, fmt::format("this reads {}", spell(object))),
       .object = object},
      findings_.fresh);
}

void Reporter::undefined(const ThreadAction& act, std::string object, std::string message, std::string hint) {
  if (has_reported_undefined(act.site)) return;
  add(act, act,
      {.diagnostic = diagnose(ErrorKind::undefined, act, std::move(message), std::move(hint)),
       .object = {.name = std::move(object)}},
      findings_.fresh);
}

void Reporter::met_apart(const ThreadAction& later, const ThreadAction& earlier, std::string hint) {
  if (reported_.contains(pair_of(ErrorKind::undefined, later.site, earlier.site))) return;
  std::string message =
      fmt::format("this {} meets the one on {}, but when it is aligned, all threads must execute the same instruction",
                  later.action, by_whom(earlier));
  add(later, earlier,
      {.diagnostic = diagnose(ErrorKind::undefined, later, std::move(message), std::move(hint)),
       .note = diagnose(ErrorKind::undefined, earlier, fmt::format("other threads are at this {}", earlier.action)),
       .object = {.name = std::string(later.action)}},
      findings_.fresh);
}

// It does not matter which of a race's accesses came first.
Reporter::Pair Reporter::pair_of(ErrorKind kind, std::uint32_t a, std::uint32_t b) {
  return kind == ErrorKind::race && b < a ? Pair{kind, b, a} : Pair{kind, a, b};
}

const isa::Instruction& Reporter::instruction_of(const ThreadAction& act) const {
  return *context_.program.instructions[act.site].instruction;
}

std::string Reporter::by_whom(const ThreadAction& act) const {
  const Finding::Access access = access_of(act);
  return fmt::format("{} by block {}, thread {}", line_of(act), isa::index_text(access.block),
                     isa::index_text(access.thread));
}

std::string Reporter::line_of(const ThreadAction& act) const {
  const isa::Instruction& instruction = instruction_of(act);
  return fmt::format("line {}{}", instruction.input_line(),
                     !instruction.origin   ? ""
                     : instruction.machine ? " of the PTX"
                                           : " of the allocator's input");
}

Finding::Access Reporter::access_of(const ThreadAction& act) const {
  return {std::string(act.action), context_.launch.grid.coordinates(act.block),
          context_.launch.block.coordinates(act.thread)};
}

support::Diagnostic Reporter::diagnose(ErrorKind kind, const ThreadAction& act, std::string message,
                                       std::string hint) const {
  emulator::Fault fault(kind, emulator::ThreadId{act.thread / isa::warp_size, act.thread % isa::warp_size},
                        std::move(message), std::move(hint));
  fault.instruction = &instruction_of(act);
  return report(fault, context_, emulator::Placement(context_, act.block));
}

void Reporter::add(const ThreadAction& access, const ThreadAction& cause, Finding finding, std::vector<Finding>& list) {
  const ErrorKind kind = finding.diagnostic.kind;
  reported_.insert(pair_of(kind, access.site, cause.site));
  const Pair lines = pair_of(kind, instruction_of(access).input_line(), instruction_of(cause).input_line());
  if (!findings_.known.emplace(kind, finding.diagnostic.file, std::get<1>(lines), std::get<2>(lines)).second) return;
  finding.kernel = context_.program.kernel().name;
  finding.access = access_of(access);
  finding.cause = access_of(cause);
  list.push_back(std::move(finding));
}

}  // namespace ptxemu::sanitizer
