// Device code: a module belongs to a context, and a library makes a module in each context that uses it.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cuda/core/code/function.h"

namespace ptxemu::cuda {

class Context;
class Library;

// Fat binaries, cubins or PTX text, which link into one module.
struct Images {
  std::string name;  // for diagnostics
  std::vector<std::string_view> views;
  // Owns the bytes that the views point to. It is null if the program has promised to keep them.
  std::shared_ptr<const std::vector<std::string>> storage;
  std::optional<std::uint32_t> register_cap;

  static Images in_memory(const void* start);
  static Images in_file(const char* path);
  Images copied() const;
  Images capped(std::optional<std::uint32_t> cap) &&;
};

class Module {
 public:
  // Parses the images at once, and gives the module a handle.
  static std::shared_ptr<Module> load(Context& context, Images images);
  Module(Context& context, Images images, hosting::HostedModule& hosted);
  // All work that uses the module must have finished.
  void unload();

  bool is_loaded() const { return hosted_ != nullptr; }
  Context& context() const { return context_; }
  std::vector<std::string> kernel_names() const { return hosted_->kernel_names(); }
  // These throw CUDA_ERROR_NOT_FOUND.
  std::shared_ptr<Function> function(std::string_view name);
  hosting::HostedVariable variable(std::string_view name);

  bool belongs_to_library = false;

 private:
  Context& context_;
  Images images_;
  hosting::HostedModule* hosted_;
  std::map<std::string, std::shared_ptr<Function>, std::less<>> functions_;
  std::map<std::string, std::uint64_t, std::less<>> variable_addresses_;  // of the variables that were asked for
};

struct Kernel {
  Library* library = nullptr;
  std::string name;
  std::shared_ptr<FunctionSettings> settings = std::make_shared<FunctionSettings>();

  std::shared_ptr<Function> function_in(Context& context) const;
};

class Library {
 public:
  // Nothing is parsed before a module is needed.
  explicit Library(Images images) : images_(std::move(images)) {}
  // Waits for the work of the contexts that use it.
  void unload();

  std::shared_ptr<Module> module_in(Context& context);
  // A module in any context, for a query that does not depend on the context.
  std::shared_ptr<Module> any_module();
  CUkernel kernel(std::string_view name);
  hosting::HostedVariable managed_variable(std::string_view name);

 private:
  Images images_;
  std::map<const Context*, std::shared_ptr<Module>> modules_;
  // All contexts share a managed variable, so once the host has its address they all use this module.
  std::shared_ptr<Module> shared_module_;
  std::map<std::string, std::shared_ptr<Kernel>, std::less<>> kernels_;
};

// Takes a CUkernel too, and gives its instance in `context`.
std::shared_ptr<Function> function_of(CUfunction handle, Context& context);
// The same in the current context, or else in the primary one.
std::shared_ptr<Function> function_of(CUfunction handle);

}  // namespace ptxemu::cuda
