#include "workload/launch_shapes.h"

#include "emulator/admission.h"
#include "support/file_line.h"
#include "workload/modules.h"

namespace ptxemu::workload {

void require_valid_shapes(const Workload& workload, const isa::Module& module, const isa::Architecture& gpu) {
  for (const KernelCall& call : workload.launches) {
    support::at_line(call.file_line, {}, [&] {
      emulator::check_shape(module.functions[find_kernel(module, call.kernel)].name, call.grid, call.block, gpu);
    });
  }
}

}  // namespace ptxemu::workload
