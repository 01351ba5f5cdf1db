#include "cuda/core/memory/pool.h"

#include <algorithm>
#include <utility>

#include "cuda/core/device.h"

namespace ptxemu::cuda {

Lease::Lease(std::shared_ptr<Pool> pool, std::uint64_t size) : size_(size) {
  require(pool->max_size == 0 || size <= pool->max_size - pool->used, CUDA_ERROR_OUT_OF_MEMORY);
  Region& region = device().regions.allocate("cudaMallocAsync", RegionKind::pooled, size, nullptr);
  region.pool = std::move(pool);
  address_ = region.allocation.address;
}

Lease::~Lease() { device().regions.release(address_); }

bool Lease::is_lent() const { return device().regions.starting_at(address_)->lease != nullptr; }

void Lease::lend() {
  Region& region = *device().regions.starting_at(address_);
  if (std::exchange(region.lease, shared_from_this())) return;
  Pool& pool = *region.pool;
  pool.used += size_;
  pool.used_high = std::max(pool.used_high, pool.used);
  pool.reserved_high = std::max(pool.reserved_high, pool.used);
}

std::shared_ptr<Lease> Lease::take_back(CUdeviceptr address) {
  const std::shared_ptr<Region> region = device().regions.starting_at(address);
  if (!region || !region->lease) return nullptr;
  region->pool->used -= region->allocation.size;
  return std::exchange(region->lease, nullptr);
}

void check_graph_memory(CUdeviceptr address) {
  const std::shared_ptr<Region> region = device().regions.starting_at(address);
  require(region && region->pool == device().graph_pool);
}

void check_device_location(const CUmemLocation& location) {
  require(location.type != CU_MEM_LOCATION_TYPE_INVALID);
  if (location.type != CU_MEM_LOCATION_TYPE_DEVICE) fail_unimplemented("pooled or mapped memory on the host");
  check_ordinal(location.id);
}

void check_pool_properties(const CUmemPoolProps& properties) {
  require(properties.allocType != CU_MEM_ALLOCATION_TYPE_INVALID);
  if (properties.allocType != CU_MEM_ALLOCATION_TYPE_PINNED) fail_unimplemented("a pool of managed memory");
  if (properties.handleTypes != CU_MEM_HANDLE_TYPE_NONE) fail_unimplemented("a pool that processes can share");
  check_device_location(properties.location);
}

}  // namespace ptxemu::cuda
