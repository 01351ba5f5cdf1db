#include "verify/unrun_code.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/container_hash/hash.hpp>
#include <optional>
#include <unordered_map>
#include <utility>
#include <vector>

#include "isa/control_flow.h"
#include "isa/opcode.h"
#include "verify/unrolling.h"
#include "verify/unrun_machine_code.h"

namespace ptxemu::verify {
namespace {

using isa::Instruction;
using isa::Opcode;

// A hash of an instruction, and of those in its basic block that its operands come from.
using Signature = std::size_t;

struct Tally {
  std::uint32_t all = 0;
  std::vector<const Instruction*> unrun;
};
using Tallies = std::unordered_map<Signature, Tally>;

// Compilers place these anywhere.
bool only_passes_on(const Instruction& instruction) {
  const bool copies = instruction.opcode == Opcode::mov && instruction.operands[0].terms.size() == 1 &&
                      instruction.operands[1].terms.size() == 1;
  return copies || instruction.opcode == Opcode::cvta ||
         (instruction.opcode == Opcode::ld && instruction.memory.space == isa::Space::param);
}

bool is_read_in(std::span<const Instruction> instructions, const Instruction& move) {
  const auto* result = move.operands[0].terms[0].as<isa::RegisterRef>();
  return result != nullptr && std::ranges::any_of(instructions, [&](const Instruction& each) {
           bool reads = false;
           isa::for_each_register(each, [&](isa::RegisterId id, isa::Role role) {
             reads |= id == result->id && role != isa::Role::write;
           });
           return reads;
         });
}

bool commutes(const Instruction& instruction) {
  return is_one_of(instruction.opcode, {Opcode::add, Opcode::mul, Opcode::mad, Opcode::fma, Opcode::and_, Opcode::or_,
                                        Opcode::xor_, Opcode::min, Opcode::max});
}

class Signer {
 public:
  Signer(const isa::Module& module, const isa::Function& function, bool exact_integers)
      : module_(module), function_(function), exact_integers_(exact_integers) {}

  void add(const Coverage& coverage, Tallies& tallies) {
    if (function_.body.empty()) return;
    const isa::ControlFlowGraph graph = isa::control_flow_of(function_);
    const boost::dynamic_bitset<> copies = copies_of_what_ran(module_, function_, graph, coverage);
    for (const isa::BlockId id : graph.order) {
      values_.clear();
      for (std::uint32_t index = graph.blocks[id].begin; index < graph.blocks[id].end; ++index) {
        const Instruction& instruction = function_.body[index];
        const std::optional<Signature> signature =
            sign(instruction, std::span(function_.body).subspan(index + 1, graph.blocks[id].end - index - 1));
        if (!signature) continue;
        Tally& tally = tallies[*signature];
        ++tally.all;
        if (!coverage.has_run(function_, index) && !copies[index]) tally.unrun.push_back(&instruction);
      }
    }
  }

 private:
  // Values from outside the block all look the same.
  static constexpr Signature outside = 0;

  Signature of(const isa::Term& term) const {
    if (const auto* reference = term.as<isa::RegisterRef>()) {
      const auto found = values_.find(reference->id);
      return found != values_.end() ? found->second : outside;
    }
    if (const auto* special = term.as<isa::SpecialRegister>()) return boost::hash_value(isa::name_of(*special));
    // A function's own variables are mangled with its name, which may differ.
    const auto* symbol = term.as<isa::Symbol>();
    if (symbol != nullptr && symbol->kind == isa::Symbol::Kind::module_variable)
      return boost::hash_value(module_.name_of(function_, *symbol));
    const auto* constant = term.as<isa::Immediate>();
    return constant != nullptr && (exact_integers_ || !constant->is_integer())
               ? boost::hash_value(std::pair(constant->bits, 1))
               : outside;
  }

