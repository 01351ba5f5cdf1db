#include "harness/input/modules.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <boost/core/demangle.hpp>

#include "isa/call_graph.h"
#include "isa/containers/images.h"
#include "isa/spelling.h"
#include "isa/validator.h"

namespace ptxemu::harness {
namespace {

constexpr std::uint64_t largest_module = 1 << 30;

// `text` without the bracketed group that it ends with, if there is one.
std::string_view without_last_group(std::string_view text, char open, char close) {
  if (!text.ends_with(close)) return text;
  int depth = 0;
  for (std::size_t at = text.size(); at-- > 0;) {
    depth += static_cast<int>(text[at] == close) - static_cast<int>(text[at] == open);
    if (depth == 0) return text.substr(0, at);
  }
  return text;
}

bool ends_with_name(std::string_view qualified, std::string_view name) {
  return qualified.ends_with(name) && qualified.substr(0, qualified.size() - name.size()).ends_with("::");
}

// How well `name` names a kernel, from 0 for not at all.
int closeness(const std::string& kernel, std::string_view name) {
  if (kernel == name) return 4;
  const std::string plain = plain_name(kernel);
  const std::string_view untemplated = without_last_group(plain, '<', '>');
  if (plain == name) return 3;
  if (untemplated == name) return 2;
  return name.empty() || ends_with_name(plain, name) || ends_with_name(untemplated, name) ? 1 : 0;
}

[[noreturn]] void fail(std::string message, std::string hint) {
  throw isa::Error(isa::ErrorKind::invalid_launch, std::move(message), std::move(hint));
}

}  // namespace

isa::Module read_module(const Path& path, Warnings& warnings, const GpuChoice& gpu) {
  std::string bytes = read_file(path, largest_module);
  isa::Module module =
      isa::is_binary_image(bytes)
          ? isa::load_images(path.string(), std::array<std::string_view, 1>{bytes},
                             gpu.for_target(default_hosted_sm).architecture.sm, isa::SecondDefinition::rename)
          : isa::load({.file = path.string(), .text = std::move(bytes)});
  warnings.insert(warnings.end(), module.warnings.begin(), module.warnings.end());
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
  std::vector<std::string> plain_names;
  std::vector<std::string> best_names;
  int best = 1;
  for (const isa::FunctionId id : kernels_of(module)) {
    const std::string& kernel = module.functions[id].name;
    const int score = closeness(kernel, name);
    if (score > best) best_names.clear();
    if (score >= best) best_names.push_back(kernel);
    best = std::max(best, score);
    plain_names.push_back(name.starts_with("_Z") ? kernel : plain_name(kernel));
  }
  const std::string& file = module.source->file;
  if (best_names.size() == 1) return *module.find_function(best_names.front());
  if (name.empty()) {
    fail(fmt::format("{} has {} kernels, and none is chosen", file, plain_names.size()),
         isa::suggest({}, plain_names, "kernels"));
  }
  if (best_names.empty()) {
    fail(fmt::format("{} has no kernel '{}'", file, name), isa::suggest(name, plain_names, "kernels"));
  }
  fail(fmt::format("{} has {} kernels named '{}'", file, best_names.size(), name),
       isa::suggest({}, best_names, "mangled names"));
}

bool is_selected(const traces::Filter& filter, const std::string& kernel) {
  return filter.kernels.empty() ||
         std::ranges::any_of(filter.kernels, [&](const std::string& name) { return closeness(kernel, name) > 0; });
}

std::string plain_name(const std::string& name) {
  if (!name.starts_with("_Z")) return name;
  const std::string signature = boost::core::demangle(name.c_str());
  std::string_view plain = without_last_group(signature, '(', ')');
  constexpr std::string_view result_type = "void ";  // only a template's name has one
  if (plain.starts_with(result_type)) plain.remove_prefix(result_type.size());
  return std::string(plain);
}

std::string type_text(const isa::Variable& variable) {
  std::string text(isa::name_of(variable.type));
  if (variable.vector_size > 1) text = fmt::format("v{}.{}", variable.vector_size, text);
  for (const std::uint64_t extent : variable.dimensions) text += fmt::format("[{}]", extent);
  return text;
}

bool has_allocated_code(const isa::Module& module) {
  return std::ranges::any_of(module.functions, [](const auto& each) { return each.allocated_registers.has_value(); });
}

std::optional<std::uint32_t> allocated_registers(const isa::Module& module, isa::FunctionId kernel) {
  if (!module.functions[kernel].allocated_registers) return std::nullopt;
  return allocated_registers(module, isa::CallGraph(module).reachable_from(kernel));
}

std::optional<std::uint32_t> allocated_registers(const isa::Module& module,
                                                 std::span<const isa::FunctionId> functions) {
  std::uint32_t most = 0;
  for (const isa::FunctionId id : functions) {
    const isa::Function& function = module.functions[id];
    if (!function.body.empty() && !function.allocated_registers) return std::nullopt;
    most = std::max(most, function.allocated_registers.value_or(0));
  }
  return most;
}

}  // namespace ptxemu::harness
