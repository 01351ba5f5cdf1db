#include "emulator/machine/fault_report.h"

#include <fmt/core.h>

#include <algorithm>
#include <string>

#include "isa/dim3_text.h"

namespace ptxemu::emulator {
namespace {

std::string spell(const isa::Module& module, isa::SourceLocation::Position position) {
  const auto file = std::ranges::find(module.files, position.file, &isa::SourceFile::index);
  if (file == module.files.end()) return fmt::format("source line {}", position.line);
  return fmt::format("{}:{}", file->path, position.line);
}

std::string place_in_source(const Program& program, const isa::Instruction& instruction) {
  const isa::Function& function = *program.routine_holding(instruction).function;
  std::string text = function.is_kernel ? "" : ", in " + function.name;
  if (!instruction.location) return text;
  const isa::SourceLocation& location = function.locations[*instruction.location];
  if (location.position.line != 0) text += ", at " + spell(*program.module, location.position);
  if (location.inlined_at) text += ", inlined at " + spell(*program.module, *location.inlined_at);
  return text;
}

}  // namespace

support::Diagnostic report(const Fault& fault, const LaunchContext& context, const Placement& placement) {
  const Program& program = context.program;
  std::string who = fmt::format("kernel {}, block {}", program.kernel().name, isa::index_text(placement.coordinates));
  if (fault.thread) who += ", thread " + isa::index_text(context.launch.block.coordinates(fault.thread->linear()));
  if (fault.instruction != nullptr) who += place_in_source(program, *fault.instruction);
  const support::Span where = fault.instruction != nullptr ? fault.instruction->span : program.kernel().span;
  return program.module->source->diagnose(fault.kind, where, fmt::format("{} [{}]", fault.message, who), fault.hint);
}

}  // namespace ptxemu::emulator
