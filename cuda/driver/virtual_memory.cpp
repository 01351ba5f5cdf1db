// The calls that reserve addresses and map memory at them. The host's own mmap does both, at the same addresses, so
// two mappings of one allocation alias as on a GPU, and another process can import it.
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <bit>
#include <cstdint>
#include <iterator>
#include <map>
#include <utility>
#include <vector>

#include "cuda/driver/call.h"

using namespace ptxemu::cuda;

namespace {

constexpr std::size_t granularity = 2 << 20;

// A physical allocation, which is a file in the host's memory.
class Backing {
 public:
  explicit Backing(int descriptor) : descriptor_(descriptor) { require(descriptor >= 0, CUDA_ERROR_OPERATING_SYSTEM); }
  Backing(const Backing&) = delete;
  ~Backing() { close(descriptor_); }

  int descriptor() const { return descriptor_; }
  std::size_t size() const {
    struct stat status = {};
    fstat(descriptor_, &status);
    return status.st_size;
  }

  CUmemAllocationProp properties = {.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                    .requestedHandleTypes = CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR,
                                    .location = {CU_MEM_LOCATION_TYPE_DEVICE, 0}};
  std::uint64_t handles = 0;

 private:
  int descriptor_;
};

struct Mapping {
  std::size_t size = 0;
  std::shared_ptr<Backing> backing;
  CUmemAccess_flags access = CU_MEM_ACCESS_FLAGS_PROT_NONE;
};

struct VirtualMemory {
  Handles<Backing, void*, CUDA_ERROR_INVALID_VALUE> backings;
  std::map<CUdeviceptr, std::size_t> reservations;
  std::map<CUdeviceptr, Mapping> mappings;
};

VirtualMemory& state() {
  static VirtualMemory instance;
  return instance;
}

std::shared_ptr<Backing> backing_of(CUmemGenericAllocationHandle handle) {
  return state().backings.at(pointer_to(handle));
}

CUmemGenericAllocationHandle retain(const std::shared_ptr<Backing>& backing) {
  ++backing->handles;
  return address_of(state().backings.add(backing));
}

void check_granular(std::size_t bytes) { require(bytes > 0 && bytes % granularity == 0); }

void* map_nothing(CUdeviceptr address, std::size_t size, int flags) {
  return mmap(pointer_to(address), size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | flags, -1, 0);
}

CUdeviceptr reserve(std::size_t size, std::size_t alignment, CUdeviceptr wanted) {
  if (wanted != 0 && wanted % alignment == 0 && !device().engine.is_device_address(wanted)) {
    if (map_nothing(wanted, size, MAP_FIXED_NOREPLACE) == pointer_to(wanted)) return wanted;
  }
  require(size + alignment > size, CUDA_ERROR_OUT_OF_MEMORY);
  void* const wide = map_nothing(0, size + alignment, 0);
  require(wide != MAP_FAILED, CUDA_ERROR_OUT_OF_MEMORY);
  const CUdeviceptr start = ptxemu::isa::round_up(address_of(wide), alignment);
  if (start > address_of(wide)) munmap(wide, start - address_of(wide));
  munmap(pointer_to(start + size), address_of(wide) + alignment - start);
  return start;
}

// Reservations may lie end to end.
bool is_reserved(CUdeviceptr address, std::size_t size) {
  const CUdeviceptr end = address + size;
  for (const auto& [start, length] : state().reservations) {
    if (start <= address && address < start + length) address = start + length;
  }
  return end >= size && address >= end;
}

bool is_unmapped(CUdeviceptr address, std::size_t size) {
  const auto beyond = state().mappings.lower_bound(address + size);
  return beyond == state().mappings.begin() || std::prev(beyond)->first + std::prev(beyond)->second.size <= address;
}

Mapping& mapping_around(CUdeviceptr address) {
  require(!is_unmapped(address, 1));
  return std::prev(state().mappings.upper_bound(address))->second;
}

// The starts of the mappings that make up the range exactly.
std::vector<CUdeviceptr> whole_mappings(CUdeviceptr address, std::size_t size) {
  std::vector<CUdeviceptr> starts;
  CUdeviceptr next = address;
  for (; next - address < size; next += state().mappings[next].size) {
    require(state().mappings.contains(next));
    starts.push_back(next);
  }
  require(size > 0 && next - address == size);
  return starts;
}

// A mapping is a region, which kernels can reach, only while the device has access to it.
void set_access(CUdeviceptr start, CUmemAccess_flags access) {
  Mapping& mapping = state().mappings[start];
  const bool had_access = std::exchange(mapping.access, access) != CU_MEM_ACCESS_FLAGS_PROT_NONE;
  if (had_access == (access != CU_MEM_ACCESS_FLAGS_PROT_NONE)) return;
  if (!had_access) {
    device().regions.adopt("cuMemMap", RegionKind::mapping, {pointer_to(start), mapping.size}, nullptr);
    return;
  }
  for (const std::shared_ptr<Context>& context : device().contexts.all()) context->drain();
  device().regions.release(start);
}

}  // namespace

CUresult cuMemGetAllocationGranularity(size_t* bytes, const CUmemAllocationProp* properties,
                                       CUmemAllocationGranularity_flags) {
  return answer(bytes, [&] {
    check_device_location(at(properties).location);
    return granularity;
  });
}

