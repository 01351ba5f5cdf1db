#include "verify/inputs/uses.h"

#include <algorithm>
#include <map>
#include <set>
#include <string_view>
#include <utility>

#include "isa/call_graph.h"
#include "isa/control_flow.h"
#include "isa/instruction.h"
#include "isa/opcode.h"
#include "isa/special_registers.h"
#include "isa/types.h"
#include "memory/generic_addresses.h"
#include "verify/inputs/value_flow.h"

namespace ptxemu::verify {
namespace {

using isa::Instruction;
using isa::Operand;
using isa::Space;
using isa::Type;
using isa::TypeKind;
using Value = ValueFlow::Value;
using Pointerlike = ValueFlow::Pointerlike;

// Larger variables stay zero, so that a trial is quick to set up.
constexpr std::uint64_t largest_input = 1 << 20;
constexpr std::uint64_t largest_tile = 4096;

using isa::Opcode;

bool is_number(Type type) {
  return isa::kind_of(type) == TypeKind::signed_integer || isa::kind_of(type) == TypeKind::unsigned_integer;
}

// A type of 1 to 8 bytes that an array may have.
Type element_type(Type type) {
  const std::uint32_t bytes = isa::bytes_of(type);
  if (float_in(type)) return *float_in(type);
  if (is_number(type) && isa::bits_of(type) >= 8 && type != Type::u16x2 && type != Type::s16x2) return type;
  return bytes == 1 ? Type::b8 : bytes == 2 ? Type::b16 : bytes == 4 ? Type::b32 : Type::b64;
}

// A value that is loaded or stored as this type.
struct Accessed {
  Value value = 0;
  Type type = Type::b32;
  bool signal = false;
};

// Where an address points. The offset is unknown if a register went into it.
struct VariableOffset {
  const isa::Variable* variable = nullptr;
  std::optional<std::int64_t> offset;
};

class Analysis {
 public:
  Analysis(const isa::Module& module, isa::FunctionId kernel) : module_(module), kernel_(module.functions[kernel]) {
    for (const isa::FunctionId id : isa::CallGraph(module).reachable_from(kernel)) scan(module.functions[id]);
    link_cells();
    flow_.spread();
  }

  KernelUses summarize() && {
    for (const isa::Parameter parameter : kernel_.parameters) {
      const isa::Variable& variable = kernel_.variables[parameter.index];
      uses_.parameters.push_back(input_of(variable));
      uses_.dynamic_shared |= variable.pointee && variable.pointee->space == Space::shared;
    }
    for (const isa::Variable& variable : module_.variables) {
      if (mentioned_.contains(&variable) && is_for_the_host(variable)) uses_.variables.push_back(input_of(variable));
    }
    for (const auto& [instruction, accessed] : loaded_) {
      const InferredUse use = use_of(accessed);
      std::vector<InferredUse>& elements = uses_.loads[instruction];
      elements.insert(elements.end(), std::max(1U, isa::bytes_of(accessed.type) / use.size()), use);
    }
    for (const auto& [instruction, accessed] : stored_) {
      const auto made_as = flow_[accessed.value].made_as;
      const bool fits = made_as && !float_in(accessed.type) && isa::bytes_of(*made_as) <= isa::bytes_of(accessed.type);
      uses_.stores[instruction] = fits ? *made_as : element_type(accessed.type);
    }
    for (const auto& [value, factor] : scalings_) {
      const auto axis = flow_[value].block_axis;
      if (axis && factor > 1 && factor <= largest_tile) uses_.tile_extents[*axis].push_back(factor);
    }
    uses_.landmarks.assign(landmarks_.begin(), landmarks_.end());
    return std::move(uses_);
  }

 private:
  // The contents of a variable, by offset. An access at an unknown offset has the negative of its size as its key.
  using Cells = std::map<std::int64_t, Accessed>;

  static bool is_for_the_host(const isa::Variable& variable) {
    return (variable.space == Space::global || variable.space == Space::constant) && variable.initializer.empty() &&
           variable.linkage != isa::Linkage::external && isa::kind_of(variable.type) != TypeKind::opaque &&
           variable.size() <= largest_input;
  }

  bool is_pointer_wide(Type type) const {
    const bool narrow = memory::address_width_of(module_) == memory::AddressWidth::narrow;
    return !float_in(type) && (isa::bits_of(type) == 64 || (narrow && isa::bits_of(type) == 32));
  }

