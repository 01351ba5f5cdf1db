#include "isa/table/operand_rule.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cassert>

namespace ptxemu::isa {
namespace {

using Kind = OperandRule::Kind;

constexpr std::string_view marks = ":*.(|[@?";

void take_signs(std::string_view& text, OperandRule& rule) {
  for (;; text.remove_prefix(1)) {
    switch (text.empty() ? ' ' : text.front()) {
      case '=': rule.role = Role::write; break;
      case '+': rule.role = Role::read_write; break;
      case '_': rule.takes_sink = true; break;
      case '#': rule.takes_register = false; break;
      case '^': rule.takes_constant = false; break;
      case '~': rule.takes_wider = true; break;
      case '%': rule.takes_special = true; break;
      case '&': rule.takes_symbol = true; break;
      case '-': rule.takes_minus = true; break;
      default: return;
    }
  }
}

void take_name(std::string_view& text, OperandRule& rule) {
  if (take(text, "{")) rule.kind = Kind::vector;
  if (take(text, "[")) rule.kind = Kind::address;
  if (take(text, "<")) rule.kind = Kind::image;
  rule.name = take_until(text, rule.kind == Kind::scalar ? marks : "}]>");
  if (rule.kind != Kind::scalar) text.remove_prefix(1);
  // A bare "_" is nothing but a sink.
  if (rule.name.empty()) {
    rule.name = "_";
    rule.takes_register = false;
  }
  if (rule.role != Role::read) rule.takes_constant = false;
}

// The type of the same kind with another width.
Type resized(Type type, std::uint32_t bits) { return *type_named(name_of(type).front() + std::to_string(bits)); }

void set_type(std::string_view text, const Mnemonic& mnemonic, OperandRule& rule) {
  const auto types = mnemonic.types();
  if (!types.empty()) rule.type = types.front();
  if (text == "label") {
    rule.kind = Kind::label;
  } else if (text == "labels") {
    rule.kind = Kind::label_table;
  } else if (text == "tmem") {
    rule.in_tensor_memory = true;
  } else if (text == "wide") {
    rule.type = resized(rule.type, bits_of(rule.type) * 2);
  } else if (text == "half" || text == "quarter") {
    rule.type = resized(rule.type, bits_of(rule.type) / (text == "half" ? 2 : 4));
  } else if (const auto named = type_named(text)) {
    rule.type = *named;
  } else if (!text.empty()) {
    rule.type = types[take_number(text) - 1];
  }
}

// Coordinates come in vectors of 1, 2 or 4.
std::uint32_t coordinates_of(const Mnemonic& mnemonic, bool with_indices) {
  struct Geometry {
    std::string_view name;
    std::uint32_t axes;
    std::uint32_t indices;
  };
  // clang-format off
  static constexpr auto geometries = std::to_array<Geometry>({
      {"1d", 1, 0}, {"a1d", 1, 1}, {"2d", 2, 0}, {"a2d", 2, 1}, {"2dms", 2, 1}, {"a2dms", 2, 2},
      {"3d", 3, 0}, {"cube", 3, 0}, {"acube", 3, 1}});
  // clang-format on
  const Geometry& geometry = *std::ranges::find_if(geometries, [&](const Geometry& g) { return mnemonic.has(g.name); });
  return std::bit_ceil(geometry.axes + (with_indices ? geometry.indices : 0));
}

// 3 for ".3d".
std::int64_t rank_of(const Mnemonic& mnemonic) {
  std::int64_t rank = 0;
  for (std::string_view word : mnemonic.modifiers()) rank += take_number(word);
  return rank;
}

// The number after the letter m, n or k in a shape such as "m16n8k8".
std::uint32_t extent_of(const Mnemonic& mnemonic, char letter) {
  const Mnemonic::Words words = mnemonic.modifiers();
  std::string_view shape =
      *std::ranges::find_if(words, [](std::string_view word) { return take(word, "m") && take_number(word) != 0; });
  shape.remove_prefix(shape.find(letter) + 1);
  return static_cast<std::uint32_t>(take_number(shape));
}

// Elements narrower than a register are packed, and the operand takes the register's type.
void set_fragment(std::string_view text, const Mnemonic& mnemonic, OperandRule& rule) {
  const std::uint32_t matrix_bits = extent_of(mnemonic, text[0]) * extent_of(mnemonic, text[1]) * bits_of(rule.type);
  text.remove_prefix(2);
  const auto divisor = static_cast<std::uint32_t>(take(text, "/") ? take_number(text) : 1);
  if (rule.type == Type::f16) rule.type = Type::f16x2;
  if (bits_of(rule.type) < 32 || rule.type == Type::tf32) rule.type = Type::b32;
  rule.count = matrix_bits / divisor / warp_size / bits_of(rule.type);
}

void set_count_from_modifier(const Mnemonic& mnemonic, OperandRule& rule) {
  for (std::string_view word : mnemonic.modifiers()) {
    if (take(word, "v") || take(word, "x")) rule.count += static_cast<std::uint32_t>(take_number(word));
  }
  if (rule.count != 0) return;
  rule.kind = Kind::scalar;
  rule.takes_braces = true;
  rule.takes_sink = false;
}

void set_count(std::string_view text, const Mnemonic& mnemonic, OperandRule& rule) {
  if (text.empty()) {
    if (rule.kind == Kind::vector) set_count_from_modifier(mnemonic, rule);
  } else if (take(text, "x")) {
    set_count_from_modifier(mnemonic, rule);
    rule.count *= static_cast<std::uint32_t>(take_number(text));
  } else if (text == "group") {
    rule.count = mnemonic.has("cta_group::2") ? 8 : 4;
  } else if (text == "point" || text == "axes") {
    rule.count = coordinates_of(mnemonic, text == "point");
    rule.takes_padding = text == "point";
  } else if (take(text, "rank")) {
    rule.count = static_cast<std::uint32_t>(rank_of(mnemonic) + take_number(text));
  } else if (text.front() == 'm' || text.front() == 'k') {
    set_fragment(text, mnemonic, rule);
  } else {
    rule.count = static_cast<std::uint32_t>(take_number(text));
  }
}

Selector selector_named(std::string_view name) {
  static constexpr auto names =
      std::to_array<std::string_view>({"", "part", "halves", "bytes", "half_mask", "byte_mask"});
  return static_cast<Selector>(std::ranges::find(names, name) - names.begin());
}

// What follows a "?".
Presence presence_given(std::string_view modifiers, const Mnemonic& mnemonic) {
  if (modifiers.empty()) return Presence::optional;
  const auto is_there = [&](std::string_view modifier) { return mnemonic.has(modifier); };
  return std::ranges::any_of(split(modifiers, "|"), is_there) ? Presence::always : Presence::never;
}

OperandRule read_rule(std::string_view text, const Mnemonic& mnemonic) {
  const auto take_marked = [&](std::string_view mark) { return take(text, mark) ? take_until(text, marks) : ""; };
  OperandRule rule;
  take_signs(text, rule);
  take_name(text, rule);
  set_type(take_marked(":"), mnemonic, rule);
  set_count(take_marked("*"), mnemonic, rule);
  rule.selector = selector_named(take_marked("."));
  if (take(text, "(")) rule.values = read_ranges(take_until(text, ")"));
  take(text, ")");
  if (take(text, "|p")) rule.predicate_result = Presence::always;
  if (take(text, "[|p]")) rule.predicate_result = Presence::optional;
  if (take(text, "@")) rule.since = Level(take_until(text, "?"));
  assert(text.empty() || text.front() == '?');
  if (take(text, "?")) rule.presence = presence_given(text, mnemonic);
  return rule;
}

Space nth_space(const Mnemonic& mnemonic, std::size_t n) {
  for (const std::string_view word : mnemonic.modifiers()) {
    const auto space = space_named(word);
    if (space && n-- == 0) return *space;
  }
  return mnemonic.space();
}

}  // namespace

std::vector<OperandRule> operand_rules(const Form& form, const Mnemonic& mnemonic) {
  const std::string operands = expand_shorthands(form.operands);
  std::vector<OperandRule> rules;
  std::size_t addresses = 0;
  for (const std::string_view text : split(operands, ", ")) {
    OperandRule rule = read_rule(text, mnemonic);
    rule.space = nth_space(mnemonic, rule.kind == Kind::address || rule.kind == Kind::image ? addresses++ : 0);
    if (rule.presence != Presence::never) rules.push_back(std::move(rule));
  }
  return rules;
}

}  // namespace ptxemu::isa
