// The hints about managed memory, which change nothing here but can be asked for.
#include <algorithm>
#include <cstring>
#include <vector>

#include "cuda/driver/call.h"

using namespace ptxemu::cuda;

namespace {

constexpr std::size_t page_size = 4096;

std::shared_ptr<Region> managed_region(CUdeviceptr address, std::size_t size) {
  std::shared_ptr<Region> region = device().regions.find(address);
  require(region && region->is_managed() && region->allocation.contains(address, size));
  return region;
}

std::span<PageAdvice> pages_of(CUdeviceptr address, std::size_t size) {
  require(size > 0);
  Region& region = *managed_region(address, size);
  const std::size_t offset = address - region.allocation.address;
  region.advice.resize((region.allocation.size - 1) / page_size + 1);
  return {region.advice.data() + offset / page_size, region.advice.data() + (offset + size - 1) / page_size + 1};
}

CUdevice processor_at(const CUmemLocation& location) {
  require(location.type != CU_MEM_LOCATION_TYPE_INVALID && location.type <= CU_MEM_LOCATION_TYPE_HOST_NUMA_CURRENT);
  if (location.type != CU_MEM_LOCATION_TYPE_DEVICE) return CU_DEVICE_CPU;
  check_ordinal(location.id);
  return location.id;
}

CUmemLocation location_of(CUdevice processor) {
  if (processor == CU_DEVICE_INVALID) return {CU_MEM_LOCATION_TYPE_INVALID, processor};
  return {processor == CU_DEVICE_CPU ? CU_MEM_LOCATION_TYPE_HOST : CU_MEM_LOCATION_TYPE_DEVICE, processor};
}

void advise(PageAdvice& page, CUmem_advise advice, const CUmemLocation& location) {
  switch (advice) {
    case CU_MEM_ADVISE_SET_READ_MOSTLY:
    case CU_MEM_ADVISE_UNSET_READ_MOSTLY: page.read_mostly = advice == CU_MEM_ADVISE_SET_READ_MOSTLY; break;
    case CU_MEM_ADVISE_SET_PREFERRED_LOCATION: page.preferred = processor_at(location); break;
    case CU_MEM_ADVISE_UNSET_PREFERRED_LOCATION: page.preferred = CU_DEVICE_INVALID; break;
    case CU_MEM_ADVISE_SET_ACCESSED_BY:
    case CU_MEM_ADVISE_UNSET_ACCESSED_BY:
      (processor_at(location) == CU_DEVICE_CPU ? page.accessed_by_host : page.accessed_by_device) =
          advice == CU_MEM_ADVISE_SET_ACCESSED_BY;
      break;
    default: throw Error(CUDA_ERROR_INVALID_VALUE);
  }
}

// The attribute's value for the range as a whole, which must hold for all of its pages.
std::vector<int> range_attribute(std::span<const PageAdvice> pages, CUmem_range_attribute attribute) {
  const auto all = [&](bool PageAdvice::* flag) { return std::ranges::all_of(pages, flag); };
  const auto common = [&](CUdevice PageAdvice::* place) {
    const CUdevice first = pages.front().*place;
    return std::ranges::count(pages, first, place) == std::ssize(pages) ? first : CU_DEVICE_INVALID;
  };
  switch (attribute) {
    case CU_MEM_RANGE_ATTRIBUTE_READ_MOSTLY: return {all(&PageAdvice::read_mostly) ? 1 : 0};
    case CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION:
    case CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION_ID: return {common(&PageAdvice::preferred)};
    case CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION_TYPE: return {location_of(common(&PageAdvice::preferred)).type};
    case CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION:
    case CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION_ID: return {common(&PageAdvice::last_prefetch)};
    case CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION_TYPE:
      return {location_of(common(&PageAdvice::last_prefetch)).type};
    case CU_MEM_RANGE_ATTRIBUTE_ACCESSED_BY: {
      std::vector<int> processors;
      if (all(&PageAdvice::accessed_by_device)) processors.push_back(0);
      if (all(&PageAdvice::accessed_by_host)) processors.push_back(CU_DEVICE_CPU);
      return processors;
    }
    default: throw Error(CUDA_ERROR_INVALID_VALUE);
  }
}

}  // namespace

CUresult cuMemAdvise_v2(CUdeviceptr address, size_t size, CUmem_advise advice, CUmemLocation location) {
  return call([&] {
    current_context();
    for (PageAdvice& page : pages_of(address, size)) advise(page, advice, location);
  });
}
CUresult cuMemAdvise(CUdeviceptr address, size_t size, CUmem_advise advice, CUdevice processor) {
  return cuMemAdvise_v2(address, size, advice, location_of(processor));
}

CUresult cuMemPrefetchAsync_v2(CUdeviceptr address, size_t size, CUmemLocation location, unsigned flags,
                               CUstream stream) {
  return call([&] {
    stream_of(stream)->check_not_capturing();
    require(flags == 0);
    for (PageAdvice& page : pages_of(address, size)) page.last_prefetch = processor_at(location);
  });
}
CUresult cuMemPrefetchAsync(CUdeviceptr address, size_t size, CUdevice processor, CUstream stream) {
  return cuMemPrefetchAsync_v2(address, size, location_of(processor), 0, stream);
}

CUresult cuMemRangeGetAttribute(void* data, size_t room, CUmem_range_attribute attribute, CUdeviceptr address,
                                size_t size) {
  return call([&] {
    const bool is_list = attribute == CU_MEM_RANGE_ATTRIBUTE_ACCESSED_BY;
    require(data != nullptr && (is_list ? room > 0 && room % sizeof(int) == 0 : room == sizeof(int)));
    std::vector<int> values = range_attribute(pages_of(address, size), attribute);
    values.resize(room / sizeof(int), CU_DEVICE_INVALID);
    std::memcpy(data, values.data(), room);
  });
}

CUresult cuMemRangeGetAttributes(void** data, size_t* rooms, CUmem_range_attribute* attributes, size_t count,
                                 CUdeviceptr address, size_t size) {
  CUresult result =
      data != nullptr && rooms != nullptr && attributes != nullptr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
  for (std::size_t i = 0; i < count && result == CUDA_SUCCESS; ++i) {
    result = cuMemRangeGetAttribute(data[i], rooms[i], attributes[i], address, size);
  }
  return result;
}

// The host may touch managed memory at any time, so it makes no difference what that is attached to.
CUresult cuStreamAttachMemAsync(CUstream handle, CUdeviceptr address, size_t size, unsigned flags) {
  return call([&] {
    const std::shared_ptr<Stream> stream = stream_of(handle);
    stream->check_not_capturing();
    require(flags == CU_MEM_ATTACH_GLOBAL || flags == CU_MEM_ATTACH_HOST ||
            (flags == CU_MEM_ATTACH_SINGLE && stream->kind() != Stream::Kind::legacy));
    const ptxemu::memory::Allocation& whole = managed_region(address, size)->allocation;
    require(address == whole.address && (size == 0 || size == whole.size));
  });
}
