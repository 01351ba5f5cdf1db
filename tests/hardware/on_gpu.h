// Runs a probe through whichever CUDA driver the process finds.
#pragma once

#include <cstring>
#include <stdexcept>

#include "tests/hardware/probes/probe.h"
#include "verify/hardware/driver.h"

namespace ptxemu::test {

inline Words results_on_gpu(const Probe& probe) {
  verify::RealGpu gpu(load_kernel(probe.kernel.text()));
  emulator::Launch launch{.grid = {probe.kernel.blocks}, .block = {probe.kernel.threads}};
  const auto pass = [&](const Words& words) {
    const verify::GpuRange buffer = gpu.allocate(8 * words.size());
    gpu.write(buffer.address, std::as_bytes(std::span(words)));
    const auto pointer = std::as_bytes(std::span(&buffer.address, 1));
    launch.arguments.emplace_back(pointer.begin(), pointer.end());
    return buffer;
  };
  Words results(probe.output_size());
  pass(probe.input);
  const verify::GpuRange output = pass(results);
  if (const auto fault = gpu.launch("test", launch, false)) throw std::runtime_error(probe.name + ": " + *fault);
  std::memcpy(results.data(), gpu.read(output).data(), output.size);
  return results;
}

// While it lives the context does too, so that a probe need not make one.
inline verify::RealGpu open_gpu() { return verify::RealGpu(load_kernel(TestKernel{.body = "ret;"}.text())); }

}  // namespace ptxemu::test
