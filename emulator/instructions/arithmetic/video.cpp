// The video instructions, scalar and SIMD.
#include "emulator/semantics/video.h"

#include <algorithm>
#include <array>
#include <string_view>

#include "emulator/instructions/arithmetic/by_type.h"
#include "emulator/instructions/arithmetic/common.h"
#include "emulator/instructions/decoders.h"

namespace ptxemu::emulator {
namespace {

using VideoOperation = video::Operation;

// Returns null for a constant or an omitted operand.
const isa::RegisterRef* register_at(const Lowering& lowering, std::size_t index) {
  return index < lowering.operand_count() ? lowering.operand(index).terms.front().as<isa::RegisterRef>() : nullptr;
}

std::string_view selector_at(const Lowering& lowering, std::size_t index, std::string_view by_default = {}) {
  const isa::RegisterRef* reference = register_at(lowering, index);
  return reference == nullptr || reference->selector.empty() ? by_default : reference->selector;
}

bool negated_at(const Lowering& lowering, std::size_t index) {
  const isa::RegisterRef* reference = register_at(lowering, index);
  return reference != nullptr && reference->negated;
}

bool take_signedness(Lowering& lowering) { return is_signed(lowering.take_type()); }

// A comparison's result is unsigned, and has no type modifier.
bool take_result_signedness(Lowering& lowering, VideoOperation operation) {
  return operation != VideoOperation::compare && take_signedness(lowering);
}

video::Primary take_primary(Lowering& lowering, VideoOperation operation) {
  video::Primary primary{.operation = operation, .saturates = lowering.take("sat")};
  if (operation == VideoOperation::compare) primary.comparison = take_comparison(lowering);
  if (operation == VideoOperation::shl || operation == VideoOperation::shr) primary.excess = take_excess(lowering);
  return primary;
}

video::Part part_at(const Lowering& lowering, std::size_t index, bool is_signed) {
  const std::string_view selector = selector_at(lowering, index);
  if (selector.empty()) return {.is_signed = is_signed};
  return {static_cast<std::uint8_t>(selector[0] == 'b' ? 8 : 16), static_cast<std::uint8_t>(selector[1] - '0'),
          is_signed};
}

template <auto Function, class Form>
void emit_form(Lowering& lowering, Primitive primitive, const Form& form) {
  const Slot c = lowering.operand_count() == 4 ? lowering.source(3) : lowering.constant(0);
  lowering.emit(Lowering::scalar<Function>(primitive), {lowering.result(0)},
                {lowering.source(1), lowering.source(2), c}, Settings(form));
}

template <VideoOperation What>
void decode_scalar(Lowering& lowering) {
  using Secondary = video::Scalar::Secondary;
  using enum Secondary;
  const video::Scalar form{
      .primary = take_primary(lowering, What),
      .secondary = lowering.take_choice<Secondary>({{"add", add}, {"min", min}, {"max", max}}).value_or(merge),
      .d = part_at(lowering, 0, take_result_signedness(lowering, What)),
      .a = part_at(lowering, 1, take_signedness(lowering)),
      .b = part_at(lowering, 2, take_signedness(lowering))};
  emit_form<video::scalar>(lowering, Primitive::video_scalar, form);
}

void decode_vmad(Lowering& lowering) {
  lowering.take_type();  // ignored: the result's signedness follows from the operands'
  const video::Mad form{.a = part_at(lowering, 1, take_signedness(lowering)),
                        .b = part_at(lowering, 2, take_signedness(lowering)),
                        .negates_product = negated_at(lowering, 1) != negated_at(lowering, 2),
                        .negates_c = negated_at(lowering, 3),
                        .plus_one = lowering.take("po"),
                        .saturates = lowering.take("sat"),
                        .shift = lowering.take_choice<std::uint8_t>({{"shr7", 7}, {"shr15", 15}}).value_or(0)};
  emit_form<video::mad>(lowering, Primitive::video_mad, form);
}

// The digits of a selector such as "b7654", from the right.
std::array<std::uint8_t, 4> indices_in(std::string_view selector) {
  std::array<std::uint8_t, 4> indices{};
  const std::string_view digits = selector.substr(1, indices.size());
  std::transform(digits.rbegin(), digits.rend(), indices.begin(), [](char digit) { return digit - '0'; });
  return indices;
}

template <VideoOperation What, std::uint8_t Width>
void decode_simd(Lowering& lowering) {
  constexpr std::string_view all_of_a = Width == 8 ? "b3210" : "h10";
  constexpr std::string_view all_of_b = Width == 8 ? "b7654" : "h32";
  video::Simd form{.primary = take_primary(lowering, What),
                   .accumulates = lowering.take("add"),
                   .d = {Width, 0, take_result_signedness(lowering, What)},
                   .a = {Width, 0, take_signedness(lowering)},
                   .b = {Width, 0, take_signedness(lowering)},
                   .a_indices = indices_in(selector_at(lowering, 1, all_of_a)),
                   .b_indices = indices_in(selector_at(lowering, 2, all_of_b))};
  for (const char digit : selector_at(lowering, 0, all_of_a).substr(1)) form.mask |= 1U << (digit - '0');
  emit_form<video::simd>(lowering, Primitive::video_simd, form);
}

}  // namespace

Decoders video_decoders() {
  using enum VideoOperation;
  static constexpr auto decoders = std::to_array<Decoder>({
      {Opcode::vadd, decode_scalar<add>},
      {Opcode::vsub, decode_scalar<sub>},
      {Opcode::vabsdiff, decode_scalar<absolute_difference>},
      {Opcode::vmin, decode_scalar<min>},
      {Opcode::vmax, decode_scalar<max>},
      {Opcode::vshl, decode_scalar<shl>},
      {Opcode::vshr, decode_scalar<shr>},
      {Opcode::vset, decode_scalar<compare>},
      {Opcode::vmad, decode_vmad},
      {Opcode::vadd2, decode_simd<add, 16>},
      {Opcode::vsub2, decode_simd<sub, 16>},
      {Opcode::vavrg2, decode_simd<average, 16>},
      {Opcode::vabsdiff2, decode_simd<absolute_difference, 16>},
      {Opcode::vmin2, decode_simd<min, 16>},
      {Opcode::vmax2, decode_simd<max, 16>},
      {Opcode::vset2, decode_simd<compare, 16>},
      {Opcode::vadd4, decode_simd<add, 8>},
      {Opcode::vsub4, decode_simd<sub, 8>},
      {Opcode::vavrg4, decode_simd<average, 8>},
      {Opcode::vabsdiff4, decode_simd<absolute_difference, 8>},
      {Opcode::vmin4, decode_simd<min, 8>},
      {Opcode::vmax4, decode_simd<max, 8>},
      {Opcode::vset4, decode_simd<compare, 8>},
  });
  return decoders;
}

}  // namespace ptxemu::emulator
