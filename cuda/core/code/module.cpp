#include "cuda/core/code/module.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <utility>

#include "cuda/core/device.h"
#include "isa/containers/images.h"
#include "isa/validation/objections.h"
#include "support/files.h"

namespace ptxemu::cuda {
namespace {

constexpr std::uint64_t largest_file = std::uint64_t{4} << 30;

Images stored(std::string name, std::vector<std::string> contents) {
  const auto storage = std::make_shared<const std::vector<std::string>>(std::move(contents));
  return {std::move(name), {storage->begin(), storage->end()}, storage};
}

// The driver has codes of its own for text that it does not even try to compile.
void check_version(const Images& images) {
  for (const std::string_view image : images.views) {
    if (isa::is_binary_image(image)) continue;
    const std::size_t directive = image.find(".version");
    if (directive == std::string_view::npos)
      fail(CUDA_ERROR_INVALID_IMAGE, images.name + " is no binary, and no PTX with a .version");
    const std::string_view rest = image.substr(std::min(image.find_first_not_of(" \t", directive + 8), image.size()));
    std::uint32_t major = 0;
    std::from_chars(rest.data(), rest.data() + rest.size(), major);
    if (major > isa::newest_known_version.major)
      fail(CUDA_ERROR_UNSUPPORTED_PTX_VERSION, fmt::format("{} is in version {} of PTX", images.name, major));
  }
}

Context& any_context() {
  Context* const current = top_context();
  return current != nullptr && current->is_active() ? *current : device().primary_context;
}

}  // namespace

Images Images::in_memory(const void* start) {
  require(start != nullptr);
  // Another thread may hold the loader's lock while a library's constructor waits for ours.
  const Queue::Unlocked unlocked(device().queue);
  Dl_info holder;
  const bool embedded = dladdr(start, &holder) != 0;
  return {embedded ? std::filesystem::path(holder.dli_fname).filename() : "module",
          isa::images_at(start, device().engine.prefers_machine_code())};
}

Images Images::in_file(const char* path) { return stored(&at(path), {support::read_file(path, largest_file)}); }

Images Images::copied() const { return storage ? *this : stored(name, {views.begin(), views.end()}); }

Images Images::capped(std::optional<std::uint32_t> cap) && {
  register_cap = cap;
  return std::move(*this);
}

Module::Module(Context& context, Images images, hosting::HostedModule& hosted)
    : context_(context), images_(std::move(images)), hosted_(&hosted) {}

std::shared_ptr<Module> Module::load(Context& context, Images images) {
  hosting::HostedGpu& gpu = device().engine.idle_gpu();
  hosting::HostedModule& hosted = gpu.load(images.name, images.views, images.register_cap);
  try {
    check_version(images);
    hosted.check_as_driver();
  } catch (...) {
    gpu.unload(hosted);
    throw;
  }
  const auto module = std::make_shared<Module>(context, std::move(images), hosted);
  device().modules.add(module);
  return module;
}

void Module::unload() {
  hosting::HostedGpu& gpu = device().engine.idle_gpu();
  if (!is_loaded()) return;
  for (const auto& [name, function] : std::exchange(functions_, {})) {
    function->unload();
    device().functions.remove(function.get());
  }
  for (const auto& [name, address] : variable_addresses_) device().regions.release(address);
  gpu.unload(*std::exchange(hosted_, nullptr));
  device().modules.remove(this);
}

std::shared_ptr<Function> Module::function(std::string_view name) {
  if (const auto found = functions_.find(name); found != functions_.end()) return found->second;
  hosting::HostedKernel* const kernel = hosted_->find_kernel(name);
  require(kernel != nullptr, CUDA_ERROR_NOT_FOUND);
  const auto function = std::make_shared<Function>(*this, *kernel);
  device().functions.add(function);
  functions_.emplace(name, function);
  return function;
}

hosting::HostedVariable Module::variable(std::string_view name) {
  const std::optional<hosting::HostedVariable> found = hosted_->find_variable(name);
  require(found.has_value(), CUDA_ERROR_NOT_FOUND);
  device().regions.add_variable(*found, context_);
  variable_addresses_.emplace(name, found->allocation.address);
  return *found;
}

std::shared_ptr<Function> Kernel::function_in(Context& context) const {
  std::shared_ptr<Function> function = library->module_in(context)->function(name);
  function->inherited_settings = settings;
  return function;
}

std::shared_ptr<Module> Library::module_in(Context& context) {
  if (shared_module_ && shared_module_->is_loaded()) return shared_module_;
  std::shared_ptr<Module>& module = modules_[&context];
  const auto is_missing = [&] { return !module || !module->is_loaded(); };
  if (is_missing()) device().queue.wait_between_kernels();
  // Another thread may have loaded it during that wait.
  if (is_missing()) module = Module::load(context, images_);
  module->belongs_to_library = true;
  return module;
}

std::shared_ptr<Module> Library::any_module() { return module_in(any_context()); }

void Library::unload() {
  for (const auto& [context, module] : std::exchange(modules_, {})) {
    if (!module) continue;
    module->context().drain();
    module->unload();
  }
  for (const auto& [name, kernel] : kernels_) device().kernels.remove(kernel.get());
  device().libraries.remove(this);
}

CUkernel Library::kernel(std::string_view name) {
  if (!kernels_.contains(name)) {
    any_module()->function(name);
    kernels_.emplace(name, std::make_shared<Kernel>(Kernel{.library = this, .name = std::string(name)}));
  }
  return device().kernels.add(kernels_.find(name)->second);
}

hosting::HostedVariable Library::managed_variable(std::string_view name) {
  const std::shared_ptr<Module> module = any_module();
  hosting::HostedVariable variable = module->variable(name);
  require(variable.is_managed, CUDA_ERROR_NOT_FOUND);
  shared_module_ = module;
  return variable;
}

std::shared_ptr<Function> function_of(CUfunction handle, Context& context) {
  if (const auto kernel = device().kernels.find(reinterpret_cast<CUkernel>(handle)))
    return kernel->function_in(context);
  return device().functions.at(handle);
}

std::shared_ptr<Function> function_of(CUfunction handle) {
  any_context().check_usable();
  return function_of(handle, any_context());
}

}  // namespace ptxemu::cuda
