// The calls that ask what a pointer leads to.
#include "cuda/driver/call.h"

using namespace ptxemu::cuda;

namespace {

template <class T>
void put(void* data, std::type_identity_t<T> value) {
  at(static_cast<T*>(data)) = value;
}

// Every attribute is zero for a pointer that lies in no region.
void get_attribute(void* data, CUpointer_attribute attribute, CUdeviceptr address, const Region* found) {
  const Region none{.kind = RegionKind::device};
  const Region& region = found != nullptr ? *found : none;
  const auto if_found = [&](auto value) { return found != nullptr ? value : decltype(value){}; };
  switch (attribute) {
    case CU_POINTER_ATTRIBUTE_CONTEXT: return put<Context*>(data, region.context);
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
      return put<unsigned>(data, if_found(region.is_host_memory() ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE));
    case CU_POINTER_ATTRIBUTE_DEVICE_POINTER: return put<CUdeviceptr>(data, if_found(address));
    case CU_POINTER_ATTRIBUTE_HOST_POINTER: return put<CUdeviceptr>(data, region.is_host_visible() ? address : 0);
    case CU_POINTER_ATTRIBUTE_BUFFER_ID:
    case CU_POINTER_ATTRIBUTE_MEMORY_BLOCK_ID: return put<unsigned long long>(data, region.id);
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL: return put<int>(data, found != nullptr ? 0 : CU_DEVICE_INVALID);
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
    case CU_POINTER_ATTRIBUTE_MAPPING_BASE_ADDR: return put<CUdeviceptr>(data, region.allocation.address);
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
    case CU_POINTER_ATTRIBUTE_MAPPING_SIZE: return put<std::size_t>(data, region.allocation.size);
    case CU_POINTER_ATTRIBUTE_ACCESS_FLAGS:
      return put<unsigned>(data, if_found(CU_POINTER_ATTRIBUTE_ACCESS_FLAG_READWRITE));
    case CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE:
      return put<Pool*>(data, region.pool == device().graph_pool ? nullptr : region.pool.get());
    case CU_POINTER_ATTRIBUTE_IS_MANAGED: return put<unsigned>(data, region.is_managed());
    case CU_POINTER_ATTRIBUTE_SYNC_MEMOPS: return put<unsigned>(data, region.sync_memops);
    // Callers differ on the width of these booleans, and one byte is safe for all that start from zero.
    case CU_POINTER_ATTRIBUTE_MAPPED: return put<bool>(data, found != nullptr);
    case CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE:
    case CU_POINTER_ATTRIBUTE_IS_GPU_DIRECT_RDMA_CAPABLE:
    case CU_POINTER_ATTRIBUTE_IS_HW_DECOMPRESS_CAPABLE: return put<bool>(data, false);
    case CU_POINTER_ATTRIBUTE_ALLOWED_HANDLE_TYPES: return put<unsigned>(data, CU_MEM_HANDLE_TYPE_NONE);
    default: throw Error(CUDA_ERROR_INVALID_VALUE);
  }
}

}  // namespace

CUresult cuPointerGetAttribute(void* data, CUpointer_attribute attribute, CUdeviceptr address) {
  return call([&] {
    const std::shared_ptr<Region> region = device().regions.find(address);
    require(region && (attribute != CU_POINTER_ATTRIBUTE_HOST_POINTER || region->is_host_visible()));
    get_attribute(data, attribute, address, region.get());
  });
}

CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute* attributes, void** data, CUdeviceptr address) {
  return call([&] {
    require(attributes != nullptr && data != nullptr);
    const std::shared_ptr<Region> region = device().regions.find(address);
    for (unsigned i = 0; i < count; ++i) get_attribute(data[i], attributes[i], address, region.get());
  });
}

CUresult cuPointerSetAttribute(const void* value, CUpointer_attribute attribute, CUdeviceptr address) {
  return call([&] {
    require(attribute == CU_POINTER_ATTRIBUTE_SYNC_MEMOPS);
    at(device().regions.find(address).get()).sync_memops = at(static_cast<const unsigned char*>(value)) != 0;
  });
}

CUresult cuMemGetAddressRange_v2(CUdeviceptr* start, size_t* size, CUdeviceptr address) {
  return call([&] {
    current_context();
    const std::shared_ptr<Region> region = device().regions.find(address);
    require(region != nullptr, CUDA_ERROR_NOT_FOUND);
    offer(start, region->allocation.address);
    offer(size, region->allocation.size);
  });
}
