// Running the checker's stages on one function, and reporting a failure as a bug in ptxemu.
#include "allocator/checker/checker.h"

#include <fmt/core.h>

#include "allocator/checker/branches.h"
#include "allocator/checker/checker_error.h"
#include "allocator/checker/dataflow.h"
#include "allocator/checker/translation.h"
#include "isa/text/printer.h"

namespace ptxemu::allocator {
namespace {

support::Diagnostic explain(const isa::Module& module, const isa::Function& function,
                            const checker::CheckerError& error) {
  const isa::Instruction* instruction = error.instruction ? &function.body[*error.instruction] : nullptr;
  const std::string subject = instruction ? fmt::format("'{}' ", isa::print(module, function, *instruction)) : "";
  return module.source->diagnose(
      support::ErrorKind::internal, instruction ? instruction->span : function.span,
      fmt::format("the allocation of {} is wrong: {}{}", function.name, subject, error.what()),
      "this is a bug in ptxemu, not in the input; another cap or --allocator may avoid it");
}

}  // namespace

Checker::Checker(const isa::Module& input, const isa::Module& allocated) : module_(allocated), callee_writes_(input) {
  for (const isa::Function& function : input.functions) checker::note_input_conflicts(function, input_conflicts_);
}

void Checker::check(const AssignmentRecord& record, const CheckedLimits& limits) {
  try {
    checker::check_branches(record);
    checker::check_reads(record, checker::translate(module_, record, limits, callee_writes_));
    checker::check_held_registers(module_, record, callee_writes_, input_conflicts_);
    checker::check_regions(module_, record.allocated, callee_writes_, limits.registers_at_entry);
  } catch (const checker::CheckerError& error) {
    throw support::Error(explain(module_, record.allocated, error));
  }
  callee_writes_.note(record.function, record.allocated);
}

}  // namespace ptxemu::allocator
