#include "isa/runnable_module.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "isa/machine_code.h"

namespace ptxemu::isa {

namespace {

const Instruction* instruction_on_line(const Module& module, std::uint32_t line) {
  for (const Function& function : module.functions) {
    const auto found = std::ranges::find(function.body, line, [](const auto& each) { return each.span.line; });
    if (found != function.body.end()) return &*found;
  }
  return nullptr;
}

}  // namespace

support::Diagnostic in_users_terms(const RunnableModule& runnable, support::Diagnostic diagnostic) {
  if (!runnable.input() || diagnostic.file != runnable.module.source->file) return diagnostic;
  const Instruction* instruction = instruction_on_line(runnable.module, diagnostic.where.line);
  const std::uint32_t line = instruction != nullptr && instruction->origin ? instruction->input_line() : 0;
  std::string hint = std::move(diagnostic.hint);
  if (instruction != nullptr && instruction->machine) {
    hint += fmt::format("{}the machine instruction is {}, at {:#x}", hint.empty() ? "" : "; ",
                        instruction->machine->text, instruction->machine->offset);
  } else if (support::is_fault(diagnostic.kind) && runnable.allocated_from) {
    diagnostic.message += " (in the allocated code)";
    if (hint.empty() && instruction != nullptr) {
      const std::string_view text = runnable.module.source->line(instruction->span.line);
      const std::size_t start = text.find_first_not_of(" \t");
      hint = fmt::format("the allocated instruction is {}", text.substr(start, text.find(';') - start));
    }
  }
  return runnable.input()->diagnose(diagnostic.kind, {.line = line}, std::move(diagnostic.message), std::move(hint));
}

}  // namespace ptxemu::isa
