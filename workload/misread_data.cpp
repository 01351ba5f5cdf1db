#include "workload/misread_data.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "support/diagnostic.h"
#include "workload/modules.h"

namespace ptxemu::workload {
namespace {

using isa::Opcode;
using isa::Type;

[[noreturn]] void fail(std::string message, std::string hint) {
  throw support::Error(support::ErrorKind::invalid_data, std::move(message), std::move(hint));
}

std::optional<isa::RegisterId> register_in(const isa::Term& term) {
  const auto* reference = term.as<isa::RegisterRef>();
  return reference != nullptr ? std::optional(reference->id) : std::nullopt;
}

bool multiplies_by_4(const isa::Instruction& instruction) {
  const bool shifts = instruction.opcode == Opcode::shl;
  if (!shifts && instruction.opcode != Opcode::mul && instruction.opcode != Opcode::mad) return false;
  const auto* factor =
      instruction.operands.size() > 2 ? instruction.operands[2].terms.front().as<isa::Immediate>() : nullptr;
  return factor != nullptr && factor->bits == (shifts ? 2 : 4);
}

// Follows one of a kernel's pointers through its registers, whatever the order of the instructions.
class PointerUses {
 public:
  PointerUses(const isa::Function& kernel, std::size_t parameter) : readers_(kernel.registers.size()) {
    const isa::Symbol name{isa::Symbol::Kind::function_variable, kernel.parameters[parameter].index};
    for (const isa::Instruction& instruction : kernel.body) {
      for (const isa::Operand& operand : instruction.operands) {
        for (const isa::Term& term : operand.terms) {
          if (const auto id = register_in(term); id && operand.role != isa::Role::write)
            readers_[*id].emplace_back(&instruction, &operand);
          if (const auto id = register_in(term); id && operand.role == isa::Role::write && multiplies_by_4(instruction))
            word_offsets_.insert(*id);
          if (const auto* symbol = term.as<isa::Symbol>(); symbol != nullptr && *symbol == name)
            add_result_of(instruction);
        }
      }
    }
  }

  // The types that it is accessed as. What is no float, and a use that is not understood, count as b8.
  std::set<Type> types() {
    std::set<Type> types;
    // NOLINTNEXTLINE(modernize-loop-convert): the list grows
    for (std::size_t next = 0; next < pointers_.size(); ++next) {
      for (const auto& [instruction, operand] : readers_[pointers_[next]]) {
        if (operand->shape == isa::Operand::Shape::address) {
          types.insert(accessed_by(*instruction));
        } else if (passes_on(instruction->opcode)) {
          add_result_of(*instruction);
        } else if (instruction->opcode != Opcode::setp) {
          types.insert(Type::b8);
        }
      }
    }
    return types;
  }

  // Whether it is indexed in steps of 4 bytes, and never accessed in wider pieces. Call types() first.
  bool is_array_of_words() const {
    const auto is_word_offset = [&](const isa::Operand& operand) {
      const auto id = register_in(operand.terms.front());
      return id && word_offsets_.contains(*id);
    };
    bool steps_by_words = false;
    for (const isa::RegisterId pointer : pointers_) {
      for (const auto& [instruction, operand] : readers_[pointer]) {
        if (operand->shape == isa::Operand::Shape::address && isa::bytes_of(operand->type) != 4) return false;
        steps_by_words |= (instruction->opcode == Opcode::add || instruction->opcode == Opcode::mad) &&
                          std::ranges::any_of(instruction->operands, is_word_offset);
      }
    }
    return steps_by_words;
  }

 private:
  static bool passes_on(Opcode opcode) {
    return opcode == Opcode::mov || opcode == Opcode::cvta || opcode == Opcode::add || opcode == Opcode::mad ||
           opcode == Opcode::sub || opcode == Opcode::selp;
  }
  static bool is_float(Type type) { return isa::kind_of(type) == isa::TypeKind::floating; }

  void add_result_of(const isa::Instruction& instruction) {
    for (const isa::Term& term : instruction.operands.front().terms) {
      if (const auto id = register_in(term); id && seen_.insert(*id).second) pointers_.push_back(*id);
    }
  }

  // Newer compilers load floats as bits, so then the uses of the value decide.
  Type accessed_by(const isa::Instruction& access) const {
    const bool loads = access.opcode == Opcode::ld || access.opcode == Opcode::ldu;
    if (!loads && access.opcode != Opcode::st) return Type::b8;
    const isa::Operand& data = access.operands[loads ? 0 : 1];
    if (is_float(data.type)) return data.type;
    const std::optional<isa::RegisterId> id = register_in(data.terms.front());
    if (!loads || !id) return Type::b8;
    std::set<Type> types;
    for (const auto& [instruction, operand] : readers_[*id]) {
      const Opcode reader = instruction->opcode;
      if (reader == Opcode::st || reader == Opcode::selp || reader == Opcode::shfl) continue;
      const bool whole = is_float(operand->type) && isa::bits_of(operand->type) == isa::bits_of(data.type);
      types.insert(whole ? operand->type : Type::b8);
    }
    return types.size() == 1 ? *types.begin() : Type::b8;
  }

  std::vector<std::vector<std::pair<const isa::Instruction*, const isa::Operand*>>> readers_;  // by register
  std::vector<isa::RegisterId> pointers_;
  std::set<isa::RegisterId> seen_;
  std::set<isa::RegisterId> word_offsets_;
};

}  // namespace

void refuse_misread(const Buffer& buffer, const Workload& workload, const isa::Module& module) {
  const Type held = buffer.data.type();
  // Narrow integers are how raw bytes and the bits of floats are saved.
  if (!buffer.data.type_is_from_file || (isa::kind_of(held) != isa::TypeKind::floating && isa::bytes_of(held) < 8))
    return;
  std::set<std::pair<isa::FunctionId, std::size_t>> parameters;
  for (const KernelCall& call : workload.launches) {
    for (std::size_t i = 0; i < call.arguments.size(); ++i) {
      const auto* pointer = std::get_if<Pointer>(&call.arguments[i]);
      if (pointer != nullptr && pointer->buffer == buffer.name) parameters.emplace(find_kernel(module, call.kernel), i);
    }
  }
  const std::string hint =
      fmt::format("convert the array with astype(); if its bytes are meant, give the type {}", isa::name_of(held));
  std::set<Type> types;
  bool has_words = !parameters.empty();
  for (const auto& [kernel, index] : parameters) {
    // A physical register holds many values in turn.
    if (module.functions[kernel].allocated_registers) return;
    PointerUses uses(module.functions[kernel], index);
    types.merge(uses.types());
    has_words &= uses.is_array_of_words();
  }
  const Type used = types.size() == 1 ? *types.begin() : Type::b8;
  if ((used == Type::f16 || used == Type::bf16 || used == Type::f32 || used == Type::f64) &&
      isa::bytes_of(used) != isa::bytes_of(held)) {
    fail(fmt::format("the buffer '{}' holds {}, but is only ever accessed as {}", buffer.name, isa::name_of(held),
                     isa::name_of(used)),
         hint);
  }
  // In a launch file, 64-bit integers may well be words that were saved in pairs.
  if (has_words && isa::bytes_of(held) == 8 && workload.loaded != nullptr)
    fail(fmt::format("the buffer '{}' holds {}, but is indexed as 32-bit words", buffer.name, isa::name_of(held)),
         hint);
}

}  // namespace ptxemu::workload
