#include "verify/coverage.h"

#include <algorithm>
#include <set>

#include "isa/call_graph.h"
#include "isa/facts.h"
#include "isa/instruction.h"
#include "isa/module.h"
#include "isa/runnable_module.h"

namespace ptxemu::verify {
namespace {

std::vector<LineRange> ranges_missed(const std::map<std::uint32_t, bool>& missed_by_line) {
  std::vector<LineRange> ranges;
  bool open = false;
  for (const auto& [line, missed] : missed_by_line) {
    if (missed && !open) ranges.push_back({.first = line});
    if (missed) ranges.back().last = line;
    open = missed;
  }
  return ranges;
}

}  // namespace

std::set<isa::FunctionId> functions_of(const isa::Module& module, std::span<const isa::FunctionId> kernels) {
  const isa::CallGraph calls(module);
  std::set<isa::FunctionId> functions;
  for (const isa::FunctionId kernel : kernels) {
    for (const isa::FunctionId id : calls.reachable_from(kernel)) functions.insert(id);
  }
  return functions;
}

void Coverage::on_instruction(const emulator::WarpEvent& event) {
  if (event.instruction == noted_) return;
  if (event.mask == 0 && event.instruction->control != isa::ControlFlow::jump) return;
  noted_ = event.instruction;
  const std::vector<isa::Instruction>& body = event.function->body;
  ran_.try_emplace(event.function, body.size()).first->second.set(event.instruction - body.data());
}

bool Coverage::includes(const Coverage& other) const {
  return std::ranges::all_of(other.ran_, [&](const auto& theirs) {
    const auto ours = ran_.find(theirs.first);
    return ours != ran_.end() && theirs.second.is_subset_of(ours->second);
  });
}

void Coverage::add(const Coverage& other) {
  for (const auto& [function, ran] : other.ran_) ran_.try_emplace(function, ran.size()).first->second |= ran;
}

std::uint64_t Coverage::count() const {
  std::uint64_t sum = 0;
  for (const auto& [function, ran] : ran_) sum += ran.count();
  return sum;
}

bool Coverage::has_run(const isa::Function& function, std::size_t index) const {
  const auto entered = ran_.find(&function);
  return entered != ran_.end() && entered->second[index];
}

std::uint64_t Coverage::count_if(bool (*predicate)(const isa::Instruction&)) const {
  std::uint64_t count = 0;
  for (const auto& [function, ran] : ran_) {
    for (std::size_t index = ran.find_first(); index < ran.size(); index = ran.find_next(index))
      count += predicate(function->body[index]) ? 1 : 0;
  }
  return count;
}

CoverageReport Coverage::report(const isa::RunnableModule& runnable, std::span<const isa::FunctionId> kernels) const {
  CoverageReport report;
  std::map<std::uint32_t, bool> missed_by_line;
  for (const isa::FunctionId id : functions_of(runnable.module, kernels)) {
    const isa::Function& function = runnable.module.functions[id];
    for (std::size_t index = 0; index < function.body.size(); ++index) {
      const isa::Instruction& instruction = function.body[index];
      const bool ran = has_run(function, index);
      ++report.instructions;
      report.ran += ran ? 1 : 0;
      missed_by_line[runnable.input() ? instruction.input_line() : instruction.span.line] |= !ran;
    }
  }
  report.missed = ranges_missed(missed_by_line);
  return report;
}

}  // namespace ptxemu::verify
