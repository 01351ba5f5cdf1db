#include "isa/sass/meanings/common.h"

namespace ptxemu::isa::sass {
namespace {

using Kind = ListedOperand::Kind;

Value sum_of(Translation& t, const std::string& add, const Value& a, const Value& b) {
  return a.is(0) ? b : b.is(0) ? a : t.compute(add, {a, b});
}

// From sm_80 to sm_89, the text leaves out the descriptor that goes with a lone 64-bit register.
std::optional<ListedRegister> unlisted_descriptor(const Translation& t, const ListedOperand& address) {
  constexpr std::uint32_t zero_register = 63;
  if (t.sm() / 10 != 8 || address.descriptor || address.registers.size() != 1 ||
      std::ranges::count(address.registers.front().suffixes, "64") == 0)
    return std::nullopt;
  const std::string_view opcode = t.listed().mnemonic.substr(0, t.listed().mnemonic.find('.'));
  const std::uint32_t number = t.encoded_word(opcode == "LD" || opcode == "LDG" ? 1 : 2) & zero_register;
  return ListedRegister{.place = {RegisterClass::uniform, number}, .is_fixed = number == zero_register};
}

}  // namespace

std::string take_rounding(Translation& t) { return t.take_one({"RN", "RZ", "RM", "RP"}, "rn"); }

std::string take_comparison(Translation& t) {
  return t.take_one({"EQ", "NE", "LT", "LE", "GT", "GE", "EQU", "NEU", "LTU", "LEU", "GTU", "GEU", "NUM", "NAN"});
}

std::string take_connective(Translation& t) { return t.take_one({"AND", "OR", "XOR"}, "and"); }

Value float_source(Translation& t, Type type) {
  const bool minus = t.take_minus();
  const bool absolute = t.take_absolute();
  Value value = t.real_source(type);
  const std::uint64_t sign = std::uint64_t{1} << (bits_of(type) - 1);
  if (value.is_constant()) return (absolute ? value.bits & ~sign : value.bits) ^ (minus ? sign : 0);
  // These leave the sign of an f64's NaN alone.
  if (absolute) value = type == Type::f64 ? t.compute("abs.f64", {value}) : t.compute("and.b32", {value, ~sign});
  if (minus) value = type == Type::f64 ? t.compute("neg.f64", {value}) : t.compute("xor.b32", {value, sign});
  return value;
}

std::uint32_t take_part(Translation& t) {
  if (t.take_suffix("B1")) return 8;
  if (t.take_suffix("B2") || t.take_suffix("H1")) return 16;
  if (t.take_suffix("B3")) return 24;
  if (!t.take_suffix("B0")) t.take_suffix("H0");
  return 0;
}

Value shifted_down(Translation& t, const Value& value, std::uint32_t bits) {
  return bits == 0 ? value : t.compute("shr.u32", {value, bits});
}

Value connected(Translation& t, std::string_view connective, const Value& a, const Value& b) {
  if (a.is_constant() && !b.is_constant()) return connected(t, connective, b, a);
  if (!b.is_constant()) return t.compute(fmt::format("{}.pred", connective), {a, b});
  if (connective == "xor") return b.is(0) ? a : !a;
  return b.is(connective == "and" ? 1 : 0) ? a : b;
}

void set_predicate(Translation& t, const Value& target, const Value& value) {
  if (!target.is_sink()) t.emit("mov.pred", {target, value});
}

void Outcomes::write(Translation& t, const Value& of_first, const Value& of_second) const {
  if (!first.is_sink()) t.emit(connective + ".pred", {first, of_first, with});
  if (!second.is_sink()) t.emit(connective + ".pred", {second, of_second, with});
}

void Outcomes::compare(Translation& t, const std::string& setp, const Value& a, const Value& b) const {
  if (second.is_sink() && with.is(connective == "and" ? 1 : 0)) {
    t.emit(setp, {first, a, b});
    return;
  }
  const Value outcome = t.compute(setp, {a, b});
  write(t, outcome, !outcome);
}

void emit_extreme(Translation& t, std::string_view modifiers, const Value& result, std::vector<Value> sources,
                  const Value& minimum, bool wide) {
  const auto named = [&](bool least) { return fmt::format("{}{}", least ? "min" : "max", modifiers); };
  if (minimum.is_constant()) {
    sources.insert(sources.begin(), result);
    t.emit(named(minimum.is(1)), std::move(sources));
  } else {
    t.emit(wide ? "selp.b64" : "selp.b32",
           {result, t.compute(named(true), sources), t.compute(named(false), sources), minimum});
  }
}

Value global_address(Translation& t) {
  ListedOperand& address = t.take_operand(Kind::address);
  if (const auto hidden = unlisted_descriptor(t, address)) address.descriptor = hidden;
  // A descriptor holds only a policy for the caches.
  if (address.descriptor) t.mention(t.value_of(*address.descriptor), 2);
  Value base = 0;
  for (ListedRegister& reg : address.registers) {
    const bool narrow = Translation::take_word(reg.suffixes, "U32");
    Translation::take_word(reg.suffixes, "64");
    const Value part = t.value_of(reg);
    base = sum_of(t, "add.u64", base, narrow ? t.compute("mul.wide.u32", {part, 1}) : part);
  }
  return Value::address(base, 2, address.integer);
}

Value offset_address(Translation& t) {
  ListedOperand& address = t.take_operand(Kind::address);
  if (address.descriptor) t.mention(t.value_of(*address.descriptor), 2);
  Value base = 0;
  for (ListedRegister& reg : address.registers) {
    std::uint32_t shift = 0;
    for (const std::uint32_t bits : {2, 3, 4}) {
      if (Translation::take_word(reg.suffixes, fmt::format("X{}", 1 << bits))) shift = bits;
    }
    const Value part = t.value_of(reg);
    base = sum_of(t, "add.u32", base, shift == 0 ? part : t.compute("shl.b32", {part, shift}));
  }
  return Value::address(base, 1, address.integer);
}

Value register_group(Translation& t) {
  ListedOperand& group = t.take_operand(Kind::address);
  if (group.registers.size() != 1 || group.integer != 0) Translation::unsupported("its address is not understood");
  Translation::take_word(group.registers.front().suffixes, "64");
  return t.value_of(group.registers.front());
}

void emit_arrival(Translation& t, const Value& state, const Value& barrier) {
  t.emit("step.arrive.shared.b64", {state, barrier}).memory = {
      .kind = MemoryFacts::Kind::atomic, .order = Order::release, .scope = Scope::block, .space = Space::shared};
}

Value one_lane(Translation& t) {
  const Value guard = t.take_guard();
  const Value earlier =
      t.compute("and.b32", {t.compute("vote.ballot.b32", {guard}), SpecialRegister{Special::lanemask_lt}});
  return connected(t, "and", t.compute("setp.eq.u32", {earlier, 0}), guard);
}

}  // namespace ptxemu::isa::sass
