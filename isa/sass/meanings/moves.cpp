// Moves between the kinds of register.
#include "isa/sass/driver_constants.h"
#include "isa/sass/meanings/common.h"
#include "isa/sass/meanings/meanings.h"

namespace ptxemu::isa::sass {
namespace {

using Kind = ListedOperand::Kind;

void mov(Translation& t) { t.emit(t.take("64") ? "mov.b64" : "mov.b32", {t.result(), t.source()}); }

void sel(Translation& t) {
  t.emit(t.take("64") ? "selp.b64" : "selp.b32", {t.result(), t.source(), t.source(), t.predicate()});
}

Value special_named(Translation& t, std::string_view name, std::uint8_t axis) {
  using enum Special;
  static const std::map<std::string_view, Special> plain{
      {"SR_TID", tid},
      {"SR_CTAID", ctaid},
      {"SR_LANEID", laneid},
      {"SR_EQMASK", lanemask_eq},
      {"SR_LTMASK", lanemask_lt},
      {"SR_LEMASK", lanemask_le},
      {"SR_GTMASK", lanemask_gt},
      {"SR_GEMASK", lanemask_ge},
      {"SR_CgaCtaId", cluster_ctarank},
      {"SR_VIRTUALSMID", smid},
      {"SR_SMEMSZ", aggr_smem_size},
      {"SR_CLOCKLO", clock},
      {"SR_CLOCKHI", clock_hi},
      {"SR_GLOBALTIMERLO", globaltimer_lo},
      {"SR_GLOBALTIMERHI", globaltimer_hi},
  };
  if (plain.contains(name)) return SpecialRegister{plain.at(name), axis};
  if (name == "SR_SWINHI") return shared_window_base >> 32;
  if (name == "SR_VIRTID") return t.compute("mad.lo.u32", {SpecialRegister{warpid}, 256, SpecialRegister{laneid}});
  if (name == "SR_VIRTCFG") return t.compute("mad.lo.u32", {SpecialRegister{nwarpid}, 256, warp_size});
  // SR_CgaSize picks one of several copies of the driver's constants, and here there is one.
  if (name == "SRZ" || name == "SR_LMEMHIOFF" || name == "SR_CgaSize" || name.starts_with("SR_PM")) return 0;
  Translation::unsupported(fmt::format("{} is not emulated", name));
}

void s2r(Translation& t) {
  const Value result = t.result();
  const std::uint8_t axis = t.take_suffix("X") ? 0 : t.take_suffix("Y") ? 1 : t.take_suffix("Z") ? 2 : 3;
  const std::string_view name = t.take_operand(Kind::name).name;
  if ((axis == 3) == (name == "SR_TID" || name == "SR_CTAID")) Translation::unsupported("its axis is not understood");
  t.emit("mov.b32", {result, special_named(t, name, axis % 3)});
}

void cs2r(Translation& t) {
  if (t.take("32")) return s2r(t);
  const Value result = t.result();
  if (t.take_name("SRZ")) {
    t.emit("mov.b64", {result, 0});
  } else if (t.take_name("SR_CLOCKLO") || t.take_name("SR_GLOBALTIMERLO")) {
    t.emit("mov.b64", {result, SpecialRegister{Special::clock64}});
  }
}

// Each thread has its own copy of the uniform registers, so all the lanes that are here must get the value.
void r2ur(Translation& t) {
  t.take("BROADCAST");
  const Value guard = t.take_guard();
  const Value differs = t.optional_predicate_result();
  const Value result = t.result();
  const Value own = t.source();
  const Value chosen = t.temporary();
  t.emit("step.first_lane.b32", {chosen, own, guard});
  if (!differs.is_sink()) {
    t.emit("setp.ne.u32", {differs, own, chosen});
    t.guard_step(guard);
  }
  const Value any = guard.is_constant() ? guard : t.compute("vote.any.pred", {guard});
  t.emit("mov.b32", {result, chosen});
  t.guard_step(any);
}

// The predicates as the bits of a byte.
class PredicateFile {
 public:
  explicit PredicateFile(Translation& t) : uniform_(t.take_name("UPR")) {
    if (!uniform_ && !t.take_name("PR")) Translation::unsupported("it names no predicates");
    operand_ = t.last_operand();
  }

  void for_each(std::uint64_t mask, auto visit) const {
    for (std::uint32_t number = 0; number < true_predicate.number; ++number) {
      Value predicate = Value::at({uniform_ ? RegisterClass::uniform_predicate : RegisterClass::predicate, number});
      predicate.operand = operand_;
      if ((mask >> number & 1) != 0) visit(predicate, 1U << number);
    }
  }

 private:
  bool uniform_;
  std::uint32_t operand_;
};

void p2r(Translation& t) {
  const auto shift = t.take_choice<std::uint32_t>({{"B0", 0}, {"B1", 8}, {"B2", 16}, {"B3", 24}}, 0);
  const Value result = t.result();
  const PredicateFile file(t);
  const Value rest = t.source();
  const std::uint64_t mask = t.integer() & 0xff;
  Value bits = t.compute("and.b32", {rest, ~(mask << shift)});
  file.for_each(mask, [&](const Value& predicate, std::uint32_t bit) {
    bits = t.compute("or.b32", {bits, t.compute("selp.b32", {bit << shift, 0, predicate})});
  });
  t.emit("mov.b32", {result, bits});
}

void r2p(Translation& t) {
  const PredicateFile file(t);
  t.writes_operands_so_far();
  const std::uint32_t shift = take_part(t);
  const Value bits = t.source();
  file.for_each(t.operands_left() != 0 ? t.integer() : 0xff, [&](const Value& predicate, std::uint32_t bit) {
    t.emit("setp.ne.u32", {predicate, t.compute("and.b32", {bits, bit << shift}), 0});
  });
}

// ptxas parks values in the register of the return address.
void rpcmov(Translation& t) {
  t.require("32");
  const auto take_half = [&] {
    const std::uint32_t word = t.take_suffix("LO") ? 0 : t.take_suffix("HI") ? 1 : 2;
    if (word == 2 || !t.take_name("Rpc")) Translation::unsupported("it names no half of Rpc");
    return Translation::state(State::return_address).word(word);
  };
  const bool parks = t.next_is(Kind::name);
  t.emit("mov.b32", {parks ? take_half() : t.result(), parks ? t.source() : take_half()});
}

constexpr auto meanings = std::to_array<Meaning>({
    {"MOV UMOV", mov},
    {"SEL USEL", sel},
    {"S2R S2UR", s2r},
    {"CS2R CS2UR", cs2r},
    {"R2UR", r2ur},
    {"P2R UP2UR", p2r},
    {"R2P UR2UP", r2p},
    {"RPCMOV", rpcmov},
});

}  // namespace

Meanings move_meanings() { return meanings; }

}  // namespace ptxemu::isa::sass
