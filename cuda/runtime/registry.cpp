#include "cuda/runtime/registry.h"

#include <atomic>
#include <list>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "cuda/runtime/call.h"

namespace ptxemu::cuda::runtime {
namespace {

struct ManagedVariable {
  void** pointer;  // through which host code reaches it
  const char* name;
};

// The device code of one source file, or with -rdc of the whole program. Registering it neither parses it nor starts
// the driver.
class Binary {
 public:
  explicit Binary(const void* wrapper) : wrapper_(wrapper) {}

  CUlibrary library() {
    const std::scoped_lock lock(mutex_);
    CUlibraryOption preserved = CU_LIBRARY_BINARY_IS_PRESERVED;
    void* value = &preserved;
    if (library_ == nullptr)
      drive(cuLibraryLoadData, &library_, wrapper_, nullptr, nullptr, 0U, &preserved, &value, 1U);
    return library_;
  }

  std::vector<const void*> host_functions;
  std::vector<ManagedVariable> managed;
  std::atomic<bool> managed_are_bound = false;

 private:
  const void* wrapper_;
  std::mutex mutex_;
  CUlibrary library_ = nullptr;
};

struct RegisteredName {
  Binary* binary = nullptr;
  const char* text = nullptr;
  CUkernel kernel = nullptr;  // once it has been looked up
};

// The driver may wait for a kernel or for the loader, so it is never called under this lock.
struct Registry {
  std::mutex mutex;
  std::list<Binary> binaries;
  std::unordered_map<const void*, RegisteredName> kernels;
  std::unordered_map<const void*, RegisteredName> variables;
};

// It is made on first use, since programs may register their code before our static constructors have run.
Registry& registry() {
  static Registry instance;
  return instance;
}

Binary& binary_of(void** handle) { return *reinterpret_cast<Binary*>(handle); }

void bind_managed_variables(Binary& binary) {
  for (const ManagedVariable& variable : binary.managed) {
    CUdeviceptr address = 0;
    // With -rdc, a variable that no code uses may not be in the PTX.
    const CUresult result = cuLibraryGetManaged(&address, nullptr, binary.library(), variable.name);
    if (result == CUDA_ERROR_NOT_FOUND) continue;
    require(result == CUDA_SUCCESS, static_cast<cudaError_t>(result));
    const std::scoped_lock lock(registry().mutex);
    registry().variables.erase(*variable.pointer);
    *variable.pointer = reinterpret_cast<void*>(address);
    registry().variables[*variable.pointer] = {&binary, variable.name};
  }
  binary.managed_are_bound = true;
}

// The result's binary is null if nothing is registered at that address.
RegisteredName look_up(const std::unordered_map<const void*, RegisteredName>& names, const void* host_address) {
  const std::scoped_lock lock(registry().mutex);
  const auto found = names.find(host_address);
  return found == names.end() ? RegisteredName{} : found->second;
}

void require_found(CUresult result, cudaError_t if_missing) {
  require(result == CUDA_SUCCESS, result == CUDA_ERROR_NOT_FOUND ? if_missing : static_cast<cudaError_t>(result));
}

}  // namespace

CUkernel registered_kernel(const void* host_function) {
  RegisteredName name = look_up(registry().kernels, host_function);
  if (name.binary == nullptr || name.kernel != nullptr) return name.kernel;
  require_found(cuLibraryGetKernel(&name.kernel, name.binary->library(), name.text), cudaErrorInvalidDeviceFunction);
  const std::scoped_lock lock(registry().mutex);
  registry().kernels[host_function] = name;
  return name.kernel;
}

CUfunction function_of(const void* kernel) {
  if (CUkernel registered = registered_kernel(kernel)) return reinterpret_cast<CUfunction>(registered);
  const auto handle = static_cast<CUfunction>(const_cast<void*>(kernel));
  require(handle != nullptr, cudaErrorInvalidDeviceFunction);
  return handle;
}

const void* host_function_of(CUfunction function) {
  const std::scoped_lock lock(registry().mutex);
  for (const auto& [host_function, name] : registry().kernels) {
    if (name.kernel == reinterpret_cast<CUkernel>(function)) return host_function;
  }
  return function;
}

void* Symbol::part(std::size_t offset, std::size_t length) const {
  require(offset <= size && length <= size - offset);
  return reinterpret_cast<void*>(address + offset);
}

Symbol symbol_of(const void* host_variable) {
  const RegisteredName name = look_up(registry().variables, host_variable);
  require(name.binary != nullptr, cudaErrorInvalidSymbol);
  Symbol symbol;
  require_found(cuLibraryGetGlobal(&symbol.address, &symbol.size, name.binary->library(), name.text),
                cudaErrorInvalidSymbol);
  return symbol;
}

void rebind_managed_variables() {
  std::vector<Binary*> bound;
  {
    const std::scoped_lock lock(registry().mutex);
    for (Binary& binary : registry().binaries) {
      if (binary.managed_are_bound) bound.push_back(&binary);
    }
  }
  for (Binary* binary : bound) {
    ensure_context();
    bind_managed_variables(*binary);
  }
}

}  // namespace ptxemu::cuda::runtime

using namespace ptxemu::cuda::runtime;

// What nvcc's host code calls, as crt/host_runtime.h declares it.
#pragma GCC visibility push(default)
extern "C" {

void** __cudaRegisterFatBinary(void* wrapper) {
  const std::scoped_lock lock(registry().mutex);
  return reinterpret_cast<void**>(&registry().binaries.emplace_back(wrapper));
}

void __cudaRegisterFatBinaryEnd(void**) {}

void __cudaRegisterFunction(void** handle, const char* host_function, char*, const char* name, int, uint3*, uint3*,
                            dim3*, dim3*, int*) {
  const std::scoped_lock lock(registry().mutex);
  // Several files may hold one instance of a template.
  if (registry().kernels.try_emplace(host_function, RegisteredName{&binary_of(handle), name}).second)
    binary_of(handle).host_functions.push_back(host_function);
}

void __cudaRegisterVar(void** handle, char* host_variable, char*, const char* name, int, size_t, int, int) {
  const std::scoped_lock lock(registry().mutex);
  registry().variables.try_emplace(host_variable, RegisteredName{&binary_of(handle), name});
}

void __cudaRegisterManagedVar(void** handle, void** pointer, char*, const char* name, int, size_t, int, int) {
  const std::scoped_lock lock(registry().mutex);
  binary_of(handle).managed.push_back({pointer, name});
}

// Host code calls this before it first uses a managed variable.
char __cudaInitModule(void** handle) {
  const cudaError_t result = call([&] {
    if (!binary_of(handle).managed_are_bound) bind_managed_variables(binary_of(handle));
  });
  return result == cudaSuccess ? 1 : 0;
}

// Called at exit, or as a library is unloaded.
void __cudaUnregisterFatBinary(void** handle) {
  const std::scoped_lock lock(registry().mutex);
  Binary* const binary = &binary_of(handle);
  for (const void* host_function : binary->host_functions) registry().kernels.erase(host_function);
  std::erase_if(registry().variables, [&](const auto& entry) { return entry.second.binary == binary; });
  // The binary's CUlibrary is leaked, since unloading it would wait for kernels that may never end.
  registry().binaries.remove_if([&](const Binary& other) { return &other == binary; });
}

}  // extern "C"
#pragma GCC visibility pop
