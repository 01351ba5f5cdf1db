#include "sanitizer/values/taint_rules.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <concepts>
#include <optional>
#include <ranges>
#include <type_traits>
#include <utility>
#include <variant>

namespace ptxemu::sanitizer {

namespace {

using emulator::Slot;
using Role = ShadowRule::Role;
namespace exits = emulator::exits;

constexpr std::string_view a_branch = "a branch";

std::string_view use_for(Role role) {
  switch (role) {
    case Role::address: return "an address";
    case Role::driver_argument: return "a call of the driver";
    case Role::global_data: return "global memory";
    default: return "an operand that controls its instruction";
  }
}

class RuleBuilder {
 public:
  RuleBuilder(const ShadowLayout& layout, InstructionIndex site) : layout_(layout), rule_{.site = site} {}

  TaintRule take() { return std::move(rule_); }

  void require(Slot slot, std::string_view use) { require(whole(slot), use); }

  void add_op(const emulator::Op& op) {
    const emulator::Semantics& semantics = op.semantics;
    const std::optional<ShadowRule> shadow = shadow_rule_of(semantics.primitive);
    if (!shadow || (shadow->bits != nullptr && semantics.function == nullptr)) {
      throw support::Error(support::ErrorKind::internal, fmt::format("the primitive {} has no shadow rule that fits it",
                                                                     name_of(semantics.primitive)));
    }
    rule_.shadow = *shadow;
    rule_.op = &op;
    for (std::size_t i = 0; i < op.sources.size(); ++i) {
      const Slot slot = op.sources[i];
      const Role role = shadow->role_of(i);
      if (role == Role::data || role == Role::kept) {
        rule_.data.push_back(semantics.function != nullptr ? typed(slot, semantics.function->sources[i])
                                                           : element(slot, op));
        rule_.data.back().is_kept = role == Role::kept;
        list(rule_.reads, rule_.data.back());
      } else if (role == Role::global_data) {
        require(element(slot, op), use_for(role), true);
      } else if (role != Role::unused) {
        require(whole(slot), use_for(role));
      }
    }
    const auto is_plain = [&](const ShadowOperand& each) {
      return each.slot.is_predicate() || layout_.is_constant(each.reg);
    };
    rule_.only_moves = shadow->moved_sources != 0 &&
                       std::ranges::all_of(rule_.data | std::views::drop(shadow->moved_sources), is_plain);
    for (std::size_t i = 0; i < op.results.size(); ++i) {
      add_result(semantics.function != nullptr ? typed(op.results[i], semantics.function->results[i])
                                               : element(op.results[i], op));
    }
  }

  // The taint of arguments and results is passed when the frame is entered and left.
  void add_exit(const exits::Call& exit) { require(exit.address, a_branch); }
  void add_exit(const exits::Switch& exit) { require(exit.index, a_branch); }
  void add_exit(const exits::Collective& exit) {
    add_op(exit.op);
    require(exit.members, use_for(Role::control));
  }
  void add_exit(const exits::Barrier& exit) {
    if (exit.kind == exits::Barrier::Kind::warpgroup) return;
    require(exit.id, use_for(Role::control));
    require(exit.threads, use_for(Role::control));
    if (!exit.reduces()) return;
    require(exit.vote, use_for(Role::control));
    add_result(whole(exit.result));
  }
  // An instruction's own guard is checked as one.
  void add_exit(const exits::Branch& exit) {
    if (exit.tally == emulator::no_tally) require(exit.predicate, a_branch);
  }
  void add_exit(const exits::Return& exit) {
    if (exit.address) require(*exit.address, a_branch);
  }
  template <class Exit>
    requires(std::is_empty_v<Exit> || std::same_as<Exit, exits::RegisterCount> || std::same_as<Exit, exits::Yield> ||
             std::same_as<Exit, exits::NextIteration>)
  void add_exit(const Exit&) {}

