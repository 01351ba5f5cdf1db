// The calls on texture and surface objects.
#include <algorithm>
#include <array>
#include <type_traits>

#include "cuda/runtime/call.h"
#include "cuda/runtime/channels.h"

using namespace ptxemu::cuda::runtime;

namespace {

CUDA_RESOURCE_DESC driver_resource(const cudaResourceDesc& given) {
  CUDA_RESOURCE_DESC resource{.resType = static_cast<CUresourcetype>(given.resType)};
  if (given.resType == cudaResourceTypeLinear) {
    const auto& [pointer, channels, size] = given.res.linear;
    const auto [format, count] = format_of(channels);
    resource.res.linear = {convert<CUdeviceptr>(pointer), format, count, size};
  } else if (given.resType == cudaResourceTypePitch2D) {
    const auto& [pointer, channels, width, height, pitch] = given.res.pitch2D;
    const auto [format, count] = format_of(channels);
    resource.res.pitch2D = {convert<CUdeviceptr>(pointer), format, count, width, height, pitch};
  } else if (given.resType == cudaResourceTypeMipmappedArray) {
    resource.res.mipmap = {reinterpret_cast<CUmipmappedArray>(given.res.mipmap.mipmap)};
  } else {
    resource.res.array = {driver_array(given.res.array.array)};
  }
  return resource;
}

cudaResourceDesc runtime_resource(const CUDA_RESOURCE_DESC& given) {
  cudaResourceDesc resource{.resType = static_cast<cudaResourceType>(given.resType)};
  if (given.resType == CU_RESOURCE_TYPE_LINEAR) {
    const auto& [address, format, count, size] = given.res.linear;
    resource.res.linear = {convert<void*>(address), channels_of({format, count}), size};
  } else if (given.resType == CU_RESOURCE_TYPE_PITCH2D) {
    const auto& [address, format, count, width, height, pitch] = given.res.pitch2D;
    resource.res.pitch2D = {convert<void*>(address), channels_of({format, count}), width, height, pitch};
  } else if (given.resType == CU_RESOURCE_TYPE_MIPMAPPED_ARRAY) {
    resource.res.mipmap = {reinterpret_cast<cudaMipmappedArray_t>(given.res.mipmap.hMipmappedArray)};
  } else {
    resource.res.array = {runtime_array(given.res.array.hArray)};
  }
  return resource;
}

// The fields that the two descriptions of a texture share.
template <class To, class From>
To with_common_fields(const From& from) {
  To to{};
  for (int axis = 0; axis < 3; ++axis) {
    to.addressMode[axis] = convert<std::decay_t<decltype(*to.addressMode)>>(from.addressMode[axis]);
  }
  to.filterMode = convert<decltype(to.filterMode)>(from.filterMode);
  to.mipmapFilterMode = convert<decltype(to.filterMode)>(from.mipmapFilterMode);
  to.maxAnisotropy = from.maxAnisotropy;
  to.mipmapLevelBias = from.mipmapLevelBias;
  to.minMipmapLevelClamp = from.minMipmapLevelClamp;
  to.maxMipmapLevelClamp = from.maxMipmapLevelClamp;
  std::ranges::copy(from.borderColor, to.borderColor);
  return to;
}

struct TextureFlag {
  int cudaTextureDesc::* field;
  unsigned bit;
};
constexpr auto flags = std::to_array<TextureFlag>(
    {{&cudaTextureDesc::sRGB, CU_TRSF_SRGB},
     {&cudaTextureDesc::normalizedCoords, CU_TRSF_NORMALIZED_COORDINATES},
     {&cudaTextureDesc::disableTrilinearOptimization, CU_TRSF_DISABLE_TRILINEAR_OPTIMIZATION},
     {&cudaTextureDesc::seamlessCubemap, CU_TRSF_SEAMLESS_CUBEMAP}});

CUDA_TEXTURE_DESC driver_texture(const cudaTextureDesc& given) {
  require(given.readMode == cudaReadModeElementType || given.readMode == cudaReadModeNormalizedFloat);
  auto texture = with_common_fields<CUDA_TEXTURE_DESC>(given);
  if (given.readMode == cudaReadModeElementType) texture.flags = CU_TRSF_READ_AS_INTEGER;
  for (const auto& [field, bit] : flags) texture.flags |= given.*field != 0 ? bit : 0;
  return texture;
}

cudaTextureDesc runtime_texture(const CUDA_TEXTURE_DESC& given) {
  auto texture = with_common_fields<cudaTextureDesc>(given);
  if ((given.flags & CU_TRSF_READ_AS_INTEGER) == 0) texture.readMode = cudaReadModeNormalizedFloat;
  for (const auto& [field, bit] : flags) texture.*field = (given.flags & bit) != 0 ? 1 : 0;
  return texture;
}

cudaChannelFormatDesc channels_in(const CUDA_RESOURCE_DESC& resource) {
  if (resource.resType == CU_RESOURCE_TYPE_LINEAR) return runtime_resource(resource).res.linear.desc;
  if (resource.resType == CU_RESOURCE_TYPE_PITCH2D) return runtime_resource(resource).res.pitch2D.desc;
  if (resource.resType != CU_RESOURCE_TYPE_MIPMAPPED_ARRAY) return info_of(resource.res.array.hArray).channels;
  CUarray first = nullptr;
  drive(cuMipmappedArrayGetLevel, &first, resource.res.mipmap.hMipmappedArray, 0U);
  return info_of(first).channels;
}

// The width of the channels, or 0 unless they hold plain integers.
int integer_bits(const CUDA_RESOURCE_DESC& resource, const cudaResourceViewDesc* view) {
  if (view != nullptr && view->format != cudaResViewFormatNone) {
    // The integer formats come in sixes: unsigned and signed, with 1, 2 and 4 channels.
    return view->format < cudaResViewFormatHalf1 ? 8 << (view->format - cudaResViewFormatUnsignedChar1) / 6 : 0;
  }
  const cudaChannelFormatDesc channels = channels_in(resource);
  return channels.f == cudaChannelFormatKindSigned || channels.f == cudaChannelFormatKindUnsigned ? channels.x : 0;
}

bool has_wide_channels(const CUDA_RESOURCE_DESC& resource, const cudaResourceViewDesc* view) {
  if (view == nullptr || view->format == cudaResViewFormatNone) return channels_in(resource).x == 32;
  return integer_bits(resource, view) == 32 ||
         (view->format >= cudaResViewFormatFloat1 && view->format <= cudaResViewFormatFloat4);
}

// Makes the checks that the runtime has and the driver lacks.
void check_read_mode(const CUDA_RESOURCE_DESC& resource, const cudaTextureDesc& texture,
                     const cudaResourceViewDesc* view) {
  const int bits = integer_bits(resource, view);
  if (texture.readMode == cudaReadModeNormalizedFloat)
    return require(!has_wide_channels(resource, view), cudaErrorInvalidNormSetting);
  const bool filters = texture.filterMode == cudaFilterModeLinear && resource.resType != CU_RESOURCE_TYPE_LINEAR;
  require(bits == 0 || !filters, cudaErrorInvalidFilterSetting);
}

cudaError_t get_resource(decltype(cuTexObjectGetResourceDesc)* get, cudaResourceDesc* resource, CUtexObject object) {
  return call([&] {
    CUDA_RESOURCE_DESC found{};
    drive(get, &found, object);
    at(resource) = runtime_resource(found);
  });
}

}  // namespace

