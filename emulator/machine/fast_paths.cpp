#include "emulator/machine/fast_paths.h"

#include <type_traits>

#include "emulator/machine/block_state.h"
#include "emulator/semantics/type_facts.h"

namespace ptxemu::emulator::fast_path {
namespace {

using std::int32_t, std::int64_t, std::uint32_t, std::uint64_t;

template <class T>
struct Range {
  T least;
  T most;
};

// Reads an op's sources and writes its result as affine values. If any turns out not to be affine, nothing is written.
class AffineOperands {
 public:
  AffineOperands(const Op& op, RegisterFile& file) : op_(op), file_(file) {}

  uint32_t count() const { return op_.settings.as<uint32_t>(); }
  void require(bool condition) { affine_ &= condition; }

  template <class T>
  Affine<std::make_unsigned_t<T>> source(std::size_t index) {
    if constexpr (sizeof(T) == 4) {
      return source_state(index).tag;
    } else {
      const RegisterState& high = source_state(index, 1);
      require((high.flags & RegisterState::varying) == 0);
      return widened<uint32_t>(index) + Affine<uint64_t>{uint64_t{high.tag.base} << 32};
    }
  }

  // Extension is linear as long as the threads' values do not wrap around.
  template <class T>
  Affine<uint64_t> widened(std::size_t index) {
    const Affine<uint32_t>& low = source_state(index).tag;
    require(source_state(index).rises_within<T>());
    return {static_cast<uint64_t>(static_cast<T>(low.base)), low.per_x, low.per_y};
  }

  template <class T>
  Range<T> range(std::size_t index) {
    if constexpr (sizeof(T) == 4) require(source_state(index).rises_within<T>());
    const auto base = source<T>(index).base;
    return {static_cast<T>(base), static_cast<T>(base + source_state(index).span)};
  }

  template <class T>
  Affine<T> product(Affine<T> a, Affine<T> b) {
    require(a.is_uniform() || b.is_uniform());
    return b.is_uniform() ? a * b.base : b * a.base;
  }

  bool write(Affine<uint32_t> value) {
    if (affine_) RegisterFile::tag(result_state(0), value, file_.coordinates().span(value.per_x, value.per_y));
    return affine_;
  }

  // The two words are affine only if no thread carries from the low word into the high one.
  bool write(Affine<uint64_t> value) {
    const Affine<uint32_t> low{static_cast<uint32_t>(value.base), static_cast<uint32_t>(value.per_x),
                               static_cast<uint32_t>(value.per_y)};
    const uint32_t span = file_.coordinates().span(low.per_x, low.per_y);
    require((value.per_x | value.per_y) >> 32 == 0 && span != ~0U && span <= ~low.base);
    if (!affine_) return false;
    RegisterFile::tag(result_state(0), low, span);
    RegisterFile::tag(result_state(1), {static_cast<uint32_t>(value.base >> 32)}, 0);
    return true;
  }

  // 64-bit addition is the commonest op on tags. The sum's span is the sum of the spans, which saves multiplying.
  bool write_sum_of_pairs() {
    const RegisterState& a = source_state(0);
    const RegisterState& b = source_state(1);
    if (((source_state(0, 1).flags | source_state(1, 1).flags) & RegisterState::varying) != 0) return false;
    if (!a.rises_within<uint32_t>() || !b.rises_within<uint32_t>()) return false;
    const Affine low = a.tag + b.tag;
    const uint64_t span = uint64_t{a.span} + b.span;
    if (span >= ~low.base) return false;
    const uint32_t high = source_state(0, 1).tag.base + source_state(1, 1).tag.base + (low.base < a.tag.base ? 1 : 0);
    RegisterFile::tag(result_state(0), low, static_cast<uint32_t>(span));
    RegisterFile::tag(result_state(1), {high}, 0);
    return true;
  }

  bool write(bool outcome) {
    if (affine_) fill_row(file_.block_row(op_.results[0].row), outcome ? all_lanes : 0);
    return affine_;
  }

  // The value of a predicate that is the same in all threads.
  bool uniform_predicate(std::size_t index) {
    const Row& masks = file_.block_row(op_.sources[index].row);
    LaneMask differences = masks[0] ^ (masks[0] != 0 ? all_lanes : 0);
    for (uint32_t warp = 1; warp < file_.warps(); ++warp) differences |= masks[warp] ^ masks[0];
    require(differences == 0);
    return (masks[0] != 0) != op_.sources[index].negated;
  }