  // Returns nothing for an instruction that computes nothing. `rest` is what follows it in its block.
  std::optional<Signature> sign(const Instruction& instruction, std::span<const Instruction> rest) {
    if (instruction.form == nullptr) return boost::hash_value(instruction.mnemonic.text());
    if (instruction.control != isa::ControlFlow::next && instruction.control != isa::ControlFlow::trap)
      return std::nullopt;
    std::vector<Signature> sources;
    for (const isa::Operand& operand : instruction.operands) {
      if (operand.role == isa::Role::write) continue;
      for (const isa::Term& term : operand.terms) sources.push_back(of(term));
      if (operand.offset != 0 && exact_integers_) sources.push_back(operand.offset);
    }
    const bool passes = only_passes_on(instruction);
    Signature signature = passes && instruction.opcode != Opcode::ld ? sources.front() : outside;
    if (!passes) {
      if (commutes(instruction) && sources.size() >= 2) std::sort(sources.begin(), sources.begin() + 2);
      for (const std::string_view word : instruction.mnemonic.modifiers()) {
        if (word != "nc") boost::hash_combine(signature, word);
      }
      boost::hash_combine(signature, instruction.opcode);
      boost::hash_range(signature, sources.begin(), sources.end());
    }
    std::size_t position = 0;
    isa::for_each_register(instruction, [&](isa::RegisterId id, isa::Role role) {
      if (role != isa::Role::read) values_[id] = signature + position++;
    });
    // A constant that leaves its block is worth knowing about, but each compilation has its own zeros to start loops
    // with.
    const isa::Term* moved =
        passes && instruction.opcode == Opcode::mov ? &instruction.operands[1].terms.front() : nullptr;
    const auto* constant = moved != nullptr ? moved->as<isa::Immediate>() : nullptr;
    const bool is_notable = constant != nullptr && constant->bits != 0 && signature != outside &&
                            instruction.operands[0].type != isa::Type::pred && !is_read_in(rest, instruction);
    return !passes || is_notable ? std::optional(signature) : std::nullopt;
  }

  const isa::Module& module_;
  const isa::Function& function_;
  bool exact_integers_;
  std::unordered_map<isa::RegisterId, Signature> values_;
};

Tallies tallies_of(const CoveredCode& code, bool exact_integers) {
  Tallies tallies;
  for (const isa::FunctionId id : functions_of(code.module, code.kernels))
    Signer(code.module, code.module.functions[id], exact_integers).add(code.coverage, tallies);
  return tallies;
}

using Instructions = std::vector<const Instruction*>;

Instructions unrun_and_new(const CoveredCode& original, const CoveredCode& rewrite, bool are_launched_alike) {
  Tallies theirs = tallies_of(original, are_launched_alike);
  Instructions own;
  for (const auto& [signature, ours] : tallies_of(rewrite, are_launched_alike)) {
    // A path that ran on neither side may be repeated by unrolling. One that the original ran may not: its copy is new.
    const Tally& known = theirs[signature];
    if (known.unrun.empty() && ours.all > known.all) own.insert(own.end(), ours.unrun.begin(), ours.unrun.end());
  }
  return own;
}

}  // namespace

Verdict judge_unrun_code(const CoveredCode& original, const CoveredCode& rewrite, bool are_launched_alike,
                         std::string hint) {
  const bool is_exact = !original.module.is_machine_code && !rewrite.module.is_machine_code;
  const Instructions own =
      is_exact ? unrun_and_new(original, rewrite, are_launched_alike) : unrun_and_unexplained(original, rewrite);
  const char* const whose = is_exact ? "only the rewrite has" : "the original is not known to have";
  if (own.empty()) return std::nullopt;
  const auto [first, last] = std::ranges::minmax(
      own, {}, [](const Instruction* each) { return std::pair(each->span.line, each->span.column); });
  const std::string message =
      own.size() == 1 ? fmt::format("the results agree, but this instruction, which {}, never ran", whose)
                      : fmt::format("the results agree, but {} instructions that {} never ran, from here to line {}",
                                    own.size(), whose, last->span.line);
  return {{{workload::Status::inconclusive,
            rewrite.module.source->diagnose(support::ErrorKind::inconclusive, first->span, message, std::move(hint))}}};
}

}  // namespace ptxemu::verify
