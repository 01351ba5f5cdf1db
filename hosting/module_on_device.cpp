#include "hosting/module_on_device.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "emulator/loaded_module.h"
#include "isa/architecture.h"
#include "isa/containers/images.h"
#include "isa/containers/linker.h"
#include "isa/instruction.h"
#include "isa/mangled_names.h"
#include "isa/module.h"
#include "isa/validation/objections.h"
#include "isa/validation/validator.h"
#include "memory/address_space.h"
#include "support/diagnostic.h"
#include "support/floating_point.h"
#include "workload/modules.h"
#include "workload/ptxas.h"
#include "workload/ptxas_allocation.h"

namespace ptxemu::hosting {
namespace {

void check_target(const isa::Module& module, const isa::Architecture& gpu, support::Warnings& warnings) {
  if (module.address_size != 64) {
    throw support::Error(module.source->diagnose(support::ErrorKind::unsupported, {},
                                                 "the module does not use 64-bit pointers",
                                                 "a 64-bit program needs .address_size 64"));
  }
  if (module.sm() <= gpu.sm) return;
  warnings.push_back(
      module.source->diagnose(support::ErrorKind::usage, {},
                              fmt::format("this {} is for sm_{}, and a real {} would refuse it",
                                          module.is_machine_code ? "machine code" : "PTX", module.sm(), gpu.name()),
                              fmt::format("give ptxemu exec --arch {}", isa::architecture_for(module.sm()).name())));
}

// An instruction that does not run here is an error only for a launch that can reach it. One that does not exist makes
// the module invalid, unless the module is for a later version of PTX, which may have it.
void check_instructions(const isa::Module& module, const isa::Architecture& gpu) {
  if (module.effective_version() > isa::newest_known_version) return;
  bool in_doubt = false;
  for (const isa::Function& function : module.functions) {
    for (const isa::Instruction& instruction : function.body) {
      in_doubt |= instruction.form == nullptr;
      if (instruction.opcode != isa::Opcode::unknown) continue;
      support::Diagnostic diagnostic = isa::explain_unknown(module, instruction);
      diagnostic.kind = support::ErrorKind::invalid_ptx;
      throw support::Error(std::move(diagnostic));
    }
  }
  if (const auto complaint = in_doubt ? workload::complaint_of_ptxas(module, gpu) : std::nullopt) {
    throw support::Error(module.source->diagnose(support::ErrorKind::invalid_ptx, {}, "ptxas refuses " + *complaint));
  }
}

void check_callees(const isa::Module& module) {
  for (const std::string& name : isa::undefined_names(module)) {
    const bool may_be_the_drivers = name.starts_with("__") || name.starts_with("cuda") || name.starts_with("cnp");
    const std::optional<isa::FunctionId> callee = module.find_function(name);
    if (may_be_the_drivers || !callee) continue;
    throw support::Error(module.source->diagnose(support::ErrorKind::invalid_ptx, module.functions[*callee].span,
                                                 fmt::format("{} is used, but no module defines it", name)));
  }
}

}  // namespace

ModuleOnDevice::ModuleOnDevice(HostedContext& context, std::string name, std::vector<std::string_view> images,
                               std::optional<std::uint32_t> register_cap)
    : context_(context), name_(std::move(name)), images_(std::move(images)), register_cap_(register_cap) {}

ModuleOnDevice::~ModuleOnDevice() {
  kernels_.clear();
  if (!loaded_) return;
  for (const auto& [variable, allocation] : loaded_->variables()) {
    context_.memory.release(variable->space, allocation.address);
  }
}

void ModuleOnDevice::release_own_variables(const emulator::LoadedModule& version) {
  std::set<const std::byte*> shared;
  for (const auto& entry : loaded_->variables()) shared.insert(entry.second.host);
  for (const auto& [variable, allocation] : version.variables()) {
    if (!shared.contains(allocation.host)) context_.memory.release(variable->space, allocation.address);
  }
}

void ModuleOnDevice::prepare() {
  std::call_once(tried_, [&] {
    try {
      load();
    } catch (...) {
      failure_ = std::current_exception();
    }
  });
  if (failure_) std::rethrow_exception(failure_);
}

const workload::MachineCode& ModuleOnDevice::machine_code(bool fuses) {
  std::optional<workload::MachineCode>& code = machine_code_[fuses ? 1 : 0];
  if (code) return *code;
  const isa::Module& ptx = compiled_ptx_ ? *compiled_ptx_ : runnable_.module;
  workload::AllocationOptions options = context_.settings.allocation;
  if (!options.cap) options.cap = register_cap_;
  // A name may stand for a kernel of another module, or for several of this one.
  options.kernel_caps.clear();
  for (const isa::FunctionId id : workload::kernels_of(ptx)) {
    for (const auto& [name, cap] : context_.settings.allocation.kernel_caps) {
      if (isa::match_of(ptx.functions[id].name, name) != isa::NameMatch::none)
        options.kernel_caps.emplace_back(ptx.functions[id].name, cap);
    }
  }
  return code.emplace(workload::compile_with_ptxas(ptx, options, context_.gpu.architecture, fuses, context_.warnings));
}

void ModuleOnDevice::load_ptx() {
  runnable_.module = isa::load_images(name_, images_, context_.gpu.architecture.sm);
  if (!register_cap_) register_cap_ = isa::register_cap_of(images_, context_.gpu.architecture.sm);
  // Before PTX had .address_size, a module had the pointers of its host.
  if (!runnable_.module.address_size && runnable_.module.effective_version() < isa::Version{2, 3})
    runnable_.module.address_size = 64;
  std::ranges::copy(runnable_.module.warnings, std::back_inserter(context_.warnings));
  if (!context_.settings.runs_what_ptxas_compiles()) return;
  compiled_ptx_ = std::move(runnable_.module);
  runnable_.module = machine_code().declarations();
}

void ModuleOnDevice::load() {
  const support::DefaultFloatingPoint environment;
  const workload::GpuChoice& gpu = context_.settings.gpu;
  if (workload::takes_machine_code(images_, gpu)) {
    runnable_.module =
        machine_code_.back().emplace(name_, workload::cubins_to_run(name_, images_, gpu.sm())).declarations();
    if (context_.settings.allocation.has_cap() && !workload::kernels_of(runnable_.module).empty()) {
      context_.warnings.push_back(
          {support::ErrorKind::usage,
           fmt::format("{} runs as machine code, so the register cap has no effect on it", name_)});
    }
  } else {
    load_ptx();
  }
  const isa::Module& module = runnable_.module;
  check_target(module, context_.gpu.architecture, context_.warnings);

  const auto place_if_managed = [this](const isa::Variable& variable) -> std::optional<memory::Allocation> {
    if (!variable.attributes.managed) return std::nullopt;
    return context_.memory.allocate_host_visible(variable.name, variable.size());
  };
  calls_.emplace(module);
  loaded_.emplace(module, context_.memory.device(), emulator::LoadOptions{.place = place_if_managed});
  for (const isa::FunctionId id : workload::kernels_of(module))
    kernels_.try_emplace(module.functions[id].name, *this, id);
}

void ModuleOnDevice::check_as_driver() {
  prepare();
  const isa::Module& module = runnable_.module;
  if (module.is_machine_code) return;
  if (const auto objections = isa::objections_to(module); !objections.empty()) throw support::Error(objections.front());
  check_instructions(module, context_.gpu.architecture);
  // A binary may have parts without PTX, which define what the others lack.
  if (std::ranges::none_of(images_, isa::is_binary_image)) check_callees(module);
}

HostedKernel* ModuleOnDevice::find_kernel(std::string_view name) {
  prepare();
  const auto found = kernels_.find(name);
  return found == kernels_.end() ? nullptr : &found->second;
}

std::optional<HostedVariable> ModuleOnDevice::find_variable(std::string_view name) {
  prepare();
  const memory::Allocation* allocation = loaded_->find_variable(name);
  if (allocation == nullptr) return std::nullopt;
  const isa::Variable& variable = *std::ranges::find(runnable_.module.variables, name, &isa::Variable::name);
  HostedVariable found{*allocation, variable.attributes.managed};
  found.allocation.address += context_.memory.device().generic().window_of(variable.space);
  return found;
}

std::vector<std::string> ModuleOnDevice::kernel_names() {
  prepare();
  std::vector<std::string> names;
  for (const isa::FunctionId id : workload::kernels_of(runnable_.module))
    names.push_back(runnable_.module.functions[id].name);
  return names;
}

}  // namespace ptxemu::hosting