  bool write_with_carry(Affine<uint32_t> value, bool carry) {
    if (affine_) fill_row(file_.block_row(op_.results[1].row), carry ? all_lanes : 0);
    return write(value);
  }

 private:
  RegisterState& result_state(uint32_t which) const { return file_.state_at(op_.result_states[0], which); }
  const RegisterState& source_state(std::size_t index, uint32_t which = 0) const {
    return file_.state_at(op_.source_states[index], which);
  }

  const Op& op_;
  RegisterFile& file_;
  bool affine_ = true;
};

bool sum(AffineOperands& of) { return of.write(of.source<uint32_t>(0) + of.source<uint32_t>(1)); }
bool sum_of_pairs(AffineOperands& of) { return of.write_sum_of_pairs(); }

template <class T>
bool difference(AffineOperands& of) {
  return of.write(of.source<T>(0) - of.source<T>(1));
}

template <class T>
bool product(AffineOperands& of) {
  return of.write(of.product(of.source<T>(0), of.source<T>(1)));
}

template <class T>
bool product_and_sum(AffineOperands& of) {
  return of.write(of.product(of.source<T>(0), of.source<T>(1)) + of.source<T>(2));
}

template <class T>
bool shifted(AffineOperands& of) {
  return of.write(of.source<T>(0) * (T{1} << of.count()));
}

template <class T>
bool wide_product(AffineOperands& of) {
  return of.write(of.product(of.widened<T>(0), of.widened<T>(1)));
}

template <class T>
bool wide_product_and_sum(AffineOperands& of) {
  return of.write(of.product(of.widened<T>(0), of.widened<T>(1)) + of.source<uint64_t>(2));
}

template <class T>
bool wide_shifted(AffineOperands& of) {
  return of.write(of.widened<T>(0) * (uint64_t{1} << of.count()));
}

template <class T>
bool shifted_down(AffineOperands& of) {
  const Range<T> range = of.range<T>(0);
  of.require(range.least >> of.count() == range.most >> of.count());
  return of.write(Affine<uint32_t>{static_cast<uint32_t>(range.least >> of.count())});
}

bool funnel_shifted(AffineOperands& of) {
  const Range<uint32_t> low = of.range<uint32_t>(0);
  const uint32_t dropped = 32 - of.count();
  of.require(low.least >> dropped == low.most >> dropped);
  return of.write(of.source<uint32_t>(1) * (1U << of.count()) + Affine<uint32_t>{low.least >> dropped});
}

template <bool Subtracts>
bool sum_with_carry(AffineOperands& of) {
  const Range<uint32_t> a = of.range<uint32_t>(0);
  const Range<uint32_t> b = of.range<uint32_t>(1);
  const uint32_t carry = of.uniform_predicate(2) ? 1 : 0;
  const bool least_carries = (uint64_t{a.least} + (Subtracts ? ~b.most : b.least) + carry) >> 32 != 0;
  const bool most_carries = (uint64_t{a.most} + (Subtracts ? ~b.least : b.most) + carry) >> 32 != 0;
  of.require(least_carries == most_carries);
  const Affine<uint32_t> addend = Subtracts ? Affine<uint32_t>{~0U} - of.source<uint32_t>(1) : of.source<uint32_t>(1);
  return of.write_with_carry(of.source<uint32_t>(0) + addend + Affine<uint32_t>{carry}, least_carries);
}

bool sign_extended(AffineOperands& of) { return of.write(of.widened<int32_t>(0)); }

template <Comparison Test, class T>
bool compared(AffineOperands& of) {
  const Range<T> a = of.range<T>(0);
  const Range<T> b = of.range<T>(1);
  const bool outcome = compare<Test>(a.least, b.most);
  if constexpr (Test == Comparison::lt || Test == Comparison::le) {
    of.require(outcome == compare<Test>(a.most, b.least));
  } else {
    of.require(a.most < b.least || b.most < a.least || (a.least == a.most && b.least == b.most));
  }
  return of.write(outcome);
}

using Rule = bool (*)(AffineOperands&);

template <Rule Apply>
void apply_or_fall_back(const Op& op, BlockState& block, const LaneSet& lanes) {
  AffineOperands operands(op, block.registers);
  if (!Apply(operands)) op.slow_path(op, block, lanes);
}

// Most ops that have a fast path never take it, so this test is a separate function that needs no stack frame.
template <std::size_t Sources, Handler Attempt>
void attempt_if_tagged(const Op& op, BlockState& block, const LaneSet& lanes) {
  RegisterFile& file = block.registers;
  std::uint8_t flags = 0;
  for (std::size_t i = 0; i < Sources; ++i) flags |= file.state_at(op.source_states[i]).flags;
  if ((flags & RegisterState::untagged) != 0 || !file.is_everyone(lanes)) return op.slow_path(op, block, lanes);
  Attempt(op, block, lanes);
}

template <std::size_t Sources, Rule Apply>
Handler if_tagged(HostTarget host) {
  return for_host(
      host, []<HostTarget Host>() { return &attempt_if_tagged<Sources, copy_for<&apply_or_fall_back<Apply>, Host>>; });
}

// 16-bit types have no fast path, since the upper bits of their registers would matter.
template <std::size_t Sources, Rule OfWord, Rule OfPair>
FastPath by_width(isa::Type type) {
  if (type == isa::Type::u16x2 || type == isa::Type::s16x2 || isa::bits_of(type) < 32) return nullptr;
  return isa::bits_of(type) == 32 ? &if_tagged<Sources, OfWord> : &if_tagged<Sources, OfPair>;
}

template <std::size_t Sources, Rule OfSigned, Rule OfUnsigned>
FastPath by_sign(isa::Type type) {
  if (type == isa::Type::s32) return &if_tagged<Sources, OfSigned>;
  return type == isa::Type::u32 ? &if_tagged<Sources, OfUnsigned> : nullptr;
}

template <Comparison Test>
FastPath comparing(isa::Type type) {
  if (is_signed(type)) return by_width<2, compared<Test, int32_t>, compared<Test, int64_t>>(type);
  return by_width<2, compared<Test, uint32_t>, compared<Test, uint64_t>>(type);
}

}  // namespace

FastPath add(isa::Type type) { return by_width<2, sum, sum_of_pairs>(type); }
FastPath sub(isa::Type type) { return by_width<2, difference<uint32_t>, difference<uint64_t>>(type); }
FastPath mul_lo(isa::Type type) { return by_width<2, product<uint32_t>, product<uint64_t>>(type); }
FastPath mad_lo(isa::Type type) { return by_width<3, product_and_sum<uint32_t>, product_and_sum<uint64_t>>(type); }
FastPath shl_by(isa::Type type) { return by_width<1, shifted<uint32_t>, shifted<uint64_t>>(type); }
FastPath mul_wide(isa::Type type) { return by_sign<2, wide_product<int32_t>, wide_product<uint32_t>>(type); }
FastPath mul_wide_by_power(isa::Type type) { return by_sign<1, wide_shifted<int32_t>, wide_shifted<uint32_t>>(type); }

FastPath mad_wide(isa::Type type) {
  return by_sign<3, wide_product_and_sum<int32_t>, wide_product_and_sum<uint32_t>>(type);
}

FastPath shr_by(isa::Type type) {
  return by_sign<1, shifted_down<int32_t>, shifted_down<uint32_t>>(type == isa::Type::b32 ? isa::Type::u32 : type);
}
FastPath shf_l_by() { return &if_tagged<2, funnel_shifted>; }
FastPath with_carry(bool subtracts) {
  return subtracts ? &if_tagged<2, sum_with_carry<true>> : &if_tagged<2, sum_with_carry<false>>;
}
FastPath sign_extension() { return &if_tagged<1, sign_extended>; }

FastPath setp(Comparison comparison, isa::Type type) {
  if (is_float(type)) return nullptr;
  switch (comparison) {
    case Comparison::eq: return comparing<Comparison::eq>(type);
    case Comparison::ne: return comparing<Comparison::ne>(type);
    case Comparison::lt: return comparing<Comparison::lt>(type);
    case Comparison::le: return comparing<Comparison::le>(type);
    default: return nullptr;
  }
}

}  // namespace ptxemu::emulator::fast_path
