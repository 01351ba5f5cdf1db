// The calls about stream-ordered memory and its pools.
#include "cuda/driver/call.h"

using namespace ptxemu::cuda;

namespace {

CUdeviceptr allocate_in_order(CUmemoryPool pool, std::size_t size, CUstream handle) {
  const std::shared_ptr<Stream> stream = stream_of(handle);
  if (size == 0) return 0;
  const auto lease =
      std::make_shared<Lease>(stream->captured.capture ? device().graph_pool : device().pools.at(pool), size);
  stream->submit(Allocate{lease});
  return lease->address();
}

// A pool reserves only what is in use, so the two figures are the same.
std::uint64_t& pool_figure(Pool& pool, CUmemPool_attribute attribute) {
  switch (attribute) {
    case CU_MEMPOOL_ATTR_RELEASE_THRESHOLD: return pool.release_threshold;
    case CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT:
    case CU_MEMPOOL_ATTR_USED_MEM_CURRENT: return pool.used;
    case CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH: return pool.reserved_high;
    case CU_MEMPOOL_ATTR_USED_MEM_HIGH: return pool.used_high;
    default: throw Error(CUDA_ERROR_INVALID_VALUE);
  }
}

void get_pool_attribute(Pool& pool, CUmemPool_attribute attribute, void* value) {
  if (pool.reuse_policies.contains(attribute)) {
    at(static_cast<int*>(value)) = pool.reuse_policies[attribute];
  } else {
    at(static_cast<cuuint64_t*>(value)) = pool_figure(pool, attribute);
  }
}

void set_pool_attribute(Pool& pool, CUmemPool_attribute attribute, void* value) {
  if (pool.reuse_policies.contains(attribute)) {
    pool.reuse_policies[attribute] = at(static_cast<int*>(value));
    return;
  }
  const cuuint64_t wanted = at(static_cast<cuuint64_t*>(value));
  std::uint64_t& figure = pool_figure(pool, attribute);
  // A high-water mark can only be reset.
  const bool is_threshold = attribute == CU_MEMPOOL_ATTR_RELEASE_THRESHOLD;
  require(is_threshold || (&figure != &pool.used && wanted == 0));
  figure = is_threshold ? wanted : pool.used;
}

CUmemPool_attribute graph_pool_attribute(CUdevice ordinal, CUgraphMem_attribute attribute) {
  check_ordinal(ordinal);
  switch (attribute) {
    case CU_GRAPH_MEM_ATTR_USED_MEM_CURRENT: return CU_MEMPOOL_ATTR_USED_MEM_CURRENT;
    case CU_GRAPH_MEM_ATTR_USED_MEM_HIGH: return CU_MEMPOOL_ATTR_USED_MEM_HIGH;
    case CU_GRAPH_MEM_ATTR_RESERVED_MEM_CURRENT: return CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT;
    case CU_GRAPH_MEM_ATTR_RESERVED_MEM_HIGH: return CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH;
    default: throw Error(CUDA_ERROR_INVALID_VALUE);
  }
}

void check_pool_kind(const CUmemLocation* location, CUmemAllocationType type) {
  check_pool_properties({.allocType = type, .location = at(location)});
}

}  // namespace

CUresult cuMemAllocAsync(CUdeviceptr* address, size_t size, CUstream stream) {
  return answer(address, [&] { return allocate_in_order(device().current_pool, size, stream); });
}

CUresult cuMemAllocFromPoolAsync(CUdeviceptr* address, size_t size, CUmemoryPool pool, CUstream stream) {
  return answer(address, [&] { return allocate_in_order(pool, size, stream); });
}

CUresult cuMemFreeAsync(CUdeviceptr address, CUstream handle) {
  return call([&] {
    const std::shared_ptr<Stream> stream = stream_of(handle);
    if (address == 0) return;
    if (stream->captured.capture) check_graph_memory(address);
    stream->submit(Free{address});
  });
}

CUresult cuMemPoolCreate(CUmemoryPool* pool, const CUmemPoolProps* properties) {
  return answer(pool, [&] {
    check_pool_properties(at(properties));
    return device().pools.add(std::make_shared<Pool>(Pool{.max_size = properties->maxSize}));
  });
}

