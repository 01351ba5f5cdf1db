#include "workload/tensor_maps.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "emulator/semantics/swizzle.h"
#include "emulator/semantics/tensor_map.h"
#include "isa/types.h"
#include "memory/typed_array.h"
#include "support/diagnostic.h"
#include "support/spelling.h"

namespace ptxemu::workload {
namespace {

using emulator::TensorMap;
using Numbers = std::vector<std::uint64_t>;

[[noreturn]] void fail(std::string message, std::string hint = {}) {
  throw support::Error(support::ErrorKind::invalid_data, std::move(message), std::move(hint));
}

emulator::TensorType type_named(const std::string& name) {
  // In the order of TensorType.
  static const std::vector<std::string> names{"u8",  "u16",     "u32", "s32",  "u64",  "s64",     "f16",
                                              "f32", "f32_ftz", "f64", "bf16", "tf32", "tf32_ftz"};
  // A tensor map has no signed 8- or 16-bit type, and no reduction works on those widths, so the sign does not matter.
  if (name == "s8" || name == "b8") return emulator::TensorType::u8;
  if (name == "s16") return emulator::TensorType::u16;
  const auto found = std::ranges::find(names, name);
  if (found == names.end())
    fail(fmt::format("a tensor map has no type '{}'", name), support::suggest(name, names, "types"));
  return static_cast<emulator::TensorType>(found - names.begin());
}

// The enumerator whose number of bytes is given.
template <class Choice>
Choice choose(const Numbers& given, const Numbers& choices, const std::string& complaint) {
  const auto found = std::ranges::find(choices, given.empty() ? 0 : given.front());
  if (given.size() > 1 || found == choices.end()) fail(complaint);
  return static_cast<Choice>(found - choices.begin());
}

void check_lengths(const TensorMapFields& fields) {
  const std::size_t rank = fields.dims.size();
  if (rank == 0 || rank > TensorMap::most_dimensions) {
    fail(fmt::format("'dims' must have 1 to {} numbers", TensorMap::most_dimensions));
  }
  const auto require = [](std::string_view key, const Numbers& list, std::size_t length, std::string hint = {}) {
    if (list.size() != length)
      fail(fmt::format("the length of '{}' is {}, but must be {}", key, list.size(), length), std::move(hint));
  };
  require("box", fields.box, rank);
  if (!fields.strides.empty()) require("strides", fields.strides, rank - 1, "the first dimension has no stride");
  if (!fields.element_strides.empty()) require("element_strides", fields.element_strides, rank);
}

std::uint32_t clamped(std::uint64_t value) {
  return static_cast<std::uint32_t>(std::min<std::uint64_t>(value, std::numeric_limits<std::uint32_t>::max()));
}

}  // namespace

std::vector<std::string> TensorMapFields::keys() {
  return {"type", "dims", "strides", "box", "element_strides", "interleave", "swizzle", "fill"};
}

std::vector<std::uint64_t>* TensorMapFields::list_named(std::string_view key) {
  if (key == "dims") return &dims;
  if (key == "strides") return &strides;
  if (key == "box") return &box;
  if (key == "element_strides") return &element_strides;
  if (key == "interleave") return &interleave;
  return key == "swizzle" ? &swizzle : nullptr;
}

TensorMapSource tensor_map_from(const TensorMapFields& fields, const Workload& workload) {
  check_lengths(fields);
  if (fields.fill != "zero" && fields.fill != "nan") {
    fail(fmt::format("the fill is zero or nan, not '{}'", fields.fill),
         support::did_you_mean(fields.fill, {"zero", "nan"}));
  }
  const isa::Type held = workload.buffer_named(fields.tensor.buffer).data.type();
  // Buffers are aligned, so the offset stands for the address.
  TensorMap map{
      .address = static_cast<std::uint64_t>(fields.tensor.offset),
      .type = type_named(fields.type.value_or(std::string(isa::name_of(held)))),
      .rank = static_cast<std::uint32_t>(fields.dims.size()),
      .interleave = choose<emulator::Interleave>(fields.interleave, {0, 16, 32}, "the interleave is 0, 16 or 32 bytes"),
      .swizzle = choose<emulator::Swizzle>(fields.swizzle, {0, 32, 64, 128}, "the swizzle is 0, 32, 64 or 128 bytes"),
      .fills_with_nan = fields.fill == "nan"};
  std::uint64_t packed = map.unit();
  for (std::uint32_t i = 0; i < map.rank; ++i) {
    const std::uint64_t stride = i == 0 || fields.strides.empty() ? packed : fields.strides[i - 1];
    map.dimensions[i] = {.extent = fields.dims[i],
                         .stride = stride,
                         .box = clamped(fields.box[i]),
                         .step = fields.element_strides.empty() ? 1 : clamped(fields.element_strides[i])};
    packed *= fields.dims[i];
  }
  if (const auto flaw = emulator::flaw_of(map)) fail(*flaw);
  return {fields.tensor.buffer, map};
}

memory::TypedArray room_for_tensor_map() {
  return memory::TypedArray::filled(isa::Type::u8, emulator::tensor_map_size, {});
}

}  // namespace ptxemu::workload
