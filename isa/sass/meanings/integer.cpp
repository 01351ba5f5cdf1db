// Integer arithmetic and comparison.
#include "isa/sass/meanings/common.h"
#include "isa/sass/meanings/meanings.h"

namespace ptxemu::isa::sass {
namespace {

// "-x" is "~x + 1" with one bit more, so that it carries even if x is 0.
struct Addend {
  Value value;
  bool minus = false;
  bool inverted = false;

  bool is_zero() const { return value.is(0) && !minus && !inverted; }
  Addend with(Value other) const { return {std::move(other), minus, inverted}; }
};

Addend take_addend(Translation& t) {
  const bool minus = t.take_minus();
  const bool inverted = t.take_inversion();
  return {t.source(), minus, inverted};
}

// The results of a sum. The carries say that at least 1, and at least 2, went out of it.
struct Sum {
  Value value;
  Value carry = Value::sink();
  Value second_carry = Value::sink();
  std::string_view bits = "32";
};

Sum take_sum(Translation& t) {
  return {.value = t.result(), .carry = t.optional_predicate_result(), .second_carry = t.optional_predicate_result()};
}

// The predicates that .X adds.
std::vector<Value> take_carries(Translation& t) {
  std::vector<Value> carries;
  const bool extended = t.take("X");
  while (extended && t.next_is_predicate()) {
    if (const Value carry = t.predicate(); !carry.is(0)) carries.push_back(carry);
  }
  return carries;
}

// Adds a chain of links, each of which takes one addend and one carry.
void emit_sum(Translation& t, const Sum& sum, std::vector<Addend> addends, std::vector<Value> carries) {
  std::erase_if(addends, [](const Addend& addend) { return addend.is_zero(); });
  std::ranges::stable_partition(addends, [](const Addend& addend) { return !addend.minus && !addend.inverted; });
  for (const Addend& addend : addends) {
    if (addend.minus) carries.emplace_back(true);
  }
  if (addends.empty() || addends.front().minus || addends.front().inverted) addends.insert(addends.begin(), Addend{});
  addends.resize(std::max(addends.size(), std::max<std::size_t>(carries.size(), 1) + 1));
  carries.resize(addends.size() - 1, false);

  const std::uint32_t words = sum.bits == "64" ? 2 : 1;
  const bool carries_out = !sum.carry.is_sink() || !sum.second_carry.is_sink();
  const bool is_one_link = addends.size() == 2 && sum.second_carry.is_sink();
  Value total = addends.front().value;
  Value any = false;
  Value several = false;
  for (std::size_t link = 1; link < addends.size(); ++link) {
    const Addend& addend = addends[link];
    const Value& carry_in = carries[addends.size() - 1 - link];
    const bool subtracts = addend.minus || addend.inverted;
    const Value next = link + 1 == addends.size() ? sum.value : t.temporary(words);
    if (!carries_out && carry_in.is(subtracts ? 1 : 0)) {
      t.emit(fmt::format("{}.u{}", subtracts ? "sub" : "add", sum.bits), {next, total, addend.value});
    } else {
      const Value carry_out = is_one_link || !carries_out ? sum.carry : t.temporary_predicate();
      t.emit(fmt::format("step.{}.u{}", subtracts ? "subc" : "addc", sum.bits),
             {next, carry_out, total, addend.value, carry_in});
      if (is_one_link) return;
      if (!sum.second_carry.is_sink()) several = connected(t, "or", several, connected(t, "and", any, carry_out));
      if (carries_out) any = connected(t, "or", any, carry_out);
    }
    total = next;
  }
  set_predicate(t, sum.carry, any);
  set_predicate(t, sum.second_carry, several);
}

template <std::size_t Count>
void add(Translation& t) {
  Sum sum = take_sum(t);
  if (t.take("64")) sum.bits = "64";
  std::vector<Addend> addends(Count);
  for (Addend& addend : addends) addend = take_addend(t);
  emit_sum(t, sum, std::move(addends), take_carries(t));
}

void viadd(Translation& t) {
  if (t.take("16x2")) {
    t.emit("add.u16x2", {t.result(), t.source(), t.source()});
    return;
  }
  t.take_any({"S32", "U32"});
  if (!t.take("ISAT")) return add<2>(t);
  const Value result = t.result();
  const Value a = t.source();
  const bool minus = t.take_minus();
  t.emit(minus ? "sub.sat.s32" : "add.sat.s32", {result, a, t.source()});
}

void imad(Translation& t) {
  // These only tell the reader what the constants make of it.
  t.take_any({"MOV", "SHL", "IADD"});
  const bool high = t.take("HI");
  const bool wide = high || t.take("WIDE");
  const std::string_view type = t.take("U32") ? "u32" : "s32";
  Sum sum = take_sum(t);
  const Value a = t.source();
  const Value b = t.source();
  const Addend c = take_addend(t);
  const std::vector<Value> carries = take_carries(t);
  const bool is_plain = !c.minus && !c.inverted && carries.empty() && sum.carry.is_sink();
  const std::string form = fmt::format(".{}.{}", wide ? "wide" : "lo", type);

  const Value result = sum.value;
  if (wide) sum.bits = "64";
  if (high) sum.value = t.temporary(2);
  if (is_plain && (a.is(0) || b.is(0))) {
    t.emit(fmt::format("mov.b{}", sum.bits), {sum.value, c.value});
  } else if (is_plain && c.is_zero()) {
    t.emit("mul" + form, {sum.value, a, b});
  } else if (is_plain && (wide || !b.is(1))) {
    t.emit("mad" + form, {sum.value, a, b, c.value});
  } else {
    const Value product = a.is(0) || b.is(0) ? 0 : b.is(1) && !wide ? a : t.compute("mul" + form, {a, b});
    emit_sum(t, sum, {{product}, c}, carries);
  }
  if (high) t.emit("mov.b32", {result, sum.value.word(1)});
}

// The high word of (high:low) << count.
Value high_word_of_shift(Translation& t, const Value& low, const Value& high, std::uint64_t count) {
  if (count == 0) return high;
  return high.is(0) ? t.compute("shr.u32", {low, 32 - count}) : t.compute("shf.l.wrap.b32", {low, high, count});
}

// A sign or an inversion applies after the shift.
void lea(Translation& t) {
  const bool high = t.take("HI");
  const bool extends = t.take("SX32");
  const Sum sum = take_sum(t);
  const Addend a = take_addend(t);
  const Addend b = take_addend(t);
  const Value upper = high && !extends ? t.source() : 0;
  const std::uint64_t count = t.integer() % 32;
  const std::vector<Value> carries = take_carries(t);

  if (!high && !a.minus && !a.inverted && !b.minus && !b.inverted && carries.empty() && sum.carry.is_sink()) {
    t.emit("mad.lo.u32", {sum.value, a.value, 1U << count, b.value});
    return;
  }
  const Value shifted = !high     ? t.compute("shl.b32", {a.value, count})
                        : extends ? t.compute("shr.s32", {a.value, count == 0 ? 31 : 32 - count})
                                  : high_word_of_shift(t, a.value, upper, count);
  emit_sum(t, sum, {a.with(shifted), b}, carries);
}

void isetp(Translation& t) {
  const std::string comparison = take_comparison(t);
  const std::string type = t.take_one({"U32", "S32", "U64", "S64"}, "s32");
  Outcomes outcomes(t);
  const Value a = t.source();
  const Value b = t.source();
  outcomes.with = t.predicate();
  const auto setp = [&](std::string_view test) { return fmt::format("setp.{}.{}", test, type); };
  if (!t.take("EX")) return outcomes.compare(t, setp(comparison), a, b);

  // These are the high words. Where they are equal, the outcome for the low words decides.
  const Value of_low_words = t.predicate();
  Value outcome;
  if (comparison == "eq" || comparison == "ne") {
    outcome = connected(t, comparison == "eq" ? "and" : "or", t.compute(setp(comparison), {a, b}), of_low_words);
  } else {
    const Value decided = t.compute(setp(comparison.starts_with('l') ? "lt" : "gt"), {a, b});
    outcome = connected(t, "or", decided, connected(t, "and", t.compute(setp("eq"), {a, b}), of_low_words));
  }
  outcomes.write(t, outcome, !outcome);
}

void emit_integer_extreme(Translation& t, const std::string& type, const Value& result, Value a, std::size_t others) {
  std::vector<Value> sources(others);
  for (Value& source : sources) source = t.source();
  const Value minimum = t.predicate();
  const std::string_view relu = t.take_as("RELU", ".relu");
  for (const Value& source : sources) {
    const bool is_last = &source == &sources.back();
    const Value next = is_last ? result : t.temporary();
    emit_extreme(t, fmt::format("{}.{}", is_last ? relu : "", type), next, {a, source}, minimum, type.ends_with("64"));
    a = next;
  }
}

std::string take_extreme_type(Translation& t) {
  return t.take_one({"U32", "S32", "U64", "S64", "U16x2", "S16x2"}, "s32");
}

template <std::size_t Count>
void minimum_or_maximum(Translation& t) {
  // Blackwell's form has predicates for which ptxas gives only these constants.
  const bool has_more_predicates = t.next_is_predicate();
  const auto take_predicate_results = [&] {
    while (t.next_is_predicate()) {
      if (!t.result().is_sink()) Translation::unsupported("its predicate results are not emulated");
    }
  };
  take_predicate_results();
  const Value result = t.result();
  take_predicate_results();
  emit_integer_extreme(t, take_extreme_type(t), result, t.source(), Count - 1);
  if (has_more_predicates && !t.optional_predicate(false).is(0))
    Translation::unsupported("its last predicate is not emulated");
}

void viaddmnmx(Translation& t) {
  const std::string type = take_extreme_type(t);
  const Value result = t.result();
  const Value sum = t.temporary();
  if (type.ends_with("x2")) {
    t.emit("add.u16x2", {sum, t.source(), t.source()});
  } else {
    emit_sum(t, {sum}, {take_addend(t), take_addend(t)}, {});
  }
  emit_integer_extreme(t, type, result, sum, 1);
}

void iabs(Translation& t) { t.emit("abs.s32", {t.result(), t.source()}); }

void vabsdiff(Translation& t) {
  t.emit("sad." + t.take_one({"U32", "S32"}, "s32"), {t.result(), t.source(), t.source(), t.source()});
}

void vabsdiff4(Translation& t) {
  const std::string_view type = t.take("U8") ? "u32" : "s32";
  t.emit(fmt::format("vabsdiff4.{0}.{0}.{0}{1}", type, t.take_as("ACC", ".add")),
         {t.result(), t.source(), t.source(), t.source()});
}

void idp(Translation& t) {
  const std::string name = t.take("4A") ? "dp4a" : t.take("2A") ? "dp2a." + t.take_one({"LO", "HI"}) : "";
  const std::string a = t.take_one({"U8", "S8", "U16", "S16"});
  const std::string b = t.take_one({"U8", "S8"});
  t.emit(fmt::format("{}.{:.1}32.{:.1}32", name, a, b), {t.result(), t.source(), t.source(), t.source()});
}

constexpr auto meanings = std::to_array<Meaning>({
    {"IADD3 UIADD3", add<3>},
    {"IADD", add<2>},
    {"VIADD UVIADD", viadd},
    {"IMAD UIMAD", imad},
    {"LEA ULEA", lea},
    {"ISETP UISETP", isetp},
    {"IMNMX UIMNMX VIMNMX UVIMNMX", minimum_or_maximum<2>},
    {"VIMNMX3", minimum_or_maximum<3>},
    {"VIADDMNMX", viaddmnmx},
    {"IABS UIABS", iabs},
    {"VABSDIFF", vabsdiff},
    {"VABSDIFF4", vabsdiff4},
    {"IDP", idp},
});

}  // namespace

Meanings integer_meanings() { return meanings; }

}  // namespace ptxemu::isa::sass
