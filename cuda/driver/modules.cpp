// The calls about modules, libraries and linking.
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "cuda/driver/call.h"

using namespace ptxemu::cuda;

namespace {

// The options of the JIT compiler. Only the cap on registers, and those that return something, matter here.
class CompilerOptions {
 public:
  CompilerOptions(unsigned count, const CUjit_option* options, void** values) {
    require(count == 0 || (options != nullptr && values != nullptr));
    for (unsigned i = 0; i < count; ++i) {
      require(options[i] < CU_JIT_NUM_OPTIONS);
      if (options[i] == CU_JIT_MAX_REGISTERS) max_registers_ = static_cast<std::uint32_t>(address_of(values[i]));
      if (options[i] == CU_JIT_WALL_TIME) values[i] = nullptr;
      if (options[i] == CU_JIT_INFO_LOG_BUFFER) info_.buffer = static_cast<char*>(values[i]);
      if (options[i] == CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES) info_.take_size(values[i]);
      if (options[i] == CU_JIT_ERROR_LOG_BUFFER) errors_.buffer = static_cast<char*>(values[i]);
      if (options[i] == CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES) errors_.take_size(values[i]);
    }
    info_.write("");
    errors_.write("");
  }

  std::optional<std::uint32_t> register_cap() const {
    return max_registers_ != 0 ? std::optional(max_registers_) : std::nullopt;
  }

  template <class Action>
  auto logging_errors(Action action) const {
    try {
      return action();
    } catch (const ptxemu::support::Error& error) {
      errors_.write(ptxemu::support::render(error.diagnostic()));
      throw;
    }
  }

 private:
  struct Log {
    char* buffer = nullptr;
    std::size_t room = 0;
    void** size = nullptr;  // the option's value: the buffer's capacity on entry, and the bytes used on return

    void take_size(void*& value) {
      room = static_cast<unsigned>(reinterpret_cast<std::uintptr_t>(value));
      size = &value;
    }
    void write(const std::string& text) const {
      if (buffer == nullptr || room == 0) return;
      std::snprintf(buffer, room, "%s", text.c_str());
      *size = pointer_to(std::strlen(buffer));
    }
  };

  Log info_;
  Log errors_;
  std::uint32_t max_registers_ = 0;
};

struct Link {
  CompilerOptions options;
  std::vector<Images> inputs;
  std::string linked;
};

Handles<Link, CUlinkState>& links() {
  static Handles<Link, CUlinkState> handles;
  return handles;
}

void add_input(CUlinkState link, CUjitInputType type, Images images) {
  require(type < CU_JIT_NUM_INPUT_TYPES);
  if (type == CU_JIT_INPUT_NVVM) fail_unimplemented("linking NVVM IR");
  links().at(link)->inputs.push_back(std::move(images));
}

CUmodule handle_of(const std::shared_ptr<Module>& module) { return reinterpret_cast<CUmodule>(module.get()); }
CUfunction handle_of(const std::shared_ptr<Function>& function) { return reinterpret_cast<CUfunction>(function.get()); }

void offer_variable(CUdeviceptr* address, size_t* size, const ptxemu::hosting::HostedVariable& variable) {
  require(address != nullptr || size != nullptr);
  offer(address, variable.allocation.address);
  offer(size, variable.allocation.size);
}

}  // namespace

CUresult cuModuleLoadDataEx(CUmodule* module, const void* image, unsigned count, CUjit_option* options, void** values) {
  return answer(module, [&] {
    const CompilerOptions compiler(count, options, values);
    return compiler.logging_errors([&] {
      return handle_of(
          Module::load(current_context(), Images::in_memory(image).copied().capped(compiler.register_cap())));
    });
  });
}
CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  return cuModuleLoadDataEx(module, image, 0, nullptr, nullptr);
}
CUresult cuModuleLoadFatBinary(CUmodule* module, const void* image) { return cuModuleLoadData(module, image); }

CUresult cuModuleLoad(CUmodule* module, const char* path) {
  return answer(module, [&] { return handle_of(Module::load(current_context(), Images::in_file(path))); });
}

CUresult cuModuleUnload(CUmodule handle) {
  return call([&] {
    const std::shared_ptr<Module> module = device().modules.at(handle);
    require(!module->belongs_to_library, CUDA_ERROR_NOT_PERMITTED);
    module->context().drain();
    module->unload();
  });
}

CUresult cuModuleGetLoadingMode(CUmoduleLoadingMode* mode) {
  return answer(mode, [] { return CU_MODULE_LAZY_LOADING; });
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  return answer(function, [&] { return handle_of(device().modules.at(module)->function(&at(name))); });
}

CUresult cuModuleGetFunctionCount(unsigned* count, CUmodule module) {
  return answer(count, [&] { return static_cast<unsigned>(device().modules.at(module)->kernel_names().size()); });
}

CUresult cuModuleEnumerateFunctions(CUfunction* functions, unsigned room, CUmodule handle) {
  return call([&] {
    const std::shared_ptr<Module> module = device().modules.at(handle);
    std::vector<CUfunction> all;
    for (const std::string& name : module->kernel_names()) all.push_back(handle_of(module->function(name)));
    offer_array(&at(functions), room, all);
  });
}