  // A register has a value for each write, and one more for whatever it holds when a basic block starts.
  const std::vector<Value>& entering(const isa::Function& function) {
    std::vector<Value>& values = entering_[&function];
    while (values.size() < function.registers.size()) values.push_back(flow_.add());
    return values;
  }

  void scan(const isa::Function& function) {
    function_ = &function;
    const std::vector<Value>& at_entry = entering(function);
    std::vector<std::uint32_t> writes(at_entry.size());
    if (function.body.empty()) return;
    for (const isa::BasicBlock& block : isa::control_flow_of(function).blocks) {
      written_.clear();
      for (std::uint32_t index = block.begin; index < block.end; ++index) {
        if (function.body[index].form != nullptr) scan(function.body[index]);
      }
      for (const auto& [id, value] : written_) {
        flow_.copy(at_entry[id], value);
        if (offsets_.contains(value)) offsets_[at_entry[id]] = offsets_[value];
        if (++writes[id] > 1 && offsets_.contains(at_entry[id])) offsets_[at_entry[id]].offset.reset();
      }
    }
  }

  Value read(const isa::Term& term) {
    if (const auto* reference = term.as<isa::RegisterRef>()) {
      return written_.contains(reference->id) ? written_[reference->id] : entering(*function_)[reference->id];
    }
    const Value value = flow_.add();
    if (const auto* special = term.as<isa::SpecialRegister>()) note_special(*special, value);
    const auto* symbol = term.as<isa::Symbol>();
    if (const isa::Variable* variable = symbol != nullptr ? module_.variable(*function_, *symbol) : nullptr) {
      flow_[value].looks = Pointerlike::surely;
      offsets_[value] = {variable, 0};
      mentioned_.insert(variable);
      uses_.dynamic_shared |= variable->space == Space::shared && variable->is_unsized();
    }
    return value;
  }

  void note_special(isa::SpecialRegister special, Value value) {
    using isa::Special;
    uses_.clusters |= special.which >= Special::is_explicit_cluster && special.which <= Special::cluster_nctarank;
    if (special.index > 2) return;
    uses_.thread_axes[special.index] |= special.which == Special::tid;
    uses_.block_axes[special.index] |= special.which == Special::ctaid;
    if (special.which == Special::ctaid) flow_[value].block_axis = special.index;
  }

  void scan(const Instruction& instruction) {
    // A value for each term: new ones for the results, which are assigned to their registers after all operands are
    // read.
    values_.clear();
    for (const Operand& operand : instruction.operands) {
      std::vector<Value>& values = values_.emplace_back();
      for (const isa::Term& term : operand.terms) {
        values.push_back(operand.role == isa::Role::write ? flow_.add() : read(term));
      }
    }
    const Opcode opcode = instruction.opcode;
    if (opcode == Opcode::call) {
      scan_call(instruction);
    } else if (std::ranges::count(instruction.operands, Operand::Shape::address, &Operand::shape) != 0) {
      scan_access(instruction);
    } else if (is_one_of(opcode, {Opcode::mov, Opcode::cvta, Opcode::selp, Opcode::shfl})) {
      scan_move(instruction);
    } else {
      scan_arithmetic(instruction);
    }
    for (std::size_t i = 0; i < instruction.operands.size(); ++i) {
      const Operand& operand = instruction.operands[i];
      for (std::size_t k = 0; k < operand.terms.size() && operand.role == isa::Role::write; ++k) {
        const auto* reference = operand.terms[k].as<isa::RegisterRef>();
        if (reference == nullptr) continue;
        if (instruction.guard) flow_.copy(values_[i][k], read(operand.terms[k]));
        written_[reference->id] = values_[i][k];
      }
    }
  }

  void scan_move(const Instruction& instruction) {
    const std::vector<Value>& to = values_[0];
    const std::vector<Value>& from = values_[1];
    for (std::size_t k = 0; k < std::max(to.size(), from.size()); ++k) {
      if (to.size() == from.size()) {
        flow_.copy(to[k], from[k]);
      } else {
        flow_.resize(to[k % to.size()], from[k % from.size()]);
      }
    }
    if (instruction.opcode == Opcode::selp) return flow_.copy(to[0], values_[2][0]);
    pass_offset(to[0], from[0], instruction.operands[1].offset);
    if (instruction.opcode != Opcode::cvta) return;
    flow_[to[0]].looks = Pointerlike::surely;
    flow_[from[0]].pointer |= instruction.memory.space == Space::global;
  }

