#include "cuda/auditor/redirection.h"

#include <algorithm>
#include <map>
#include <optional>
#include <string>

#include "cuda/auditor/patching.h"
#include "isa/containers/linked_runtime.h"
#include "support/mapped_file.h"

namespace ptxemu::cuda::auditor {
namespace {

using Functions = std::vector<isa::ElfSymbol>;

constexpr int cuda_not_supported = 801;
constexpr int cublas_not_supported = 15;
constexpr int cupti_not_supported = 27;

// The loader opens the program first, and then the libraries that `exec` preloads. It holds a lock meanwhile.
const link_map* program = nullptr;
const link_map* our_driver = nullptr;
const link_map* our_runtime = nullptr;

const char* file_of(const link_map& object) { return *object.l_name != '\0' ? object.l_name : "/proc/self/exe"; }

std::string_view name_of(const link_map& object) {
  const std::string_view path = object.l_name;
  return path.substr(path.rfind('/') + 1);
}

Functions exports_of(std::string_view elf, std::string_view prefix) {
  Functions functions = isa::dynamic_symbols_of(elf);
  std::erase_if(functions, [&](const isa::ElfSymbol& symbol) {
    return !symbol.is_function || symbol.section == 0 || !symbol.name.starts_with(prefix);
  });
  return functions;
}

// Sends each function to its namesake in one of our libraries, and takes it off the list.
std::vector<Patch> jumps(Functions& functions, const link_map& replacement) {
  const support::MappedFile file(file_of(replacement));
  std::map<std::string_view, std::uintptr_t> ours;
  for (const isa::ElfSymbol& symbol : exports_of(file.bytes(), ""))
    ours[symbol.name] = replacement.l_addr + symbol.value;
  std::vector<Patch> patches;
  std::erase_if(functions, [&](const isa::ElfSymbol& function) {
    const auto found = ours.find(function.name);
    if (found != ours.end()) patches.push_back({function.value, jump_to(found->second)});
    return found != ours.end();
  });
  return patches;
}

void add_refusals(std::vector<Patch>& patches, const Functions& functions, int error) {
  for (const isa::ElfSymbol& function : functions) patches.push_back({function.value, refuse(function.name, error)});
}

std::vector<Patch> for_runtime(std::string_view elf) {
  Functions functions = isa::runtime_in(elf).functions;
  if (functions.empty()) return {};
  std::vector<Patch> patches = jumps(functions, *our_runtime);
  // A later runtime has calls that ours lacks. What lies outside the known ones is the program's own.
  std::erase_if(functions, [&](const isa::ElfSymbol& function) {
    return patches.empty() || function.value < patches.front().function || function.value > patches.back().function;
  });
  add_refusals(patches, functions, cuda_not_supported);
  return patches;
}

// None of NVIDIA's code may run, since it would be given our handles.
std::vector<Patch> for_cublas(std::string_view elf) {
  Functions functions = exports_of(elf, "cublas");
  std::vector<Patch> patches = jumps(functions, *our_driver);
  add_refusals(patches, functions, cublas_not_supported);
  return patches;
}

int describe_cupti_result(int, const char** text) {
  if (text != nullptr) *text = "CUPTI_ERROR_NOT_SUPPORTED";
  return 0;
}

// Without the driver's private tables, any of its calls would recurse until the stack overflows.
std::vector<Patch> for_cupti(std::string_view elf) {
  std::vector<Patch> patches;
  for (const isa::ElfSymbol& function : exports_of(elf, "cupti")) {
    const bool describes = function.name == "cuptiGetResultString" || function.name == "cuptiGetErrorMessage";
    patches.push_back({function.value, describes ? jump_to(reinterpret_cast<std::uintptr_t>(&describe_cupti_result))
                                                 : refuse(function.name, cupti_not_supported)});
  }
  return patches;
}

// PyTorch takes its own kernels only if the user has turned cuDNN off, and has no variable for that. These are the
// getters of torch.backends.cudnn.enabled and of torch.backends.cuda.cudnn_sdp_enabled().
std::vector<Patch> for_pytorch(std::string_view elf) {
  std::vector<Patch> patches;
  for (const isa::ElfSymbol& getter : exports_of(elf, "_ZNK2at7Context")) {
    if (getter.name.ends_with("userEnabledCuDNNEv") || getter.name.ends_with("userEnabledCuDNNSDPEv"))
      patches.push_back({getter.value, return_zero()});
  }
  return patches;
}

void redirect(const link_map& object) {
  const std::string_view name = name_of(object);
  const auto plan = name == "libcublas.so.13" || name == "libcublasLt.so.13" ? for_cublas
                    : name.starts_with("libcupti.so")                        ? for_cupti
                    : name == "libtorch_cpu.so"                              ? for_pytorch
                                                                             : for_runtime;
  const support::MappedFile file(file_of(object));
  apply(plan(file.bytes()), file.bytes(), object.l_addr);
}

}  // namespace

void redirect_calls_in([[maybe_unused]] const link_map& object) noexcept try {
#ifdef __x86_64__
  if (program == nullptr) {
    program = &object;
  } else if (our_driver == nullptr) {
    if (name_of(object) == "libcuda.so.1") our_driver = &object;
  } else if (our_runtime == nullptr) {
    if (name_of(object) != "libcudart.so.13") return;
    our_runtime = &object;
    redirect(*program);
  } else {
    redirect(object);
  }
#endif
} catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): a file need not be readable to run
}

}  // namespace ptxemu::cuda::auditor
