#include "cuda/core/device.h"

#include <pthread.h>

#include <atomic>
#include <cstdlib>
#include <mutex>

namespace ptxemu::cuda {
namespace {

std::atomic<Device*> instance = nullptr;
// A forked child cannot use the device: it has none of our threads, and one of them may have held the lock. The child
// keeps the pointer to the device, so that leak checkers stay quiet.
bool is_forked = false;

// The variable is often set for another machine's GPUs, so only a list that names none hides ours.
bool is_visible() {
  const char* const list = std::getenv("CUDA_VISIBLE_DEVICES");
  return list == nullptr || (*list != '\0' && *list != '-');
}

// This runs after the program's own exit handlers and static destructors, which may still use the device.
[[gnu::destructor]] void finish() {
  Device* const gpu = instance;
  if (gpu == nullptr || is_forked) return;
  try {
    const std::scoped_lock lock(gpu->queue.lock());
    gpu->engine.exit();
  } catch (...) {
    code_of_current_exception();
  }
}

}  // namespace

void initialize() {
  require(!is_forked, CUDA_ERROR_NOT_INITIALIZED);
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  if (instance != nullptr) return;
  require(is_visible(), CUDA_ERROR_NO_DEVICE);
  instance = new Device;
  pthread_atfork(nullptr, nullptr, [] { is_forked = true; });
}

Device& device() {
  Device* const gpu = instance;
  require(gpu != nullptr && !is_forked, CUDA_ERROR_NOT_INITIALIZED);
  return *gpu;
}

}  // namespace ptxemu::cuda
