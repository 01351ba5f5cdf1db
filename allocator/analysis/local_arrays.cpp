// Following the addresses of .local variables through registers, without regard to control flow.
#include "allocator/analysis/local_arrays.h"

#include <algorithm>
#include <map>

namespace ptxemu::allocator {
namespace {

using Use = LocalArray::Use;

struct LocalPointer {
  std::size_t array = 0;
  std::optional<std::uint64_t> offset;  // none if it varies
  bool generic = false;

  bool operator==(const LocalPointer&) const = default;

  LocalPointer plus(std::optional<std::uint64_t> bytes) const {
    return {array, offset && bytes ? std::optional(*offset + *bytes) : std::nullopt, generic};
  }
};

using isa::Opcode;

class PointerAnalysis {
 public:
  explicit PointerAnalysis(const isa::Function& function) : function_(function) {
    for (std::uint32_t index = 0; index < function.variables.size(); ++index) {
      if (function.variables[index].space != isa::Space::local) continue;
      by_variable_[index] = arrays_.size();
      arrays_.push_back({.variable = index});
    }
  }

  std::vector<LocalArray> run() && {
    if (arrays_.empty()) return {};
    pointers_.resize(function_.registers.size());
    while (spread_pointers()) {
    }
    for (now_ = 0; now_ < function_.body.size(); ++now_) judge(function_.body[now_]);
    for (LocalArray& array : arrays_) divide(array);
    return std::move(arrays_);
  }

 private:
  const isa::Variable& variable_of(const LocalPointer& pointer) const {
    return function_.variables[arrays_[pointer.array].variable];
  }

  std::optional<LocalPointer> pointer_in(const isa::Term& term) const {
    if (const auto* reg = term.as<isa::RegisterRef>()) return pointers_[reg->id];
    const auto* symbol = term.as<isa::Symbol>();
    if (symbol == nullptr || symbol->kind != isa::Symbol::Kind::function_variable) return {};
    const auto found = by_variable_.find(symbol->index);
    return found == by_variable_.end() ? std::nullopt : std::optional(LocalPointer{found->second, 0});
  }

  std::optional<LocalPointer> pointer_in(const isa::Operand& operand) const {
    if (operand.terms.empty() || operand.shape == isa::Operand::Shape::vector) return {};
    const std::optional<LocalPointer> base = pointer_in(operand.terms.front());
    if (!base) return {};
    if (operand.shape != isa::Operand::Shape::element) return base->plus(operand.offset);
    const isa::Variable& array = variable_of(*base);
    const std::uint64_t stride = isa::bytes_of(array.type) * array.vector_size;
    return base->plus(operand.terms.size() == 1 ? std::optional(operand.offset * stride) : std::nullopt);
  }

  // The pointer that an instruction computes from a pointer among its sources, if it is address arithmetic.
  std::optional<LocalPointer> result_of(const isa::Instruction& instruction) const {
    const Opcode opcode = instruction.opcode;
    if (instruction.form == nullptr || !is_one_of(opcode, {Opcode::mov, Opcode::cvta, Opcode::add, Opcode::sub,
                                                           Opcode::or_, Opcode::mad, Opcode::selp}))
      return {};
    const std::vector<isa::Operand>& operands = instruction.operands;
    const auto source = std::find_if(operands.begin() + 1, operands.end(),
                                     [&](const isa::Operand& operand) { return pointer_in(operand); });
    if (source == operands.end() || operands[0].shape != isa::Operand::Shape::scalar) return {};
    const isa::Type type = instruction.mnemonic.types().back();
    if (isa::kind_of(type) == isa::TypeKind::floating || isa::bits_of(type) < 32) return {};

    const LocalPointer pointer = *pointer_in(*source);
    if (opcode == Opcode::mov) return pointer;
    if (opcode == Opcode::cvta) {
      const bool to_generic = !instruction.mnemonic.has("to");
      if (instruction.mnemonic.space() != isa::Space::local || pointer.generic == to_generic) return {};
      return LocalPointer{pointer.array, pointer.offset, to_generic};
    }
    const auto* constant = operands[2].terms.front().as<isa::Immediate>();
    if (constant == nullptr || !pointer.offset || instruction.mnemonic.modifiers().size() > 1) return pointer.plus({});
    if (opcode == Opcode::add) return pointer.plus(constant->bits);
    if (opcode == Opcode::sub) return pointer.plus(-constant->bits);
    if (opcode == Opcode::or_ && constant->bits < variable_of(pointer).alignment())
      return pointer.plus(constant->bits & ~*pointer.offset);
    return pointer.plus({});
  }

  bool spread_pointers() {
    bool changed = false;
    for (const isa::Instruction& instruction : function_.body) {
      const std::optional<LocalPointer> result = result_of(instruction);
      const auto* reg = result ? instruction.operands[0].terms.front().as<isa::RegisterRef>() : nullptr;
      if (reg == nullptr) continue;
      std::optional<LocalPointer>& known = pointers_[reg->id];
      const LocalPointer merged = !known || known == result ? *result : known->plus({});
      changed |= known != merged;
      known = merged;
    }
    return changed;
  }

  static void blame(LocalArray& array, Use use, std::uint32_t instruction) {
    if (use <= array.use) return;
    array.use = use;
    array.cause = instruction;
  }

  void blame(const std::optional<LocalPointer>& pointer, Use use) {
    if (pointer) blame(arrays_[pointer->array], use, now_);
  }