CUresult cuMemAddressReserve(CUdeviceptr* address, size_t size, size_t alignment, CUdeviceptr wanted,
                             unsigned long long flags) {
  return answer(address, [&] {
    check_granular(size);
    require(flags == 0 && std::popcount(alignment) <= 1);
    const CUdeviceptr start = reserve(size, std::max(alignment, granularity), wanted);
    state().reservations[start] = size;
    return start;
  });
}

CUresult cuMemAddressFree(CUdeviceptr address, size_t size) {
  return call([&] {
    require(state().reservations.contains(address) && state().reservations[address] == size);
    require(is_unmapped(address, size));
    state().reservations.erase(address);
    munmap(pointer_to(address), size);
  });
}

CUresult cuMemCreate(CUmemGenericAllocationHandle* handle, size_t size, const CUmemAllocationProp* properties,
                     unsigned long long flags) {
  return answer(handle, [&] {
    check_granular(size);
    require(flags == 0 && at(properties).type == CU_MEM_ALLOCATION_TYPE_PINNED);
    check_device_location(properties->location);
    require(properties->requestedHandleTypes <= CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR, CUDA_ERROR_NOT_SUPPORTED);
    require(size <= device().regions.free_bytes(), CUDA_ERROR_OUT_OF_MEMORY);
    const auto backing = std::make_shared<Backing>(memfd_create("cuMemCreate", MFD_CLOEXEC));
    require(ftruncate(backing->descriptor(), static_cast<off_t>(size)) == 0, CUDA_ERROR_OUT_OF_MEMORY);
    backing->properties.requestedHandleTypes = properties->requestedHandleTypes;
    return retain(backing);
  });
}

CUresult cuMemRetainAllocationHandle(CUmemGenericAllocationHandle* handle, void* pointer) {
  return answer(handle, [&] { return retain(mapping_around(address_of(pointer)).backing); });
}

CUresult cuMemRelease(CUmemGenericAllocationHandle handle) {
  return call([&] {
    const std::shared_ptr<Backing> backing = backing_of(handle);
    if (--backing->handles == 0) state().backings.remove(backing.get());
  });
}

CUresult cuMemGetAllocationPropertiesFromHandle(CUmemAllocationProp* properties, CUmemGenericAllocationHandle handle) {
  return answer(properties, [&] { return backing_of(handle)->properties; });
}

CUresult cuMemExportToShareableHandle(void* descriptor, CUmemGenericAllocationHandle handle,
                                      CUmemAllocationHandleType type, unsigned long long flags) {
  return answer(static_cast<int*>(descriptor), [&] {
    const std::shared_ptr<Backing> backing = backing_of(handle);
    require(flags == 0 && type != CU_MEM_HANDLE_TYPE_NONE && type == backing->properties.requestedHandleTypes);
    const int copy = dup(backing->descriptor());
    require(copy >= 0, CUDA_ERROR_OPERATING_SYSTEM);
    return copy;
  });
}

CUresult cuMemImportFromShareableHandle(CUmemGenericAllocationHandle* handle, void* descriptor,
                                        CUmemAllocationHandleType type) {
  return answer(handle, [&] {
    require(type == CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR, CUDA_ERROR_NOT_SUPPORTED);
    const auto backing = std::make_shared<Backing>(fcntl(static_cast<int>(address_of(descriptor)), F_DUPFD_CLOEXEC, 0));
    check_granular(backing->size());
    return retain(backing);
  });
}

CUresult cuMemMap(CUdeviceptr address, size_t size, size_t offset, CUmemGenericAllocationHandle handle,
                  unsigned long long flags) {
  return call([&] {
    const std::shared_ptr<Backing> backing = backing_of(handle);
    check_granular(size);
    require(offset == 0 && flags == 0 && address % granularity == 0 && size <= backing->size());
    require(is_reserved(address, size) && is_unmapped(address, size));
    require(mmap(pointer_to(address), size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, backing->descriptor(), 0) !=
                MAP_FAILED,
            CUDA_ERROR_OUT_OF_MEMORY);
    state().mappings[address] = {size, backing};
  });
}

CUresult cuMemUnmap(CUdeviceptr address, size_t size) {
  return call([&] {
    for (const CUdeviceptr start : whole_mappings(address, size)) {
      set_access(start, CU_MEM_ACCESS_FLAGS_PROT_NONE);
      state().mappings.erase(start);
    }
    map_nothing(address, size, MAP_FIXED);
  });
}

CUresult cuMemSetAccess(CUdeviceptr address, size_t size, const CUmemAccessDesc* grants, size_t count) {
  return call([&] {
    const std::vector<CUdeviceptr> starts = whole_mappings(address, size);
    for (const CUmemAccessDesc& grant : array_at(grants, count)) {
      check_device_location(grant.location);
      check_flags(grant.flags, CU_MEM_ACCESS_FLAGS_PROT_READWRITE);
      for (const CUdeviceptr start : starts) set_access(start, grant.flags);
    }
  });
}

CUresult cuMemGetAccess(unsigned long long* flags, const CUmemLocation* location, CUdeviceptr address) {
  return answer(flags, [&] {
    check_device_location(at(location));
    return mapping_around(address).access;
  });
}
