#include "emulator/decode/lowering.h"

#include <fmt/core.h>

#include <algorithm>

#include "emulator/decode/program_builder.h"
#include "emulator/machine/fast_paths.h"
#include "emulator/semantics/integer.h"

namespace ptxemu::emulator {
namespace {

using isa::Special;

std::uint8_t words_for(isa::Type type) { return static_cast<std::uint8_t>(isa::words_of(type)); }

std::uint64_t add_and_widen(std::uint32_t a, std::uint32_t b) { return std::uint32_t{a + b}; }
std::uint32_t sign_of(std::int32_t low) { return static_cast<std::uint32_t>(low >> 31); }
std::uint64_t element_at(std::uint64_t array, std::int32_t index, std::uint32_t size) {
  return array + static_cast<std::uint64_t>(std::int64_t{index}) * size;
}

template <HostTarget Host>
void copy_words(const Op& op, BlockState& block, const LaneSet& lanes) {
  RegisterFile& file = block.registers;
  const bool everyone = file.is_everyone(lanes);
  for (std::size_t i = 0; i < op.results.size(); ++i) {
    const Slot target = op.results[i];
    const RegisterState& origin = file.state_of(op.sources[i]);
    if (everyone && (origin.flags & RegisterState::untagged) == 0) {
      // If a uniform source has been written to a row, the copy is likely to be read as a row too.
      const bool in_a_row = (origin.flags & (RegisterState::varying | RegisterState::unwritten)) == 0;
      in_a_row ? file.set_uniform(target, origin.tag.base)
               : RegisterFile::tag(file.state_of(target), origin.tag, origin.span);
      continue;
    }
    const Column from = file.source(op.sources[i]);
    Row* const to = file.target(target, everyone);
    lanes.for_each_warp([&](std::uint32_t warp, auto mask) { HostRows<Host>::write(to[warp], from[warp], mask); });
  }
}

void copy_predicate(const Op& op, BlockState& block, const LaneSet& lanes) {
  for (const std::uint32_t warp : lanes.warps()) block.registers.copy(warp, op.results[0], op.sources[0], lanes[warp]);
}

void write_frame_address(const Op& op, BlockState& block, const LaneSet& lanes) {
  const WordPair address = to_words(block.frame->base + op.settings.as<std::uint64_t>());
  for (std::uint32_t word = 0; word < op.results[0].words; ++word) {
    const Slot target = op.results[0].part(word);
    const std::uint32_t value = word == 0 ? address.low : address.high;
    if (block.registers.is_everyone(lanes)) {
      block.registers.set_uniform(target, value);
      continue;
    }
    Row row;
    row.fill(value);
    for (const std::uint32_t warp : lanes.warps()) copy_lanes(block.registers.row(warp, target), row, lanes[warp]);
  }
}

}  // namespace

Lowering::Lowering(ProgramBuilder& builder, const isa::Instruction& instruction, const isa::Instruction& owner)
    : builder_(builder), instruction_(instruction), owner_(owner), untaken_(instruction.mnemonic.modifiers()) {}

const isa::Module& Lowering::module() const { return *builder_.program().module; }
HostTarget Lowering::host() const { return builder_.program().host; }

void Lowering::refuse(const isa::Module& module, const isa::Instruction& instruction, std::string_view why) {
  throw support::Error(module.source->diagnose(
      support::ErrorKind::unsupported, instruction.span,
      fmt::format("{} is not supported{}{}", instruction.mnemonic.text(), why.empty() ? "" : ": ", why),
      "`ptxemu info` lists all of a module's unsupported instructions"));
}

bool Lowering::take(std::string_view modifier) {
  const auto found = std::ranges::find(untaken_, modifier);
  if (found == untaken_.end()) return false;
  untaken_.erase(found);
  return true;
}

void Lowering::take_any(std::initializer_list<std::string_view> modifiers) {
  for (const std::string_view modifier : modifiers) take(modifier);
}

isa::Type Lowering::take_type() {
  for (const std::string_view word : untaken_) {
    if (const auto type = isa::type_named(word); type && take(word)) return *type;
  }
  unsupported("it lacks a type");
}

isa::Space Lowering::take_space() {
  for (const std::string_view word : untaken_) {
    if (const auto space = isa::space_named(word); space && take(word)) return *space;
  }
  return isa::Space::generic;
}

std::uint32_t Lowering::take_vector_size() {
  return take_choice<std::uint32_t>({{"v2", 2}, {"v4", 4}, {"v8", 8}}).value_or(1);
}

const isa::Variable* Lowering::variable_of(const isa::Term& term) const {
  const auto* symbol = term.as<isa::Symbol>();
  return symbol != nullptr ? module().variable(*builder_.routine().function, *symbol) : nullptr;
}

const VariableLocation& Lowering::location_of(const isa::Variable& variable) const {
  if (const VariableLocation* location = builder_.storage().location_of(variable)) return *location;
  const bool opaque = isa::kind_of(variable.type) == isa::TypeKind::opaque || variable.space == isa::Space::tex;
  unsupported(fmt::format("{} is {}", variable.name, opaque ? "a texture or surface" : "defined in another module"));
}

Slot Lowering::address_of(const isa::Variable& variable, std::int64_t offset, std::uint8_t words) {
  const VariableLocation& location = location_of(variable);
  const std::uint64_t address = location.address + static_cast<std::uint64_t>(offset);
  if (!location.in_frame) return constant(address, words);
  const Slot slot = temporary(words);
  emit({Primitive::frame_address, compiled_for<&write_frame_address>(host())}, {slot}, {}, Settings(address));
  return slot;
}

// One counter serves as both cycles and nanoseconds. It counts only the thread's own reads, so its value does not
// depend on the schedule.
Slot Lowering::read_clock(Special clock) {
  constexpr std::uint64_t step = 1000;
  const Slot counter = builder_.clock();
  emit(vectorized<integer::add<WordPair>>(Primitive::add), {counter}, {counter, constant(step, 2)});
  if (clock == Special::clock64 || clock == Special::globaltimer) return counter;
  return counter.part(clock == Special::clock_hi || clock == Special::globaltimer_hi ? 1 : 0);
}

Slot Lowering::source(const isa::Term& term, isa::Type type, std::int64_t offset) {
  const std::uint8_t words = words_for(type);
  if (const auto* immediate = term.as<isa::Immediate>()) {
    return constant((words == 0 ? immediate->bits : immediate->bits_as(type)) + offset, words);
  }
  if (const isa::Variable* variable = variable_of(term)) return address_of(*variable, offset, words);
  if (const auto* symbol = term.as<isa::Symbol>()) {
    if (symbol->kind != isa::Symbol::Kind::function) unsupported("a label has no address");
    return constant(memory::address_of_function(module().resolve_alias(symbol->index)) + offset, words);
  }
  if (term.as<isa::Sink>() != nullptr) return constant(0, words);

  Slot slot;
  if (const auto* reference = term.as<isa::RegisterRef>()) {
    const auto holds_term = [&](const isa::Operand& each) {
      return std::ranges::any_of(each.terms, [&](const isa::Term& other) { return &other == &term; });
    };
    operands_read_ |= 1U << (std::ranges::find_if(instruction_.operands, holds_term) - instruction_.operands.begin());
    slot = builder_.routine().registers[reference->id];
    slot.negated = slot.is_predicate() && reference->negated;
  } else if (const auto* special = term.as<isa::SpecialRegister>()) {
    const bool is_clock = special->which >= Special::clock && special->which <= Special::globaltimer_hi;
    slot = is_clock ? read_clock(special->which) : builder_.slots().special(*special);
  }
  if (offset == 0) return slot;
  const Slot sum = temporary(slot.words);
  emit_sum(sum, slot, offset);
  return sum;
}

void Lowering::emit_sum(Slot sum, Slot a, std::int64_t b) {
  const bool wide = sum.words == 2;
  emit(wide ? vectorized<integer::add<WordPair>>(Primitive::add)
            : vectorized<integer::add<std::uint32_t>>(Primitive::add),
       {sum}, {a, constant(b, sum.words)});
  add_fast_path(fast_path::add(wide ? isa::Type::u64 : isa::Type::u32));
}

Slot Lowering::source(std::size_t index, std::size_t element) {
  const isa::Operand& given = operand(index);
  if (given.shape != isa::Operand::Shape::element) return source(given.terms[element], given.type, given.offset);
  return address(index).part(0, words_for(given.type));
}

Slot Lowering::result(const isa::Term& term, isa::Type type) {
  if (const auto* reference = term.as<isa::RegisterRef>()) {
    return builder_.routine().registers[reference->id];
  }
  if (!sinks_.contains(&term)) sinks_[&term] = temporary(words_for(type));
  return sinks_[&term];
}

Slot Lowering::result(std::size_t index, std::size_t element) {
  return result(operand(index).terms[element], operand(index).type);
}

Slots Lowering::sources(std::size_t index) {
  if (operand(index).shape == isa::Operand::Shape::element) return {source(index)};
  Slots slots;
  for (std::size_t element = 0; element < operand(index).terms.size(); ++element)
    slots.push_back(source(index, element));
  return slots;
}

Slots Lowering::results(std::size_t index) {
  Slots slots;
  for (std::size_t element = 0; element < operand(index).terms.size(); ++element)
    slots.push_back(result(index, element));
  return slots;
}

Slot Lowering::predicate_result() {
  return instruction_.predicate_result ? result(*instruction_.predicate_result, isa::Type::pred)
                                       : temporary_predicate();
}

Address Lowering::address_in(isa::Space space, std::size_t index) {
  const isa::Operand& given = operand(index);
  if (given.terms.empty()) return {space, constant(0, 2), given.offset};
  const isa::Variable* variable = variable_of(given.terms.front());
  if (variable == nullptr) {
    const Slot base = source(given.terms.front(), isa::Type::u64);
    // A GPU ignores the high word of an address in these spaces.
    const bool narrow = space == isa::Space::shared || space == isa::Space::local || space == isa::Space::constant;
    return {space, narrow ? base.part(0) : base, given.offset};
  }

  const Address array{location_of(*variable).space, address_of(*variable, 0, 2), given.offset};
  if (given.shape != isa::Operand::Shape::element) return array;
  const std::uint32_t size = isa::bytes_of(variable->type);
  const Slot element = temporary(2);
  emit(scalar<element_at>(Primitive::element_address), {element},
       {array.base, source(given.terms[1], isa::Type::s32), constant(size)});
  return {array.space, element, given.offset * size};
}

Slot Lowering::address(std::size_t index, isa::Space space) {
  Address parts = address_in(space, index);
  // A variable's name stands for its address in its own space.
  if (space == isa::Space::generic && operand(index).shape == isa::Operand::Shape::address) {
    parts.offset += static_cast<std::int64_t>(builder_.generic().window_of(parts.space));
  }
  return flatten(parts);
}

Slot Lowering::flatten(const Address& parts) {
  const bool wide = parts.base.words > 1;
  if (wide && parts.offset == 0) return parts.base.part(0, 2);
  const Slot sum = temporary(2);
  if (wide) {
    emit_sum(sum, parts.base, parts.offset);
  } else {
    emit(vectorized<add_and_widen>(Primitive::add_and_widen), {sum}, {parts.base, constant(parts.offset)});
  }
  return sum;
}

std::vector<IgnoredOperand> Lowering::ignored_operands() const {
  std::vector<IgnoredOperand> ignored;
  for (std::size_t index = 0; index < operand_count(); ++index) {
    const isa::Operand& given = operand(index);
    if (given.role != isa::Role::read || (operands_read_ >> index & 1) != 0) continue;
    for (const isa::Term& term : given.terms) {
      if (const auto* reference = term.as<isa::RegisterRef>()) {
        ignored.push_back({builder_.routine().registers[reference->id], given.shape == isa::Operand::Shape::address});
      }
    }
  }
  return ignored;
}

Slot Lowering::constant(std::uint64_t bits, std::uint8_t words) {
  if (words <= 2) return builder_.slots().constant(bits, words);
  const Slot wide = temporary(words);
  emit_copy(wide.part(0, 2), constant(bits, 2));
  emit_copy(wide.part(2, 2), constant(0, 2));
  return wide;
}

Slot Lowering::constant_predicate(bool value) { return constant(value ? 1 : 0, 0); }
Slot Lowering::temporary(std::uint8_t words) { return builder_.slots().temporary(temporaries_++, words); }
Slot Lowering::carry() { return builder_.carry(); }

void Lowering::emit(const Operation& operation, Slots results, Slots sources, Settings settings) {
  builder_.add_op({operation, std::move(results), std::move(sources), settings, &owner_});
}

void Lowering::emit(const Operation& operation, Settings settings) {
  Slots inputs;
  for (std::size_t index = 1; index < operand_count(); ++index) inputs.push_back(source(index));
  emit(operation, {result(0)}, std::move(inputs), settings);
}

void Lowering::add_fast_path(FastPath fast_path) {
  if (fast_path != nullptr) builder_.last_op().handler = fast_path(host());
}

void Lowering::emit_copy(Slot to, Slot from) {
  if (to.is_predicate()) return emit({Primitive::copy, &copy_predicate}, {to}, {from});
  Slots to_words;
  Slots from_words;
  append_words(to_words, to);
  append_words(from_words, from);
  from_words.resize(to_words.size(), constant(0));
  emit_copies(to_words, from_words);
}

void Lowering::emit_copies(const Slots& to, const Slots& from) {
  if (builder_.propagate_copy(instruction_, to, from)) return;
  Slots targets;
  Slots origins;
  bool clobbers_a_source = false;
  for (std::size_t i = 0; i < to.size(); ++i) {
    if (to[i] == from[i]) continue;
    clobbers_a_source |= std::ranges::find(targets, from[i]) != targets.end();
    targets.push_back(to[i]);
    origins.push_back(from[i]);
  }
  if (targets.empty()) return;
  const Operation copy{Primitive::copy,
                       for_host(host(), []<HostTarget Host>() { return copy_for<&copy_words<Host>, Host>; })};
  if (clobbers_a_source) {
    Slots held;
    for (std::size_t i = 0; i < origins.size(); ++i) held.push_back(temporary());
    emit(copy, held, std::exchange(origins, held));
  }
  emit(copy, std::move(targets), std::move(origins));
}

void Lowering::emit_extension(Slot written, isa::Type type) {
  const std::uint8_t filled = words_for(type);
  for (std::uint32_t word = filled; word < written.words; ++word) {
    if (isa::kind_of(type) == isa::TypeKind::signed_integer) {
      emit(vectorized<sign_of>(Primitive::sign_word), {written.part(word)}, {written.part(filled - 1)});
    } else {
      emit_copy(written.part(word), constant(0));
    }
  }
}

void Lowering::emit_collective(const Operation& operation, Slot members, Slots results, Slots sources,
                               Settings settings) {
  const Op op{operation, std::move(results), std::move(sources), settings, &owner_};
  exits::Collective exit{
      .op = op, .members = members, .staged_op = op, .staged_members = builder_.slots().staging(0, 1)};
  std::uint32_t number = 1;
  for (Slot& slot : exit.staged_op.sources) slot = builder_.slots().staging(number++, slot.words);
  for (Slot& slot : exit.staged_op.results) slot = builder_.slots().staging(number++, slot.words);
  builder_.end_segment_with(std::move(exit));
}

}  // namespace ptxemu::emulator