  bool is_seen_outside(isa::RegisterId id) const {
    const auto is_it = [&](const isa::Parameter& parameter) {
      return parameter.space == isa::Space::reg && parameter.index == id;
    };
    return function_.registers[id].module_scope || std::ranges::any_of(function_.results, is_it) ||
           std::ranges::any_of(function_.parameters, is_it);
  }

  void judge(const isa::Instruction& instruction) {
    const std::optional<LocalPointer> result = result_of(instruction);
    const Opcode opcode = instruction.opcode;
    if (result && !result->offset) blame(result, Use::indexed);
    for (const isa::Operand& operand : instruction.operands) {
      const bool is_memory =
          operand.shape == isa::Operand::Shape::address || operand.shape == isa::Operand::Shape::element;
      if (is_memory && instruction.form != nullptr && is_one_of(opcode, {Opcode::ld, Opcode::st})) {
        judge_access(instruction, operand);
        continue;
      }
      for (const isa::Term& term : operand.terms) {
        const std::optional<LocalPointer> pointer = pointer_in(term);
        if (!pointer) continue;
        if (operand.role == isa::Role::write) {
          // If the register also holds other values, the analysis cannot tell which of them are addresses.
          if (pointer != result) blame(pointer, Use::indexed);
          if (is_seen_outside(term.as<isa::RegisterRef>()->id)) blame(pointer, Use::escapes);
        } else if (!result) {
          blame(pointer, opcode == Opcode::setp ? Use::indexed : Use::escapes);
        } else if (pointer->array != result->array || !result->offset) {
          blame(pointer, Use::indexed);
        }
      }
    }
    if (result && result != pointer_in(instruction.operands[0])) blame(result, Use::indexed);
  }

  void judge_access(const isa::Instruction& access, const isa::Operand& address) {
    if (address.terms.size() > 1) blame(pointer_in(address.terms[1]), Use::escapes);
    const std::optional<LocalPointer> pointer = pointer_in(address);
    if (!pointer) return;
    if (!pointer->offset) {
      blame(pointer, Use::indexed);
      return;
    }
    arrays_[pointer->array].accesses.push_back({now_, *pointer->offset});
    const isa::Space space = access.mnemonic.space();
    const bool by_name = address.terms.front().as<isa::Symbol>() != nullptr;
    const bool reaches_it = pointer->generic ? space == isa::Space::generic
                                             : space == isa::Space::local || (by_name && space == isa::Space::generic);
    if (!reaches_it || !is_plain(access, variable_of(*pointer), *pointer->offset)) blame(pointer, Use::irregular);
  }

  bool is_plain(const isa::Instruction& access, const isa::Variable& array, std::uint64_t offset) const {
    const isa::Type type = access.mnemonic.types().back();
    const std::uint64_t bytes = isa::bytes_of(type) * access.mnemonic.vector_size();
    const auto fits = [&](const isa::Term& term) {
      const auto* reg = term.as<isa::RegisterRef>();
      if (reg == nullptr) return term.as<isa::Immediate>() != nullptr || term.as<isa::Sink>() != nullptr;
      const std::uint32_t bits = isa::bits_of(function_.registers[reg->id].type);
      return bits == isa::bits_of(type) || (bits <= 64 && isa::kind_of(type) != isa::TypeKind::floating);
    };
    const isa::Operand& data = access.operands[access.opcode == Opcode::ld ? 0 : 1];
    return offset < array.size() && offset + bytes <= array.size() && offset % bytes == 0 && type != isa::Type::b128 &&
           !access.effects.ordered && data.offset == 0 && std::ranges::all_of(data.terms, fits);
  }

  // Accesses of one element must agree on its size, except that one of 8 bytes may cover two of 4.
  void divide(LocalArray& array) const {
    if (array.use != Use::promotable) return;
    std::map<std::pair<std::uint64_t, std::uint32_t>, std::uint32_t> pieces;  // offset and size, to an instruction
    for (const auto& [instruction, offset] : array.accesses) {
      const isa::Mnemonic& mnemonic = function_.body[instruction].mnemonic;
      const std::uint32_t bytes = isa::bytes_of(mnemonic.types().back());
      for (std::uint32_t i = 0; i < mnemonic.vector_size(); ++i)
        pieces.try_emplace({offset + i * bytes, bytes}, instruction);
    }
    for (const auto& [piece, instruction] : std::map(pieces)) {
      const auto [offset, bytes] = piece;
      if (bytes != 8 || (!pieces.contains({offset, 4}) && !pieces.contains({offset + 4, 4}))) continue;
      pieces.erase(piece);
      pieces.insert({{{offset, 4}, instruction}, {{offset + 4, 4}, instruction}});
    }
    std::uint64_t end = 0;
    for (const auto& [piece, instruction] : pieces) {
      if (piece.first < end) blame(array, Use::irregular, instruction);
      end = piece.first + piece.second;
      array.elements.push_back({piece.first, piece.second});
    }
    if (array.use != Use::promotable) array.elements.clear();
  }

  const isa::Function& function_;
  std::vector<LocalArray> arrays_;
  std::map<std::uint32_t, std::size_t> by_variable_;
  std::vector<std::optional<LocalPointer>> pointers_;  // by register
  std::uint32_t now_ = 0;
};

}  // namespace

std::vector<LocalArray> local_arrays_of(const isa::Function& function) { return PointerAnalysis(function).run(); }

}  // namespace ptxemu::allocator