CUresult cuModuleGetGlobal_v2(CUdeviceptr* address, size_t* size, CUmodule module, const char* name) {
  return call([&] { offer_variable(address, size, device().modules.at(module)->variable(&at(name))); });
}

CUresult cuLinkCreate_v2(unsigned count, CUjit_option* options, void** values, CUlinkState* link) {
  return answer(link, [&] { return links().add(std::make_shared<Link>(Link{{count, options, values}})); });
}

CUresult cuLinkAddData_v2(CUlinkState link, CUjitInputType type, void* data, size_t size, const char*, unsigned,
                          CUjit_option*, void**) {
  return call([&] {
    require(data != nullptr && size > 0);
    const auto* bytes = static_cast<const char*>(data);
    if (type == CU_JIT_INPUT_PTX) size = strnlen(bytes, size);
    add_input(link, type, Images{.views = {{bytes, size}}}.copied());
  });
}

CUresult cuLinkAddFile_v2(CUlinkState link, CUjitInputType type, const char* path, unsigned, CUjit_option*, void**) {
  return call([&] { add_input(link, type, Images::in_file(path)); });
}

// What stands in for the cubin is PTX text, which the calls that load modules take just as well.
CUresult cuLinkComplete(CUlinkState handle, void** image, size_t* size) {
  return answer(image, [&] {
    const std::shared_ptr<Link> link = links().at(handle);
    std::vector<std::string_view> views;
    for (const Images& input : link->inputs) views.push_back(input.views.front());
    link->linked = link->options.logging_errors(
        [&] { return device().engine.idle_gpu().link(views, link->options.register_cap()); });
    offer(size, link->linked.size() + 1);
    return link->linked.data();
  });
}

CUresult cuLinkDestroy(CUlinkState link) {
  return call([&] { links().remove(links().at(link).get()); });
}

CUresult cuLibraryLoadData(CUlibrary* library, const void* image, CUjit_option* jit_options, void** jit_values,
                           unsigned jit_count, CUlibraryOption* options, void**, unsigned count) {
  return answer(library, [&] {
    const CompilerOptions compiler(jit_count, jit_options, jit_values);
    return compiler.logging_errors([&] {
      const bool preserved = std::ranges::count(array_at(options, count), CU_LIBRARY_BINARY_IS_PRESERVED) != 0;
      const Images images = Images::in_memory(image);
      return device().libraries.add(
          std::make_shared<Library>(Images(preserved ? images : images.copied()).capped(compiler.register_cap())));
    });
  });
}

CUresult cuLibraryLoadFromFile(CUlibrary* library, const char* path, CUjit_option* jit_options, void** jit_values,
                               unsigned jit_count, CUlibraryOption*, void**, unsigned) {
  return answer(library, [&] {
    const CompilerOptions compiler(jit_count, jit_options, jit_values);
    return compiler.logging_errors([&] {
      return device().libraries.add(std::make_shared<Library>(Images::in_file(path).capped(compiler.register_cap())));
    });
  });
}

CUresult cuLibraryUnload(CUlibrary library) {
  return call([&] { device().libraries.at(library)->unload(); });
}

CUresult cuLibraryGetKernel(CUkernel* kernel, CUlibrary library, const char* name) {
  return answer(kernel, [&] { return device().libraries.at(library)->kernel(&at(name)); });
}

CUresult cuLibraryGetKernelCount(unsigned* count, CUlibrary library) {
  return answer(count, [&] {
    return static_cast<unsigned>(device().libraries.at(library)->any_module()->kernel_names().size());
  });
}

CUresult cuLibraryEnumerateKernels(CUkernel* kernels, unsigned room, CUlibrary handle) {
  return call([&] {
    const std::shared_ptr<Library> library = device().libraries.at(handle);
    std::vector<CUkernel> all;
    for (const std::string& name : library->any_module()->kernel_names()) all.push_back(library->kernel(name));
    offer_array(&at(kernels), room, all);
  });
}

CUresult cuLibraryGetModule(CUmodule* module, CUlibrary library) {
  return answer(module, [&] { return handle_of(device().libraries.at(library)->module_in(current_context())); });
}

CUresult cuLibraryGetGlobal(CUdeviceptr* address, size_t* size, CUlibrary library, const char* name) {
  return call([&] {
    offer_variable(address, size, device().libraries.at(library)->module_in(current_context())->variable(&at(name)));
  });
}

CUresult cuLibraryGetManaged(CUdeviceptr* address, size_t* size, CUlibrary library, const char* name) {
  return call([&] { offer_variable(address, size, device().libraries.at(library)->managed_variable(&at(name))); });
}

CUresult cuKernelGetFunction(CUfunction* function, CUkernel kernel) {
  return answer(function, [&] { return handle_of(device().kernels.at(kernel)->function_in(current_context())); });
}

CUresult cuKernelGetLibrary(CUlibrary* library, CUkernel kernel) {
  return answer(library, [&] { return reinterpret_cast<CUlibrary>(device().kernels.at(kernel)->library); });
}

CUresult cuFuncGetModule(CUmodule* module, CUfunction function) {
  return answer(module, [&] { return reinterpret_cast<CUmodule>(&function_of(function)->module()); });
}
