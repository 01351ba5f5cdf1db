// The thread's last error, and the text of errors.
#include <new>
#include <utility>

#include "cuda/error_text.h"
#include "cuda/generated.h"
#include "cuda/refusals.h"
#include "cuda/runtime/call.h"

namespace {

thread_local cudaError_t last_error = cudaSuccess;
thread_local bool has_unfetched_refusal = false;

void set_unfetched_refusal(bool has_one) {
  if (std::exchange(has_unfetched_refusal, has_one) != has_one) ptxemu_note_unfetched_refusal(has_one);
}

const char* or_unrecognized(const char* text) { return text != nullptr ? text : "unrecognized error code"; }

}  // namespace

namespace ptxemu::cuda {

cudaError_t runtime::result_of_failed_call() noexcept {
  try {
    throw;
  } catch (const Failure& failure) {
    return failure.code() == cudaErrorNotReady ? failure.code() : last_error = failure.code();
  } catch (const std::bad_alloc&) {
    return last_error = cudaErrorMemoryAllocation;
  }
}

void runtime::note_refused_launch() noexcept { set_unfetched_refusal(true); }

int note_unsupported() noexcept { return last_error = cudaErrorNotSupported; }

}  // namespace ptxemu::cuda

cudaError_t cudaPeekAtLastError() {
  set_unfetched_refusal(false);
  return last_error;
}
cudaError_t cudaGetLastError() {
  set_unfetched_refusal(false);
  return std::exchange(last_error, cudaSuccess);
}
const char* cudaGetErrorName(cudaError_t error) { return or_unrecognized(ptxemu::cuda::error_name(error)); }
const char* cudaGetErrorString(cudaError_t error) { return or_unrecognized(ptxemu::cuda::error_description(error)); }
