// The memory that the program has allocated, and which region each pointer lies in.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "cuda/core/work/engine.h"

namespace ptxemu::cuda {

class Context;
class Lease;
struct Pool;

enum class RegionKind : std::uint8_t {
  device,
  managed,
  pinned,
  registered,
  pooled,   // stream-ordered, or a graph's
  mapping,  // of the virtual memory calls
  image,    // an array, or a texture or surface object
  variable,
  managed_variable,
};

// What cuMemAdvise and cuMemPrefetchAsync have said of a page. Nothing depends on it, but it can be asked for.
struct PageAdvice {
  bool read_mostly = false;
  bool accessed_by_device = false;
  bool accessed_by_host = false;
  CUdevice preferred = CU_DEVICE_INVALID;
  CUdevice last_prefetch = CU_DEVICE_INVALID;
};

struct Region {
  RegionKind kind = RegionKind::device;
  memory::Allocation allocation;
  // The context whose end frees the region. Null for memory that outlasts contexts.
  Context* context = nullptr;
  unsigned flags = 0;
  std::uint64_t id = 0;
  bool sync_memops = false;
  std::vector<PageAdvice> advice;  // empty until some is given
  std::shared_ptr<Pool> pool;
  // Set from when a pooled region is allocated in a stream until it is freed in one.
  std::shared_ptr<Lease> lease;

  bool is_managed() const { return kind == RegionKind::managed || kind == RegionKind::managed_variable; }
  bool is_variable() const { return kind == RegionKind::variable || kind == RegionKind::managed_variable; }
  bool is_host_memory() const { return kind == RegionKind::pinned || kind == RegionKind::registered; }
  bool is_host_visible() const { return is_managed() || is_host_memory(); }
};

class Regions {
 public:
  explicit Regions(Engine& engine) : engine_(engine) {}

  static std::uint64_t capacity();
  std::uint64_t free_bytes() const { return capacity() - used_; }

  // These two wait for the running kernel. `name` is what a fault's message calls the memory.
  Region& allocate(std::string_view name, RegionKind kind, std::uint64_t size, Context* context);
  Region& adopt(std::string_view name, RegionKind kind, std::span<std::byte> bytes, Context* context);
  // Adds a region for a variable, whose module still owns the memory.
  void add_variable(const hosting::HostedVariable& variable, Context& context);
  void release(std::uint64_t address);
  void release_all_of(const Context& context);

  // The region that holds this byte, or null.
  std::shared_ptr<Region> find(std::uint64_t address);
  std::shared_ptr<Region> starting_at(std::uint64_t address);
  bool overlaps_any(std::uint64_t address, std::uint64_t size) const;
  // Where these bytes are on the host. Returns null if they start in no region, and throws if they run past its end.
  std::byte* host_bytes(std::uint64_t address, std::uint64_t size);

 private:
  Region& add(RegionKind kind, memory::Allocation allocation, Context* context);

  Engine& engine_;
  std::map<std::uint64_t, std::shared_ptr<Region>> regions_;  // by address
  std::uint64_t used_ = 0;
  std::uint64_t added_ = 0;
};

inline CUdeviceptr address_of(const void* pointer) { return reinterpret_cast<CUdeviceptr>(pointer); }
inline std::byte* pointer_to(CUdeviceptr address) { return reinterpret_cast<std::byte*>(address); }

}  // namespace ptxemu::cuda
