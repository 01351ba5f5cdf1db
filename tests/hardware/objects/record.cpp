// Runs a family of probes that need the driver's objects, and prints its recording. Under `ptxemu exec` it is the test.
#include <cstdio>

#include "tests/hardware/objects/objects.h"
#include "tests/hardware/on_gpu.h"
#include "tests/hardware/recording.h"

int main(int count, char** words) try {
  using namespace ptxemu::test;
  const std::string_view family = count == 2 ? words[1] : "";
  if (family != "images" && family != "tensor_copies")
    throw std::runtime_error("usage: record_objects images|tensor_copies");
  const ptxemu::verify::RealGpu gpu = open_gpu();
  const auto for_each = family == "images" ? image_probes : tensor_copy_probes;
  for_each([](const Probe& probe) { fmt::print("{}\n", recorded_line(probe.name, results_on_gpu(probe))); });
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
