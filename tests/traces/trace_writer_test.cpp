// One trace across launches of modules that come and go.
#include "traces/writing/trace_writer.h"

#include <gmock/gmock.h>

#include "emulator/run.h"
#include "isa/validation/validator.h"
#include "memory/device_memory.h"
#include "tests/helpers/scratch.h"
#include "workload/gpu_choice.h"

namespace ptxemu::traces {
namespace {

void launch(TraceWriter& writer, const std::string& kernel, const std::string& instruction) {
  const isa::Module module = isa::load({.file = "k.ptx",
                                        .text = ".version 8.0\n.target sm_80\n.entry " + kernel +
                                                "() { .reg .b32 %R<8>;\n$ptxemu_allocated_8:\n" + instruction + "\n}"});
  memory::DeviceMemory memory(memory::address_width_of(module));
  emulator::LoadedModule loaded(module, memory);
  emulator::run(loaded, {}, {.observers = writer.begin_launch(module, 0, workload::GpuChoice().for_target(80))});
}

TEST(TraceWriter, KeepsModulesApartAndCountsTheLaunchesThatItLeavesOut) {
  const test::Scratch scratch;
  TraceWriter writer({.output = scratch.path("t.csv"), .filter = {.kernels = {"k"}}}, {});
  launch(writer, "k", "mov.u32 %R7, 1;");
  launch(writer, "other", "mov.u32 %R6, 1;");
  launch(writer, "k", "mov.b32 %R2, 1;");
  EXPECT_FALSE(scratch.names().contains("t.csv"));
  EXPECT_EQ(writer.finish({}).rows, 2U);
  EXPECT_THAT(scratch.read("t.csv"), testing::EndsWith("virtual\n"
                                                       "0,0,0,0,0,5,mov.u32,W,7,1,00000001,0,\n"
                                                       "2,0,0,0,0,5,mov.b32,W,2,0,00000001,0,\n"));
}

TEST(TraceWriter, LeavesNothingUnlessItIsFinished) {
  const test::Scratch scratch;
  {
    TraceWriter writer({.output = scratch.path("t.npy"), .memory_output = scratch.path("m.csv")}, {});
    launch(writer, "k", "mov.u32 %R7, 1;");
  }
  EXPECT_THAT(scratch.names(), testing::IsEmpty());
}

}  // namespace
}  // namespace ptxemu::traces
