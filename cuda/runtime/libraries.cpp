// The calls about device code that the program loads itself.
#include "cuda/runtime/call.h"

using namespace ptxemu::cuda::runtime;

cudaError_t cudaLibraryLoadData(cudaLibrary_t* library, const void* image, cudaJitOption* jit_options,
                                void** jit_values, unsigned jit_count, cudaLibraryOption* options, void** values,
                                unsigned count) {
  return forward(cuLibraryLoadData, library, image, jit_options, jit_values, jit_count, options, values, count);
}
cudaError_t cudaLibraryLoadFromFile(cudaLibrary_t* library, const char* path, cudaJitOption* jit_options,
                                    void** jit_values, unsigned jit_count, cudaLibraryOption* options, void** values,
                                    unsigned count) {
  return forward(cuLibraryLoadFromFile, library, path, jit_options, jit_values, jit_count, options, values, count);
}
cudaError_t cudaLibraryUnload(cudaLibrary_t library) { return forward(cuLibraryUnload, library); }
cudaError_t cudaLibraryGetKernel(cudaKernel_t* kernel, cudaLibrary_t library, const char* name) {
  return forward(cuLibraryGetKernel, kernel, library, name);
}
cudaError_t cudaLibraryGetKernelCount(unsigned* count, cudaLibrary_t library) {
  return forward(cuLibraryGetKernelCount, count, library);
}
cudaError_t cudaLibraryEnumerateKernels(cudaKernel_t* kernels, unsigned room, cudaLibrary_t library) {
  return forward(cuLibraryEnumerateKernels, kernels, room, library);
}
cudaError_t cudaLibraryGetGlobal(void** pointer, size_t* size, cudaLibrary_t library, const char* name) {
  return forward(cuLibraryGetGlobal, pointer, size, library, name);
}
cudaError_t cudaLibraryGetManaged(void** pointer, size_t* size, cudaLibrary_t library, const char* name) {
  return forward(cuLibraryGetManaged, pointer, size, library, name);
}
cudaError_t cudaKernelSetAttributeForDevice(cudaKernel_t kernel, cudaFuncAttribute attribute, int value, int ordinal) {
  return forward(cuKernelSetAttribute, attribute, value, kernel, ordinal);
}
