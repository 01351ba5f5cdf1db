#include "workload/modules.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <iterator>

#include "isa/containers/images.h"
#include "isa/containers/linker.h"
#include "isa/instruction.h"
#include "isa/mangled_names.h"
#include "isa/validation/objections.h"
#include "isa/validation/validator.h"
#include "support/diagnostic.h"
#include "support/input_files.h"
#include "support/progress.h"
#include "support/spelling.h"
#include "workload/footprint.h"

namespace ptxemu::workload {
namespace {

[[noreturn]] void fail(std::string message, std::string hint) {
  throw support::Error(support::ErrorKind::invalid_launch, std::move(message), std::move(hint));
}

}  // namespace

isa::Module read_module(const support::Path& path, support::Warnings& warnings, const GpuChoice& gpu) {
  const support::Activity reading("reading " + path.string());
  std::string bytes = support::read_input(path, largest_module);
  if (!isa::is_binary_image(bytes)) require_room_to_parse(path.string(), bytes.size());
  isa::Module module =
      isa::is_binary_image(bytes)
          ? isa::load_images(path.string(), std::array<std::string_view, 1>{bytes},
                             gpu.for_target(default_hosted_sm).architecture.sm, isa::SecondDefinition::rename)
          : isa::load({.file = path.string(), .text = std::move(bytes)});
  warnings.insert(warnings.end(), module.warnings.begin(), module.warnings.end());
  std::ranges::move(isa::objections_to(module), std::back_inserter(warnings));
  return module;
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
