// The calls on arrays, and on texture and surface objects.
#include "cuda/core/attributes.h"
#include "cuda/driver/call.h"

using namespace ptxemu::cuda;

namespace {

constexpr auto texture_kind = ptxemu::emulator::images::ObjectKind::texture;
constexpr auto surface_kind = ptxemu::emulator::images::ObjectKind::surface;

Textures& known() {
  current_context();
  return device().textures;
}

// Waits first, since work that is under way may still use the array.
template <class SomeArray>
void destroy_when_idle(const std::shared_ptr<SomeArray>& array) {
  require(!array->is_level);
  check_safe_during_capture();
  array->context->synchronize();
  destroy(*array);
}

CUresult destroy_object(std::uint64_t handle, ptxemu::emulator::images::ObjectKind kind) {
  return call([&] {
    Textures& all = known();
    if (handle == 0) return;
    all.object_at(handle, kind).context->drain();
    all.objects.erase(handle);
    device().regions.release(handle);
  });
}

// The answer of calls that apply only to kinds of array that we cannot make.
CUresult not_applicable() {
  return call([] { throw Error(CUDA_ERROR_INVALID_VALUE); });
}

}  // namespace

CUresult cuArray3DCreate_v2(CUarray* array, const CUDA_ARRAY3D_DESCRIPTOR* descriptor) {
  return answer(array, [&] { return create_array(at(descriptor), allocating_context()); });
}
CUresult cuArrayCreate_v2(CUarray* array, const CUDA_ARRAY_DESCRIPTOR* descriptor) {
  return answer(array, [&] {
    const CUDA_ARRAY_DESCRIPTOR& flat = at(descriptor);
    return create_array({flat.Width, flat.Height, 0, flat.Format, flat.NumChannels, 0}, allocating_context());
  });
}
CUresult cuArrayDestroy(CUarray array) {
  return call([&] { destroy_when_idle(known().arrays.at(array)); });
}

CUresult cuArray3DGetDescriptor_v2(CUDA_ARRAY3D_DESCRIPTOR* descriptor, CUarray array) {
  return answer(descriptor, [&] { return known().arrays.at(array)->descriptor; });
}
CUresult cuArrayGetDescriptor_v2(CUDA_ARRAY_DESCRIPTOR* descriptor, CUarray array) {
  return answer(descriptor, [&] {
    const CUDA_ARRAY3D_DESCRIPTOR whole = known().arrays.at(array)->descriptor;
    require(whole.Depth == 0);
    return CUDA_ARRAY_DESCRIPTOR{whole.Width, whole.Height, whole.Format, whole.NumChannels};
  });
}

CUresult cuMipmappedArrayCreate(CUmipmappedArray* array, const CUDA_ARRAY3D_DESCRIPTOR* descriptor, unsigned levels) {
  return answer(array, [&] { return create_mipmapped_array(at(descriptor), levels, allocating_context()); });
}
CUresult cuMipmappedArrayGetLevel(CUarray* level, CUmipmappedArray array, unsigned index) {
  return answer(level, [&] {
    const std::shared_ptr<MipmappedArray> whole = known().mipmapped_arrays.at(array);
    require(index < whole->levels.size());
    return whole->levels[index];
  });
}
CUresult cuMipmappedArrayDestroy(CUmipmappedArray array) {
  return call([&] { destroy_when_idle(known().mipmapped_arrays.at(array)); });
}

CUresult cuArrayGetPlane(CUarray*, CUarray, unsigned) { return not_applicable(); }
CUresult cuArrayGetSparseProperties(CUDA_ARRAY_SPARSE_PROPERTIES*, CUarray) { return not_applicable(); }
CUresult cuArrayGetMemoryRequirements(CUDA_ARRAY_MEMORY_REQUIREMENTS*, CUarray, CUdevice) { return not_applicable(); }
CUresult cuMipmappedArrayGetSparseProperties(CUDA_ARRAY_SPARSE_PROPERTIES*, CUmipmappedArray) {
  return not_applicable();
}
CUresult cuMipmappedArrayGetMemoryRequirements(CUDA_ARRAY_MEMORY_REQUIREMENTS*, CUmipmappedArray, CUdevice) {
  return not_applicable();
}

CUresult cuDeviceGetTexture1DLinearMaxWidth(size_t* width, CUarray_format format, unsigned channels, CUdevice ordinal) {
  return answer(width, [&] {
    check_ordinal(ordinal);
    texel_format(format, channels);
    return device_attribute(device().engine.architecture(), CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_LINEAR_WIDTH);
  });
}

CUresult cuTexObjectCreate(CUtexObject* object, const CUDA_RESOURCE_DESC* resource, const CUDA_TEXTURE_DESC* texture,
                           const CUDA_RESOURCE_VIEW_DESC* view) {
  return answer(object, [&] {
    return known().create({texture_kind, &current_context(), at(resource), at(texture),
                           view != nullptr ? std::optional(*view) : std::nullopt});
  });
}
CUresult cuTexObjectDestroy(CUtexObject object) { return destroy_object(object, texture_kind); }
CUresult cuTexObjectGetResourceDesc(CUDA_RESOURCE_DESC* resource, CUtexObject object) {
  return answer(resource, [&] { return known().object_at(object, texture_kind).resource; });
}
CUresult cuTexObjectGetTextureDesc(CUDA_TEXTURE_DESC* texture, CUtexObject object) {
  return answer(texture, [&] { return known().object_at(object, texture_kind).texture; });
}
CUresult cuTexObjectGetResourceViewDesc(CUDA_RESOURCE_VIEW_DESC* view, CUtexObject object) {
  return answer(view, [&] {
    const auto& given = known().object_at(object, texture_kind).view;
    if (!given) throw Error(CUDA_ERROR_INVALID_VALUE);
    return *given;
  });
}

CUresult cuSurfObjectCreate(CUsurfObject* object, const CUDA_RESOURCE_DESC* resource) {
  return answer(object, [&] { return known().create({surface_kind, &current_context(), at(resource)}); });
}
CUresult cuSurfObjectDestroy(CUsurfObject object) { return destroy_object(object, surface_kind); }
CUresult cuSurfObjectGetResourceDesc(CUDA_RESOURCE_DESC* resource, CUsurfObject object) {
  return answer(resource, [&] { return known().object_at(object, surface_kind).resource; });
}