cudaError_t cudaDeviceGetTexture1DLinearMaxWidth(size_t* width, const cudaChannelFormatDesc* channels, int ordinal) {
  return call_without_context([&] {
    const auto [format, count] = format_of(at(channels));
    drive(cuDeviceGetTexture1DLinearMaxWidth, width, format, count, ordinal);
  });
}

cudaError_t cudaCreateTextureObject(cudaTextureObject_t* object, const cudaResourceDesc* resource,
                                    const cudaTextureDesc* texture, const cudaResourceViewDesc* view) {
  return call([&] {
    const CUDA_RESOURCE_DESC data = driver_resource(at(resource));
    const CUDA_TEXTURE_DESC sampling = driver_texture(at(texture));
    check_read_mode(data, *texture, view);
    drive(cuTexObjectCreate, object, &data, &sampling, view);
  });
}
cudaError_t cudaDestroyTextureObject(cudaTextureObject_t object) { return forward(cuTexObjectDestroy, object); }
cudaError_t cudaGetTextureObjectResourceDesc(cudaResourceDesc* resource, cudaTextureObject_t object) {
  return get_resource(cuTexObjectGetResourceDesc, resource, object);
}
cudaError_t cudaGetTextureObjectTextureDesc(cudaTextureDesc* texture, cudaTextureObject_t object) {
  return call([&] {
    CUDA_TEXTURE_DESC found{};
    drive(cuTexObjectGetTextureDesc, &found, object);
    at(texture) = runtime_texture(found);
  });
}
cudaError_t cudaGetTextureObjectResourceViewDesc(cudaResourceViewDesc* view, cudaTextureObject_t object) {
  return forward(cuTexObjectGetResourceViewDesc, view, object);
}

cudaError_t cudaCreateSurfaceObject(cudaSurfaceObject_t* object, const cudaResourceDesc* resource) {
  return call([&] {
    const CUDA_RESOURCE_DESC data = driver_resource(at(resource));
    drive(cuSurfObjectCreate, object, &data);
  });
}
cudaError_t cudaDestroySurfaceObject(cudaSurfaceObject_t object) { return forward(cuSurfObjectDestroy, object); }
cudaError_t cudaGetSurfaceObjectResourceDesc(cudaResourceDesc* resource, cudaSurfaceObject_t object) {
  return get_resource(cuSurfObjectGetResourceDesc, resource, object);
}
