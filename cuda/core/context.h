// A context owns streams, memory and modules, and a fault makes it unusable. All contexts share one address space.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <thread>
#include <vector>

#include "cuda/core/work/stream.h"

namespace ptxemu::cuda {

// The object is kept after the context is destroyed, so that a thread that still has it current gets an error.
class Context {
 public:
  CUcontext handle() { return reinterpret_cast<CUcontext>(this); }
  std::uint64_t id() const { return id_; }
  bool is_active() const { return id_ != 0; }
  void activate();
  // Waits for its work, and destroys all that it owns.
  void deactivate();

  const std::shared_ptr<Stream>& legacy_stream() const { return legacy_stream_; }
  const std::shared_ptr<Stream>& per_thread_stream();
  // The streams with unfinished work, destroyed ones included.
  const std::vector<std::shared_ptr<Stream>>& busy_streams();
  void note_busy(std::shared_ptr<Stream> stream);

  // A fault stops the context's work at once. As on a GPU, the program learns of it when it next waits or asks, or
  // else a little later, and from then on at every call.
  CUresult fault() const { return fault_; }
  void record_fault(CUresult code);
  void reveal_fault();
  void check_usable() const;

  // All three wait for work. wait() and synchronize() then throw if there was a fault.
  void wait(const TaskRef& task);
  void synchronize();
  void drain();

  // What the program has set and can ask for.
  struct Settings {
    CUfunc_cache cache_config = CU_FUNC_CACHE_PREFER_NONE;
    std::map<CUlimit, std::size_t> limits = {{CU_LIMIT_STACK_SIZE, 1024},
                                             {CU_LIMIT_PRINTF_FIFO_SIZE, 1 << 20},
                                             {CU_LIMIT_DEV_RUNTIME_PENDING_LAUNCH_COUNT, 2048},
                                             {CU_LIMIT_MAX_L2_FETCH_GRANULARITY, 64},
                                             {CU_LIMIT_PERSISTING_L2_CACHE_SIZE, 0}};
  };
  Settings settings;
  SubmittedWork submitted;
  unsigned flags = 0;
  // How often the primary context was retained, or another context attached to.
  std::uint64_t users = 0;

 private:
  std::uint64_t id_ = 0;
  std::shared_ptr<Stream> legacy_stream_;
  std::map<std::thread::id, std::shared_ptr<Stream>> per_thread_streams_;
  std::vector<std::shared_ptr<Stream>> busy_streams_;
  CUresult fault_ = CUDA_SUCCESS;
  std::chrono::steady_clock::time_point faulted_at_;
  bool fault_is_revealed_ = false;
};

// The calling thread's stack of contexts.
void push_context(Context& context);
// These two return null if the stack is empty.
Context* pop_context();
Context* top_context();
// The current context. Throws if there is none, or if it is not active.
Context& active_context();
// The same, but it also throws once the program has been told of a fault.
Context& current_context();

// Takes the handles of the default streams too. Throws if its context is not usable.
std::shared_ptr<Stream> stream_of(CUstream handle);

}  // namespace ptxemu::cuda
