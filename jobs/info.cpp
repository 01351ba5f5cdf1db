#include "jobs/info.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <span>

#include "emulator/loaded_module.h"
#include "isa/call_graph.h"
#include "isa/instruction.h"
#include "isa/mangled_names.h"
#include "isa/types.h"
#include "jobs/json.h"
#include "support/diagnostic.h"
#include "support/host_threads.h"
#include "support/progress.h"
#include "workload/modules.h"

namespace ptxemu::jobs {
namespace {

KernelInfo describe_kernel(const isa::Module& module, const isa::CallGraph& calls, isa::FunctionId id,
                           workload::RegisterUse registers) {
  const isa::Function& kernel = module.functions[id];
  KernelInfo result{.kernel = kernel.name,
                    .line = kernel.span.line,
                    .registers = registers,
                    .static_shared_bytes = emulator::static_shared_bytes(module, calls, id)};
  for (const isa::Parameter& parameter : kernel.parameters) {
    const isa::Variable& variable = kernel.variables[parameter.index];
    result.parameters.push_back({variable.name, workload::type_text(variable), variable.size()});
  }
  return result;
}

std::vector<KernelInfo> describe_kernels(const isa::Module& module) {
  const isa::CallGraph calls(module);
  const std::vector<isa::FunctionId> kernels = workload::kernels_of(module);
  std::vector<KernelInfo> described(kernels.size());
  // There are few slices, since each slice measures the callees that it shares with others.
  const std::size_t slices = std::min<std::size_t>(kernels.size(), std::size_t{2} * support::host_cores());
  support::run_in_parallel(slices, [&](std::size_t slice) {
    const std::size_t first = kernels.size() * slice / slices;
    const std::size_t end = kernels.size() * (slice + 1) / slices;
    const std::vector<workload::RegisterUse> uses =
        workload::register_uses(module, calls, std::span(kernels).subspan(first, end - first));
    for (std::size_t i = first; i < end; ++i)
      described[i] = describe_kernel(module, calls, kernels[i], uses[i - first]);
  });
  return described;
}

void warn_of_aliased_shared_arrays(const isa::Module& module, support::Warnings& warnings) {
  const isa::Variable* first = nullptr;
  const auto inspect = [&](const isa::Variable& variable) {
    if (variable.space != isa::Space::shared || variable.linkage != isa::Linkage::external) return;
    if (first == nullptr) first = &variable;
    if (first->name == variable.name) return;
    warnings.push_back(module.source->diagnose(
        support::ErrorKind::invalid_ptx, variable.span,
        fmt::format("the .extern .shared arrays '{}' and '{}' alias", first->name, variable.name),
        "both begin where dynamic shared memory does; a kernel that uses both must offset one itself"));
  };
  std::ranges::for_each(module.variables, inspect);
  for (const isa::Function& function : module.functions) std::ranges::for_each(function.variables, inspect);
}

Json local_json(const allocator::LocalVariable& local) {
  return {{"function", local.function},
          {"array", local.array},
          {"offset", local.offset},
          {"bytes", local.bytes},
          {"line", local.line},
          {"variable", or_null(local.variable)},
          {"source", json_of(local.source)},
          {"cause", allocator::cause_of(local)},
          {"cause_line", or_null(local.cause_line)},
          {"cause_source", json_of(local.cause_source)}};
}

Json parameter_json(const ParameterInfo& parameter) {
  return {{"name", parameter.name}, {"type", parameter.type}, {"bytes", parameter.bytes}};
}

Json unsupported_json(const UnsupportedInfo& unsupported) {
  return {{"instruction", unsupported.instruction},
          {"function", unsupported.function},
          {"line", unsupported.line},
          {"reason", unsupported.reason}};
}

Json kernel_json(const KernelInfo& kernel) {
  return {{"kernel", kernel.kernel},
          {"name", isa::plain_name(kernel.kernel)},
          {"line", kernel.line},
          {"parameters", list_of(kernel.parameters, parameter_json)},
          {"max_live", or_null(kernel.registers.max_live)},
          {"registers", or_null(kernel.registers.allocated)},
          {"static_shared_bytes", kernel.static_shared_bytes}};
}

}  // namespace

InfoResult info(const support::Path& input, support::Warnings& warnings, const InfoOptions& options) {
  std::optional<support::OutputFile> file;
  if (options.save_ptx) file.emplace(*options.save_ptx, std::array{input}, support::FileKind::ptx);
  const isa::Module module = workload::read_module(input, warnings, options.gpu);
  workload::require_code_as_chosen(options.gpu, {&module});
  if (file && module.is_machine_code)
    throw support::Error(support::ErrorKind::usage,
                         fmt::format("{} is read as machine code, so there is no PTX to save", input.string()));
  if (file) {
    file->write(module.source->text);
    file->commit();
  }
  const support::Activity examining("examining " + module.source->file);
  warn_of_aliased_shared_arrays(module, warnings);
  InfoResult result{.is_machine_code = module.is_machine_code,
                    .address_size = module.address_size,
                    .architecture = workload::architecture_of(module, options.gpu).name()};
  if (module.version) result.version = fmt::format("{}.{}", module.version->major, module.version->minor);
  if (module.target) result.target = fmt::format("sm_{}{}", module.target->sm, module.target->suffix);
  support::run_in_parallel(2, [&](std::size_t half) {
    if (half == 0) {
      result.kernels = describe_kernels(module);
      return;
    }
    if (!module.is_machine_code) result.local_variables = allocator::local_variables_of(module);
    for (const auto& [function, instruction, reason] : emulator::unsupported_instructions(module)) {
      result.unsupported.push_back({function->name, instruction->span.line, instruction->mnemonic.text(), reason});
    }
  });
  if (options.ops_of) result.ops = emulator::dump_ops(module, workload::find_kernel(module, *options.ops_of));
  return result;
}

Json json_of(const InfoResult& result) {
  Json json{{"machine_code", result.is_machine_code},
            {"version", or_null(result.version)},
            {"target", or_null(result.target)},
            {"address_size", or_null(result.address_size)},
            {"architecture", result.architecture},
            {"kernels", list_of(result.kernels, kernel_json)},
            {"local_arrays", list_of(result.local_variables, local_json)},
            {"unsupported", list_of(result.unsupported, unsupported_json)}};
  if (result.ops) json["ops"] = *result.ops;
  return json;
}

}  // namespace ptxemu::jobs