  void pass_offset(Value to, Value from, std::optional<std::int64_t> distance) {
    if (!offsets_.contains(from)) return;
    const auto [variable, offset] = offsets_[from];
    offsets_[to] = {variable, offset && distance ? std::optional(wrapping_sum(*offset, *distance)) : std::nullopt};
  }

  static std::int64_t wrapping_sum(std::uint64_t a, std::uint64_t b) { return static_cast<std::int64_t>(a + b); }

  static std::optional<std::int64_t> constant_in(const Operand& operand) {
    const auto* constant = operand.terms.size() == 1 ? operand.terms[0].as<isa::Immediate>() : nullptr;
    return constant != nullptr ? std::optional<std::int64_t>(constant->bits_as(operand.type)) : std::nullopt;
  }

  void scan_arithmetic(const Instruction& instruction) {
    const std::vector<Operand>& operands = instruction.operands;
    const Opcode opcode = instruction.opcode;
    for (std::size_t i = 0; i < operands.size(); ++i) {
      for (const Value value : values_[i]) {
        ValueFlow::Facts& facts = flow_[value];
        const auto real = float_in(operands[i].type);
        if (real) (operands[i].role == isa::Role::write ? facts.made_as : facts.used_as) = real;
        facts.integer |= operands[i].role != isa::Role::write && is_number(operands[i].type);
        facts.index |= opcode == Opcode::brx;
      }
    }
    if (operands.size() < 2 || operands[0].role != isa::Role::write || values_[0].size() != 1) return;
    if (is_one_of(opcode, {Opcode::setp, Opcode::set})) return scan_comparison(instruction);
    if (!float_in(operands[0].type) && !float_in(operands[1].type)) scan_integer(instruction);
  }

  void scan_comparison(const Instruction& instruction) {
    for (const std::size_t side : {1, 2}) {
      const auto constant = constant_in(instruction.operands[side]);
      if (!constant) continue;
      flow_.add_landmark(values_[3 - side][0], *constant);
      if (!float_in(instruction.operands[side].type)) landmarks_.insert(*constant);
    }
  }

  void scan_integer(const Instruction& instruction) {
    const Opcode opcode = instruction.opcode;
    const Value result = values_[0][0];
    if (opcode == Opcode::cvt) return flow_.resize(result, values_[1][0]);
    const auto constant = values_.size() > 2 ? constant_in(instruction.operands[2]) : std::nullopt;
    if (constant && is_one_of(opcode, {Opcode::mul, Opcode::mad, Opcode::shl})) {
      scalings_.emplace_back(values_[1][0], opcode == Opcode::shl ? std::uint64_t{1} << (*constant & 63) : *constant);
    }
    // Compilers add to an aligned address with `or`, and align one with `and`.
    if (is_one_of(opcode, {Opcode::add, Opcode::or_}) || (opcode == Opcode::and_ && constant && *constant < 0)) {
      flow_.sum(result, values_[1][0], values_[2][0]);
      pass_offset(result, values_[1][0], constant);
      return pass_offset(result, values_[2][0], std::nullopt);
    }
    const std::size_t base = opcode == Opcode::sub ? 1 : opcode == Opcode::mad ? 3 : 0;
    for (std::size_t i = 1; i < values_.size(); ++i) {
      if (i == base) {
        flow_.sum(result, values_[i][0], flow_.add());
        pass_offset(result, values_[i][0], std::nullopt);
      } else {
        for (const Value source : values_[i]) flow_.compute(result, source);
      }
    }
  }

