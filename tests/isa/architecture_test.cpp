// The GPUs that we model, and their occupancy.
#include "isa/architecture.h"

#include <gtest/gtest.h>

#include "support/diagnostic.h"

#if __has_include(<cuda_occupancy.h>)
#include <cuda_occupancy.h>
#endif

namespace ptxemu::isa {
namespace {

TEST(Architecture, ATargetRunsOnTheNearestModel) {
  EXPECT_EQ(architecture_for(10).sm, 13U);
  EXPECT_EQ(architecture_for(30).sm, 35U);
  EXPECT_EQ(architecture_for(88).sm, 86U);
  EXPECT_EQ(architecture_for(101).sm, 110U);
  EXPECT_EQ(architecture_for(121).sm, 120U);
}

TEST(Architecture, ANameMayHaveASuffixButMustBeModelled) {
  EXPECT_EQ(architecture_named("sm_90a").name(), "sm_90");
  EXPECT_THROW(architecture_named("sm_81"), support::Error);
  EXPECT_THROW(architecture_named(""), support::Error);
}

TEST(Occupancy, TheOldestGpuAllotsRegistersToWholeBlocksOfPairedWarps) {
  // Three warps count as four: 4 * 32 * 21 rounds up to 3072 of the 16384.
  EXPECT_EQ(resident_blocks(architecture_for(13), {.threads = 96, .registers_per_thread = 21}), 5U);
}

TEST(Occupancy, ABlockPastAnyLimitDoesNotFit) {
  const Architecture& gpu = architecture_for(80);
  EXPECT_EQ(resident_blocks(gpu, {.threads = 1025}), 0U);
  EXPECT_EQ(resident_blocks(gpu, {.threads = 32, .registers_per_thread = 256}), 0U);
  EXPECT_EQ(resident_blocks(gpu, {.threads = 32, .shared_bytes = UINT64_MAX}), 0U);
}

TEST(Occupancy, MoreResidentThreadsLeaveEachFewerRegisters) {
  const Architecture& gpu = architecture_for(80);
  EXPECT_EQ(max_registers_for(gpu, 256), 255U);
  EXPECT_EQ(max_registers_for(gpu, 1024), 64U);
  EXPECT_EQ(max_registers_for(gpu, 1024, 2), 32U);
  EXPECT_EQ(max_registers_for(gpu, 1024, 3), 0U);
}

#if __has_include(<cuda_occupancy.h>)

int toolkit_blocks(const Architecture& gpu, const BlockResources& block) {
  cudaOccDeviceProp device;
  device.computeMajor = static_cast<int>(gpu.sm / 10);
  device.computeMinor = static_cast<int>(gpu.sm % 10);
  device.maxThreadsPerBlock = static_cast<int>(gpu.max_threads_per_block());
  device.maxThreadsPerMultiprocessor = static_cast<int>(gpu.warps_per_sm * warp_size);
  device.regsPerBlock = device.regsPerMultiprocessor = static_cast<int>(gpu.registers_per_sm);
  device.warpSize = warp_size;
  device.sharedMemPerBlock = gpu.max_static_shared();
  device.sharedMemPerMultiprocessor = gpu.shared_per_sm;
  device.numSms = static_cast<int>(gpu.sm_count);
  device.sharedMemPerBlockOptin = gpu.max_shared_per_block;
  device.reservedSharedMemPerBlock = gpu.reserved_shared_per_block;
  cudaOccFuncAttributes kernel;
  kernel.maxThreadsPerBlock = device.maxThreadsPerBlock;
  kernel.numRegs = static_cast<int>(block.registers_per_thread);
  kernel.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN;
  kernel.maxDynamicSharedSizeBytes = gpu.max_shared_per_block;
  const cudaOccDeviceState state;
  cudaOccResult result;
  const cudaOccError status = cudaOccMaxActiveBlocksPerMultiprocessor(
      &result, &device, &kernel, &state, static_cast<int>(block.threads), block.shared_bytes);
  return status == CUDA_OCC_SUCCESS ? result.activeBlocksPerMultiprocessor : -1;
}

TEST(Occupancy, AgreesWithTheToolkitsCalculator) {
  for (const Architecture& gpu : architectures()) {
    // NVIDIA's calculator has dropped the older GPUs, and may not know the newest yet.
    if (gpu.sm < 35 || (gpu.sm >= 100 && toolkit_blocks(gpu, {32, 32}) < 0)) continue;
    for (std::uint32_t threads = 1; threads <= 1024; threads += 31) {
      for (std::uint32_t registers = 0; registers <= 255; registers += 3) {
        for (const std::uint32_t shared : {0U, 1U, 5000U, 20000U, gpu.max_shared_per_block}) {
          const BlockResources block{threads, registers, shared};
          ASSERT_EQ(static_cast<int>(resident_blocks(gpu, block)), toolkit_blocks(gpu, block))
              << gpu.name() << ": " << threads << " threads, " << registers << " registers, " << shared << " bytes";
        }
      }
    }
  }
}

#else

TEST(Occupancy, AgreesWithTheToolkitsCalculator) { GTEST_SKIP() << "cuda_occupancy.h is not installed"; }

#endif

}  // namespace
}  // namespace ptxemu::isa
