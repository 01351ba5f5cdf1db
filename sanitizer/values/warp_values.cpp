#include "sanitizer/values/warp_values.h"

#include <algorithm>
#include <array>

namespace ptxemu::sanitizer {
namespace {

bool has_whole_bytes(std::uint64_t bits) { return bits == (bits & 0x0101'0101'0101'0101) * 0xff; }

}  // namespace

FirstRead WarpValues::first_read(const ShadowOperand& operand, std::uint32_t word, std::uint32_t lane) const {
  FirstRead origin = first_read(lane, isa::Space::reg, operand.reg + word);
  // Only a parameter's words are written in part.
  const bool is_partly_written = shadow.get(operand.reg + word, {warp, lane}).bits != 0xffff'ffff;
  // Compilers carry padding in narrow registers, which they define only on some paths.
  origin.may_be_padding =
      operand.is_never_defined || is_partly_written || (operand.size < 4 && !operand.slot.is_predicate());
  return origin;
}

Taint WarpValues::read(const ShadowOperand& operand, std::uint32_t lane) const {
  Taint all;
  for (std::uint32_t word = 0; word < std::min(operand.words(), 2U); ++word) {
    const Taint part = shadow.get(operand.reg + word, {warp, lane});
    const std::uint64_t bits = part.bits << 32 * word & operand.bits();
    if (bits == 0) continue;
    all.add(bits, operand.is_kept ? part.origin : part.origin.or_first(first_read(operand, word, lane)));
  }
  return all;
}

void WarpValues::write(const ShadowOperand& operand, std::uint32_t lane, const Taint& taint) const {
  const std::uint64_t bits = operand.slot.is_predicate() ? taint.bits & 1 : taint.bits;
  for (std::uint32_t word = 0; word < operand.words(); ++word) {
    shadow.set(operand.reg + word, {warp, lane}, {bits >> 32 * (word % 2), taint.origin});
  }
}

Taint WarpValues::read_byte(const ShadowOperand& operand, std::uint32_t index, std::uint32_t lane) const {
  Taint taint = shadow.get_byte(operand.reg, index, {warp, lane});
  if (taint.bits != 0) taint.origin = taint.origin.or_first(first_read(operand, index / 4, lane));
  return taint;
}

void WarpValues::write_byte(const ShadowOperand& operand, std::uint32_t index, std::uint32_t lane,
                            const Taint& taint) const {
  shadow.set_byte(operand.reg, index, {warp, lane}, taint);
  if (!operand.is_signed || index + 1 != operand.size || (taint.bits & 0x80) == 0) return;
  for (std::uint32_t byte = operand.size; byte < 4; ++byte)
    shadow.set_byte(operand.reg, byte, {warp, lane}, {0xff, taint.origin});
}

std::uint64_t WarpValues::value_of(const ShadowOperand& operand, std::uint32_t lane,
                                   emulator::RegisterFile& registers) const {
  const emulator::Slot slot = operand.slot.is_predicate() ? operand.slot : operand.slot.part(0, operand.words());
  return registers.read({warp, lane}, slot) & operand.bits();
}

void WarpValues::copy(std::uint32_t lane) const {
  for (std::size_t i = 0; i < rule.results.size(); ++i) write(rule.results[i], lane, read(rule.data[i], lane));
}

void WarpValues::compute(std::uint32_t lane, emulator::RegisterFile& registers) const {
  const BitRule bits = rule.shadow.bits;
  if (bits == nullptr) {
    Taint any;
    for (const ShadowOperand& source : rule.data) {
      if (const Taint taint = read(source, lane); taint.bits != 0) any.add(~std::uint64_t{0}, taint.origin.computed());
    }
    for (const ShadowOperand& result : rule.results) write(result, lane, any);
    return;
  }

  LaneValues values{};
  LaneValues unknown{};
  std::array<FirstRead, std::tuple_size_v<LaneValues>> origins;
  for (std::size_t i = 0; i < rule.data.size(); ++i) {
    const Taint taint = read(rule.data[i], lane);
    values[i] = value_of(rule.data[i], lane, registers);
    unknown[i] = taint.bits;
    origins[i] = taint.origin;
  }
  const LaneValues spoiled = bits(*rule.op, values, unknown);
  // The blame goes to the first source that would spoil the result by itself, or else to the first tainted one.
  const auto blame = [&](std::size_t result) {
    const auto is_tainted = [](std::uint64_t each) { return each != 0; };
    const std::size_t first = std::ranges::find_if(unknown, is_tainted) - unknown.begin();
    for (std::size_t i = first; std::ranges::count_if(unknown, is_tainted) > 1 && i < rule.data.size(); ++i) {
      LaneValues alone{};
      alone[i] = unknown[i];
      if (alone[i] != 0 && bits(*rule.op, values, alone)[result] != 0) return origins[i];
    }
    return origins[first];
  };
  for (std::size_t i = 0; i < rule.results.size(); ++i) {
    Taint taint{spoiled[i], spoiled[i] != 0 ? blame(i) : FirstRead{}};
    if (taint.origin.may_be_padding) {
      LaneValues others{};
      for (std::size_t source = 0; source < rule.data.size(); ++source)
        others[source] = origins[source].may_be_padding ? 0 : unknown[source];
      taint.origin.may_be_padding =
          rule.only_moves && has_whole_bytes(spoiled[i]) && bits(*rule.op, values, others)[i] == 0;
    }
    write(rule.results[i], lane, taint);
  }
}

}  // namespace ptxemu::sanitizer
