// Stream-ordered memory. A pool counts bytes but caches none: memory is released as soon as it is freed, so stale
// pointers fault.
#pragma once

#include <cstdint>
#include <map>
#include <memory>

#include "cuda/core/toolkit.h"

namespace ptxemu::cuda {

struct Pool {
  std::uint64_t max_size = 0;  // 0 for no limit
  std::uint64_t used = 0;
  std::uint64_t used_high = 0;
  std::uint64_t reserved_high = 0;
  std::uint64_t release_threshold = 0;
  std::map<CUmemPool_attribute, int> reuse_policies = {{CU_MEMPOOL_ATTR_REUSE_FOLLOW_EVENT_DEPENDENCIES, 1},
                                                       {CU_MEMPOOL_ATTR_REUSE_ALLOW_OPPORTUNISTIC, 1},
                                                       {CU_MEMPOOL_ATTR_REUSE_ALLOW_INTERNAL_DEPENDENCIES, 1}};
};

// Keeps a pooled region alive. It is held by the program from allocating to freeing, by the task that frees the region,
// and by the graphs that allocate it at each launch.
class Lease : public std::enable_shared_from_this<Lease> {
 public:
  Lease(std::shared_ptr<Pool> pool, std::uint64_t size);
  Lease(const Lease&) = delete;
  ~Lease();

  CUdeviceptr address() const { return address_; }
  std::uint64_t size() const { return size_; }
  bool is_lent() const;
  // Gives the program its reference, unless it has one already.
  void lend();
  // Takes the program's reference to the region that starts at this address. Returns null if it has none.
  static std::shared_ptr<Lease> take_back(CUdeviceptr address);

 private:
  CUdeviceptr address_;
  std::uint64_t size_;
};

// Throws unless the address starts a graph's allocation, since a graph can free nothing else.
void check_graph_memory(CUdeviceptr address);
// Throws unless the properties describe the device's own memory.
void check_pool_properties(const CUmemPoolProps& properties);
void check_device_location(const CUmemLocation& location);

}  // namespace ptxemu::cuda