  void scan_access(const Instruction& instruction) {
    const std::vector<Operand>& operands = instruction.operands;
    const Opcode opcode = instruction.opcode;
    const bool global = instruction.memory.space == Space::generic || instruction.mnemonic.has("global");
    // A copy names the space of each address, in order.
    const bool copies = std::ranges::count(operands, Operand::Shape::address, &Operand::shape) > 1;
    const std::size_t global_side = instruction.memory.space == Space::global ? 0 : 1;
    std::size_t address = 0;
    for (std::size_t i = operands.size(); i-- > 0;) {
      if (operands[i].shape != Operand::Shape::address || values_[i].empty()) continue;
      ValueFlow::Facts& facts = flow_[values_[i][0]];
      (global && (!copies || i == global_side) ? facts.pointer : facts.index) = true;
      address = i;
    }
    if (copies || !is_one_of(opcode, {Opcode::ld, Opcode::ldu, Opcode::st, Opcode::atom, Opcode::red, Opcode::wmma}))
      return;

    const Operand& where = operands[address];
    const Value pointed = flow_.add();
    if (!values_[address].empty()) pass_offset(pointed, values_[address][0], where.offset);
    const bool stores = address == 0;
    const bool atomic = opcode == Opcode::atom || opcode == Opcode::red;
    const Type type = opcode == Opcode::wmma ? instruction.mnemonic.types().back() : operands[stores ? 1 : 0].type;
    const std::vector<Value>& data = values_[stores ? 1 : 0];
    for (std::size_t k = 0; k < data.size(); ++k) {
      const Accessed accessed{data[k], type, atomic || instruction.effects.ordered};
      if (float_in(type)) (stores ? flow_[data[k]].used_as : flow_[data[k]].made_as) = float_in(type);
      if (global && (!stores || atomic)) loaded_.emplace_back(&instruction, accessed);
      if (global && (stores || atomic)) stored_.emplace_back(&instruction, accessed);
      access_variable(pointed, k, accessed, stores);
    }
    const auto expected = instruction.mnemonic.has("cas") ? constant_in(operands[2]) : std::nullopt;
    if (expected) flow_.add_landmark(data[0], *expected);
  }

  // Links element `k` of an access to the variable that it lies in, if that is known.
  void access_variable(Value pointed, std::size_t k, const Accessed& accessed, bool stores) {
    const auto target = offsets_.find(pointed);
    const Space space = target != offsets_.end() ? target->second.variable->space : Space::generic;
    // Values on the stack or in a call's parameters come from the kernel itself, so the graph already tracks them.
    const bool from_outside = space != Space::local && (space != Space::param || function_ == &kernel_);
    if (!stores && from_outside && is_pointer_wide(accessed.type)) {
      flow_[accessed.value].looks = Pointerlike::by_its_width;
    }
    if (target == offsets_.end()) return;
    const auto [variable, offset] = target->second;
    if (!stores && variable->pointee) flow_[accessed.value].looks = Pointerlike::surely;
    const std::int64_t size = isa::bytes_of(accessed.type);
    const bool inside = offset && *offset >= 0 && std::cmp_less(*offset, variable->size());
    const Value cell = cell_at(*variable, inside ? *offset + static_cast<std::int64_t>(k) * size : -size, accessed);
    stores ? flow_.copy(cell, accessed.value) : flow_.copy(accessed.value, cell);
  }

  Value cell_at(const isa::Variable& variable, std::int64_t offset, const Accessed& like) {
    const auto [entry, added] = cells_[&variable].try_emplace(offset, like);
    Accessed& cell = entry->second;
    if (added) cell.value = flow_.add();
    if (isa::bytes_of(like.type) > isa::bytes_of(cell.type)) cell.type = like.type;
    cell.signal |= like.signal;
    return cell.value;
  }

  void scan_call(const Instruction& instruction) {
    const isa::CallOperands call = isa::call_operands(instruction);
    const auto* symbol = call.callee->as<isa::Symbol>();
    if (symbol == nullptr || symbol->kind != isa::Symbol::Kind::function) return;
    const isa::Function& callee = module_.functions[module_.resolve_alias(symbol->index)];
    const auto pass = [&](const Operand* list, const std::vector<isa::Parameter>& parameters, bool inward) {
      for (std::size_t k = 0; list != nullptr && k < std::min(list->terms.size(), parameters.size()); ++k) {
        const Value ours = values_[list - instruction.operands.data()][k];
        const auto* named = list->terms[k].as<isa::Symbol>();
        const isa::Variable* variable = named != nullptr ? module_.variable(*function_, *named) : nullptr;
        const isa::Variable* theirs =
            parameters[k].space == Space::reg ? nullptr : &callee.variables[parameters[k].index];
        if (variable != nullptr && theirs != nullptr) {
          passings_.emplace_back(inward ? theirs : variable, inward ? variable : theirs);
          continue;
        }
        const Value other =
            theirs != nullptr ? cell_at(*theirs, 0, {.type = theirs->type}) : entering(callee)[parameters[k].index];
        inward ? flow_.copy(other, ours) : flow_.copy(ours, other);
      }
    };
    pass(call.arguments, callee.parameters, true);
    pass(call.results, callee.results, false);
  }

