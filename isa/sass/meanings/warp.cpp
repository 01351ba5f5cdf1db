// Instructions through which a warp's lanes see each other.
//
// They have no member mask, and act on the lanes that run them together. A GPU keeps the groups that a WARPSYNC
// releases apart, where the emulator would merge them, so what follows a WARPSYNC takes its mask.
#include "isa/sass/meanings/common.h"
#include "isa/sass/meanings/meanings.h"

namespace ptxemu::isa::sass {
namespace {

void warpsync(Translation& t) {
  const bool is_collective = t.take("COLLECTIVE");
  t.take("EXCLUSIVE");
  const bool inverted = t.operands_left() != 0 && t.take_inversion();
  Value mask = t.take("ALL") ? ~0U : t.source();
  if (inverted) mask = mask.is_constant() ? ~mask.bits : t.compute("not.b32", {mask});
  if (is_collective) t.take_operand(ListedOperand::Kind::label);

  const bool is_whole_warp = mask.is_constant() && static_cast<std::uint32_t>(mask.bits) == ~0U;
  t.context().has_members = is_collective || (!is_whole_warp && !t.has_guard());
  if (t.context().has_members) t.emit("mov.b32", {Translation::state(State::members), mask});
  t.emit("bar.warp.sync", {mask});
}

void endcollective(Translation& t) { t.context().has_members = false; }

// Emits a step that PTX gives a member mask as its last operand.
void emit_for_members(Translation& t, std::string mnemonic, std::vector<Value> operands,
                      const std::optional<Value>& predicate_result = {}) {
  const bool has_members = t.context().has_members;
  if (has_members && t.has_guard()) Translation::unsupported("a guard is not emulated after a WARPSYNC of some lanes");
  operands.push_back(has_members ? Translation::state(State::members) : ~0U);
  Instruction& step = t.emit(std::move(mnemonic), std::move(operands), predicate_result);
  if (has_members) return;
  std::string text = step.mnemonic.text();
  step.mnemonic = Mnemonic(text.erase(text.find(".sync"), 5));
}

void shfl(Translation& t) {
  const Value in_range = t.result();
  emit_for_members(t, fmt::format("shfl.sync.{}.b32", t.take_one({"IDX", "UP", "DOWN", "BFLY"})),
                   {t.result(), t.source(), t.source(), t.source()}, in_range);
}

void vote(Translation& t) {
  const std::string mode = t.take("EQ") ? "uni" : t.take_one({"ANY", "ALL"});
  const Value ballot = t.next_is_predicate() ? Value::sink() : t.result();
  const Value outcome = t.result();
  const Value votes = t.predicate();
  if (!ballot.is_sink()) emit_for_members(t, "vote.sync.ballot.b32", {ballot, votes});
  if (!outcome.is_sink()) emit_for_members(t, fmt::format("vote.sync.{}.pred", mode), {outcome, votes});
}

void match(Translation& t) {
  const std::string mode = t.take_one({"ANY", "ALL"});
  const std::optional<Value> agree = mode == "all" ? std::optional(t.result()) : std::nullopt;
  emit_for_members(t, fmt::format("match.{}.sync.{}", mode, t.take("U64") ? "b64" : "b32"), {t.result(), t.source()},
                   agree);
}

void redux(Translation& t) {
  const std::string operation = t.take_one({"SUM", "MIN", "MAX", "MINABS", "MAXABS", "OR", "XOR"}, "and");
  const bool is_bitwise = !operation.starts_with('m') && operation != "sum";
  const std::string type = t.take_one({"S32", "F32"}, is_bitwise ? "b32" : "u32");
  emit_for_members(t,
                   fmt::format("redux.sync.{:.3}{}{}.{}", operation == "sum" ? "add" : operation,
                               operation.ends_with("abs") ? ".abs" : "", t.take_as("NAN", ".NaN"), type),
                   {t.result(), t.source()});
}

void elect(Translation& t) {
  const Value elected = t.result();
  const Value lane = t.result();
  if (!t.predicate().is(1)) Translation::unsupported("its last predicate is not emulated");
  emit_for_members(t, "elect.sync", {lane}, elected);
}

constexpr auto meanings = std::to_array<Meaning>({
    {"WARPSYNC", warpsync},
    {"ENDCOLLECTIVE", endcollective},
    {"SHFL", shfl},
    {"VOTE VOTEU", vote},
    {"MATCH", match},
    {"REDUX CREDUX", redux},
    {"ELECT", elect},
});

}  // namespace

Meanings warp_meanings() { return meanings; }

}  // namespace ptxemu::isa::sass