CUresult cuMemPoolDestroy(CUmemoryPool pool) {
  return call([&] {
    require(pool != device().default_pool);
    device().pools.remove(device().pools.at(pool).get());
    if (device().current_pool == pool) device().current_pool = device().default_pool;
  });
}

CUresult cuDeviceGetDefaultMemPool(CUmemoryPool* pool, CUdevice ordinal) {
  CUmemLocation location{CU_MEM_LOCATION_TYPE_DEVICE, ordinal};
  return cuMemGetDefaultMemPool(pool, &location, CU_MEM_ALLOCATION_TYPE_PINNED);
}
CUresult cuMemGetDefaultMemPool(CUmemoryPool* pool, CUmemLocation* location, CUmemAllocationType type) {
  return answer(pool, [&] {
    check_pool_kind(location, type);
    return device().default_pool;
  });
}

CUresult cuDeviceGetMemPool(CUmemoryPool* pool, CUdevice ordinal) {
  CUmemLocation location{CU_MEM_LOCATION_TYPE_DEVICE, ordinal};
  return cuMemGetMemPool(pool, &location, CU_MEM_ALLOCATION_TYPE_PINNED);
}
CUresult cuMemGetMemPool(CUmemoryPool* pool, CUmemLocation* location, CUmemAllocationType type) {
  return answer(pool, [&] {
    check_pool_kind(location, type);
    return device().current_pool;
  });
}

CUresult cuDeviceSetMemPool(CUdevice ordinal, CUmemoryPool pool) {
  CUmemLocation location{CU_MEM_LOCATION_TYPE_DEVICE, ordinal};
  return cuMemSetMemPool(&location, CU_MEM_ALLOCATION_TYPE_PINNED, pool);
}
CUresult cuMemSetMemPool(CUmemLocation* location, CUmemAllocationType type, CUmemoryPool pool) {
  return call([&] {
    check_pool_kind(location, type);
    device().pools.at(pool);
    device().current_pool = pool;
  });
}

CUresult cuMemPoolGetAttribute(CUmemoryPool pool, CUmemPool_attribute attribute, void* value) {
  return call([&] { get_pool_attribute(*device().pools.at(pool), attribute, value); });
}

CUresult cuMemPoolSetAttribute(CUmemoryPool pool, CUmemPool_attribute attribute, void* value) {
  return call([&] { set_pool_attribute(*device().pools.at(pool), attribute, value); });
}

CUresult cuDeviceGetGraphMemAttribute(CUdevice ordinal, CUgraphMem_attribute attribute, void* value) {
  return call([&] { get_pool_attribute(*device().graph_pool, graph_pool_attribute(ordinal, attribute), value); });
}

CUresult cuDeviceSetGraphMemAttribute(CUdevice ordinal, CUgraphMem_attribute attribute, void* value) {
  return call([&] { set_pool_attribute(*device().graph_pool, graph_pool_attribute(ordinal, attribute), value); });
}

// A pool keeps nothing to trim.
CUresult cuMemPoolTrimTo(CUmemoryPool pool, size_t) {
  return call([&] { device().pools.at(pool); });
}
CUresult cuDeviceGraphMemTrim(CUdevice ordinal) {
  return call([&] { check_ordinal(ordinal); });
}

// The device that holds a pool always has all access to it.
CUresult cuMemPoolSetAccess(CUmemoryPool pool, const CUmemAccessDesc* grants, size_t count) {
  return call([&] {
    device().pools.at(pool);
    for (const CUmemAccessDesc& grant : array_at(grants, count)) {
      check_device_location(grant.location);
      require(grant.flags == CU_MEM_ACCESS_FLAGS_PROT_READWRITE, CUDA_ERROR_INVALID_DEVICE);
    }
  });
}

CUresult cuMemPoolGetAccess(CUmemAccess_flags* flags, CUmemoryPool pool, CUmemLocation* location) {
  return answer(flags, [&] {
    device().pools.at(pool);
    check_device_location(at(location));
    return CU_MEM_ACCESS_FLAGS_PROT_READWRITE;
  });
}
