// The calls that work before cuInit: versions, the text of errors, and the addresses of the other calls.
#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <filesystem>
#include <set>
#include <string>

#include "cuda/driver/call.h"
#include "cuda/error_text.h"
#include "cuda/generated.h"
#include "hosting/advice.h"

using namespace ptxemu::cuda;

namespace {

void* exported(const std::string& symbol) {
  const auto found = std::ranges::lower_bound(exported_calls(), std::string_view(symbol), {}, &ExportedCall::symbol);
  return found != exported_calls().end() && found->symbol == symbol ? reinterpret_cast<void*>(found->address) : nullptr;
}

struct ProcAddress {
  void* address = nullptr;
  CUdriverProcAddressQueryResult status = CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
};

ProcAddress look_up(std::string name, int version, bool per_thread) {
  if (std::ranges::count(call_versions(), name, &CallVersion::name) == 0) return {};
  const auto signatures = std::ranges::count_if(
      call_versions(), [&](const CallVersion& known) { return known.name == name && known.since <= version; });
  if (signatures == 0) return {.status = CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT};
  if (signatures > 1) name += "_v" + std::to_string(signatures);
  for (const char* suffix : {per_thread ? "_ptsz" : "", per_thread ? "_ptds" : "", ""}) {
    if (void* address = exported(name + suffix)) return {address, CU_GET_PROC_ADDRESS_SUCCESS};
  }
  return {};
}

void note_caller(const void* code) {
  Dl_info caller;
  link_map* object = nullptr;
  if (dladdr1(code, &caller, reinterpret_cast<void**>(&object), RTLD_DL_LINKMAP) == 0) return;
  std::error_code unknown;
  const std::filesystem::path file =
      *object->l_name != '\0' ? object->l_name : std::filesystem::read_symlink("/proc/self/exe", unknown);
  const bool is_needed = ptxemu::hosting::needs_private_tables(file);
  if ((!is_needed && file.filename().string().starts_with("libnv")) || cuInit(0) != CUDA_SUCCESS) return;
  call([&] {
    static std::set<std::filesystem::path> named;
    if (!named.insert(file).second) return;
    if (is_needed) report({.message = ptxemu::hosting::explain_foreign_runtime(file).message});
    device().engine.when_idle([file](ptxemu::hosting::HostedGpu& gpu) { gpu.note_foreign_runtime(file); });
  });
}

CUresult give_text(const char** result, const char* text) {
  offer(result, text);
  return result != nullptr && text != nullptr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

}  // namespace

CUresult cuInit(unsigned flags) try {
  require(flags == 0);
  initialize();
  return CUDA_SUCCESS;
} catch (...) {
  return code_of_current_exception();
}

CUresult cuDriverGetVersion(int* version) {
  offer(version, CUDA_VERSION);
  return version != nullptr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGetErrorName(CUresult error, const char** name) { return give_text(name, error_name(error)); }
CUresult cuGetErrorString(CUresult error, const char** text) { return give_text(text, error_description(error)); }

CUresult cuGetProcAddress_v2(const char* name, void** address, int version, cuuint64_t flags,
                             CUdriverProcAddressQueryResult* status) try {
  at(address) = nullptr;
  require(name != nullptr && version <= CUDA_VERSION && flags <= CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM);
  const ProcAddress found = look_up(name, version, flags == CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM);
  *address = found.address;
  offer(status, found.status);
  return CUDA_SUCCESS;
} catch (...) {
  return code_of_current_exception();
}

CUresult cuGetProcAddress(const char* name, void** address, int version, cuuint64_t flags) {
  const CUresult result = cuGetProcAddress_v2(name, address, version, flags, nullptr);
  return result == CUDA_SUCCESS && *address == nullptr ? CUDA_ERROR_NOT_FOUND : result;
}

// The tables are private to NVIDIA. Its compilers ask for one and work without it, but its runtime cannot.
CUresult cuGetExportTable(const void** table, const CUuuid*) {
  offer(table, nullptr);
  note_caller(__builtin_return_address(0));
  return CUDA_ERROR_NOT_SUPPORTED;
}
