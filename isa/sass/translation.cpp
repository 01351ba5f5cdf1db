#include "isa/sass/translation.h"

#include <boost/algorithm/string/case_conv.hpp>
#include <cmath>
#include <set>

#include "isa/containers/bytes.h"
#include "isa/sass/driver_constants.h"
#include "isa/table/classify.h"

namespace ptxemu::isa::sass {
namespace {

using Kind = ListedOperand::Kind;

Type register_type_for(Type type) {
  return type == Type::pred ? type : bits_of(type) > 64 ? Type::b128 : bits_of(type) > 32 ? Type::b64 : Type::b32;
}

std::string name_of(PhysicalRegister place, Type type) {
  if (place.register_class == RegisterClass::constant)
    return fmt::format("c[{:#x}][{:#x}]", place.number >> 16, place.number & 0xffff);
  constexpr auto prefixes = std::to_array<std::string_view>({"R", "P", "UR", "UP", "", "T", "TP"});
  const std::string_view prefix = prefixes[static_cast<std::size_t>(place.register_class)];
  return fmt::format("{}{}{}", prefix, place.number, words_of(type) > 1 ? fmt::format(".{}", bits_of(type)) : "");
}

Immediate immediate_for(std::uint64_t bits, Type type) {
  if (type == Type::f64) return {Immediate::Kind::f64, bits};
  if (type == Type::f32) return {Immediate::Kind::f32, bits & 0xffff'ffff};
  return {Immediate::Kind::unsigned_integer, bits};
}

bool suits(const Signature& signature, const std::vector<Value>& operands) {
  return std::ranges::equal(signature.operands, operands, [](const OperandRule& rule, const Value& value) {
    if (value.kind == Value::Kind::list)
      return rule.kind == OperandRule::Kind::vector && rule.count == value.elements.size();
    return value.kind != Value::Kind::place || value.place.is_predicate() == (rule.type == Type::pred);
  });
}

const Signature& signature_for(const Mnemonic& mnemonic, const std::vector<Value>& operands) {
  for (const Signature& signature : step_signatures_of(mnemonic)) {
    if (suits(signature, operands)) return signature;
  }
  Translation::unsupported(fmt::format("there is no {} for these operands", mnemonic.text()));
}

// A step outranks the others if it changes control flow, or else accesses memory, or orders it, or has any effect.
int rank_of(const Instruction& step) {
  if (step.control != ControlFlow::next) return 4;
  if (step.memory.kind != MemoryFacts::Kind::none && step.memory.space != Space::param)
    return step.memory.kind < MemoryFacts::Kind::fence ? 3 : 2;
  return step.effects.is_pure() ? 0 : 1;
}

}  // namespace

Value Value::sink() {
  Value value;
  value.kind = Kind::sink;
  return value;
}

Value Value::at(PhysicalRegister place) {
  Value value;
  value.kind = Kind::place;
  value.place = place;
  return value;
}

Value Value::of(Symbol symbol) {
  Value value;
  value.kind = Kind::symbol;
  value.symbol = symbol;
  return value;
}

Value Value::list(std::vector<Value> elements) {
  Value value;
  value.kind = Kind::list;
  value.elements = std::move(elements);
  return value;
}

Value Value::address(Value base, std::uint32_t words, std::int64_t offset, std::vector<Value> coordinates) {
  Value value = list(std::move(coordinates));
  value.kind = Kind::address;
  value.elements.insert(value.elements.begin(), std::move(base));
  value.place.number = words;
  value.bits = static_cast<std::uint64_t>(offset);
  return value;
}

Value Value::word(std::uint32_t index) const {
  Value next = *this;
  if (is_constant()) next.bits = index < 2 ? bits >> 32 * index : 0;
  if (kind == Kind::place) next.place.number += index * (place.register_class == RegisterClass::constant ? 4 : 1);
  return next;
}

Value Value::operator!() const {
  if (is_constant()) return bits == 0;
  Value negation = *this;
  negation.negated = !negated;
  return negation;
}

bool FunctionContext::has_opcode(std::string_view prefix) const {
  return std::ranges::any_of(section.instructions,
                             [&](const ListedInstruction& each) { return each.mnemonic.starts_with(prefix); });
}

Translation::Translation(FunctionContext& context, const ListedInstruction& listed)
    : context_(context),
      listed_(listed),
      instruction_{.mnemonic = Mnemonic(std::string(listed.mnemonic)), .span = listed.span},
      machine_{.offset = listed.offset, .text = std::string(listed.text)},
      untaken_(instruction_.mnemonic.modifiers()) {
  if (listed.ptx_line == 0 && !listed.is_spill) return;
  const Origin::Kind spill = listed.mnemonic.starts_with("LD") ? Origin::Kind::reload : Origin::Kind::spill;
  instruction_.origin =
      std::make_shared<Origin>(Origin{.line = listed.ptx_line != 0 ? listed.ptx_line : listed.span.line,
                                      .kind = listed.is_spill ? spill : Origin::Kind::instruction});
}

Instruction Translation::run(void (*meaning)(Translation&)) && {
  try {
    if (meaning == nullptr) unsupported("it is not emulated");
    if (listed_.guard && (listed_.guard->kind != Kind::reg || !listed_.guard->registers[0].place.is_predicate()))
      unsupported("its guard is no predicate");
    operands_ = parse_operands(listed_.operands);
    meaning(*this);
    if (!untaken_.empty()) unsupported(fmt::format(".{} is not emulated", untaken_.front()));
    if (operands_left() != 0) unsupported(fmt::format("its operand {} is not understood", next_ + 1));
    list_operands();
    save_overwritten_sources();
    take_facts();
  } catch (const support::Error& error) {
    machine_.steps.clear();
    machine_.unsupported = error.what();
    instruction_.operands.clear();
    instruction_.control = ControlFlow::next;
    instruction_.effects.ordered = true;
  }
  instruction_.machine = std::make_shared<const MachineInstruction>(std::move(machine_));
  return std::move(instruction_);
}

std::uint32_t Translation::encoded_word(std::uint32_t index) const {
  return read_at<std::uint32_t>(context_.code, std::uint64_t{listed_.offset} + index * sizeof(std::uint32_t));
}

void Translation::unsupported(const std::string& why) { throw support::Error(support::ErrorKind::unsupported, why); }

bool Translation::take_word(Mnemonic::Words& words, std::string_view word) {
  const auto found = std::ranges::find(words, word);
  if (found == words.end()) return false;
  words.erase(found);
  return true;
}

bool Translation::take(std::string_view modifier) { return take_word(untaken_, modifier); }

void Translation::take_any(std::initializer_list<std::string_view> modifiers) {
  for (const std::string_view modifier : modifiers) take(modifier);
}

void Translation::require(std::string_view modifier) {
  if (!take(modifier)) unsupported(fmt::format("it is emulated only with .{}", modifier));
}

std::string Translation::take_one(std::initializer_list<std::string_view> modifiers, std::string_view fallback) {
  const auto found = std::ranges::find_first_of(untaken_, modifiers);
  if (found == untaken_.end()) return std::string(fallback);
  const std::string word = boost::to_lower_copy(std::string(*found));
  untaken_.erase(found);
  return word;
}

ListedOperand& Translation::peek(std::size_t ahead) {
  if (ahead >= operands_left()) unsupported("it lacks an operand");
  return operands_[next_ + ahead];
}

bool Translation::next_is_predicate() { return next_is(Kind::reg) && peek().registers[0].place.is_predicate(); }

ListedOperand& Translation::take_operand(Kind kind) {
  ListedOperand& operand = peek();
  ++next_;
  if (operand.kind != kind || operand.minus || operand.inverted || operand.absolute || !operand.suffixes.empty())
    unsupported(fmt::format("its operand {} is not understood", next_));
  return operand;
}

Value Translation::value_of(const ListedRegister& reg) {
  if (!reg.suffixes.empty()) unsupported(fmt::format("a register's .{} is not emulated", reg.suffixes.front()));
  if (reg.is_fixed) return reg.place.is_predicate();
  Value value = Value::at(reg.place);
  value.operand = last_operand();
  return taken_registers_.emplace_back(value);
}

Value Translation::result() {
  const Value value = value_of(take_operand(Kind::reg).registers[0]);
  writes_operands_so_far();
  if (value.is_constant()) return Value::sink();
  taken_registers_.back().is_result = true;
  return taken_registers_.back();
}

Value Translation::predicate() {
  if (!next_is_predicate()) unsupported(fmt::format("its operand {} is no predicate", next_ + 1));
  const bool inverted = take_inversion();
  const Value value = source();
  return inverted ? !value : value;
}

Value Translation::bank_word(const ListedOperand& constant) const {
  const auto offset = static_cast<std::uint64_t>(constant.integer);
  const auto is_known = [&](const DriverConstant& field) { return offset - field.offset < field.size(); };
  const bool is_drivers = constant.bank == 0 && offset < first_parameter_offset(sm());
  if (constant.bank >= constant_banks || offset >= constant_bank_size ||
      (is_drivers && std::ranges::none_of(driver_constants(sm()), is_known)))
    unsupported(fmt::format("what c[{:#x}][{:#x}] holds is not known", constant.bank, constant.integer));
  return Value::at({RegisterClass::constant, constant.bank << 16 | static_cast<std::uint32_t>(offset)});
}

// An address of code that is not a function's is just its offset in the section.
Value Translation::relocated(const ListedOperand& operand) {
  const std::uint32_t word = operand.is_high_word ? 1 : 0;
  if (!operand.label.empty()) return Value(offset_of(operand.label)).word(word);
  const auto symbol = context_.symbols.find(operand.name);
  if (symbol == context_.symbols.end()) unsupported(fmt::format("{} is defined in another module", operand.name));
  const Variable* variable = context_.module.variable(context_.function, symbol->second);
  const bool is_constant = variable != nullptr && variable->space == Space::constant;
  const Value start = compute(is_constant ? "cvta.const.u64" : "mov.u64", {Value::of(symbol->second)});
  return (operand.integer == 0 ? start : compute("add.u64", {start, operand.integer})).word(word);
}

Value Translation::source() {
  if (next_is(Kind::integer)) return integer();
  if (next_is(Kind::label)) unsupported(fmt::format("{} is the driver's, and is not emulated", peek().name));
  if (next_is(Kind::relocation)) return relocated(take_operand(Kind::relocation));
  if (next_is(Kind::constant) && peek().registers.empty()) return bank_word(take_operand(Kind::constant));
  return value_of(take_operand(Kind::reg).registers[0]);
}

std::uint64_t Translation::integer() { return static_cast<std::uint64_t>(take_operand(Kind::integer).integer); }

Value Translation::real_source(Type type) {
  if (!next_is(Kind::real)) return source();
  const double real = take_operand(Kind::real).real;
  // The text does not say which NaN it is.
  if (std::isnan(real)) return std::uint64_t{encoded_immediate()} << (type == Type::f64 ? 32 : 0);
  return type == Type::f64 ? std::bit_cast<std::uint64_t>(real)
                           : std::bit_cast<std::uint32_t>(static_cast<float>(real));
}

bool Translation::take_name(std::string_view name) {
  if (!next_is(Kind::name) || peek().name != name) return false;
  take_operand(Kind::name);
  return true;
}

std::uint32_t Translation::offset_of(std::string_view label) const {
  const auto found = context_.section.labels.find(label);
  if (found == context_.section.labels.end()) unsupported(fmt::format("there is no label {}", label));
  return found->second;
}

Value Translation::label(std::string_view name) {
  const auto found = context_.label_ids.find(offset_of(name));
  if (found == context_.label_ids.end()) unsupported(fmt::format("{} is in another function", name));
  return Value::of({Symbol::Kind::label, found->second});
}

Value Translation::take_guard() {
  machine_.reads_guard = true;
  if (!listed_.guard) return true;
  const ListedRegister& reg = listed_.guard->registers[0];
  const Value guard = reg.is_fixed ? Value(true) : Value::at(reg.place);
  // A step may overwrite it.
  const Value held = guard.is_constant() ? guard : compute("mov.pred", {guard});
  return listed_.guard->inverted ? !held : held;
}

Value Translation::temporary(std::uint32_t words) {
  return Value::at({RegisterClass::scratch, std::exchange(temporaries_, temporaries_ + words)});
}

Value Translation::temporary_predicate() {
  return Value::at({RegisterClass::scratch_predicate, temporary_predicates_++});
}

Value Translation::readable(const Value& result, std::uint32_t words) {
  if (!result.is_sink()) return result;
  return words == 0 ? temporary_predicate() : temporary(words);
}

Value Translation::state(State which) { return Value::at({RegisterClass::scratch, static_cast<std::uint32_t>(which)}); }

RegisterId Translation::register_for(PhysicalRegister place, Type type) {
  std::vector<Register>& registers = context_.function.registers;
  const auto [entry, added] = context_.register_ids.try_emplace({place, type}, registers.size());
  if (added) registers.push_back({.name = name_of(place, type), .type = type, .physical = place});
  return entry->second;
}

Term Translation::term_for(const Value& value, Type type, Role role, std::size_t operand, std::size_t term) {
  switch (value.kind) {
    case Value::Kind::sink: return {Sink{}, listed_.span};
    case Value::Kind::special: return {value.special, listed_.span};
    case Value::Kind::symbol: return {value.symbol, listed_.span};
    case Value::Kind::place: {
      if (value.place.is_predicate() != (type == Type::pred)) unsupported("an operand is of the wrong kind");
      const Type held = register_type_for(type);
      mentions_.push_back({value, words_of(held), held, role, machine_.steps.size(), operand, term, type});
      return {RegisterRef{.id = register_for(value.place, held), .negated = value.negated}, listed_.span};
    }
    default:
      if (role != Role::read || !value.is_constant()) unsupported("an operand is of the wrong kind");
      return {immediate_for(value.bits, type), listed_.span};
  }
}

Operand Translation::operand_for(const Value& value, const OperandRule& rule, std::size_t index) {
  Operand operand{.span = listed_.span, .role = rule.role, .type = rule.type};
  const auto add = [&](const Value& element, Type type, Role role) {
    operand.terms.push_back(term_for(element, type, role, index, operand.terms.size()));
  };
  if (value.kind == Value::Kind::address) {
    operand.shape = Operand::Shape::address;
    operand.role = Role::read;
    operand.offset = static_cast<std::int64_t>(value.bits);
    operand.coordinates = static_cast<std::uint8_t>(value.elements.size() - 1);
    add(value.elements.front(), value.place.number == 2 ? Type::b64 : Type::b32, Role::read);
    for (const Value& coordinate : std::span(value.elements).subspan(1)) add(coordinate, Type::b32, Role::read);
  } else if (rule.kind == OperandRule::Kind::vector) {
    operand.shape = Operand::Shape::vector;
    for (std::uint32_t i = 0; i < rule.count; ++i) {
      add(value.kind == Value::Kind::list ? value.elements[i] : value.word(i * words_of(rule.type)), rule.type,
          rule.role);
    }
  } else {
    add(value, rule.type, rule.role);
  }
  return operand;
}

Instruction& Translation::emit(std::string mnemonic, std::vector<Value> operands,
                               const std::optional<Value>& predicate_result) {
  Instruction step{.mnemonic = Mnemonic(std::move(mnemonic)), .span = listed_.span, .origin = instruction_.origin};
  const Signature& signature = signature_for(step.mnemonic, operands);
  for (std::size_t i = 0; i < operands.size(); ++i)
    step.operands.push_back(operand_for(operands[i], signature.operands[i], i));
  if (predicate_result) step.predicate_result = term_for(*predicate_result, Type::pred, Role::write, 0, 0);
  step.form = signature.form;
  step.opcode = step.mnemonic.opcode() == "step" ? Opcode::step : opcode_named(step.mnemonic.opcode());
  step.control = control_flow_for(step.opcode);
  step.effects = signature.effects;
  step.memory = signature.memory;
  step.effects.ordered |= std::ranges::any_of(operands, [](const Value& value) {
    return value.kind == Value::Kind::special && !is_invariant(value.special.which);
  });
  return machine_.steps.emplace_back(std::move(step));
}

Value Translation::compute(std::string mnemonic, std::vector<Value> sources) {
  sources.insert(sources.begin(), Value::sink());
  const OperandRule& rule = signature_for(Mnemonic(mnemonic), sources).operands.front();
  const Value result =
      rule.type == Type::pred ? temporary_predicate() : temporary(words_of(rule.type) * std::max(rule.count, 1U));
  sources.front() = result;
  emit(std::move(mnemonic), std::move(sources));
  return result;
}

void Translation::guard_step(const Value& predicate) {
  if (predicate.is(1)) return;
  Value held = predicate;
  if (predicate.is_constant()) {
    held = compute("mov.pred", {predicate});
    std::iter_swap(machine_.steps.end() - 2, machine_.steps.end() - 1);
  }
  machine_.steps.back().guard = Guard{register_for(held.place, Type::pred), held.negated};
}

void Translation::mention(const Value& value, std::uint32_t words) {
  if (value.kind != Value::Kind::place) return;
  for (std::uint32_t i = 0; i < words; ++i)
    mentions_.push_back({value.word(i), 1, Type::b32, value.is_result ? Role::write : Role::read});
}

void Translation::goes_to(ControlFlow control, const std::vector<Symbol>& targets) {
  machine_.steps.back().control = control;
  targets_.emplace(Operand{.shape = Operand::Shape::list});
  for (const Symbol target : targets)
    targets_->terms.push_back(term_for(Value::of(target), Type::b32, Role::read, 0, 0));
}

void Translation::save_overwritten_sources() {
  const auto is_overwritten = [&](const Mention& read) {
    return std::ranges::any_of(mentions_, [&](const Mention& write) {
      const PhysicalRegister ours = read.value.place;
      const PhysicalRegister theirs = write.value.place;
      return write.role != Role::read && write.step && write.step < read.step &&
             ours.register_class == theirs.register_class && ours.number < theirs.number + std::max(write.words, 1U) &&
             theirs.number < ours.number + std::max(read.words, 1U);
    });
  };
  std::vector<Mention> stale;
  std::ranges::copy_if(mentions_, std::back_inserter(stale), [&](const Mention& mention) {
    return mention.step && mention.value.operand && !mention.value.is_result && is_overwritten(mention);
  });

  const std::size_t count = machine_.steps.size();
  for (Mention& mention : stale) {
    mention.value.negated = false;
    const Value saved = compute(fmt::format("mov.{}", isa::name_of(mention.type)), {mention.value});
    machine_.steps[*mention.step].operands[mention.operand].terms[mention.term].as<RegisterRef>()->id =
        register_for(saved.place, mention.type);
  }
  std::ranges::rotate(machine_.steps, machine_.steps.begin() + static_cast<std::ptrdiff_t>(count));
}

// Each listed operand becomes one that names its registers a word at a time, with their roles.
void Translation::list_operands() {
  for (const Value& taken : taken_registers_) {
    const auto is_it = [&](const Mention& each) {
      return each.value.operand == taken.operand && each.value.place.register_class == taken.place.register_class;
    };
    if (std::ranges::none_of(mentions_, is_it)) mentions_.push_back({.value = taken, .words = 1});
  }

  for (std::uint32_t index = 0; index < operands_.size(); ++index) {
    const ListedOperand& listed = operands_[index];
    Operand& operand = instruction_.operands.emplace_back(Operand{.span = listed_.span});
    if (listed.kind == Kind::address) {
      operand.shape = Operand::Shape::address;
      operand.offset = listed.integer;
    }
    if (listed.reused) machine_.reused_operands |= 1U << index;

    std::set<PhysicalRegister> places;
    Type word_type = Type::b32;
    for (const Mention& mention : mentions_) {
      if (mention.value.operand != index) continue;
      if (bits_of(mention.used_as) == 32) word_type = mention.used_as;
      for (std::uint32_t word = 0; word < std::max(mention.words, 1U); ++word)
        places.insert(mention.value.word(word).place);
    }
    for (const PhysicalRegister place : places) {
      operand.type = place.is_predicate() ? Type::pred : word_type;
      operand.terms.push_back({RegisterRef{.id = register_for(place, register_type_for(operand.type))}, listed_.span});
    }
    if (index < results_) operand.role = Role::write;
    if (places.empty()) operand.terms.push_back({Sink{}, listed_.span});
  }
  if (targets_) instruction_.operands.push_back(*std::move(targets_));

  if (!listed_.guard) return;
  const ListedRegister& guard = listed_.guard->registers[0];
  if (!guard.is_fixed) {
    instruction_.guard = Guard{register_for(guard.place, Type::pred), listed_.guard->inverted};
  } else if (listed_.guard->inverted) {
    instruction_.guard = Guard{register_for(true_predicate, Type::pred), true};
  }
}

void Translation::take_facts() {
  if (machine_.steps.empty()) return;
  const auto main = std::ranges::max_element(machine_.steps, {}, rank_of);
  machine_.main_step = static_cast<std::uint32_t>(main - machine_.steps.begin());
  instruction_.control = main->control;
  instruction_.effects = main->effects;
  if (main->memory.space != Space::param) instruction_.memory = main->memory;
}

}  // namespace ptxemu::isa::sass
