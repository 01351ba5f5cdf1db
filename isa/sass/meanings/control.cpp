// Branches, calls, barriers and waits.
#include "isa/sass/meanings/common.h"
#include "isa/sass/meanings/meanings.h"

namespace ptxemu::isa::sass {
namespace {

using Kind = ListedOperand::Kind;

void nothing(Translation&) {}

Value take_label(Translation& t) { return t.label(t.take_operand(Kind::label).name); }

void emit_jump(Translation& t, const Value& target, const std::optional<Value>& condition) {
  t.emit("bra", {target});
  if (condition) t.guard_step(*condition);
  t.goes_to(ControlFlow::jump, {target.symbol});
  t.context().has_members = false;
}

// Whether the lanes that are here all pass the guard, and include those of the mask that have not exited.
Value is_converged(Translation& t) {
  const Value guard = t.take_guard();
  const Value passes = connected(t, "and", guard, t.optional_predicate(true));
  const bool inverted = t.take_inversion();
  const Value mask = t.next_is(Kind::label) ? ~0U : t.source();
  const Value missing = t.compute("lop3.b32", {mask, t.compute("step.live_lanes.b32", {}),
                                               t.compute("activemask.b32", {}), inverted ? 0x04 : 0x40});
  const Value is_whole = t.compute("setp.eq.u32", {missing, 0});
  return connected(t, "and", is_whole, passes.is_constant() ? passes : t.compute("vote.all.pred", {passes}));
}

// With .U, .DIV and .CONV, the lanes of a warp that are here stay together.
void bra(Translation& t) {
  std::optional<Value> condition;
  if (const std::string test = t.take_one({"DIV", "CONV"}); !test.empty()) {
    condition = test == "div" ? !is_converged(t) : is_converged(t);
  } else if (const bool together = t.take("U"); together || t.next_is_predicate()) {
    const bool is_uniform = !t.has_guard() && t.next_is_predicate() && t.peek().registers.front().place.is_uniform();
    const Value guard = t.take_guard();
    condition = connected(t, "and", guard, t.optional_predicate(true));
    const bool any = t.take("ANY");
    if (together && !is_uniform) condition = t.compute(any ? "vote.any.pred" : "vote.all.pred", {*condition});
  }
  emit_jump(t, take_label(t), condition);
}

// The target is the operands' sum, from the next instruction on.
void brx(Translation& t) {
  const Value distance = t.source();
  t.mention(distance, 2);
  const std::uint64_t origin =
      t.listed().offset + machine_instruction_size + (t.operands_left() != 0 ? t.integer() : 0);
  if (t.listed().targets.empty()) Translation::unsupported("the cubin does not list its targets");

  std::vector<BranchTable>& tables = t.context().function.branch_tables;
  BranchTable table{.name = fmt::format("targets_{}", tables.size())};
  for (const std::string_view target : t.listed().targets) table.targets.push_back(t.label(target).symbol.index);
  const Symbol symbol{Symbol::Kind::branch_table, static_cast<std::uint32_t>(tables.size())};
  tables.push_back(std::move(table));
  t.emit("step.branch.u32", {t.compute("add.u32", {distance, origin}), Value::of(symbol)});
  t.goes_to(ControlFlow::indirect_jump, {symbol});
}

Symbol function_symbol(FunctionId id) { return {Symbol::Kind::function, id}; }

void emit_call(Translation& t, const Value& address, const std::vector<Symbol>& callees) {
  t.emit("step.call.u64", {address});
  t.goes_to(ControlFlow::call, callees);
}

void call_through_register(Translation& t, bool relative) {
  const FunctionContext& context = t.context();
  const Value pointer = t.source();
  t.mention(pointer, 2);
  std::vector<Symbol> callees;
  if (!relative) {
    std::ranges::transform(context.addressed_functions, std::back_inserter(callees), function_symbol);
    return emit_call(t, pointer, callees);
  }
  const std::uint32_t origin = t.offset_of(t.take_operand(Kind::label).name);
  Value address = 0;
  for (const auto& [offset, id] : context.section_functions) {
    if (context.module.functions[id].is_kernel) continue;
    const Value is_it = t.compute("setp.eq.u32", {pointer, offset - origin});
    address = t.compute("selp.b64", {Value::of(callees.emplace_back(function_symbol(id))), address, is_it});
  }
  emit_call(t, address, callees);
}

// The caller has put the return address in a register. A call of a label in the same function is a mere jump.
void call(Translation& t) {
  t.require("NOINC");
  const bool relative = t.take("REL");
  if (!relative) t.require("ABS");
  if (t.next_is(Kind::reg)) return call_through_register(t, relative);

  const std::string_view name = t.take_operand(Kind::label).name;
  const auto callee = t.context().symbols.find(name);
  if (callee == t.context().symbols.end()) return emit_jump(t, t.label(name), std::nullopt);
  const Function& function = t.context().module.functions.at(callee->second.index);
  if (!function.is_defined && function.parameters.empty())
    Translation::unsupported(fmt::format("{} is defined in another module", name));
  emit_call(t, Value::of(callee->second), {callee->second});
}

void ret(Translation& t) {
  t.require("NODEC");
  const bool relative = t.take("REL");
  if (!relative) t.require("ABS");
  const Value address = t.source();
  t.mention(address, 2);
  const std::uint64_t origin = relative ? t.offset_of(t.take_operand(Kind::label).name) : t.integer();
  t.emit("step.return.u32", {origin == 0 ? address : t.compute("add.u32", {address, origin})}).control =
      ControlFlow::ret;
  t.context().has_members = false;
}

void lepc(Translation& t) {
  const Value result = t.result();
  t.emit("mov.b64",
         {result, t.operands_left() != 0 ? t.offset_of(t.take_operand(Kind::label).name) : t.listed().offset});
}

void exit(Translation& t) {
  t.take("KEEPREFCOUNT");
  const std::optional<Value> condition =
      t.next_is_predicate() ? std::optional(connected(t, "and", t.take_guard(), t.predicate())) : std::nullopt;
  t.emit("exit", {});
  if (condition) t.guard_step(*condition);
}

void bpt(Translation& t) {
  t.take_any({"TRAP", "INT"});
  if (t.operands_left() != 0) t.integer();
  t.emit("trap", {});
}

// Lanes meet wherever their paths join, which is no later than a convergence barrier asks, so these need no steps.
void convergence_barrier(Translation& t) {
  t.take_any({"RECONVERGENT", "RELIABLE"});
  t.optional_predicate(true);
  t.take_operand(Kind::name);
  if (t.next_is(Kind::label)) t.take_operand(Kind::label);
}

void bsync(Translation& t) {
  convergence_barrier(t);
  t.context().has_members = false;
}

// Saves or restores a convergence barrier.
void bmov(Translation& t) {
  t.require("32");
  t.take("CLEAR");
  if (t.next_is(Kind::reg)) t.emit("mov.b32", {t.result(), 0});
  if (!t.take_operand(Kind::name).name.starts_with('B')) Translation::unsupported("it names no barrier");
  if (t.operands_left() != 0) t.source();
}

void yield(Translation& t) { t.emit("step.yield", {}); }

void nanosleep(Translation& t) {
  t.take_any({"WARP", "SYNCS", "RAND"});
  t.emit("nanosleep.u32", {t.source()});
}

// If one register holds both operands, the count is in its upper half.
void bar(Translation& t) {
  t.take("DEFER_BLOCKING");
  const bool reduces = t.take("RED");
  const bool is_packed = t.operands_left() > 1 && t.next_is(Kind::reg) && t.peek(1).kind == Kind::reg &&
                         t.peek().registers.front().place == t.peek(1).registers.front().place;
  const Value id = t.source();
  Value threads = t.operands_left() != 0 && !t.next_is_predicate() ? t.source() : 0;
  if (is_packed) threads = shifted_down(t, threads, 16);
  std::vector<Value> operands{id.is_constant() ? id : t.compute("and.b32", {id, 0xf}), threads};
  if (!reduces) {
    t.emit(t.take("ARV") ? "barrier.arrive" : "barrier." + t.take_one({"SYNC"}), std::move(operands));
    return;
  }

  const std::string operation = t.take_one({"POPC", "AND", "OR"});
  const Value result = Translation::state(State::barrier_result);
  const Value vote = t.temporary_predicate();
  operands.insert(operands.begin(), operation == "popc" ? result : vote);
  operands.push_back(t.predicate());
  t.emit(fmt::format("barrier.red.{}.{}", operation, operation == "popc" ? "u32" : "pred"), std::move(operands));
  if (operation != "popc") t.emit("selp.b32", {result, 1, 0, vote});
}

void b2r(Translation& t) {
  t.require("RESULT");
  const Value result = Translation::state(State::barrier_result);
  t.emit("mov.b32", {t.result(), result});
  t.emit("setp.ne.u32", {t.optional_predicate_result(), result, 0});
}

// A fence before it is what makes it release.
void cluster_arrive(Translation& t) { t.emit("barrier.cluster.arrive.relaxed", {}); }
void cluster_wait(Translation& t) { t.emit("barrier.cluster.wait", {}); }
void launch_dependents(Translation& t) { t.emit("griddepcontrol.launch_dependents", {}); }
void wait_for_earlier_grid(Translation& t) { t.emit("griddepcontrol.wait", {}); }
void pmtrig(Translation& t) { t.integer(); }

// An attempt to get registers waits here until it succeeds.
void usetmaxreg(Translation& t) {
  t.require("CTAPOOL");
  const bool grows = t.take("TRY_ALLOC");
  if (grows) set_predicate(t, t.result(), true);
  if (!grows) t.require("DEALLOC");
  t.emit(fmt::format("setmaxnreg.{}.sync.aligned.u32", grows ? "inc" : "dec"), {t.integer()});
}

constexpr auto meanings = std::to_array<Meaning>({
    {"NOP ERRBAR CGAERRBAR", nothing},
    {"BRA", bra},
    {"BRX BRXU", brx},
    {"CALL", call},
    {"RET", ret},
    {"LEPC", lepc},
    {"EXIT", exit},
    {"BPT", bpt},
    {"BSSY BREAK", convergence_barrier},
    {"BSYNC", bsync},
    {"BMOV", bmov},
    {"YIELD", yield},
    {"NANOSLEEP", nanosleep},
    {"BAR", bar},
    {"B2R", b2r},
    {"UCGABAR_ARV", cluster_arrive},
    {"UCGABAR_WAIT", cluster_wait},
    {"PREEXIT", launch_dependents},
    {"ACQBULK", wait_for_earlier_grid},
    {"PMTRIG", pmtrig},
    {"USETMAXREG", usetmaxreg},
});

}  // namespace

Meanings control_meanings() { return meanings; }

}  // namespace ptxemu::isa::sass
