#include "harness/info.h"

#include <fmt/core.h>

#include <algorithm>

#include "allocator/allocate.h"
#include "emulator/loaded_module.h"
#include "harness/input/modules.h"
#include "isa/call_graph.h"

namespace ptxemu::harness {
namespace {

KernelInfo describe_kernel(const isa::Module& module, isa::FunctionId id) {
  const isa::Function& kernel = module.functions[id];
  KernelInfo result{.kernel = kernel.name,
                    .line = kernel.span.line,
                    .registers = register_use(module, id),
                    .static_shared_bytes = emulator::static_shared_bytes(module, id)};
  for (const isa::Parameter& parameter : kernel.parameters) {
    const isa::Variable& variable = kernel.variables[parameter.index];
    result.parameters.push_back({variable.name, type_text(variable), variable.size()});
  }
  return result;
}

void warn_of_aliased_shared_arrays(const isa::Module& module, Warnings& warnings) {
  const isa::Variable* first = nullptr;
  const auto inspect = [&](const isa::Variable& variable) {
    if (variable.space != isa::Space::shared || variable.linkage != isa::Linkage::external) return;
    if (first == nullptr) first = &variable;
    if (first->name == variable.name) return;
    warnings.push_back(module.source->diagnose(
        isa::ErrorKind::invalid_ptx, variable.span,
        fmt::format("the .extern .shared arrays '{}' and '{}' alias", first->name, variable.name),
        "both begin where dynamic shared memory does; a kernel that uses both must offset one itself"));
  };
  std::ranges::for_each(module.variables, inspect);
  for (const isa::Function& function : module.functions) std::ranges::for_each(function.variables, inspect);
}

}  // namespace

RegisterUse register_use(const isa::Module& module, isa::FunctionId kernel) {
  if (const auto allocated = allocated_registers(module, kernel)) return {.allocated = allocated};
  for (const isa::FunctionId id : isa::CallGraph(module).reachable_from(kernel)) {
    if (std::ranges::count(module.functions[id].body, nullptr, &isa::Instruction::form) != 0) return {};
  }
  return {.max_live = allocator::max_live(module, kernel)};
}

InfoResult info(const Path& input, Warnings& warnings, const InfoOptions& options) {
  const isa::Module module = read_module(input, warnings, options.gpu);
  if (options.save_ptx) {
    OutputFile file(*options.save_ptx, {&input, 1});
    file.write(module.source->text);
    file.commit();
  }
  warn_of_aliased_shared_arrays(module, warnings);
  InfoResult result{.address_size = module.address_size, .architecture = architecture_of(module, options.gpu).name()};
  if (module.version) result.version = fmt::format("{}.{}", module.version->major, module.version->minor);
  if (module.target) result.target = fmt::format("sm_{}{}", module.target->sm, module.target->suffix);
  for (const isa::FunctionId kernel : kernels_of(module)) result.kernels.push_back(describe_kernel(module, kernel));
  result.local_variables = local_variables_of(module);
  for (const auto& [function, instruction, reason] : emulator::unsupported_instructions(module)) {
    result.unsupported.push_back({function->name, instruction->span.line, instruction->mnemonic.text(), reason});
  }
  return result;
}

}  // namespace ptxemu::harness
