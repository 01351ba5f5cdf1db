#include "sanitizer/values/shadow_rules.h"

#include "emulator/semantics/bitwise.h"

namespace ptxemu::sanitizer {

namespace {

using emulator::Op;
using emulator::Primitive;
using std::uint64_t;

constexpr uint64_t everything = ~uint64_t{0};

LaneValues evaluate(const Op& op, const LaneValues& sources) {
  return op.semantics.function->evaluate(op.settings, sources);
}

// Gives each result these unknown bits, truncated or extended as its value would be in a register.
LaneValues in_each_result(const Op& op, uint64_t unknown) {
  LaneValues results{};
  for (std::size_t i = 0; i < op.semantics.function->results.size(); ++i) {
    const isa::Type type = op.semantics.function->results[i];
    if (type == isa::Type::pred) {
      results[i] = unknown != 0 ? 1 : 0;
      continue;
    }
    const bool is_signed = isa::kind_of(type) == isa::TypeKind::signed_integer;
    const uint64_t extended =
        is_signed ? emulator::bitwise::low_bits<std::int64_t>(static_cast<std::int64_t>(unknown), isa::bits_of(type))
                  : emulator::bitwise::low_bits(unknown, isa::bits_of(type));
    results[i] = emulator::bitwise::low_bits(extended, 32 * isa::words_of(type));
  }
  return results;
}

uint64_t any_of(const LaneValues& unknown) { return unknown[0] | unknown[1] | unknown[2] | unknown[3]; }

// Any unknown bit taints the whole result, or its own half of a packed result.
LaneValues all_bits(const Op& op, const LaneValues&, const LaneValues& unknown) {
  const uint64_t any = any_of(unknown);
  if (op.semantics.packed) return {((any & 0xffff) != 0 ? 0xffffU : 0) | (any >> 16 != 0 ? 0xffff'0000 : 0)};
  return in_each_result(op, any != 0 ? everything : 0);
}

// Carries propagate only upward, so an unknown bit taints itself and the bits above it.
LaneValues upward(const Op& op, const LaneValues& values, const LaneValues& unknown) {
  if (op.semantics.packed) return all_bits(op, values, unknown);
  return in_each_result(op, any_of(unknown) | (0 - any_of(unknown)));
}

// Each bit depends on the same bit of each source, so it is enough to try the unknown bits as all zeros and all ones.
LaneValues bit_by_bit(const Op& op, const LaneValues& values, const LaneValues& unknown) {
  const std::size_t count = op.semantics.function->sources.size();
  uint64_t can_be_one = 0;
  uint64_t can_be_zero = 0;
  for (std::uint32_t corner = 0; corner < 1U << count; ++corner) {
    LaneValues tried{};
    for (std::size_t i = 0; i < count; ++i)
      tried[i] = (corner >> i & 1) != 0 ? values[i] | unknown[i] : values[i] & ~unknown[i];
    const uint64_t result = evaluate(op, tried)[0];
    can_be_one |= result;
    can_be_zero |= ~result;
  }
  return {can_be_one & can_be_zero};
}

// For an op that only moves the bits of its first `Data` sources, controlled by the `Steering` bits of the others.
// Running the op itself on the unknown bits shows where they go.
template <std::size_t Data, uint64_t Steering = everything>
LaneValues moved(const Op& op, const LaneValues& values, const LaneValues& unknown) {
  LaneValues sources = values;
  for (std::size_t i = 0; i < sources.size(); ++i) {
    if (i < Data) {
      sources[i] = unknown[i];
    } else if ((unknown[i] & Steering) != 0) {
      return in_each_result(op, everything);
    }
  }
  return evaluate(op, sources);
}

// x - x and x ^ x are idioms for zero, so they do not depend on x.
template <BitRule Otherwise>
LaneValues cancelling(const Op& op, const LaneValues& values, const LaneValues& unknown) {
  return Otherwise(op, values, op.sources[0] == op.sources[1] ? LaneValues{0, 0, unknown[2]} : unknown);
}

}  // namespace

std::optional<ShadowRule> shadow_rule_of(Primitive primitive) {
  using enum ShadowRule::Kind;
  using enum ShadowRule::AccessLayout;
  const auto by = [](BitRule bits, std::uint8_t moved = 0) { return ShadowRule{.bits = bits, .moved_sources = moved}; };
  switch (primitive) {
    case Primitive::add:
    case Primitive::neg:
    case Primitive::mul_lo:
    case Primitive::mul_wide:
    case Primitive::mad_lo:
    case Primitive::mad_wide:
    case Primitive::addc:
    case Primitive::madc_lo:
    case Primitive::add_and_widen:
    case Primitive::element_address: return by(upward);
    case Primitive::sub:
    case Primitive::subc: return by(cancelling<upward>);
    case Primitive::sub_sat: return by(cancelling<all_bits>);

    case Primitive::bit_and:
    case Primitive::bit_or: return by(bit_by_bit, 2);
    case Primitive::bit_not:
    case Primitive::lop3: return by(bit_by_bit);
    case Primitive::bit_xor: return by(cancelling<bit_by_bit>);

    case Primitive::extend:
    case Primitive::extend_to_pair:
    case Primitive::sign_word:
    case Primitive::mul_wide_by_power:
    case Primitive::shl:
    case Primitive::shr:
    case Primitive::shl_by:
    case Primitive::shr_by:
    case Primitive::bfe:
    case Primitive::szext:
    case Primitive::brev:
    case Primitive::unpack:
    case Primitive::extract_field: return by(moved<1>, 1);
    case Primitive::shf_l:
    case Primitive::shf_r:
    case Primitive::shf_l_by:
    case Primitive::bfi:
    case Primitive::prmt_in_mode:
    case Primitive::select: return by(moved<2>, 2);
    case Primitive::insert_field: return ShadowRule{.roles = "dk", .bits = moved<2>, .moved_sources = 2};
    case Primitive::prmt: return by(moved<2, 0xffff>, 2);
    case Primitive::pack: return by(moved<4>, 4);

    case Primitive::add_sat:
    case Primitive::mul_hi:
    case Primitive::mul24_lo:
    case Primitive::mul24_hi:
    case Primitive::sad:
    case Primitive::div:
    case Primitive::rem:
    case Primitive::abs:
    case Primitive::min:
    case Primitive::max:
    case Primitive::relu:
    case Primitive::dp4a:
    case Primitive::dp2a:
    case Primitive::cnot:
    case Primitive::bmsk:
    case Primitive::popc:
    case Primitive::clz:
    case Primitive::bfind:
    case Primitive::fns:
    case Primitive::compare_eq:
    case Primitive::compare_ne:
    case Primitive::compare_lt:
    case Primitive::compare_le:
    case Primitive::compare_equ:
    case Primitive::compare_neu:
    case Primitive::compare_ltu:
    case Primitive::compare_leu:
    case Primitive::compare_num:
    case Primitive::compare_nan:
    case Primitive::fadd:
    case Primitive::fsub:
    case Primitive::fmul:
    case Primitive::fma:
    case Primitive::fma_down:
    case Primitive::truncating_mad:
    case Primitive::zero_if_out_of_bounds:
    case Primitive::fdiv:
    case Primitive::rcp:
    case Primitive::sqrt:
    case Primitive::fabs:
    case Primitive::fneg:
    case Primitive::copysign:
    case Primitive::fmin:
    case Primitive::fmax:
    case Primitive::keep_nan:
    case Primitive::xorsign:
    case Primitive::testp:
    case Primitive::flush:
    case Primitive::saturate:
    case Primitive::frelu:
    case Primitive::div_approx:
    case Primitive::div_full:
    case Primitive::rcp_approx:
    case Primitive::sqrt_approx:
    case Primitive::rcp_in_high_word:
    case Primitive::rsqrt:
    case Primitive::rsqrt_in_high_word:
    case Primitive::sin:
    case Primitive::cos:
    case Primitive::lg2:
    case Primitive::ex2:
    case Primitive::tanh:
    case Primitive::check_division:
    case Primitive::convert:
    case Primitive::convert_float:
    case Primitive::widen_bfloat:
    case Primitive::from_integer:
    case Primitive::truncate:
    case Primitive::round_to_nearest:
    case Primitive::round_toward_zero:
    case Primitive::round_down:
    case Primitive::round_up:
    case Primitive::pack_saturated:
    case Primitive::video_scalar:
    case Primitive::video_mad:
    case Primitive::video_simd:
    case Primitive::lies_in_space:
    case Primitive::pending_count: return by(all_bits);

    case Primitive::copy:
    case Primitive::first_lane: return {{copy}};
    case Primitive::map_to_rank:
    case Primitive::rank_of_address:
    case Primitive::create_policy:
    case Primitive::is_image: return {{compute}};
    case Primitive::alloca:
    case Primitive::stack_restore:
    case Primitive::wait_for_copies:
    case Primitive::wait_for_bulk:
    case Primitive::elect:
    case Primitive::active_mask: return {{compute, "c"}};
    case Primitive::frame_address:
    case Primitive::refuse_access:
    case Primitive::count_spill:
    case Primitive::fence:
    case Primitive::commit_copies:
    case Primitive::commit_bulk:
    case Primitive::commit_products:
    case Primitive::warp_barrier:
    case Primitive::nothing:
    case Primitive::sleep:
    case Primitive::trap: return {{compute, "-"}};
    case Primitive::system_call: return {{compute, "x"}};

    case Primitive::load: return {{load, "a"}};
    case Primitive::store: return {{store, "aad"}};
    case Primitive::atomic: return {{atomic, "aad"}};
    case Primitive::exchange: return {{exchange, "aad"}};
    case Primitive::check_access:
    case Primitive::publish_tensor_map:
    case Primitive::surface_load: return {{compute, "a"}};
    case Primitive::mbarrier:
    case Primitive::replace_in_tensor_map: return {{compute, "ac"}};
    case Primitive::copy_async: return {{memory_copy, "aac"}};
    case Primitive::bulk_copy: return {{memory_copy, "aaac"}};
    case Primitive::tensor_copy: return {{memory_copy, "aaaca"}};
    case Primitive::store_async: return {{store, "a-a-d"}};
    case Primitive::reduce_async: return {{atomic, "a-a-d"}};

    case Primitive::shuffle_up:
    case Primitive::shuffle_down:
    case Primitive::shuffle_butterfly:
    case Primitive::shuffle_index: return {{shuffle, "dddc"}};
    case Primitive::ballot: return {{ballot, "dc"}};
    case Primitive::vote:
    case Primitive::match_any:
    case Primitive::match_all:
    case Primitive::reduce_lanes: return {{reduce, "dc"}};

    case Primitive::mma: return {{multiply}};
    case Primitive::wgmma: return {{accumulate, "-d"}};
    case Primitive::transpose_matrix: return {{transpose}};
    case Primitive::load_matrix: return {{load, "a", matrix_rows}};
    case Primitive::load_matrix_transposed: return {{load, "a", matrix_columns}};
    case Primitive::store_matrix: return {{store, "ad", matrix_rows}};
    case Primitive::store_matrix_transposed: return {{store, "ad", matrix_columns}};
    case Primitive::load_fragment: return {{load, "ac", pieces}};
    case Primitive::store_fragment: return {{store, "acd", pieces}};

    // A handle and four coordinates come first.
    case Primitive::texture_fetch: return {{compute, "aaaaad"}};
    case Primitive::surface_store:
    case Primitive::formatted_store: return {{compute, "aaaaag"}};
    case Primitive::surface_reduce: return {{compute, "aaaaac"}};
    case Primitive::image_query: return {{compute, "ad"}};
  }
  return std::nullopt;
}

}  // namespace ptxemu::sanitizer