 private:
  ShadowOperand whole(Slot slot) const {
    return {slot, layout_.of(slot), static_cast<std::uint8_t>(slot.is_predicate() ? 1 : 4 * slot.words)};
  }
  ShadowOperand typed(Slot slot, isa::Type type) const {
    return {slot, layout_.of(slot), static_cast<std::uint8_t>(isa::bytes_of(type)),
            isa::kind_of(type) == isa::TypeKind::signed_integer};
  }
  // A narrow element occupies a word of its own.
  ShadowOperand element(Slot slot, const emulator::Op& op) const {
    return isa::bytes_of(op.semantics.element) < 4 ? typed(slot, op.semantics.element) : whole(slot);
  }

  void require(const ShadowOperand& operand, std::string_view use, bool may_be_padding = false) {
    if (layout_.is_preset(operand.reg)) return;
    rule_.required.push_back({operand, use, may_be_padding});
    list(rule_.reads, operand);
  }
  void add_result(const ShadowOperand& operand) {
    rule_.results.push_back(operand);
    list(rule_.writes, operand);
  }
  void list(std::vector<ShadowRegister>& registers, const ShadowOperand& operand) const {
    for (std::uint32_t word = 0; !layout_.is_preset(operand.reg) && word < operand.words(); ++word) {
      registers.push_back(operand.reg + word);
    }
  }

  const ShadowLayout& layout_;
  TaintRule rule_;
};

bool assembles(emulator::Primitive primitive) {
  using enum emulator::Primitive;
  return std::ranges::count(std::array{pack, unpack, prmt, bfi, insert_field, select, extend, extend_to_pair},
                            primitive) != 0;
}

void mark_never_defined(std::initializer_list<std::vector<TaintRule>*> lists, const ShadowLayout& layout) {
  std::vector<bool> defined(layout.count());
  for (const std::vector<TaintRule>* rules : lists) {
    for (const TaintRule& rule : *rules) {
      for (const ShadowRegister reg : rule.writes) defined[reg] = true;
    }
  }
  const auto mark = [&](ShadowOperand& source) { source.is_never_defined = !defined[source.reg + source.words() - 1]; };
  for (std::vector<TaintRule>* rules : lists) {
    for (TaintRule& rule : *rules) {
      // A compiler folds an undefined value into any op but one that assembles a word, or passes it on whole.
      if (rule.op != nullptr && rule.shadow.bits != nullptr && !assembles(rule.op->semantics.primitive)) continue;
      for (ShadowOperand& source : rule.data) mark(source);
      for (RequiredOperand& source : rule.required) mark(source.operand);
    }
  }
}

}  // namespace

TaintRules::TaintRules(const emulator::Program& program, const ShadowLayout& layout) {
  for (const emulator::DecodedInstruction& decoded : program.instructions) {
    const auto site = static_cast<InstructionIndex>(guards.size());
    const isa::ControlFlow control = decoded.instruction->control;
    const bool branches = isa::ends_basic_block(control) && control != isa::ControlFlow::trap;
    RuleBuilder guard(layout, site);
    if (decoded.guard) guard.require(*decoded.guard, branches ? a_branch : "a guard");
    guards.push_back(guard.take());
    RuleBuilder operands(layout, site);
    for (const auto& [slot, is_address] : decoded.ignored)
      operands.require(slot, use_for(is_address ? Role::address : Role::control));
    ignored.push_back(operands.take());
  }

  InstructionIndex site = 0;
  for (const emulator::Op& op : program.ops) {
    while (op.instruction != nullptr && program.instructions[site].instruction != op.instruction) ++site;
    RuleBuilder builder(layout, site);
    builder.add_op(op);
    ops.push_back(builder.take());
  }
  for (const emulator::Segment& segment : program.segments) {
    // An exit that has operands belongs to the last instruction so far.
    RuleBuilder builder(layout, segment.end_instruction - 1);
    std::visit([&](const auto& exit) { builder.add_exit(exit); }, segment.exit);
    exits.push_back(builder.take());
  }
  mark_never_defined({&ops, &exits}, layout);
}

}  // namespace ptxemu::sanitizer
