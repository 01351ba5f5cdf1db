// Loads, stores, atomics and fences.
#include "isa/sass/driver_constants.h"
#include "isa/sass/meanings/common.h"
#include "isa/sass/meanings/meanings.h"

namespace ptxemu::isa::sass {
namespace {

std::string take_data(Translation& t) {
  return std::string(t.take_choice<std::string_view>(
      {{"U8", "u8"}, {"S8", "s8"}, {"U16", "u16"}, {"S16", "s16"}, {"32", "b32"}, {"64", "b64"}, {"128", "v4.b32"}},
      "b32"));
}

// Returns "relaxed.gpu" or the like for a strong access.
std::string take_order(Translation& t) {
  t.take_any({"E", "U", "EF", "EN", "EL", "LU", "EU", "NA", "LTC64B", "LTC128B", "LTC256B", "ENL2", "EFL2", "ELL2",
              "PRIVATE"});
  const bool strong = t.take("STRONG") || t.take("MMIO");
  const auto scope =
      t.take_choice<std::string_view>({{"CTA", "cta"}, {"SM", "cta"}, {"GPU", "gpu"}, {"SYS", "sys"}}, "gpu");
  return strong ? fmt::format(".relaxed.{}", scope) : "";
}

template <Space In>
std::string space_modifier() {
  return In == Space::generic ? "" : fmt::format(".{}", name_of(In));
}

template <Space In>
Value address_in(Translation& t) {
  return In == Space::shared || In == Space::local ? offset_address(t) : global_address(t);
}

// A 256-bit access names two groups of registers, in each of which the words that its mask picks are packed.
Value eight_words(const Value& low, const Value& high, std::uint64_t mask) {
  std::vector<Value> words;
  for (const Value& group : {low, high}) {
    for (std::uint32_t word = 0, packed = 0; word < 4; ++word, mask >>= 1)
      words.push_back((mask & 1) == 0 ? Value::sink() : group.word(packed++));
  }
  return Value::list(std::move(words));
}

template <Space In>
void load(Translation& t) {
  const std::string order = take_order(t);
  const std::string_view non_coherent = t.take_as("CONSTANT", In == Space::global ? ".nc" : "");
  const std::string mnemonic = fmt::format("ld{}{}{}.", order, space_modifier<In>(), non_coherent);
  if (!t.take("256")) {
    t.emit(mnemonic + take_data(t), {t.result(), address_in<In>(t)});
    return;
  }
  const Value high = t.result();
  const Value low = t.result();
  const Value address = address_in<In>(t);
  t.emit(mnemonic + "v8.b32", {eight_words(low, high, t.operands_left() != 0 ? t.integer() : 0xff), address});
}

template <Space In>
void store(Translation& t) {
  const std::string mnemonic = fmt::format("st{}{}.", take_order(t), space_modifier<In>());
  const Value address = address_in<In>(t);
  const Value data = t.source();
  if (!t.take("256")) {
    t.emit(mnemonic + take_data(t), {address, data});
    return;
  }
  const Value high = t.source();
  t.emit(mnemonic + "v8.b32", {address, eight_words(data, high, t.operands_left() != 0 ? t.integer() : 0xff)});
}

void load_constant(Translation& t) {
  const std::string data = take_data(t);
  const Value result = t.result();
  const ListedOperand& constant = t.take_operand(ListedOperand::Kind::constant);
  if (constant.bank >= constant_banks || constant.registers.size() > 1)
    Translation::unsupported("its bank is not emulated");
  const Value index = constant.registers.empty() ? 0 : t.value_of(constant.registers.front());
  if (!index.is_constant()) {
    t.emit("ld.param." + data, {result, Value::address(index, 1, bank_address(constant.bank) + constant.integer)});
  } else {
    t.emit((data.starts_with('u') || data.starts_with('s') ? "cvt.s32." : "mov.") + data,
           {result, t.bank_word(constant)});
  }
}

// The type of an atomic, in PTX's words.
std::string take_atomic_type(Translation& t, const std::string& operation) {
  t.take_any({"RN", "FTZ"});
  const bool is_bitwise = operation == "and" || operation == "or" || operation == "xor" || operation == "exch";
  std::string type = t.take_one({"32", "64", "128", "S32", "S64", "F32", "F64", "F32x2", "F32x4", "F16x2", "F16x4",
                                 "F16x8", "BF16x2", "BF16x4", "BF16x8"},
                                "32");
  if (std::isdigit(static_cast<unsigned char>(type.front())) != 0) return (is_bitwise ? "b" : "u") + type;
  if (is_bitwise) return "b" + type.substr(1);
  if (type == "s64" && operation == "add") return "u64";
  const std::size_t cross = type.find('x');
  if (cross == std::string::npos) return type;
  const int count = type.back() - '0';
  if (type.starts_with("f32")) return fmt::format("v{}.f32", count);
  return fmt::format("noftz.{}{}x2",
                     count == 2 && operation == "add" ? ""
                     : count == 2                     ? "v2."
                                                      : fmt::format("v{}.", count / 2),
                     type.substr(0, cross));
}

std::string take_operation(Translation& t) {
  return t.take_one({"ADD", "MIN", "MAX", "INC", "DEC", "AND", "OR", "XOR", "EXCH"});
}

// PTX has no minimum or maximum of one packed pair, so that is taken apart.
void emit_atomic(Translation& t, const std::string& prefix, const std::optional<Value>& result, const Value& address) {
  const std::string operation = take_operation(t);
  std::string type = take_atomic_type(t, operation);
  const bool is_one_pair = type.find("v2.") != std::string::npos && type.ends_with("16x2") &&
                           t.listed().mnemonic.find("16x2") != std::string_view::npos;
  const Value data = t.source();
  std::vector<Value> operands{address, is_one_pair ? Value::list({data, shifted_down(t, data, 16)}) : data};
  if (is_one_pair) type.resize(type.size() - 2);
  const Value halves = t.temporary(2);
  if (result) operands.insert(operands.begin(), is_one_pair ? halves : *result);
  t.emit(fmt::format("{}{}.{}.{}", result ? "atom" : "red", prefix, operation, type), std::move(operands));
  if (result && is_one_pair) t.emit("prmt.b32", {*result, halves, halves.word(1), 0x5410});
}

// .CAST returns whether it swapped, in place of the old value.
void emit_swap(Translation& t, const std::string& prefix, const Value& result, const Value& address, bool tests) {
  t.take("SPIN");
  const std::string type = "b" + t.take_one({"64", "128"}, "32");
  const Value expected = t.source();
  const Value old = tests ? t.temporary(2) : result;
  t.emit(fmt::format("atom{}.cas.{}", prefix, type), {old, address, expected, t.source()});
  if (!tests || result.is_sink()) return;
  const Value swapped = t.compute("setp.eq." + type, {old, expected});
  if (result.place.is_predicate()) return set_predicate(t, result, swapped);
  t.emit(type == "b32" ? "selp.b32" : "selp.b64", {result, 1, 0, swapped});
}

template <Space In>
void atomic(Translation& t) {
  const std::string prefix = In == Space::shared ? ".cta.shared" : take_order(t) + space_modifier<In>();
  // Whether the address was one for which the instruction works. Here all are.
  const Value worked = In == Space::shared ? Value::sink() : t.result();
  const Value result = t.result();
  const Value address = address_in<In>(t);
  if (const bool tests = t.take("CAST"); tests || t.take("CAS")) {
    emit_swap(t, prefix, result, address, tests);
  } else if (In == Space::shared && t.take("POPC")) {
    t.require("INC");
    t.take("32");
    t.emit(fmt::format("atom{}.add.u32", prefix), {result, address, 1});
  } else if (In == Space::shared && t.take("ARRIVE")) {
    t.require("64");
    emit_arrival(t, result, address);
  } else {
    emit_atomic(t, prefix, result, address);
  }
  set_predicate(t, worked, true);
}

void reduction(Translation& t) {
  const std::string prefix = take_order(t) + ".global";
  emit_atomic(t, prefix, std::nullopt, global_address(t));
}

// .S is the block's own shared memory, and .D that of any in its cluster.
void qspc(Translation& t) {
  t.take("E");
  const std::string space = t.take_one({"G", "L", "S", "D"});
  const Value inside = t.result();
  if (!t.result().is_sink()) Translation::unsupported("its offset is not emulated");
  const Value address = global_address(t);
  const Value pointer =
      address.bits == 0 ? address.elements.front() : t.compute("add.u64", {address.elements.front(), address.bits});
  t.mention(address.elements.front(), 2);
  const auto is_in = [&](std::uint64_t window) { return t.compute("setp.eq.u32", {pointer.word(1), window >> 32}); };

  Value outcome = is_in(space == "l" ? local_window_base : shared_window_base);
  if (space == "g") outcome = !connected(t, "or", outcome, is_in(local_window_base));
  if (space == "s") {
    const Value rank = shifted_down(t, pointer, offset_bits);
    outcome = connected(t, "and", outcome, t.compute("setp.eq.u32", {rank, SpecialRegister{Special::cluster_ctarank}}));
  }
  set_predicate(t, inside, outcome);
}

void membar(Translation& t) {
  const std::string order = t.take("ALL") ? "acq_rel" : t.take_one({"SC"});
  const auto scope = t.take_choice<std::string_view>(
      {{"CTA", "cta"}, {"SM", "cta"}, {"GPU", "gpu"}, {"VC", "gpu"}, {"SYS", "sys"}}, "");
  t.emit(fmt::format("fence.{}.{}", order, scope), {});
}

// Caches are not emulated. Emptying the L1 cache is what makes the loads before it acquire.
void cctl(Translation& t) {
  if (t.take("IVALL")) {
    t.emit("fence.acquire.gpu", {});
    return;
  }
  t.take_any({"E", "PF1", "PF2", "DML2", "RML2", "IV"});
  t.mention(global_address(t).elements.front(), 2);
}

constexpr auto meanings = std::to_array<Meaning>({
    {"LD", load<Space::generic>},
    {"LDG", load<Space::global>},
    {"LDS", load<Space::shared>},
    {"LDL", load<Space::local>},
    {"LDC ULDC LDCU", load_constant},
    {"ST", store<Space::generic>},
    {"STG", store<Space::global>},
    {"STS", store<Space::shared>},
    {"STL", store<Space::local>},
    {"ATOM", atomic<Space::generic>},
    {"ATOMG", atomic<Space::global>},
    {"ATOMS", atomic<Space::shared>},
    {"RED REDG", reduction},
    {"QSPC", qspc},
    {"MEMBAR", membar},
    {"CCTL", cctl},
});

}  // namespace

Meanings memory_meanings() { return meanings; }

}  // namespace ptxemu::isa::sass
