#include "harness/execution/launch_shapes.h"

#include "emulator/admission.h"
#include "harness/input/modules.h"

namespace ptxemu::harness {

void require_valid_shapes(const Workload& workload, const isa::Module& module, const isa::Architecture& gpu) {
  for (const KernelCall& call : workload.launches) {
    at_place(call.place, {}, [&] {
      emulator::check_shape(module.functions[find_kernel(module, call.kernel)].name, call.grid, call.block, gpu);
    });
  }
}

}  // namespace ptxemu::harness
