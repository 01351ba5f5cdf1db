// The calls that allocate and free device, managed and host memory.
#include "cuda/core/attributes.h"
#include "cuda/driver/call.h"

using namespace ptxemu::cuda;

namespace {

CUdeviceptr allocate(std::string_view name, RegionKind kind, std::size_t size, unsigned flags = 0) {
  Region& region = device().regions.allocate(name, kind, size, &allocating_context());
  region.flags = flags;
  return region.allocation.address;
}

bool is_start_of(CUdeviceptr address, RegionKind kind) {
  const std::shared_ptr<Region> region = device().regions.starting_at(address);
  return region && region->kind == kind;
}

// Waits first, since work that is under way may still use the memory.
void release_when_idle(CUdeviceptr address) {
  check_safe_during_capture();
  Context& owner = *device().regions.starting_at(address)->context;
  owner.synchronize();
  device().regions.release(address);
}

std::shared_ptr<Region> host_memory_at(void* pointer) {
  current_context();
  std::shared_ptr<Region> region = device().regions.find(address_of(pointer));
  require(region && region->is_host_visible());
  return region;
}

}  // namespace

CUresult cuMemGetInfo_v2(size_t* free, size_t* total) {
  return call([&] {
    current_context();
    offer(free, device().regions.free_bytes());
    offer(total, Regions::capacity());
  });
}

CUresult cuMemAlloc_v2(CUdeviceptr* address, size_t size) {
  return answer(address, [&] { return allocate("cudaMalloc", RegionKind::device, size); });
}

CUresult cuMemAllocPitch_v2(CUdeviceptr* address, size_t* pitch, size_t width, size_t height, unsigned element_size) {
  return answer(address, [&] {
    require(element_size == 4 || element_size == 8 || element_size == 16);
    require(width <= Regions::capacity(), CUDA_ERROR_OUT_OF_MEMORY);
    at(pitch) = ptxemu::isa::round_up(width, pitch_alignment);
    std::size_t size = 0;
    require(!__builtin_mul_overflow(*pitch, height, &size), CUDA_ERROR_OUT_OF_MEMORY);
    return allocate("cudaMallocPitch", RegionKind::device, size);
  });
}

CUresult cuMemAllocManaged(CUdeviceptr* address, size_t size, unsigned flags) {
  return answer(address, [&] {
    require(flags == CU_MEM_ATTACH_GLOBAL || flags == CU_MEM_ATTACH_HOST);
    return allocate("cudaMallocManaged", RegionKind::managed, size);
  });
}

CUresult cuMemFree_v2(CUdeviceptr address) {
  return call([&] {
    Context& context = allocating_context();
    if (address == 0) return;
    if (is_start_of(address, RegionKind::pooled)) {
      context.synchronize();
      return require(Lease::take_back(address) != nullptr);
    }
    require(is_start_of(address, RegionKind::device) || is_start_of(address, RegionKind::managed));
    release_when_idle(address);
  });
}

CUresult cuMemHostAlloc(void** pointer, size_t size, unsigned flags) {
  return answer(pointer, [&] {
    check_flags(flags, CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP | CU_MEMHOSTALLOC_WRITECOMBINED);
    return size == 0 ? nullptr : pointer_to(allocate("cudaMallocHost", RegionKind::pinned, size, flags));
  });
}
CUresult cuMemAllocHost_v2(void** pointer, size_t size) { return cuMemHostAlloc(pointer, size, 0); }

CUresult cuMemFreeHost(void* pointer) {
  return call([&] {
    current_context();
    if (pointer == nullptr) return;
    require(is_start_of(address_of(pointer), RegionKind::pinned));
    release_when_idle(address_of(pointer));
  });
}

CUresult cuMemHostRegister_v2(void* pointer, size_t size, unsigned flags) {
  return call([&] {
    Context& context = allocating_context();
    check_flags(flags, CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP | CU_MEMHOSTREGISTER_IOMEMORY |
                           CU_MEMHOSTREGISTER_READ_ONLY);
    const CUdeviceptr address = address_of(pointer);
    require(address != 0 && address + size > address && !device().engine.is_device_address(address));
    const std::shared_ptr<Region> holder = device().regions.find(address);
    require(!holder || holder->kind == RegionKind::registered);
    require(!device().regions.overlaps_any(address, size), CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED);
    device().regions.adopt("cudaHostRegister", RegionKind::registered, {pointer_to(address), size}, &context).flags =
        flags & (CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP);
  });
}
CUresult cuMemHostRegister(void* pointer, size_t size, unsigned flags) {
  return cuMemHostRegister_v2(pointer, size, flags);
}

CUresult cuMemHostUnregister(void* pointer) {
  return call([&] {
    current_context();
    require(pointer != nullptr);
    require(device().regions.find(address_of(pointer)) != nullptr, CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED);
    require(is_start_of(address_of(pointer), RegionKind::registered));
    release_when_idle(address_of(pointer));
  });
}

CUresult cuMemHostGetDevicePointer_v2(CUdeviceptr* address, void* pointer, unsigned flags) {
  return answer(address, [&] {
    require(flags == 0);
    host_memory_at(pointer);
    return address_of(pointer);
  });
}

CUresult cuMemHostGetFlags(unsigned* flags, void* pointer) {
  return answer(flags, [&] { return host_memory_at(pointer)->flags | CU_MEMHOSTALLOC_DEVICEMAP; });
}
