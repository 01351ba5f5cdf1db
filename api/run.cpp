// Module::run, and the observer that tells its caller of register accesses.
#include <fmt/core.h>

#include <unordered_map>

#include "api/binding.h"
#include "api/boundary.h"
#include "api/module_state.h"
#include "emulator/machine/launch.h"
#include "emulator/machine/observer.h"
#include "isa/allocated_form.h"
#include "isa/instruction.h"
#include "isa/machine_code.h"
#include "isa/mangled_names.h"
#include "isa/module.h"
#include "isa/runnable_module.h"
#include "memory/generic_addresses.h"
#include "support/diagnostic.h"
#include "traces/register_accesses.h"
#include "traces/register_file_model.h"
#include "workload/device.h"
#include "workload/modules.h"

namespace ptxemu {
namespace {

class RegisterWatch : public emulator::Observer {
 public:
  RegisterWatch(const api::ModuleState& state, const std::function<void(const RegisterAccess&)>& report)
      : module_(state.runnable.module), layout_(state.gpu().register_file.layout), report_(report) {}

  void on_launch(const emulator::LaunchEvent&) override { ++launches_; }

  void on_instruction(const emulator::WarpEvent& event) override {
    if (event.mask == 0) return;
    const auto [known, is_new] = accesses_.try_emplace(event.instruction);
    if (is_new) known->second = traces::accesses_of(module_, *event.function, *event.instruction);
    for (const traces::RegisterAccess& access : known->second.registers) {
      report_({.launch = launches_ - 1,
               .sm = event.sm,
               .warp = event.warp,
               .block = event.block,
               .step = event.step,
               .line = event.instruction->input_line(),
               .opcode = event.instruction->mnemonic.text(),
               .is_write = access.is_write,
               .number = access.reg,
               .bank = layout_.bank_of(event.warp, access.reg),
               .mask = event.mask,
               .is_spill = known->second.spill,
               .virtual_register = access.virtual_name,
               .offset = event.instruction->machine ? event.instruction->machine->offset : 0,
               .is_reused = access.is_reused});
    }
  }

 private:
  const isa::Module& module_;
  traces::BankLayout layout_;
  const std::function<void(const RegisterAccess&)>& report_;
  std::unordered_map<const isa::Instruction*, traces::InstructionAccesses> accesses_;
  std::uint32_t launches_ = 0;
};

void require_allocated(const isa::Module& module, const std::vector<Launch>& launches) {
  for (const Launch& launch : launches) {
    const isa::FunctionId kernel = workload::find_kernel(module, launch.kernel);
    if (isa::allocated_registers(module, kernel)) continue;
    throw support::Error(support::ErrorKind::usage,
                         fmt::format("'{}' has only virtual registers, so there are no accesses to observe",
                                     isa::plain_name(module.functions[kernel].name)),
                         "run the module that allocate() gives");
  }
}

}  // namespace

RunResult api::run_on(workload::Device& device, const ModuleState& module, const Binding& binding,
                      const std::vector<Launch>& launches, const RunOptions& options) {
  emulator::LaunchOptions how{.architecture = &module.gpu().architecture,
                              .threads = options.threads,
                              .max_instructions = options.max_instructions};
  RegisterWatch watch(module, options.on_register_access);
  if (options.on_register_access) {
    require_allocated(module.runnable.module, launches);
    how.observers = {&watch};
  }
  device.run([&](std::size_t) { return how; }, workload::sanitizing_if(options.sanitize));
  throw_if_faulted(device.execution());
  binding.write_back(device);
  return result_of(device.execution(), device.warnings());
}

RunResult Module::run(const std::vector<Launch>& launches, const RunOptions& options) const {
  return api::guarded([&] {
    const isa::RunnableModule& runnable = state_->runnable;
    const api::Binding binding(runnable.module, launches, options.variables);
    workload::Device device(binding.workload(), runnable, memory::address_width_of(runnable.module));
    return api::run_on(device, *state_, binding, launches, options);
  });
}

}  // namespace ptxemu
