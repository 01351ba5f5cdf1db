#include "verify/new_findings.h"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

namespace ptxemu::verify {
namespace {

using sanitizer::Finding;

bool declares(const isa::Module& module, const std::string& name) {
  const auto among = [&](const std::vector<isa::Variable>& variables) {
    return std::ranges::count(variables, name, &isa::Variable::name) != 0;
  };
  return among(module.variables) || std::ranges::any_of(module.functions, among, &isa::Function::variables);
}

// Lines do not correspond, so a race is known by its object. A shared variable that the original lacks may be any of
// its own, renamed.
bool is_like(const Finding& ours, const Finding& theirs, const isa::Module& original) {
  if (ours.diagnostic.kind != theirs.diagnostic.kind) return false;
  if (ours.diagnostic.kind != support::ErrorKind::race) return true;
  return ours.object.space == theirs.object.space &&
         (ours.object.name == theirs.object.name ||
          (ours.object.space == isa::Space::shared && !declares(original, ours.object.name)));
}

void remove_known(std::vector<Finding>& findings, const std::vector<Finding>& known, const isa::Module& original) {
  std::erase_if(findings, [&](const Finding& ours) {
    return std::ranges::any_of(known, [&](const Finding& theirs) { return is_like(ours, theirs, original); });
  });
}

}  // namespace

Verdict judge_findings(Sides& sides, const Run& rewrite, const RunMode& mode, const Conditions& conditions,
                       Nondeterminism nondeterminism) {
  std::vector<Finding> findings = rewrite.execution().findings;
  std::vector<Finding> unordered = rewrite.execution().unordered;
  if (findings.empty() && unordered.empty()) return std::nullopt;
  const workload::Execution& original = sides.sanitized_original();
  const isa::Module& module = sides.as_written().runnable().module;
  remove_known(findings, original.findings, module);
  remove_known(unordered, original.findings, module);
  remove_known(unordered, original.unordered, module);
  if (conditions.sanitized && !findings.empty()) {
    remove_known(findings, sides.run_original(conditions, {.sanitizing = {{.faults = false}}})->execution().findings,
                 module);
    // Lanes that store one value together are let off, but no longer once they are kept apart.
    std::erase_if(findings,
                  [](const Finding& each) { return each.note && each.note->where.line == each.diagnostic.where.line; });
  }
  if (findings.empty() && unordered.empty()) return std::nullopt;

  const bool is_sound = nondeterminism == Nondeterminism::order || original.findings.empty();
  const bool is_certain = is_sound && !findings.empty();
  ExplainedFailure result{.findings = std::move(findings.empty() ? unordered : findings),
                          .is_doubt = is_sound && !is_certain};
  result.failure = {is_certain ? workload::Status::mismatch : workload::Status::inconclusive,
                    result.findings.front().diagnostic};
  result.failure.diagnostic.message += fmt::format("; this is only {}", mode.when);
  if (!is_certain) result.failure.diagnostic.kind = support::ErrorKind::inconclusive;
  return result;
}

}  // namespace ptxemu::verify
