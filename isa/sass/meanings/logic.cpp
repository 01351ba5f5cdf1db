// Logic, shifts and bit fields.
#include "isa/sass/meanings/common.h"
#include "isa/sass/meanings/meanings.h"

namespace ptxemu::isa::sass {
namespace {

Value bits_source(Translation& t) {
  const bool inverted = t.take_inversion();
  const Value value = t.source();
  return inverted ? t.compute("not.b32", {value}) : value;
}

// The commonest tables have a cheaper step.
void emit_table(Translation& t, const Value& result, const Value& a, const Value& b, const Value& c,
                std::uint64_t table) {
  const std::string_view name = table == 0xc0 ? "and.b32" : table == 0xfc ? "or.b32" : table == 0x3c ? "xor.b32" : "";
  if (name.empty()) {
    t.emit("lop3.b32", {result, a, b, c, table});
  } else {
    t.emit(std::string(name), {result, a, b});
  }
}

void lop3(Translation& t) {
  t.require("LUT");
  const Value nonzero = t.optional_predicate_result();
  const Value result = t.readable(t.result());
  const Value a = t.source();
  const Value b = t.source();
  const Value c = t.source();
  emit_table(t, result, a, b, c, t.integer());
  const std::string_view connective = t.take("PAND") ? "and" : "or";
  const Value with = t.optional_predicate(false);
  if (nonzero.is_sink()) return;
  if (with.is(connective == "and" ? 1 : 0)) {
    t.emit("setp.ne.u32", {nonzero, result, 0});
  } else {
    t.emit(fmt::format("setp.ne.{}.u32", connective), {nonzero, result, 0, with});
  }
}

// The first input picks between the table's halves.
Value looked_up(Translation& t, std::span<const Value> inputs, std::uint64_t table) {
  if (inputs.empty()) return table & 1;
  const std::uint32_t half = 1U << (inputs.size() - 1);
  const std::uint64_t all = (1U << half) - 1;
  const std::uint64_t if_false = table & all;
  const std::uint64_t if_true = table >> half & all;
  const Value& input = inputs.front();
  const auto rest = [&](std::uint64_t part) { return looked_up(t, inputs.subspan(1), part); };
  if (if_false == if_true || input.is_constant()) return rest(input.is(0) ? if_false : if_true);
  if (if_false == (if_true ^ all)) return connected(t, "xor", input, rest(if_false));
  if (if_true == all) return connected(t, "or", input, rest(if_false));
  if (if_false == all) return connected(t, "or", !input, rest(if_true));
  const Value first = connected(t, "and", input, rest(if_true));
  return connected(t, "or", first, connected(t, "and", !input, rest(if_false)));
}

void plop3(Translation& t) {
  t.require("LUT");
  const std::array results{t.result(), t.result()};
  std::array<Value, 3> inputs;
  for (Value& input : inputs) input = t.take_suffix("SIGN") ? t.compute("setp.lt.s32", {t.source(), 0}) : t.predicate();
  for (const Value& result : results) {
    const std::uint64_t table = t.integer();
    if (!result.is_sink()) set_predicate(t, result, looked_up(t, inputs, table));
  }
}

// Shifts the pair high:low, and takes one of its words. The type says how far it can shift, and whether it has a sign.
void shf(Translation& t) {
  const bool left = t.take("L");
  if (!left) t.require("R");
  const bool wraps = t.take("W");
  const bool upper = t.take("HI");
  const std::string type = t.take_one({"U32", "S32", "U64", "S64"});
  const Value result = t.result();
  const Value low = t.source();
  Value count = t.source();
  const Value high = t.source();

  const std::uint32_t width = type.ends_with("64") ? 64 : 32;
  const bool is_narrow = width == 32 || (count.is_constant() && count.bits < 32);
  if (is_narrow && left == upper) {
    t.emit(fmt::format("shf.{}.{}.b32", left ? "l" : "r", wraps ? "wrap" : "clamp"), {result, low, high, count});
    return;
  }
  if (wraps) count = count.is_constant() ? count.bits % width : t.compute("and.b32", {count, width - 1});
  const std::string shift = left ? "shl.b" : type.starts_with('s') ? "shr.s" : "shr.u";
  if (left != upper) {
    t.emit(shift + "32", {result, left ? low : high, count});
  } else {
    const Value pair = t.compute("mov.b64", {Value::list({low, high})});
    t.emit("mov.b32", {result, t.compute(shift + "64", {pair, count}).word(upper ? 1 : 0)});
  }
}

void prmt(Translation& t) {
  const std::string mode = t.take_one({"F4E", "B4E", "RC8", "RC16", "ECL", "ECR"});
  const Value result = t.result();
  const Value a = t.source();
  const Value selector = t.source();
  t.emit(mode.empty() ? "prmt.b32" : "prmt.b32." + mode, {result, a, t.source(), selector});
}

std::string_view take_excess(Translation& t) { return t.take("W") ? "wrap" : "clamp"; }

void bmsk(Translation& t) { t.emit(fmt::format("bmsk.{}.b32", take_excess(t)), {t.result(), t.source(), t.source()}); }

void sgxt(Translation& t) {
  t.emit(fmt::format("szext.{}.{}", take_excess(t), t.take_one({"U32"}, "s32")), {t.result(), t.source(), t.source()});
}

void flo(Translation& t) {
  t.emit(fmt::format("bfind{}.{}", t.take_as("SH", ".shiftamt"), t.take_one({"U32"}, "s32")),
         {t.result(), bits_source(t)});
}

void popc(Translation& t) { t.emit("popc.b32", {t.result(), bits_source(t)}); }
void brev(Translation& t) { t.emit("brev.b32", {t.result(), t.source()}); }

constexpr auto meanings = std::to_array<Meaning>({
    {"LOP3 ULOP3", lop3},
    {"PLOP3 UPLOP3", plop3},
    {"SHF USHF", shf},
    {"PRMT UPRMT", prmt},
    {"BMSK UBMSK", bmsk},
    {"SGXT USGXT", sgxt},
    {"FLO UFLO", flo},
    {"POPC UPOPC", popc},
    {"BREV UBREV", brev},
});

}  // namespace

Meanings logic_meanings() { return meanings; }

}  // namespace ptxemu::isa::sass
