#include "sanitizer/values/warp_values.h"

#include <boost/container/small_vector.hpp>

namespace ptxemu::sanitizer {

Taint WarpValues::read(const Field& field, std::uint32_t lane) const {
  Taint all;
  for (std::uint32_t word = 0; word < std::min(field.words(), 2U); ++word) {
    const Taint part = shadow.get(field.cell + word, {warp, lane});
    const std::uint64_t bits = part.bits << 32 * word & field.bits();
    if (bits != 0) all.add(bits, part.origin.or_first(first_read(lane, isa::Space::reg, field.cell + word)));
  }
  return all;
}

void WarpValues::write(const Field& field, std::uint32_t lane, const Taint& taint) const {
  if (field.cell == ShadowLayout::none) return;
  const std::uint64_t bits =
      field.is_predicate ? taint.bits & 1 : taint.bits & bit_range(0, 8 * std::min<std::uint32_t>(field.extent, 8));
  for (std::uint32_t word = 0; word < field.words(); ++word) {
    shadow.set(field.cell + word, {warp, lane}, {bits >> 32 * (word % 2), taint.origin});
  }
}

Taint WarpValues::read_byte(const Field& field, std::uint32_t index, std::uint32_t lane) const {
  const std::uint32_t byte = field.offset + index;
  Taint taint = shadow.get_byte(field.cell, byte, {warp, lane});
  if (taint.bits != 0) taint.origin = taint.origin.or_first(first_read(lane, isa::Space::reg, field.cell + byte / 4));
  return taint;
}

void WarpValues::write_byte(const Field& field, std::uint32_t index, std::uint32_t lane, const Taint& taint) const {
  if (field.cell == ShadowLayout::none) return;
  shadow.set_byte(field.cell, field.offset + index, {warp, lane}, taint);
  if (!field.is_signed || index + 1 != field.size || (taint.bits & 0x80) == 0) return;
  for (std::uint32_t byte = field.size; byte < field.extent; ++byte) {
    shadow.set_byte(field.cell, byte, {warp, lane}, {0xff, taint.origin});
  }
}

std::uint64_t WarpValues::value_of(const Field& field, std::uint32_t lane, emulator::RegisterFile& registers) const {
  return (field.slot ? registers.read({warp, lane}, *field.slot) : field.constant) & field.bits();
}

void WarpValues::move(std::uint32_t lane) const {
  boost::container::small_vector<Taint, 32> bytes;
  for (const Field& source : flow.sources) {
    for (std::uint32_t i = 0; i < source.size; ++i) bytes.push_back(read_byte(source, i, lane));
  }
  if (!flow.merges) clean_results(lane_bit[lane]);
  auto next = bytes.begin();
  for (const Field& result : flow.results) {
    for (std::uint32_t i = 0; i < result.size && next != bytes.end(); ++i, ++next) {
      if (next->bits != 0 || flow.merges) write_byte(result, i, lane, *next);
    }
  }
}

void WarpValues::compute(std::uint32_t lane, emulator::RegisterFile& registers) const {
  const Rule& rule = flow.rule;
  const bool has_rule = rule.apply != nullptr && flow.sources.size() <= Sources::most;
  Taint any;
  Sources sources;
  std::array<FirstRead, Sources::most> origins;
  for (std::size_t i = 0; i < flow.sources.size(); ++i) {
    const Taint taint = read(flow.sources[i], lane);
    if (taint.bits != 0) any.add(~std::uint64_t{0}, taint.origin);
    if (!has_rule) continue;
    sources.value[i] = value_of(flow.sources[i], lane, registers);
    sources.unknown[i] = taint.bits;
    origins[i] = taint.origin;
  }

  Taint first = any;
  if (has_rule) {
    first.bits = rule.apply(rule, sources);
    // The blame goes to a source that would spoil the result by itself.
    for (std::size_t i = 0; i < flow.sources.size() && first.bits != 0; ++i) {
      Sources alone{sources.value};
      alone.unknown[i] = sources.unknown[i];
      if (alone.unknown[i] == 0 || rule.apply(rule, alone) == 0) continue;
      first.origin = origins[i];
      break;
    }
  }
  for (const Field& result : flow.results) write(result, lane, &result == flow.results.data() ? first : any);
}

}  // namespace ptxemu::sanitizer
