// Running the checker's stages on one function, and reporting a flaw as our own bug.
#include "allocator/checker/checker.h"

#include <fmt/core.h>

#include "allocator/checker/branches.h"
#include "allocator/checker/dataflow.h"
#include "allocator/checker/flaw.h"
#include "allocator/checker/translation.h"
#include "isa/text/printer.h"

namespace ptxemu::allocator {
namespace {

support::Diagnostic explain(const isa::Module& module, const isa::Function& function, const checker::Flaw& flaw) {
  const isa::Instruction* instruction = flaw.instruction ? &function.body[*flaw.instruction] : nullptr;
  const std::string subject = instruction ? fmt::format("'{}' ", isa::print(module, function, *instruction)) : "";
  return module.source->diagnose(
      support::ErrorKind::internal, instruction ? instruction->span : function.span,
      fmt::format("the allocation of {} is wrong: {}{}", function.name, subject, flaw.what()),
      "this is a bug in ptxemu, not in the input; another cap or --allocator may avoid it");
}

}  // namespace

Checker::Checker(const isa::Module& input, const isa::Module& allocated) : module_(allocated), footprints_(input) {
  for (const isa::Function& function : input.functions) checker::note_own_disturbances(function, own_disturbances_);
}

void Checker::check(const AssignmentRecord& record, const CheckedLimits& limits) {
  try {
    checker::check_branches(record);
    checker::check_reads(record, checker::translate(module_, record, limits, footprints_));
    checker::check_held_registers(module_, record, footprints_, own_disturbances_);
    checker::check_regions(module_, record.allocated, footprints_, limits.registers_at_entry);
  } catch (const checker::Flaw& flaw) {
    throw support::Error(explain(module_, record.allocated, flaw));
  }
  footprints_.note(record.function, record.allocated);
}

}  // namespace ptxemu::allocator
