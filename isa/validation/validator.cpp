#include "isa/validation/validator.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "isa/table/classify.h"
#include "isa/table/signature.h"
#include "isa/text/parser.h"
#include "isa/validation/calls.h"
#include "isa/validation/operands.h"

namespace ptxemu::isa {
namespace {

[[noreturn]] void refuse(const Module& module, Problem problem) {
  throw support::Error(module.source->diagnose(support::ErrorKind::invalid_ptx, problem.where,
                                               std::move(problem.message), std::move(problem.hint)));
}

std::string text_of(Version version) { return fmt::format("{}.{}", version.major, version.minor); }

bool reaches(const Target& target, const Level& level) {
  if (level.suffix == 'a' && (target.suffix != "a" || target.sm / 10 != level.sm / 10)) return false;
  return target.sm >= level.sm && (level.suffix == 0 || !target.suffix.empty());
}

// A missing .version or .target rules nothing out.
MaybeProblem check_level(const Subject& subject, const Signature& signature) {
  const std::optional<Version>& version = subject.module.version;
  const std::optional<Target>& target = subject.module.target;
  const support::Span where = subject.instruction.span;
  const Level& since = signature.since;
  if (target && !reaches(*target, since)) {
    const std::string needed = fmt::format("sm_{}{}", since.sm, since.suffix != 0 ? "a" : "");
    return Problem{where,
                   fmt::format("{} needs {}{}, but the module is for sm_{}{}", subject.mnemonic(), needed,
                               since.suffix == 'a' ? "" : " or later", target->sm, target->suffix),
                   "change .target to " + needed};
  }
  if (version && *version < since.version) {
    return Problem{where,
                   fmt::format("{} needs PTX {} or later, but the module is PTX {}", subject.mnemonic(),
                               text_of(since.version), text_of(*version)),
                   "change .version to " + text_of(since.version)};
  }
  const Level& removed = signature.form->removed;
  if (version && *version >= removed.version && subject.module.sm() >= removed.sm) {
    return Problem{where,
                   fmt::format("{} was removed in PTX {}{}", subject.mnemonic(), text_of(removed.version),
                               removed.sm == 0 ? "" : fmt::format(" for sm_{} and later", removed.sm)),
                   "use today's form: it names a rounding, .approx or .sync where the old one did not"};
  }
  return std::nullopt;
}

// For operands whose shapes match no signature: the problem under a signature with as many operands, or else their
// number.
Problem shape_problem(const Subject& subject, std::span<const Signature> signatures) {
  const std::size_t given = subject.instruction.operands.size();
  const auto surplus = [&](const Signature& signature) {
    return std::max(signature.operands.size(), given) - std::min(signature.operands.size(), given);
  };
  const Signature& nearest = *std::ranges::min_element(signatures, {}, surplus);
  const std::size_t wanted = nearest.operands.size();
  if (wanted == given) return *check_operands(subject, nearest);
  return {subject.instruction.span,
          fmt::format("{} takes {} operand{}, not {}", subject.mnemonic(), wanted, wanted == 1 ? "" : "s", given),
          wanted == 0 ? "" : fmt::format("write {} {}", subject.mnemonic(), describe(nearest))};
}

// The first signature that the instruction satisfies. If there is none, an error about the version or target is
// preferred to one about operands, since it says more.
const Signature& choose(const Subject& subject, std::span<const Signature> signatures) {
  MaybeProblem bad_operands;
  MaybeProblem bad_level;
  for (const Signature& signature : signatures) {
    if (!has_shapes_of(signature, subject.instruction)) continue;
    if (MaybeProblem operands = check_operands(subject, signature)) {
      if (!bad_operands) bad_operands = std::move(operands);
    } else if (MaybeProblem level = check_level(subject, signature)) {
      if (!bad_level) bad_level = std::move(level);
    } else {
      return signature;
    }
  }
  if (bad_level) refuse(subject.module, *bad_level);
  refuse(subject.module, bad_operands ? *bad_operands : shape_problem(subject, signatures));
}

void annotate(Instruction& instruction, const Signature& signature) {
  for (std::size_t i = 0; i < signature.operands.size(); ++i) {
    const OperandRule& rule = signature.operands[i];
    Operand& operand = instruction.operands[i];
    operand.role = rule.role;
    operand.type = rule.type;
    // "{a}" for "a" is only a way of writing it.
    if (rule.takes_braces && operand.shape == Operand::Shape::vector) operand.shape = Operand::Shape::scalar;
  }
}

bool changes_by_itself(const Term& term) {
  const auto* special = term.as<SpecialRegister>();
  return special != nullptr && !is_invariant(special->which);
}

void record_facts(Instruction& instruction, const Signature& signature) {
  instruction.form = signature.form;
  instruction.memory = signature.memory;
  instruction.effects = signature.effects;
  for (const Operand& operand : instruction.operands) {
    instruction.effects.ordered |= std::ranges::any_of(operand.terms, changes_by_itself);
  }
}

}  // namespace

void validate(const Module& module, const Function& function, Instruction& instruction) {
  const Subject subject{module, function, instruction};
  instruction.form = nullptr;
  instruction.opcode = opcode_named(instruction.mnemonic.opcode());
  instruction.control = control_flow_for(instruction.opcode);
  if (instruction.guard) {
    if (MaybeProblem problem = check_predicate(subject, instruction.guard->predicate, instruction.span))
      refuse(module, *problem);
  }
  const std::span<const Signature> signatures = signatures_of(instruction.mnemonic);
  if (signatures.empty()) return;
  if (instruction.control == ControlFlow::call) {
    if (MaybeProblem problem = check_call(subject)) refuse(module, *problem);
    annotate_call(module, function, instruction);
    record_facts(instruction, signatures.front());
  } else {
    const Signature& signature = choose(subject, signatures);
    annotate(instruction, signature);
    record_facts(instruction, signature);
  }
}

void validate(Module& module) {
  for (Function& function : module.functions) {
    for (Instruction& instruction : function.body) validate(module, function, instruction);
  }
}

Module load(support::Source source) {
  Module module = parse(std::move(source));
  validate(module);
  return module;
}

}  // namespace ptxemu::isa
