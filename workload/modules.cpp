#include "workload/modules.h"

#include <fmt/core.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <iterator>
#include <ranges>

#include "isa/containers/elf.h"
#include "isa/containers/images.h"
#include "isa/containers/linker.h"
#include "isa/instruction.h"
#include "isa/mangled_names.h"
#include "isa/sass/spilled_values.h"
#include "isa/validation/objections.h"
#include "isa/validation/validator.h"
#include "support/diagnostic.h"
#include "support/input_files.h"
#include "support/progress.h"
#include "support/spelling.h"
#include "workload/footprint.h"
#include "workload/machine_code.h"
#include "workload/nvcc.h"

namespace ptxemu::workload {
namespace {

[[noreturn]] void fail(std::string message, std::string hint) {
  throw support::Error(support::ErrorKind::invalid_launch, std::move(message), std::move(hint));
}

isa::Module read_machine_code(const std::string& name, std::span<const std::string_view> images, const GpuChoice& gpu,
                              std::span<const std::string> kernels) {
  const MachineCode code(name, cubins_to_run(name, images, gpu.sm()));
  std::vector<std::string> mangled;
  if (!kernels.empty()) {
    const isa::Module declared = code.declarations();
    for (const isa::FunctionId id : kernels_of(declared)) {
      const std::string& candidate = declared.functions[id].name;
      const auto names_it = [&](const std::string& kernel) {
        return kernel.empty() || isa::match_of(candidate, kernel) != isa::NameMatch::none;
      };
      if (std::ranges::any_of(kernels, names_it)) mangled.push_back(candidate);
    }
  }
  isa::Module module = kernels.empty() ? code.with_all_kernels() : code.with_kernels(mangled);
  if (!isa::holds_ptx(images)) return module;

  // A launch file's plain numbers mean the same as for the PTX.
  const isa::Module ptx = isa::load_images(name, images, module.sm(), isa::SecondDefinition::rename);
  adopt_types(module, ptx);
  if (module.compiled_from) isa::sass::name_spilled_values(module, isa::load(*module.compiled_from));
  return module;
}

// Lines in messages are those of the PTX, so they are not put down to a source file.
std::string name_of(const support::Path& path, const GpuChoice& gpu) {
  return path.string() + (is_cuda_source(path) && !gpu.prefers_machine_code ? " (its PTX)" : "");
}

std::string bytes_of(const support::Path& path, const GpuChoice& gpu) {
  return is_cuda_source(path) ? compile_device_code(path, gpu) : support::read_input(path, largest_module);
}

isa::Module module_in(const std::string& name, std::string bytes, support::Warnings& warnings, const GpuChoice& gpu,
                      std::span<const std::string> kernels) {
  const std::array<std::string_view, 1> images{bytes};
  const bool is_binary = isa::is_binary_image(bytes);
  if (is_binary && takes_machine_code(images, gpu)) return read_machine_code(name, images, gpu, kernels);
  if (!is_binary) require_room_to_parse(name, bytes.size());
  isa::Module module = is_binary ? isa::load_images(name, images, gpu.for_target(default_hosted_sm).architecture.sm,
                                                    isa::SecondDefinition::rename)
                                 : isa::load({.file = name, .text = std::move(bytes)});
  warnings.insert(warnings.end(), module.warnings.begin(), module.warnings.end());
  std::ranges::move(isa::objections_to(module), std::back_inserter(warnings));
  return module;
}

}  // namespace

bool takes_machine_code(std::span<const std::string_view> images, const GpuChoice& gpu) {
  if (!std::ranges::all_of(images, isa::is_binary_image)) return false;
  return !isa::holds_ptx(images) || (gpu.prefers_machine_code && !isa::machine_code_targets(images).empty());
}

std::vector<std::string> cubins_to_run(const std::string& name, std::span<const std::string_view> images,
                                       std::optional<std::uint32_t> sm) {
  const std::set<std::uint32_t> targets = isa::machine_code_targets(images);
  const std::uint32_t gpu = sm.value_or(default_hosted_sm);
  for (const std::uint32_t target : targets | std::views::reverse) {
    if (target <= gpu && target / 10 == gpu / 10) return isa::cubins_for(images, target);
  }
  if (!sm && !targets.empty()) return isa::cubins_for(images, *targets.rbegin());

  isa::NoCodeError error(name, gpu);
  if (!targets.empty())
    error.set_hint(
        fmt::format("it has machine code for sm_{}; choose that GPU with --arch", fmt::join(targets, ", sm_")));
  throw std::move(error);
}

void require_ptx(const isa::Module& module, std::string why) {
  if (!module.is_machine_code) return;
  throw support::Error(support::ErrorKind::usage,
                       fmt::format("{} is machine code, and this needs PTX", module.source->file), std::move(why));
}

void require_code_as_chosen(const GpuChoice& gpu, std::initializer_list<const isa::Module*> modules) {
  if (!gpu.prefers_machine_code || std::ranges::any_of(modules, &isa::Module::is_machine_code)) return;
  throw support::Error(support::ErrorKind::usage,
                       fmt::format("{} holds no machine code", (*modules.begin())->source->file),
                       "--allocator ptxas compiles PTX, and runs the result");
}

isa::Module read_module(const support::Path& path, support::Warnings& warnings, const GpuChoice& gpu,
                        std::span<const std::string> kernels) {
  const support::Activity reading("reading " + path.string());
  return module_in(name_of(path, gpu), bytes_of(path, gpu), warnings, gpu, kernels);
}

isa::Module read_rewrite(const support::Path& path, isa::Module& original, support::Warnings& warnings, GpuChoice gpu) {
  const support::Activity reading("reading " + path.string());
  std::string bytes = bytes_of(path, gpu);
  // The PTX that -lineinfo leaves in a cubin says nothing of its code.
  const bool is_asked_for =
      std::exchange(gpu.prefers_machine_code,
                    gpu.prefers_machine_code || (bytes.starts_with(isa::elf_magic) && isa::is_cubin(bytes)));
  isa::Module rewrite = module_in(name_of(path, gpu), std::move(bytes), warnings, gpu, {});
  if (is_asked_for) require_code_as_chosen(gpu, {&original, &rewrite});
  adopt_types(rewrite, original);
  adopt_types(original, rewrite);
  return rewrite;
}

const isa::Architecture& architecture_of(const isa::Module& module, const GpuChoice& choice) {
  return choice.for_target(module.sm()).architecture;
}

std::vector<isa::FunctionId> kernels_of(const isa::Module& module) {
  std::vector<isa::FunctionId> kernels;
  for (isa::FunctionId id = 0; id < module.functions.size(); ++id) {
    if (module.functions[id].is_kernel && module.functions[id].is_defined) kernels.push_back(id);
  }
  return kernels;
}

isa::FunctionId find_kernel(const isa::Module& module, std::string_view name) {
  std::vector<std::string> names;
  std::vector<std::string> best_names;
  isa::NameMatch best = isa::NameMatch::unqualified;
  for (const isa::FunctionId id : kernels_of(module)) {
    const std::string& kernel = names.emplace_back(module.functions[id].name);
    const isa::NameMatch match = isa::match_of(kernel, name);
    if (match > best) best_names.clear();
    if (match >= best) best_names.push_back(kernel);
    best = std::max(best, match);
  }
  const std::string& file = module.source->file;
  if (best_names.size() == 1) return *module.find_function(best_names.front());
  if (name.empty()) {
    fail(fmt::format("{} has {} kernels, and none is chosen", file, names.size()),
         isa::suggest_name({}, names, "kernels"));
  }
  if (best_names.empty()) {
    fail(fmt::format("{} has no kernel '{}'", file, name), isa::suggest_name(std::string(name), names, "kernels"));
  }
  fail(fmt::format("{} has {} kernels named '{}'", file, best_names.size(), name),
       support::suggest({}, best_names, "mangled names"));
}

std::string type_text(const isa::Variable& variable) {
  std::string text(isa::name_of(variable.type));
  if (variable.vector_size > 1) text = fmt::format("v{}.{}", variable.vector_size, text);
  for (const std::uint64_t extent : variable.dimensions) text += fmt::format("[{}]", extent);
  return text;
}

}  // namespace ptxemu::workload
