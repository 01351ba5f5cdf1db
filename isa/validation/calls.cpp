#include "isa/validation/calls.h"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "isa/validation/operands.h"

namespace ptxemu::isa {
namespace {

using Shape = Operand::Shape;

// A parameter or a result; or what is passed for one.
struct Passed {
  Type type = Type::b32;
  std::uint64_t bytes = 0;
  bool is_aggregate = false;
  // An array that takes any number of bytes, as a variadic function's last parameter does.
  bool is_unsized = false;
};

struct Callee {
  std::string_view name;
  std::vector<Passed> results;
  std::vector<Passed> parameters;
};

Passed passed_in(Type type) { return {.type = type, .bytes = bytes_of(type)}; }

Passed passed_in(const Variable& variable) {
  return {.type = variable.type,
          .bytes = variable.size(),
          .is_aggregate = !variable.dimensions.empty() || variable.vector_size > 1,
          .is_unsized = variable.is_unsized()};
}

std::string describe(const Passed& passed) {
  if (passed.is_unsized) return "an array";
  return passed.is_aggregate ? fmt::format("an array of {} bytes", passed.bytes)
                             : fmt::format(".{}", name_of(passed.type));
}

Callee callee_of(const Function& function) {
  const auto list = [&](const std::vector<Parameter>& parameters) {
    std::vector<Passed> passed(parameters.size());
    std::ranges::transform(parameters, passed.begin(), [&](const Parameter& parameter) {
      return parameter.space == Space::reg ? passed_in(function.registers[parameter.index].type)
                                           : passed_in(function.variables[parameter.index]);
    });
    return passed;
  };
  return {function.name, list(function.results), list(function.parameters)};
}

Callee callee_of(const Prototype& prototype) {
  const auto list = [](const std::vector<Variable>& variables) {
    std::vector<Passed> passed(variables.size());
    std::ranges::transform(variables, passed.begin(), [](const Variable& variable) { return passed_in(variable); });
    return passed;
  };
  return {prototype.name, list(prototype.results), list(prototype.parameters)};
}

// The functions or the prototype that a call's last operand names, or else its callee. Empty if that operand names
// none.
std::vector<Callee> callees_of(const Subject& subject, const CallOperands& call) {
  const Term& term = call.targets != nullptr ? *call.targets : *call.callee;
  const auto* symbol = term.as<Symbol>();
  std::vector<Callee> callees;
  if (symbol == nullptr || (symbol->kind == Symbol::Kind::function) != (call.targets == nullptr)) return callees;
  const auto add = [&](FunctionId id) { callees.push_back(callee_of(subject.module.functions[id])); };
  if (symbol->kind == Symbol::Kind::function) add(symbol->index);
  if (symbol->kind == Symbol::Kind::prototype) callees.push_back(callee_of(subject.function.prototypes[symbol->index]));
  if (symbol->kind == Symbol::Kind::call_targets) {
    std::ranges::for_each(subject.function.call_targets[symbol->index].functions, add);
  }
  if (const Variable* table = subject.variable_of(term)) {
    for (const InitialValue& value : table->initializer) {
      const auto* address = std::get_if<InitialAddress>(&value);
      if (address != nullptr && address->symbol.kind == Symbol::Kind::function) add(address->symbol.index);
    }
  }
  return callees;
}

// (results), callee, (arguments), targets
bool is_well_formed(const Instruction& call) {
  auto next = call.operands.begin();
  const auto skip = [&](Shape shape) {
    const bool is_there = next != call.operands.end() && next->shape == shape && next->offset == 0;
    if (is_there) ++next;
    return is_there;
  };
  skip(Shape::list);
  if (!skip(Shape::scalar)) return false;
  skip(Shape::list);
  skip(Shape::scalar);
  return next == call.operands.end() && !call.predicate_result;
}

MaybeProblem check_callee(const Subject& subject, const CallOperands& call) {
  const Term& callee = *call.callee;
  if (const auto* reference = callee.as<RegisterRef>()) {
    const Type held = subject.register_of(*reference).type;
    if (is_compatible(held, Type::u32) || is_compatible(held, Type::u64)) {
      if (call.targets != nullptr) return std::nullopt;
      return Problem{callee.span,
                     fmt::format("a call through {} must say what it may reach", describe(subject, callee)),
                     "end it with the name of a .callprototype or a .calltargets list"};
    }
  } else if (const auto* symbol = callee.as<Symbol>(); symbol != nullptr && symbol->kind == Symbol::Kind::function) {
    const Function& function = subject.module.functions[symbol->index];
    if (function.is_kernel) return Problem{callee.span, function.name + " is a kernel, so it cannot be called"};
    if (call.targets == nullptr) return std::nullopt;
    return Problem{call.targets->span, "only a call through a register names its targets"};
  }
  return Problem{callee.span, describe(subject, callee) + " cannot be called"};
}

bool is_compatible(const Passed& given, const Passed& formal) {
  if (formal.is_unsized) return given.is_aggregate;
  if (given.is_aggregate != formal.is_aggregate) return false;
  return formal.is_aggregate ? given.bytes == formal.bytes : is_compatible(given.type, formal.type);
}

// Describes the term if it does not suit the parameter or result.
std::optional<std::string> mismatch(const Subject& subject, const Term& term, const Passed& formal, Role role) {
  const auto* reference = term.as<RegisterRef>();
  const Variable* variable = subject.variable_of(term);
  if (reference != nullptr || (variable != nullptr && variable->space == Space::param)) {
    if (reference != nullptr && (reference->negated || !reference->selector.empty())) return "a modified register";
    const Passed given = reference != nullptr ? passed_in(subject.register_of(*reference).type) : passed_in(*variable);
    if (is_compatible(given, formal)) return std::nullopt;
    return fmt::format("{}, which is {}", describe(subject, term), describe(given));
  }
  const auto* constant = term.as<Immediate>();
  const bool suits = role == Role::write
                         ? term.as<Sink>() != nullptr
                         : constant != nullptr && !formal.is_aggregate && is_compatible(*constant, formal.type);
  return suits ? std::nullopt : std::optional(describe(subject, term));
}

MaybeProblem check_list(const Subject& subject, const Operand* list, const Callee& callee, Role role) {
  const std::vector<Passed>& formals = role == Role::write ? callee.results : callee.parameters;
  const std::string_view noun = role == Role::write ? "result" : "parameter";
  const std::size_t given = list != nullptr ? list->terms.size() : 0;
  if (given != formals.size() && !(given + 1 == formals.size() && formals.back().is_unsized)) {
    return Problem{list != nullptr ? list->span : subject.instruction.span,
                   fmt::format("{} has {} {}{}, but the call has {}", callee.name, formals.size(), noun,
                               formals.size() == 1 ? "" : "s", given)};
  }
  for (std::size_t i = 0; i < given; ++i) {
    if (const auto what = mismatch(subject, list->terms[i], formals[i], role)) {
      return Problem{list->terms[i].span, fmt::format("{} {} of {} is {}, but the call has {}", noun, i + 1,
                                                      callee.name, describe(formals[i]), *what)};
    }
  }
  return std::nullopt;
}

}  // namespace

MaybeProblem check_call(const Subject& subject) {
  if (!is_well_formed(subject.instruction)) {
    return Problem{subject.instruction.span, "the operands of this call are out of order",
                   "write call (results), function, (arguments); either list may be left out"};
  }
  const CallOperands call = call_operands(subject.instruction);
  if (MaybeProblem problem = check_callee(subject, call)) return problem;
  const std::vector<Callee> callees = callees_of(subject, call);
  if (callees.empty()) {
    return Problem{call.targets->span, describe(subject, *call.targets) + " does not say what the call may reach",
                   "name a .callprototype, a .calltargets list or an array of functions"};
  }
  for (const Callee& callee : callees) {
    if (MaybeProblem problem = check_list(subject, call.results, callee, Role::write)) return problem;
    if (MaybeProblem problem = check_list(subject, call.arguments, callee, Role::read)) return problem;
  }
  return std::nullopt;
}

void annotate_call(const Module& module, const Function& function, Instruction& call) {
  const Subject subject{module, function, call};
  const CallOperands parts = call_operands(call);
  const Callee callee = callees_of(subject, parts).front();
  for (Operand& operand : call.operands) {
    operand.role = &operand == parts.results ? Role::write : Role::read;
    if (operand.terms.empty()) continue;
    if (operand.shape == Shape::list) {
      operand.type = (&operand == parts.results ? callee.results : callee.parameters).front().type;
    } else {
      const auto* pointer = operand.terms.front().as<RegisterRef>();
      operand.type = pointer != nullptr ? subject.register_of(*pointer).type : Type::u64;
    }
  }
}

}  // namespace ptxemu::isa
