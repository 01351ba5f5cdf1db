// cudaGetDeviceProperties, which gathers the device's attributes.
#include <cstddef>

#include "cuda/runtime/call.h"

using namespace ptxemu::cuda::runtime;

namespace {

template <class Field>
void get(Field& field, cudaDeviceAttr attribute) {
  int value = 0;
  drive(cuDeviceGetAttribute, &value, attribute, 0);
  field = value;
}

template <std::size_t Count>
void get(int (&fields)[Count], const cudaDeviceAttr (&attributes)[Count]) {
  for (std::size_t i = 0; i < Count; ++i) get(fields[i], attributes[i]);
}

void get_resources(cudaDeviceProp& device) {
  get(device.sharedMemPerBlock, cudaDevAttrMaxSharedMemoryPerBlock);
  get(device.regsPerBlock, cudaDevAttrMaxRegistersPerBlock);
  get(device.warpSize, cudaDevAttrWarpSize);
  get(device.memPitch, cudaDevAttrMaxPitch);
  get(device.maxThreadsPerBlock, cudaDevAttrMaxThreadsPerBlock);
  get(device.maxThreadsDim, {cudaDevAttrMaxBlockDimX, cudaDevAttrMaxBlockDimY, cudaDevAttrMaxBlockDimZ});
  get(device.maxGridSize, {cudaDevAttrMaxGridDimX, cudaDevAttrMaxGridDimY, cudaDevAttrMaxGridDimZ});
  get(device.totalConstMem, cudaDevAttrTotalConstantMemory);
  get(device.major, cudaDevAttrComputeCapabilityMajor);
  get(device.minor, cudaDevAttrComputeCapabilityMinor);
  get(device.multiProcessorCount, cudaDevAttrMultiProcessorCount);
  get(device.memoryBusWidth, cudaDevAttrGlobalMemoryBusWidth);
  get(device.l2CacheSize, cudaDevAttrL2CacheSize);
  get(device.persistingL2CacheMaxSize, cudaDevAttrMaxPersistingL2CacheSize);
  get(device.maxThreadsPerMultiProcessor, cudaDevAttrMaxThreadsPerMultiProcessor);
  get(device.sharedMemPerMultiprocessor, cudaDevAttrMaxSharedMemoryPerMultiprocessor);
  get(device.regsPerMultiprocessor, cudaDevAttrMaxRegistersPerMultiprocessor);
  get(device.sharedMemPerBlockOptin, cudaDevAttrMaxSharedMemoryPerBlockOptin);
  get(device.maxBlocksPerMultiProcessor, cudaDevAttrMaxBlocksPerMultiprocessor);
  get(device.accessPolicyMaxWindowSize, cudaDevAttrMaxAccessPolicyWindowSize);
  get(device.reservedSharedMemPerBlock, cudaDevAttrReservedSharedMemoryPerBlock);
}

void get_image_limits(cudaDeviceProp& device) {
  get(device.textureAlignment, cudaDevAttrTextureAlignment);
  get(device.texturePitchAlignment, cudaDevAttrTexturePitchAlignment);
  get(device.surfaceAlignment, cudaDevAttrSurfaceAlignment);
  get(device.maxTexture1D, cudaDevAttrMaxTexture1DWidth);
  get(device.maxTexture1DMipmap, cudaDevAttrMaxTexture1DMipmappedWidth);
  get(device.maxTexture2D, {cudaDevAttrMaxTexture2DWidth, cudaDevAttrMaxTexture2DHeight});
  get(device.maxTexture2DMipmap, {cudaDevAttrMaxTexture2DMipmappedWidth, cudaDevAttrMaxTexture2DMipmappedHeight});
  get(device.maxTexture2DLinear,
      {cudaDevAttrMaxTexture2DLinearWidth, cudaDevAttrMaxTexture2DLinearHeight, cudaDevAttrMaxTexture2DLinearPitch});
  get(device.maxTexture2DGather, {cudaDevAttrMaxTexture2DGatherWidth, cudaDevAttrMaxTexture2DGatherHeight});
  get(device.maxTexture3D, {cudaDevAttrMaxTexture3DWidth, cudaDevAttrMaxTexture3DHeight, cudaDevAttrMaxTexture3DDepth});
  get(device.maxTexture3DAlt,
      {cudaDevAttrMaxTexture3DWidthAlt, cudaDevAttrMaxTexture3DHeightAlt, cudaDevAttrMaxTexture3DDepthAlt});
  get(device.maxTextureCubemap, cudaDevAttrMaxTextureCubemapWidth);
  get(device.maxTexture1DLayered, {cudaDevAttrMaxTexture1DLayeredWidth, cudaDevAttrMaxTexture1DLayeredLayers});
  get(device.maxTexture2DLayered, {cudaDevAttrMaxTexture2DLayeredWidth, cudaDevAttrMaxTexture2DLayeredHeight,
                                   cudaDevAttrMaxTexture2DLayeredLayers});
  get(device.maxTextureCubemapLayered,
      {cudaDevAttrMaxTextureCubemapLayeredWidth, cudaDevAttrMaxTextureCubemapLayeredLayers});
  get(device.maxSurface1D, cudaDevAttrMaxSurface1DWidth);
  get(device.maxSurface2D, {cudaDevAttrMaxSurface2DWidth, cudaDevAttrMaxSurface2DHeight});
  get(device.maxSurface3D, {cudaDevAttrMaxSurface3DWidth, cudaDevAttrMaxSurface3DHeight, cudaDevAttrMaxSurface3DDepth});
  get(device.maxSurface1DLayered, {cudaDevAttrMaxSurface1DLayeredWidth, cudaDevAttrMaxSurface1DLayeredLayers});
  get(device.maxSurface2DLayered, {cudaDevAttrMaxSurface2DLayeredWidth, cudaDevAttrMaxSurface2DLayeredHeight,
                                   cudaDevAttrMaxSurface2DLayeredLayers});
  get(device.maxSurfaceCubemap, cudaDevAttrMaxSurfaceCubemapWidth);
  get(device.maxSurfaceCubemapLayered,
      {cudaDevAttrMaxSurfaceCubemapLayeredWidth, cudaDevAttrMaxSurfaceCubemapLayeredLayers});
}

// Features that the device never has stay 0.
void get_features(cudaDeviceProp& device) {
  get(device.canMapHostMemory, cudaDevAttrCanMapHostMemory);
  get(device.concurrentKernels, cudaDevAttrConcurrentKernels);
  get(device.asyncEngineCount, cudaDevAttrAsyncEngineCount);
  get(device.unifiedAddressing, cudaDevAttrUnifiedAddressing);
  get(device.streamPrioritiesSupported, cudaDevAttrStreamPrioritiesSupported);
  get(device.globalL1CacheSupported, cudaDevAttrGlobalL1CacheSupported);
  get(device.localL1CacheSupported, cudaDevAttrLocalL1CacheSupported);
  get(device.managedMemory, cudaDevAttrManagedMemory);
  get(device.hostNativeAtomicSupported, cudaDevAttrHostNativeAtomicSupported);
  get(device.concurrentManagedAccess, cudaDevAttrConcurrentManagedAccess);
  get(device.canUseHostPointerForRegisteredMem, cudaDevAttrCanUseHostPointerForRegisteredMem);
  get(device.cooperativeLaunch, cudaDevAttrCooperativeLaunch);
  get(device.hostRegisterSupported, cudaDevAttrHostRegisterSupported);
  get(device.hostRegisterReadOnlySupported, cudaDevAttrHostRegisterReadOnlySupported);
  get(device.memoryPoolsSupported, cudaDevAttrMemoryPoolsSupported);
  get(device.clusterLaunch, cudaDevAttrClusterLaunch);
  get(device.deviceNumaId, cudaDevAttrNumaId);
  get(device.hostNumaId, cudaDevAttrHostNumaId);
}

}  // namespace

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int ordinal) {
  return call_without_context([&] {
    cudaDeviceProp& device = at(properties) = {};
    drive(cuDeviceGetName, device.name, int{sizeof device.name}, ordinal);
    drive(cuDeviceGetUuid_v2, &device.uuid, ordinal);
    drive(cuDeviceTotalMem_v2, &device.totalGlobalMem, ordinal);
    get_resources(device);
    get_image_limits(device);
    get_features(device);
  });
}