  void link_cells() {
    for (const auto& [to, from] : passings_) {
      for (const auto& [offset, cell] : cells_[to]) {
        if (cells_[from].contains(offset)) flow_.copy(cell.value, cells_[from][offset].value);
      }
    }
    for (const isa::Variable* variable : mentioned_in_order()) {
      const Cells& cells = cells_[variable];
      for (const auto& [offset, cell] : cells) {
        const auto anywhere = cells.find(-std::int64_t{isa::bytes_of(cell.type)});
        if (offset >= 0 && anywhere != cells.end()) flow_.copy(anywhere->second.value, cell.value);
      }
    }
  }

  // The order of edges decides between conflicting facts, so it must not depend on host addresses.
  std::vector<const isa::Variable*> mentioned_in_order() const {
    std::vector<const isa::Variable*> variables(mentioned_.begin(), mentioned_.end());
    std::ranges::sort(variables, {}, [](const auto* each) { return std::pair(each->span.line, each->span.column); });
    return variables;
  }

  InferredUse use_of(const Accessed& accessed) {
    const ValueFlow::Facts& facts = flow_[accessed.value];
    InferredUse use{.type = element_type(accessed.type), .signal = accessed.signal, .landmarks = facts.landmarks};
    if (float_in(accessed.type)) {
      use.kind = InferredUse::Kind::real;
    } else if (facts.pointer && is_pointer_wide(accessed.type)) {
      use.kind = InferredUse::Kind::pointer;
    } else if (facts.used_as && isa::bytes_of(*facts.used_as) <= use.size()) {
      use.kind = InferredUse::Kind::real;
      use.type = *facts.used_as;
    } else if (facts.index || facts.integer || !facts.landmarks.empty()) {
      use.kind = facts.index ? InferredUse::Kind::index : InferredUse::Kind::integer;
    }
    return use;
  }

  Input input_of(const isa::Variable& variable) {
    Cells& cells = cells_[&variable];
    // A scalar has its declared width, however much of it is read.
    if (variable.dimensions.empty() && variable.vector_size == 1) cell_at(variable, 0, {.type = variable.type});
    Input input{.variable = &variable};
    input.rest.type = variable.alignment() >= 8 ? Type::b64 : Type::b32;
    std::uint64_t end = 0;
    for (const auto& [offset, cell] : cells) {
      const InferredUse use = use_of(cell);
      if (offset < 0) input.rest = use;
      if (offset < 0 || std::cmp_less(offset, end)) continue;
      const std::uint64_t past = std::min<std::uint64_t>(offset + isa::bytes_of(cell.type), variable.size());
      for (end = offset; end + use.size() <= past; end += use.size()) input.fields.push_back({end, use});
    }
    return input;
  }

  const isa::Module& module_;
  const isa::Function& kernel_;
  ValueFlow flow_;
  KernelUses uses_;

  std::map<const isa::Function*, std::vector<Value>> entering_;
  std::unordered_map<Value, VariableOffset> offsets_;
  std::map<const isa::Variable*, Cells> cells_;
  std::set<const isa::Variable*> mentioned_;
  std::vector<std::pair<const isa::Variable*, const isa::Variable*>> passings_;  // to, from
  std::vector<std::pair<const Instruction*, Accessed>> loaded_;
  std::vector<std::pair<const Instruction*, Accessed>> stored_;
  std::vector<std::pair<Value, std::uint64_t>> scalings_;
  std::set<std::uint64_t> landmarks_;

  // The state of the function, the basic block and the instruction that are being scanned.
  const isa::Function* function_ = nullptr;
  std::map<isa::RegisterId, Value> written_;
  std::vector<std::vector<Value>> values_;  // by operand and term
};

}  // namespace

KernelUses uses_of(const isa::Module& module, isa::FunctionId kernel) { return Analysis(module, kernel).summarize(); }

}  // namespace ptxemu::verify
