#include "traces/register_accesses.h"

#include <algorithm>
#include <cctype>
#include <string_view>

#include "isa/allocated_form.h"
#include "isa/machine_code.h"

namespace ptxemu::traces {
namespace {

using Names = std::vector<std::string_view>;

// An origin is a comment, and may hold anything. Only a name gets through, so none can be a formula in a CSV.
std::string name_in(std::string_view word, const isa::RegisterRef& reference) {
  if (reference.negated && word.starts_with('-')) word.remove_prefix(1);
  if (!reference.selector.empty()) word = word.substr(0, word.rfind('.'));
  const auto fits = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '_' || c == '$' || c == '%' || c == '.';
  };
  const bool is_name =
      !word.empty() && std::isdigit(static_cast<unsigned char>(word[0])) == 0 && std::ranges::all_of(word, fits);
  return is_name ? std::string(word) : std::string();
}

struct PlacedTerm {
  const isa::Term* term = nullptr;
  const isa::Operand* operand = nullptr;
};

std::vector<PlacedTerm> terms_of(const isa::Instruction& instruction) {
  std::vector<PlacedTerm> terms;
  for (const isa::Operand& operand : instruction.operands) {
    for (const isa::Term& term : operand.terms) terms.push_back({&term, &operand});
    if (&operand == instruction.operands.data() && instruction.predicate_result) {
      terms.push_back({&*instruction.predicate_result});
    }
  }
  return terms;
}

// Only the data of spill code has names, one for each word.
Names names_in_machine_code(const isa::Instruction& instruction, const std::vector<PlacedTerm>& terms) {
  Names names(1 + terms.size());
  const std::vector<std::string>& words = instruction.origin->terms;
  for (std::size_t i = 0, word = 0; i < terms.size() && word < words.size(); ++i) {
    if (terms[i].operand->shape != isa::Operand::Shape::address) names[1 + i] = words[word++];
  }
  return names;
}

// The origin's name for the instruction's guard, then one for each of its terms. Unknown names are empty.
Names names_from_origin(const isa::Instruction& instruction, const std::vector<PlacedTerm>& terms) {
  Names names(1 + terms.size());
  if (!instruction.origin) return names;
  if (instruction.machine) return names_in_machine_code(instruction, terms);
  const isa::Origin& origin = *instruction.origin;
  const std::vector<std::string>& values = origin.terms;

  if (origin.mnemonic == instruction.mnemonic) {
    if (values.size() != terms.size()) return names;
    names[0] = origin.guard;
    std::ranges::copy(values, names.begin() + 1);
    return names;
  }
  if (origin.kind == isa::Origin::Kind::swap && values.size() == 2 && terms.size() == 3) {
    // Each of its three steps is "xor a or b, a, b".
    const auto* result = terms[0].term->as<isa::RegisterRef>();
    const auto* first = terms[1].term->as<isa::RegisterRef>();
    return {"", values[result != nullptr && first != nullptr && result->id == first->id ? 0 : 1], values[0], values[1]};
  }
  // Other added code serves one value: "spill %r47", or the result of a load that was split in two.
  const bool was_load =
      isa::opcode_named(origin.mnemonic.opcode()) == isa::Opcode::ld && !origin.mnemonic.modifiers().empty();
  const bool serves_one = values.size() == 1 || (values.size() > 1 && was_load);
  if (!serves_one) return names;
  names[0] = values[0];
  for (std::size_t i = 0; i < terms.size(); ++i) {
    const isa::Operand* operand = terms[i].operand;
    if (operand == nullptr || operand->shape != isa::Operand::Shape::address) names[1 + i] = values[0];
  }
  return names;
}

bool is_parameter(const isa::Function& function, isa::RegisterId id) {
  const auto names_it = [&](const isa::Parameter& parameter) {
    return parameter.space == isa::Space::reg && parameter.index == id;
  };
  return std::ranges::any_of(function.parameters, names_it) || std::ranges::any_of(function.results, names_it);
}

std::uint32_t slot_of(const isa::Instruction& instruction, const isa::Operand* operand) {
  if (operand == nullptr) return 0;
  return static_cast<std::uint32_t>(std::count_if(
      instruction.operands.data(), operand, [](const isa::Operand& each) { return each.role != isa::Role::write; }));
}

bool is_reused(const isa::Instruction& instruction, const isa::Operand* operand) {
  return instruction.machine && operand != nullptr &&
         (instruction.machine->reused_operands >> (operand - instruction.operands.data()) & 1) != 0;
}

std::vector<RegisterAccess>& list_for(isa::PhysicalRegister place, InstructionAccesses& accesses) {
  if (place.is_uniform()) return place.is_predicate() ? accesses.uniform_predicates : accesses.uniform_registers;
  return place.is_predicate() ? accesses.predicates : accesses.registers;
}

void add_unless_repeated(std::vector<RegisterAccess>& accesses, RegisterAccess access) {
  const auto is_same = [&](const RegisterAccess& other) {
    return other.reg == access.reg && other.is_write == access.is_write;
  };
  if (const auto first = std::ranges::find_if(accesses, is_same); first != accesses.end()) {
    first->is_reused |= access.is_reused;
  } else {
    accesses.push_back(std::move(access));
  }
}

}  // namespace

std::vector<RegisterMention> register_mentions(const isa::Instruction& instruction) {
  const std::vector<PlacedTerm> terms = terms_of(instruction);
  const Names names = names_from_origin(instruction, terms);
  std::vector<RegisterMention> mentions;
  if (instruction.guard)
    mentions.push_back({.id = instruction.guard->predicate, .virtual_name = name_in(names[0], {})});
  for (std::size_t i = 0; i < terms.size(); ++i) {
    const auto [term, operand] = terms[i];
    const auto* reference = term->as<isa::RegisterRef>();
    if (reference == nullptr) continue;
    mentions.push_back({.id = reference->id,
                        .role = operand != nullptr ? operand->role : isa::Role::write,
                        .operand = operand,
                        .virtual_name = name_in(names[1 + i], *reference)});
  }
  return mentions;
}

InstructionAccesses accesses_of(const isa::Module& module, const isa::Function& function,
                                const isa::Instruction& instruction) {
  InstructionAccesses accesses{.spill = isa::is_spill_code(module, function, instruction)};
  const std::vector<RegisterMention> mentions = register_mentions(instruction);
  for (const bool is_write : {false, true}) {
    for (const RegisterMention& mention : mentions) {
      const isa::Register& reg = function.registers[mention.id];
      if (mention.role == (is_write ? isa::Role::read : isa::Role::write)) continue;
      if (!reg.physical || is_parameter(function, mention.id)) continue;
      if (instruction.machine && reg.physical == isa::true_predicate) continue;
      for (std::uint32_t word = 0; word < std::max(isa::words_of(reg.type), 1U); ++word) {
        add_unless_repeated(list_for(*reg.physical, accesses),
                            {.reg = reg.physical->number + word,
                             .is_write = is_write,
                             .slot = is_write ? 0 : slot_of(instruction, mention.operand),
                             .id = mention.id,
                             .word = word,
                             .virtual_name = mention.virtual_name,
                             .is_reused = !is_write && is_reused(instruction, mention.operand)});
      }
    }
  }
  return accesses;
}

}  // namespace ptxemu::traces
