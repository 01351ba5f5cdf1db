// The calls that make and change tensor maps.
#include <algorithm>
#include <optional>
#include <span>

#include "cuda/driver/call.h"
#include "emulator/semantics/tensor_map.h"

using namespace ptxemu::cuda;
using namespace ptxemu::emulator;

namespace {

TensorType tensor_type_of(CUtensorMapDataType type) {
  const auto& types = tensor_types_in_driver_order;
  const auto number = static_cast<unsigned>(type);
  require(number <= CU_TENSOR_MAP_DATA_TYPE_16U6_ALIGN16B);
  if (number >= types.size()) fail_unimplemented("a tensor map of elements narrower than a byte");
  return types[number];
}

Swizzle swizzle_of(CUtensorMapSwizzle swizzle) {
  const auto number = static_cast<unsigned>(swizzle);
  require(number <= CU_TENSOR_MAP_SWIZZLE_128B_ATOM_64B);
  if (number > CU_TENSOR_MAP_SWIZZLE_128B) fail_unimplemented("a swizzle of chunks wider than 16 bytes");
  return static_cast<Swizzle>(number);
}

// Treats the map as bytes, since the calls ask for less alignment than the header gives the type.
TensorMapBytes& map_at(void* pointer) {
  current_context();
  if (address_of(pointer) % tensor_map_alignment != 0) {
    fail(CUDA_ERROR_INVALID_VALUE, "a CUtensorMap must be aligned to 64 bytes");
  }
  return at(static_cast<TensorMapBytes*>(pointer));
}

void encode(TensorMapBytes& encoded, const TensorMap& map) {
  if (const auto flaw = flaw_of(map)) fail(CUDA_ERROR_INVALID_VALUE, "invalid tensor map: " + *flaw);
  std::uint64_t box_bytes = bytes_of(map.type);
  for (const auto& dimension : std::span(map.dimensions).first(map.rank))
    box_bytes *= (dimension.box + dimension.step - 1) / dimension.step;
  if (box_bytes > ptxemu::isa::architecture_for(90).shared_per_sm) {
    fail(CUDA_ERROR_INVALID_VALUE, "invalid tensor map: its box is larger than shared memory");
  }
  encoded = pack(map);
}

}  // namespace

CUresult cuTensorMapEncodeTiled(CUtensorMap* tensorMap, CUtensorMapDataType tensorDataType, cuuint32_t tensorRank,
                                void* globalAddress, const cuuint64_t* globalDim, const cuuint64_t* globalStrides,
                                const cuuint32_t* boxDim, const cuuint32_t* elementStrides,
                                CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
                                CUtensorMapL2promotion l2Promotion, CUtensorMapFloatOOBfill oobFill) {
  return call([&] {
    require(globalDim != nullptr && boxDim != nullptr && elementStrides != nullptr);
    require(globalStrides != nullptr || tensorRank <= 1);
    require(static_cast<unsigned>(interleave) <= CU_TENSOR_MAP_INTERLEAVE_32B);
    require(static_cast<unsigned>(l2Promotion) <= CU_TENSOR_MAP_L2_PROMOTION_L2_256B);
    require(static_cast<unsigned>(oobFill) <= CU_TENSOR_MAP_FLOAT_OOB_FILL_NAN_REQUEST_ZERO_FMA);
    TensorMap map{.address = address_of(globalAddress),
                  .type = tensor_type_of(tensorDataType),
                  .rank = tensorRank,
                  .interleave = static_cast<Interleave>(interleave),
                  .swizzle = swizzle_of(swizzle),
                  .fills_with_nan = oobFill != CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE};
    for (std::uint32_t i = 0; i < std::min(tensorRank, TensorMap::most_dimensions); ++i) {
      map.dimensions[i] = {globalDim[i], i == 0 ? 0 : globalStrides[i - 1], boxDim[i], elementStrides[i]};
    }
    encode(map_at(tensorMap), map);
  });
}

CUresult cuTensorMapReplaceAddress(CUtensorMap* tensorMap, void* globalAddress) {
  return call([&] {
    TensorMapBytes& encoded = map_at(tensorMap);
    std::optional<TensorMap> map = unpack(encoded);
    require(map.has_value());
    map->address = address_of(globalAddress);
    encode(encoded, *map);
  });
}
