// The named operations that instructions are decoded into.
//
// Code that needs to know what an op does looks at its primitive, not at the instruction that it came from.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace ptxemu::emulator {

// clang-format off
#define PTXEMU_PRIMITIVES(X) \
  /* Integers, as in semantics/integer.h. */ \
  X(add) X(sub) X(add_sat) X(sub_sat) X(mul_lo) X(mul_hi) X(mul_wide) X(mul_wide_by_power) X(mad_lo) X(mad_wide) \
  X(mul24_lo) X(mul24_hi) X(sad) X(div) X(rem) X(abs) X(neg) X(min) X(max) X(relu) X(dp4a) X(dp2a) X(addc) X(subc) \
  X(madc_lo) X(extend) X(extend_to_pair) X(sign_word) \
  /* Bits, as in semantics/bitwise.h, and the parts of a word. */ \
  X(bit_and) X(bit_or) X(bit_xor) X(bit_not) X(cnot) X(lop3) X(shl) X(shr) X(shl_by) X(shr_by) X(shf_l) X(shf_r) \
  X(shf_l_by) X(bfe) X(bfi) X(szext) X(bmsk) X(popc) X(clz) X(bfind) X(fns) X(brev) X(prmt) X(prmt_in_mode) X(pack) \
  X(unpack) X(extract_field) X(insert_field) \
  /* Comparisons. */ \
  X(compare_eq) X(compare_ne) X(compare_lt) X(compare_le) X(compare_equ) X(compare_neu) X(compare_ltu) \
  X(compare_leu) X(compare_num) X(compare_nan) X(select) \
  /* Floats, as in semantics/float/. */ \
  X(fadd) X(fsub) X(fmul) X(fma) X(fma_down) X(truncating_mad) X(zero_if_out_of_bounds) X(fdiv) X(rcp) X(sqrt) \
  X(fabs) X(fneg) X(copysign) X(fmin) X(fmax) X(keep_nan) X(xorsign) X(testp) X(flush) X(saturate) X(frelu) \
  X(div_approx) X(div_full) X(rcp_approx) X(rcp_in_high_word) X(sqrt_approx) X(rsqrt) X(rsqrt_in_high_word) X(sin) \
  X(cos) X(lg2) X(ex2) X(tanh) X(check_division) \
  /* Conversions. `convert` is the general one, and its settings give the types. */ \
  X(convert) X(convert_float) X(widen_bfloat) X(from_integer) X(truncate) X(round_to_nearest) X(round_toward_zero) \
  X(round_down) X(round_up) X(pack_saturated) \
  /* Other functions of one lane. */ \
  X(video_scalar) X(video_mad) X(video_simd) X(add_and_widen) X(element_address) X(lies_in_space) X(pending_count) \
  /* Registers and addresses. */ \
  X(copy) X(frame_address) X(map_to_rank) X(rank_of_address) X(alloca) X(stack_restore) X(create_policy) \
  /* Memory. */ \
  X(load) X(store) X(atomic) X(exchange) X(check_access) X(refuse_access) X(count_spill) X(fence) X(mbarrier) \
  /* Asynchronous accesses. */ \
  X(copy_async) X(bulk_copy) X(tensor_copy) X(store_async) X(reduce_async) X(commit_copies) X(wait_for_copies) \
  X(commit_bulk) X(wait_for_bulk) X(replace_in_tensor_map) X(publish_tensor_map) \
  /* Across the lanes of a warp. */ \
  X(shuffle_up) X(shuffle_down) X(shuffle_butterfly) X(shuffle_index) X(vote) X(ballot) X(match_any) X(match_all) \
  X(reduce_lanes) X(elect) X(first_lane) X(active_mask) X(warp_barrier) \
  /* Matrices. */ \
  X(mma) X(load_matrix) X(load_matrix_transposed) X(store_matrix) X(store_matrix_transposed) X(transpose_matrix) \
  X(load_fragment) X(store_fragment) X(wgmma) X(commit_products) \
  /* Textures and surfaces. */ \
  X(texture_fetch) X(surface_load) X(surface_store) X(formatted_store) X(surface_reduce) X(image_query) X(is_image) \
  /* The rest. */ \
  X(nothing) X(system_call) X(sleep) X(trap)
// clang-format on

#define PTXEMU_ENUMERATOR(name) name,
enum class Primitive : std::uint8_t { PTXEMU_PRIMITIVES(PTXEMU_ENUMERATOR) };
#undef PTXEMU_ENUMERATOR

// The sources of a load, a store or an atomic are the two words of its base address, and then its data.
inline constexpr std::size_t first_data_source = 2;

#define PTXEMU_NAME(name) #name,
inline constexpr auto primitive_names = std::to_array<std::string_view>({PTXEMU_PRIMITIVES(PTXEMU_NAME)});
#undef PTXEMU_NAME

constexpr std::string_view name_of(Primitive primitive) { return primitive_names[static_cast<std::size_t>(primitive)]; }

}  // namespace ptxemu::emulator
