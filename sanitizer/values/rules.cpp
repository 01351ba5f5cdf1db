#include "sanitizer/values/rules.h"

#include <algorithm>
#include <bit>
#include <string_view>

#include "emulator/semantics/bitwise.h"

namespace ptxemu::sanitizer {
namespace {

using isa::Type;
using std::uint32_t;
using std::uint64_t;

constexpr uint64_t everything = ~uint64_t{0};

uint32_t low(uint64_t value) { return static_cast<uint32_t>(value); }

uint64_t extended(uint64_t bits, uint32_t width, bool is_signed) {
  return is_signed ? static_cast<uint64_t>(emulator::bitwise::low_bits(static_cast<std::int64_t>(bits), width))
                   : emulator::bitwise::low_bits(bits, width);
}

// A bit is unknown if some values of the unknown bits make it 0, and others 1. The setting is the table of lop3.
uint64_t by_table(const Rule& rule, const Sources& in) {
  std::array<uint64_t, 2> can_be{};
  for (uint32_t row = 0; row < 8; ++row) {
    uint64_t possible = everything;
    for (uint32_t i = 0; i < 3; ++i)
      possible &= in.unknown[i] | ((row >> (2 - i) & 1) != 0 ? in.value[i] : ~in.value[i]);
    can_be[rule.setting >> row & 1] |= possible;
  }
  return can_be[0] & can_be[1];
}

// Carries move only upward.
uint64_t upward(const Rule&, const Sources& in) {
  const uint64_t unknown = in.unknown[0] | in.unknown[1] | in.unknown[2];
  return unknown | (0 - unknown);
}

uint64_t shift_left(const Rule&, const Sources& in) {
  return in.unknown[1] != 0 ? everything : emulator::bitwise::shl(in.unknown[0], low(in.value[1]));
}

uint64_t shift_right(const Rule& rule, const Sources& in) {
  if (in.unknown[1] != 0) return everything;
  const uint64_t wide = extended(in.unknown[0], rule.width, rule.is_signed);
  return rule.is_signed
             ? static_cast<uint64_t>(emulator::bitwise::shr(static_cast<std::int64_t>(wide), low(in.value[1])))
             : emulator::bitwise::shr(wide, low(in.value[1]));
}

template <auto Shift>
uint64_t funnel(const Rule& rule, const Sources& in) {
  if (in.unknown[2] != 0) return everything;
  return Shift(static_cast<emulator::bitwise::Excess>(rule.setting), low(in.unknown[0]), low(in.unknown[1]),
               low(in.value[2]));
}

uint64_t extract_field(const Rule& rule, const Sources& in) {
  if ((in.unknown[1] | in.unknown[2]) != 0) return everything;
  const uint64_t shifted = shift_right(rule, {{0, in.value[1] & 0xff}, {in.unknown[0]}});
  return extended(shifted, low(in.value[2]) & 0xff, rule.is_signed);
}

uint64_t insert_field(const Rule&, const Sources& in) {
  if ((in.unknown[2] | in.unknown[3]) != 0) return everything;
  return emulator::bitwise::bfi(in.unknown[0], in.unknown[1], low(in.value[2]) & 0xff, low(in.value[3]) & 0xff);
}

uint64_t permute(const Rule&, const Sources& in) {
  return (in.unknown[2] & 0xffff) != 0
             ? everything
             : emulator::bitwise::prmt(low(in.unknown[0]), low(in.unknown[1]), low(in.value[2]));
}

uint64_t select(const Rule&, const Sources& in) {
  return in.unknown[2] != 0 ? everything : in.unknown[in.value[2] != 0 ? 0 : 1];
}

// Of slct, whose setting says whether it tests a float.
uint64_t select_by_sign(const Rule& rule, const Sources& in) {
  const uint32_t c = low(in.value[2]);
  const bool first = rule.setting != 0 ? std::bit_cast<float>(c) >= 0 : static_cast<std::int32_t>(c) >= 0;
  return in.unknown[2] != 0 ? everything : in.unknown[first ? 0 : 1];
}

// The width and the sign are the source's; the setting is the result's type.
uint64_t convert(const Rule& rule, const Sources& in) {
  const auto result = static_cast<Type>(rule.setting);
  return extended(extended(in.unknown[0], rule.width, rule.is_signed), isa::bits_of(result),
                  isa::kind_of(result) == isa::TypeKind::signed_integer);
}

uint64_t by_halves(const Rule&, const Sources& in) {
  const uint64_t unknown = in.unknown[0] | in.unknown[1] | in.unknown[2];
  return ((unknown & 0xffff) != 0 ? 0xffffU : 0) | (unknown >> 16 != 0 ? 0xffff'0000 : 0);
}

// Two floats, of which the first becomes the upper half.
uint64_t pack_pair(const Rule& rule, const Sources& in) {
  const uint64_t half = emulator::bitwise::low_bits(everything, rule.width / 2);
  return (in.unknown[0] != 0 ? half << rule.width / 2 : 0) | (in.unknown[1] != 0 ? half : 0);
}

uint64_t nothing(const Rule&, const Sources&) { return 0; }

bool is_integer(Type type) {
  const isa::TypeKind kind = isa::kind_of(type);
  const bool integral = kind == isa::TypeKind::signed_integer || kind == isa::TypeKind::unsigned_integer;
  return integral && type != Type::u16x2 && type != Type::s16x2;
}

bool is_pair(Type type) {
  return type == Type::f16x2 || type == Type::bf16x2 || type == Type::u16x2 || type == Type::s16x2;
}

Rule typed(decltype(Rule::apply) apply, Type type, uint32_t setting = 0) {
  return {apply, isa::bits_of(type), isa::kind_of(type) == isa::TypeKind::signed_integer, setting};
}

Rule rule_for_conversion(const isa::Instruction& instruction) {
  const auto types = instruction.mnemonic.types();
  if (types.size() != 2) return {};
  if (instruction.operands.size() == 3 && types[1] == Type::f32) return typed(pack_pair, types[0]);
  const bool exact = is_integer(types[0]) && is_integer(types[1]) && !instruction.mnemonic.has("sat");
  return exact ? typed(convert, types[1], static_cast<uint32_t>(types[0])) : Rule{};
}

// An old way to write zero.
bool cancels_itself(const isa::Instruction& instruction) {
  const auto* a = instruction.operands[1].terms[0].as<isa::RegisterRef>();
  const auto* b = instruction.operands[2].terms[0].as<isa::RegisterRef>();
  return a != nullptr && b != nullptr && a->id == b->id;
}

}  // namespace

Rule rule_for(const isa::Instruction& instruction) {
  const isa::Mnemonic& mnemonic = instruction.mnemonic;
  const std::string_view opcode = mnemonic.opcode();
  const auto types = mnemonic.types();
  if (types.empty()) return {};
  const Type type = types.front();

  if ((opcode == "xor" || (opcode == "sub" && is_integer(type))) && cancels_itself(instruction)) return {nothing};
  if (opcode == "and") return typed(by_table, type, 0xc0);
  if (opcode == "or") return typed(by_table, type, 0xfc);
  if (opcode == "xor") return typed(by_table, type, 0x3c);
  if (opcode == "not") return typed(by_table, type, 0x0f);
  if (opcode == "lop3") return typed(by_table, type, low(instruction.operands[4].terms[0].as<isa::Immediate>()->bits));
  if (opcode == "shl") return typed(shift_left, type);
  if (opcode == "shr") return typed(shift_right, type);
  if (opcode == "shf") {
    const auto excess = static_cast<uint32_t>(mnemonic.has("wrap") ? emulator::bitwise::Excess::wrap
                                                                   : emulator::bitwise::Excess::clamp);
    return typed(mnemonic.has("l") ? funnel<emulator::bitwise::shf_l> : funnel<emulator::bitwise::shf_r>, type, excess);
  }
  if (opcode == "bfe") return typed(extract_field, type);
  if (opcode == "bfi") return typed(insert_field, type);
  if (mnemonic.text() == "prmt.b32") return typed(permute, type);
  if (opcode == "selp") return typed(select, type);
  if (opcode == "slct") return typed(select_by_sign, type, types.back() == Type::f32 ? 1 : 0);
  if (opcode == "cvt") return rule_for_conversion(instruction);
  if (types.size() == 1 && is_pair(type) && opcode != "setp") return typed(by_halves, type);
  const bool carries = opcode == "add" || opcode == "sub" || opcode == "neg" || opcode == "mul" || opcode == "mad";
  if (carries && is_integer(type) && !mnemonic.has("hi") && !mnemonic.has("sat")) return typed(upward, type);
  return {};
}

}  // namespace ptxemu::sanitizer
