// The tensor cores. Fragments lie in consecutive registers, in PTX's layouts.
#include "isa/sass/meanings/common.h"
#include "isa/sass/meanings/meanings.h"

namespace ptxemu::isa::sass {
namespace {

using Kind = ListedOperand::Kind;

// "16816" and "16x8x16" are both m16n8k16.
std::string take_shape(Translation& t) {
  const auto is_shape = [](std::string_view word) {
    return std::isdigit(static_cast<unsigned char>(word.front())) != 0;
  };
  const auto found = std::ranges::find_if(t.untaken(), is_shape);
  if (found == t.untaken().end() || found->size() < 3) Translation::unsupported("it has no shape");
  std::string shape(*found);
  t.take(shape);
  if (shape.find('x') == std::string::npos)
    shape.insert(shape.starts_with("16") ? 3 : 2, "x").insert(shape.starts_with("16") ? 2 : 1, "x");
  shape[shape.find('x')] = 'n';
  shape[shape.rfind('x')] = 'k';
  return "m" + shape;
}

// The types of D, A and B.
struct ProductTypes {
  std::string sum;
  std::string a;
  std::string b;
  std::string operation;
};

ProductTypes take_types(Translation& t) {
  const auto take_factor = [&](std::string_view fallback) {
    return t.take_one({"BF16", "TF32", "E4M3", "E5M2", "S8", "U8", "S4", "U4"}, fallback);
  };
  switch (t.listed().mnemonic.front()) {
    case 'D': return {"f64", "f64", "f64", "." + take_rounding(t)};
    case 'B': t.require("POPC"); return {"s32", "b1", "b1", fmt::format(".{}.popc", t.take_one({"AND", "XOR"}))};
    case 'I': return {"s32", take_factor(""), take_factor(""), std::string(t.take_as("SAT", ".satfinite"))};
    default: {
      const std::string sum = t.take_one({"F32", "F16"});
      const std::string a = take_factor("f16");
      return {sum, a, take_factor(a), ""};
    }
  }
}

void mma(Translation& t) {
  const bool sparse = t.take("SP");
  const std::string shape = take_shape(t);
  const ProductTypes types = take_types(t);
  std::vector<Value> operands{t.result()};
  for (const std::string_view layout : {"ROW", "COL", ""}) {
    t.take_suffix(layout);
    operands.push_back(t.source());
  }
  if (sparse) operands.insert(operands.end(), {t.source(), t.integer()});
  t.emit(fmt::format("mma{0}.sync.aligned.{1}.row.col{2}.{3}.{4}.{5}.{3}", sparse ? ".sp" : "", shape, types.operation,
                     types.sum, types.a, types.b),
         std::move(operands));
}

void commit_if_asked(Translation& t) {
  if (t.take_name("gsb0")) t.emit("wgmma.commit_group.sync.aligned", {});
}

// gdesc[URn] stands for A's descriptor and then B's, even where A is in registers.
void warpgroup_product(Translation& t) {
  const bool sparse = t.take("SP");
  const std::string shape = take_shape(t);
  const ProductTypes types = take_types(t);
  const Value result = t.result();
  const bool a_in_registers = t.next_is(Kind::reg);
  bool negates_a = t.take_minus();
  const Value a = a_in_registers ? t.source() : 0;
  negates_a |= t.take_suffix("negA");
  const bool negates_b = t.take_suffix("negB");
  const bool transposes_a = t.take_suffix("tnspA");
  const bool transposes_b = t.take_suffix("tnspB");
  const std::optional<ListedRegister> listed = t.take_operand(Kind::address).descriptor;
  if (!listed) Translation::unsupported("it has no descriptors");
  const Value descriptors = t.value_of(*listed);
  const Value c = t.source();
  const Value adds_c = t.optional_predicate(true);

  // ptxas makes an empty group with a product that has no result.
  if (result.is_sink()) return commit_if_asked(t);

  const bool is_in_place = c.is_constant() || c.place == result.place;
  std::vector<Value> operands{result, a_in_registers ? a : descriptors, descriptors.word(2)};
  if (sparse) operands.insert(operands.end(), {t.source(), t.next_is(Kind::integer) ? t.integer() : 0});
  operands.push_back(c.is_constant() ? false : adds_c);
  if (types.sum != "s32") operands.insert(operands.end(), {negates_a ? -1 : 1, negates_b ? -1 : 1});
  if (types.a.ends_with("f16") && !a_in_registers) operands.emplace_back(transposes_a);
  if (types.a.ends_with("f16")) operands.emplace_back(transposes_b);
  if (a_in_registers) operands[1] = Value::list({a, a.word(1), a.word(2), a.word(3)});

  const std::uint32_t columns = std::stoi(shape.substr(shape.find('n') + 1));
  const std::uint32_t words = columns / (types.sum == "f16" ? 4 : 2);
  t.mention(c, words);
  for (std::uint32_t word = 0; !is_in_place && word < words; ++word)
    t.emit("mov.b32", {result.word(word), c.word(word)});
  t.emit(fmt::format("wgmma.mma_async{}.sync.aligned.{}.{}.{}.{}{}", sparse ? ".sp" : "", shape, types.sum, types.a,
                     types.b, types.operation),
         std::move(operands));
  commit_if_asked(t);
}

void warpgroup(Translation& t) {
  if (t.take("ARRIVE")) {
    t.emit("wgmma.fence.sync.aligned", {});
    return;
  }
  t.require("DEPBAR");
  t.require("LE");
  t.take_name("gsb0");
  t.emit("wgmma.wait_group.sync.aligned", {t.integer()});
}

std::string take_matrices(Translation& t) {
  t.require("16");
  const std::string layout = t.take_one({"M88", "MT88"});
  if (layout.empty()) Translation::unsupported("its shape is not emulated");
  return fmt::format("sync.aligned.m8n8.x{}{}.shared.b16", t.take_one({"2", "4"}, "1"),
                     layout == "mt88" ? ".trans" : "");
}

void ldsm(Translation& t) { t.emit("ldmatrix." + take_matrices(t), {t.result(), offset_address(t)}); }
void stsm(Translation& t) { t.emit("stmatrix." + take_matrices(t), {offset_address(t), t.source()}); }

void movm(Translation& t) {
  t.require("16");
  t.require("MT88");
  t.emit("movmatrix.sync.aligned.m8n8.trans.b16", {t.result(), t.source()});
}

constexpr auto meanings = std::to_array<Meaning>({
    {"HMMA IMMA BMMA DMMA QMMA", mma},
    {"HGMMA IGMMA BGMMA QGMMA", warpgroup_product},
    {"WARPGROUP", warpgroup},
    {"LDSM", ldsm},
    {"STSM", stsm},
    {"MOVM", movm},
});

}  // namespace

Meanings matrix_meanings() { return meanings; }

}  // namespace ptxemu::isa::sass
