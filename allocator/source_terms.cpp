// Mapping spilled values, and those live at the peak, to the source program's lines and variables.
#include "allocator/source_terms.h"

#include "isa/debug/source_map.h"

namespace ptxemu::allocator {

void add_source_terms(const isa::Module& input, std::span<KernelReport> kernels) {
  const isa::SourceMap sources(input);
  for (KernelReport& kernel : kernels) {
    for (SpilledValue& value : kernel.spilled) {
      value.source = sources.line_of(value.function_id, value.instruction);
      value.variable = sources.variable_in(value.function_id, value.register_name);
    }
    PeakPressure& peak = kernel.peak;
    peak.source = sources.line_of(peak.function_id, peak.instruction);
    for (const std::string& reg : peak.live) {
      if (const auto variable = sources.variable_in(peak.function_id, reg)) peak.variables[reg] = *variable;
    }
  }
}

}  // namespace ptxemu::allocator
