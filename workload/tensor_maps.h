// A tensor map as a launch file or --arg describes it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "memory/typed_array.h"
#include "workload/workload.h"

namespace ptxemu::workload {

// The lists start with the innermost dimension, as cuTensorMapEncodeTiled's do.
struct TensorMapFields {
  Pointer tensor;
  std::optional<std::string> type;  // by default the buffer's
  std::string fill = "zero";
  std::vector<std::uint64_t> dims;
  std::vector<std::uint64_t> strides;  // by default those of a packed tensor
  std::vector<std::uint64_t> box;
  std::vector<std::uint64_t> element_strides;
  // Each of these has one size in bytes, or is empty.
  std::vector<std::uint64_t> interleave;
  std::vector<std::uint64_t> swizzle;

  // The names of all fields but `tensor`.
  static std::vector<std::string> keys();
  // Null unless the key is that of a list.
  std::vector<std::uint64_t>* list_named(std::string_view key);
};

// Throws support::Error where cuTensorMapEncodeTiled would fail.
TensorMapSource tensor_map_from(const TensorMapFields& fields, const Workload& workload);

// What a buffer or a variable holds until its map is written there.
memory::TypedArray room_for_tensor_map();

}  // namespace ptxemu::workload
