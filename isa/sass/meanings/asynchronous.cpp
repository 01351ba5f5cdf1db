// Asynchronous copies, bulk copies and mbarriers.
#include "isa/sass/meanings/common.h"
#include "isa/sass/meanings/meanings.h"

namespace ptxemu::isa::sass {
namespace {

using Kind = ListedOperand::Kind;

constexpr std::string_view completes = "mbarrier::complete_tx::bytes";

void ldgsts(Translation& t) {
  t.take_any({"E", "BYPASS", "LTC64B", "LTC128B", "LTC256B", "EF", "EL", "NA"});
  const auto size = t.take_choice<std::uint32_t>({{"32", 4}, {"64", 8}, {"128", 16}}, 4);
  const Value to = offset_address(t);
  const Value from = global_address(t);
  const Value reads = t.optional_predicate(true);
  const std::string mnemonic = "cp.async.ca.shared.global";
  if (!t.take("ZFILL")) {
    t.emit(mnemonic, {to, from, size, reads.is_constant() ? Value(size * reads.bits) : !reads});
    return;
  }
  // The bits of the address below its alignment count the bytes to fill with zeros.
  const Value marked = t.compute("add.u64", {from.elements.front(), from.bits});
  const Value kept = t.compute("sub.u32", {size, t.compute("and.b32", {marked, size - 1})});
  t.emit(mnemonic, {to, Value::address(t.compute("and.b64", {marked, ~std::uint64_t{size - 1}}), 2), size,
                    t.compute("selp.b32", {kept, 0, reads})});
}

void ldgdepbar(Translation& t) { t.emit("cp.async.commit_group", {}); }
void utmacmdflush(Translation& t) { t.emit("cp.async.bulk.commit_group", {}); }

// It waits for a scoreboard, which counts groups of either kind of copy. Everything else completes at once here.
void depbar(Translation& t) {
  t.take_any({"LE", "ALL"});
  std::uint64_t pending = 0;
  while (t.operands_left() != 0) {
    if (t.next_is(Kind::integer)) {
      pending = t.integer();
    } else {
      t.take_operand(Kind::name);
    }
  }
  if (t.context().has_opcode("LDGDEPBAR")) t.emit("cp.async.wait_group", {pending});
  if (t.context().has_opcode("UTMACMDFLUSH")) t.emit("cp.async.bulk.wait_group", {pending});
}

// An arrival, or one byte of a transaction, for when the thread's copies have ended.
void arrives(Translation& t) {
  t.require("LDGSTSBAR");
  t.require("64");
  const Value barrier = offset_address(t);
  if (t.take("ARVCNT")) {
    t.emit("cp.async.mbarrier.arrive.noinc.shared.b64", {barrier});
  } else if (t.take("TRANSCNT")) {
    t.emit("cp.async.mbarrier.arrive.shared.b64", {barrier});
    t.emit("mbarrier.complete_tx.shared.b64", {barrier, 1});
  } else {
    t.emit("cp.async.wait_all", {});
    emit_arrival(t, Value::sink(), barrier);
  }
}

// Bits 1 to 20 of the word are the negated count.
void initialize_mbarrier(Translation& t) {
  t.require("64");
  const Value guard = one_lane(t);
  if (!t.result().is_sink()) Translation::unsupported("its result is not emulated");
  const Value barrier = offset_address(t);
  const Value word = t.source();
  t.mention(word, 2);
  t.emit("mbarrier.init.shared.b64", {barrier, t.compute("sub.u32", {1 << 20, t.compute("bfe.u32", {word, 1, 20})})});
  t.guard_step(guard);
}

// AxTy gives the arrivals and the bytes to expect, where R is the operand, and X its negation.
void arrive_at_mbarrier(Translation& t) {
  t.require("TRANS64");
  // With .TMASK, the low word lists the lanes that share the state, and here none do.
  t.take("TMASK");
  const std::string counts = t.take_one({"A1TR", "A1T0", "ART0", "A0TR", "A0TX", "A0T1"}, "a1tr");
  const std::string_view space = t.take("RED") ? "shared::cluster" : "shared";
  const Value result = t.result();
  const Value barrier = offset_address(t);
  const Value operand = t.source();
  if (counts.starts_with("a0") && result.is_sink()) {
    t.emit(fmt::format("mbarrier.{}_tx.{}.b64", counts == "a0tx" ? "complete" : "expect", space),
           {barrier, counts == "a0t1" ? 1 : operand});
    return;
  }
  if (counts.starts_with("a0")) Translation::unsupported("its result is not emulated");
  const Value state = t.compute(fmt::format("mbarrier.arrive{}{}.{}.b64", t.take_as("OPTOUT", "_drop"),
                                            counts == "a1tr" ? ".expect_tx" : "", space),
                                {barrier, counts == "a1t0" ? 1 : operand});
  if (!result.is_sink()) t.emit("and.b64", {result, state, ~std::uint64_t{0} << 43});
}

void syncs(Translation& t) {
  if (t.take("EXCH")) return initialize_mbarrier(t);
  if (t.take("ARRIVE")) return arrive_at_mbarrier(t);
  if (t.take("CCTL")) {
    if (t.take("IV")) t.emit("mbarrier.inval.shared.b64", {offset_address(t)});
    t.take("IVALL");
    return;
  }
  t.require("PHASECHK");
  t.require("TRANS64");
  t.take("TRYWAIT");
  t.emit("mbarrier.test_wait.parity.shared.b64", {t.result(), offset_address(t), shifted_down(t, t.source(), 31)});
}

void take_cache_policy(Translation& t) {
  if (t.next_is(Kind::address)) global_address(t);
}

std::string take_reduction(Translation& t) {
  const std::string operation = t.take_one({"ADD", "MIN", "MAX", "INC", "DEC", "AND", "OR", "XOR"});
  std::string type = t.take_one({"U32", "S32", "U64", "S64", "F16", "BF16", "F32", "F64"}, "u32");
  t.take_any({"RN", "FTZ"});
  if (operation == "and" || operation == "or" || operation == "xor") type.front() = 'b';
  return fmt::format(".{}{}.{}", operation, operation == "add" && type.ends_with("f16") ? ".noftz" : "", type);
}

// A shared destination is followed by its mbarrier. The size counts 16 bytes, below any mask of blocks.
template <bool Reduces>
void bulk_copy(Translation& t) {
  const Value guard = one_lane(t);
  const bool to_global = t.take_one({"G", "S"}) == "g";
  const bool from_global = t.take_one({"G", "S"}) == "g";
  const std::string_view multicast = t.take_as("MULTICAST", ".multicast::cluster");
  const Value to = register_group(t);
  const Value from = register_group(t);
  const Value size = t.source();
  take_cache_policy(t);

  std::vector<Value> operands{Value::address(to, to_global ? 2 : 1), Value::address(from, from_global ? 2 : 1),
                              t.compute("shl.b32", {t.compute("and.b32", {size, 0xffff}), 4})};
  if (!to_global) operands.push_back(Value::address(to.word(1), 1));
  if (!multicast.empty()) operands.push_back(shifted_down(t, size, 16));
  t.emit(fmt::format("cp{}.async.bulk.{}.{}.{}{}{}", Reduces ? ".reduce" : "", to_global ? "global" : "shared::cluster",
                     from_global ? "global" : "shared::cta", to_global ? "bulk_group" : completes, multicast,
                     Reduces ? take_reduction(t) : ""),
         std::move(operands));
  t.guard_step(guard);
}

// The registers hold the shared address, the mbarrier of a load, and then the coordinates.
template <bool Loads>
void tensor_copy(Translation& t) {
  const Value guard = one_lane(t);
  const std::string rank = t.take_one({"1D", "2D", "3D", "4D", "5D"}, "0");
  const Value group = register_group(t);
  std::vector<Value> coordinates(rank.front() - '0');
  for (std::uint32_t i = 0; i < coordinates.size(); ++i) coordinates[i] = group.word((Loads ? 2 : 1) + i);
  const Value box = Value::address(register_group(t), 2, 0, std::move(coordinates));

  if constexpr (Loads) {
    std::vector<Value> operands{Value::address(group, 1), box, Value::address(group.word(1), 1)};
    const std::string_view multicast = t.take_as("MULTICAST", ".multicast::cluster");
    if (!multicast.empty()) operands.push_back(shifted_down(t, t.source(), 16));
    t.emit(fmt::format("cp.async.bulk.tensor.{}.shared::cluster.global.{}{}", rank, completes, multicast),
           std::move(operands));
  } else {
    const std::string operation = t.take_one({"ADD", "MIN", "MAX", "INC", "DEC", "AND", "OR", "XOR"});
    t.emit(fmt::format("cp{}.async.bulk.tensor.{}.global.shared::cta{}.bulk_group", operation.empty() ? "" : ".reduce",
                       rank, operation.empty() ? "" : "." + operation),
           {box, Value::address(group, 1)});
  }
  t.guard_step(guard);
  take_cache_policy(t);
}

void prefetch(Translation& t) {
  t.take_any({"L2", "1D", "2D", "3D", "4D", "5D"});
  while (t.operands_left() != 0) t.next_is(Kind::address) ? global_address(t) : t.source();
}

void utmacctl(Translation& t) {
  const Value map = global_address(t);
  if (t.take("IV")) t.emit("fence.proxy.tensormap::generic.acquire.gpu", {map, 128});
  t.take("PF");
}

// The pair holds the shared address and the mbarrier.
template <bool Reduces>
void store_async(Translation& t) {
  const Value pair = register_group(t);
  const auto data = [&] { return t.take_choice<std::string_view>({{"64", "v2.b32"}, {"128", "v4.b32"}}, "b32"); };
  t.emit(Reduces ? fmt::format("red.async.relaxed.cluster.shared::cluster.{}{}", completes, take_reduction(t))
                 : fmt::format("st.async.shared::cluster.{}.{}", completes, data()),
         {Value::address(pair, 1), t.source(), Value::address(pair.word(1), 1)});
}

void fence(Translation& t) {
  t.require("VIEW");
  t.require("ASYNC");
  t.emit(fmt::format("fence.proxy.async{}", t.take("S") ? ".shared::cluster" : t.take_as("G", ".global")), {});
}

constexpr auto meanings = std::to_array<Meaning>({
    {"LDGSTS", ldgsts},
    {"LDGDEPBAR", ldgdepbar},
    {"DEPBAR", depbar},
    {"ARRIVES", arrives},
    {"SYNCS", syncs},
    {"UBLKCP", bulk_copy<false>},
    {"UBLKRED", bulk_copy<true>},
    {"UTMALDG", tensor_copy<true>},
    {"UTMASTG UTMAREDG", tensor_copy<false>},
    {"UBLKPF UTMAPF", prefetch},
    {"UTMACCTL", utmacctl},
    {"UTMACMDFLUSH", utmacmdflush},
    {"STAS", store_async<false>},
    {"REDAS", store_async<true>},
    {"FENCE", fence},
});

}  // namespace

Meanings asynchronous_meanings() { return meanings; }

}  // namespace ptxemu::isa::sass
