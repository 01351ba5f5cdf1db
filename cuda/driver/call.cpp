#include "cuda/driver/call.h"

#include <thread>

#include "cuda/generated.h"

namespace ptxemu::cuda {

std::mutex& lock_for_call() {
  require(!is_in_callback(), CUDA_ERROR_NOT_PERMITTED);
  return device().queue.lock();
}

CUresult result_of_failed_call() noexcept {
  const CUresult code = code_of_current_exception();
  // A program that polls in a loop must let the work that it waits for take the lock.
  if (code == CUDA_ERROR_NOT_READY) std::this_thread::yield();
  return code;
}

int note_unsupported() noexcept { return CUDA_ERROR_NOT_SUPPORTED; }

}  // namespace ptxemu::cuda
