// The runtime's memory, launches and errors.
#include <sys/wait.h>
#include <unistd.h>

#include <cfenv>
#include <cstdint>
#include <cstdio>
#include <cstdlib>

#include "tests/cuda/device_test.h"

namespace ptxemu::cuda {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::internal::CaptureStderr;
using testing::internal::GetCapturedStderr;

using Memory = DeviceTest;
using Launches = DeviceTest;
using Errors = DeviceTest;

TEST_F(Memory, ACopyMustLieWithinOneAllocation) {
  unsigned* words = device_words(2);
  std::array<unsigned, 3> host = {};
  EXPECT_EQ(cudaMemcpy(host.data(), words, 12, cudaMemcpyDeviceToHost), cudaErrorInvalidValue);
  EXPECT_EQ(cudaMemcpy(host.data(), host.data(), 4, cudaMemcpyDeviceToHost), cudaErrorInvalidValue);
  EXPECT_EQ(cudaMemset(words + 1, 0, 8), cudaErrorInvalidValue);
  EXPECT_EQ(cudaFree(words + 1), cudaErrorInvalidValue);
  EXPECT_OK(cudaFree(words));
  EXPECT_EQ(cudaFree(words), cudaErrorInvalidValue);
  EXPECT_EQ(cudaMemcpy(host.data(), words, 4, cudaMemcpyDefault), cudaErrorInvalidValue);
}

TEST_F(Memory, ABoxIsCopiedAndFilledBetweenPitches) {
  cudaPitchedPtr box;
  EXPECT_OK(cudaMalloc3D(&box, {3, 3, 2}));
  EXPECT_OK(cudaMemset3D(box, 0, {3, 3, 2}));
  EXPECT_OK(cudaMemset3D(box, 9, {1, 2, 2}));
  std::array<char, 4> source = {1, 2, 3, 4};
  const cudaMemcpy3DParms in{.srcPtr = {source.data(), 2, 2, 1},
                             .dstPos = {1, 2, 0},
                             .dstPtr = box,
                             .extent = {2, 1, 2},
                             .kind = cudaMemcpyHostToDevice};
  EXPECT_OK(cudaMemcpy3D(&in));
  std::array<char, 18> all = {};
  EXPECT_OK(cudaMemcpy2D(all.data(), 3, box.ptr, box.pitch, 3, 6, cudaMemcpyDeviceToHost));
  EXPECT_THAT(all, ElementsAre(9, 0, 0, 9, 0, 0, 0, 1, 2, 9, 0, 0, 9, 0, 0, 0, 3, 4));
  EXPECT_EQ(cudaMemcpy2D(all.data(), 2, box.ptr, box.pitch, 3, 6, cudaMemcpyDeviceToHost), cudaErrorInvalidPitchValue);
}

TEST_F(Memory, KernelsReachHostMemoryOnlyWhileItIsRegistered) {
  unsigned word = 4;
  EXPECT_OK(cudaHostRegister(&word, sizeof word, cudaHostRegisterMapped));
  EXPECT_EQ(cudaHostRegister(&word, 1, 0), cudaErrorHostMemoryAlreadyRegistered);
  append(&word, 2);
  EXPECT_OK(cudaHostUnregister(&word));
  EXPECT_EQ(word, 42U);
  EXPECT_EQ(cudaHostUnregister(&word), cudaErrorHostMemoryNotRegistered);
  append(&word, 2);
  EXPECT_EQ(cudaDeviceSynchronize(), cudaErrorIllegalAddress);
}

TEST_F(Memory, APointerTellsItsKind) {
  const auto type_of = [](const void* pointer) {
    cudaPointerAttributes attributes;
    EXPECT_OK(cudaPointerGetAttributes(&attributes, pointer));
    return attributes.type;
  };
  void* managed = nullptr;
  EXPECT_OK(cudaMallocManaged(&managed, 8, cudaMemAttachGlobal));
  EXPECT_EQ(type_of(device_words(4) + 3), cudaMemoryTypeDevice);
  EXPECT_EQ(type_of(pinned_word()), cudaMemoryTypeHost);
  EXPECT_EQ(type_of(managed), cudaMemoryTypeManaged);
  EXPECT_EQ(type_of(&managed), cudaMemoryTypeUnregistered);
}

TEST_F(Memory, AdviceHoldsForARangeOnlyIfItDoesForAllOfItsPages) {
  void* managed = nullptr;
  EXPECT_OK(cudaMallocManaged(&managed, 8192, cudaMemAttachGlobal));
  EXPECT_OK(cudaMemAdvise(managed, 4096, cudaMemAdviseSetReadMostly, {}));
  const auto is_read_mostly = [&](std::size_t size) {
    int value = -1;
    EXPECT_OK(cudaMemRangeGetAttribute(&value, sizeof value, cudaMemRangeAttributeReadMostly, managed, size));
    return value;
  };
  EXPECT_EQ(is_read_mostly(4096), 1);
  EXPECT_EQ(is_read_mostly(8192), 0);
}

TEST_F(Memory, PooledMemoryLastsUntilItsStreamReachesTheFree) {
  cudaStream_t stream = new_stream();
  unsigned* result = pinned_word();
  cudaMemPool_t pool = nullptr;
  const cudaMemPoolProps properties{.allocType = cudaMemAllocationTypePinned, .location = {cudaMemLocationTypeDevice}};
  EXPECT_OK(cudaMemPoolCreate(&pool, &properties));
  const auto figure = [&](cudaMemPoolAttr attribute) {
    std::uint64_t value = 1;
    EXPECT_OK(cudaMemPoolGetAttribute(pool, attribute, &value));
    return value;
  };
  void* word = nullptr;
  {
    const Gate gate(stream);
    EXPECT_OK(cudaMallocFromPoolAsync(&word, 4, pool, stream));
    EXPECT_OK(cudaMemsetAsync(word, 1, 4, stream));
    EXPECT_OK(cudaMemcpyAsync(result, word, 4, cudaMemcpyDeviceToHost, stream));
    EXPECT_OK(cudaFreeAsync(word, stream));
    EXPECT_EQ(cudaFreeAsync(word, stream), cudaErrorInvalidValue);
  }
  EXPECT_EQ(*result, 0x01010101U);
  EXPECT_EQ(figure(cudaMemPoolAttrUsedMemCurrent), 0U);
  EXPECT_EQ(figure(cudaMemPoolAttrUsedMemHigh), 4U);
  EXPECT_EQ(cudaMemset(word, 0, 4), cudaErrorInvalidValue);
}

TEST_F(Memory, AResetFreesMemoryAndGivesVariablesTheirInitialValues) {
  ASSERT_EQ(__cudaInitModule(program.binary), 1);
  unsigned* word = device_words();
  const unsigned replacement = 99;
  EXPECT_OK(cudaMemcpyToSymbol(&program.table, &replacement, 4, 4, cudaMemcpyHostToDevice));
  EXPECT_EQ(cudaMemcpyToSymbol(&program.table, &replacement, 4, 5, cudaMemcpyHostToDevice), cudaErrorInvalidValue);
  EXPECT_OK(launch(program.read_table, nullptr, word));
  EXPECT_EQ(read(word), 99U);
  EXPECT_EQ(*program.shared_count, 41U);

  EXPECT_OK(cudaDeviceReset());
  EXPECT_EQ(cudaFree(word), cudaErrorInvalidValue);
  EXPECT_EQ(*program.shared_count, 40U);
  word = device_words();
  EXPECT_OK(launch(program.read_table, nullptr, word));
  EXPECT_EQ(read(word), 8U);
}

TEST_F(Launches, MoreThan48KiBOfSharedMemoryNeedAnAttribute) {
  constexpr int bytes = 100 << 10;
  int blocks = -1;
  CaptureStderr();
  EXPECT_EQ(cudaLaunchKernel(&program.greet, 1, 1, nullptr, bytes, nullptr), cudaErrorInvalidValue);
  EXPECT_THAT(GetCapturedStderr(), HasSubstr("cudaFuncAttributeMaxDynamicSharedMemorySize"));
  EXPECT_EQ(cudaFuncSetAttribute(&program.greet, cudaFuncAttributeMaxDynamicSharedMemorySize, 164 << 10),
            cudaErrorInvalidValue);
  EXPECT_OK(cudaFuncSetAttribute(&program.greet, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes));
  EXPECT_OK(cudaLaunchKernel(&program.greet, 1, 1, nullptr, bytes, nullptr));
  EXPECT_OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, &program.greet, 32, bytes));
  EXPECT_EQ(blocks, 1);
}

TEST_F(Launches, ACooperativeGridMustBeResidentAtOnce) {
  cudaDeviceProp device;
  EXPECT_OK(cudaGetDeviceProperties(&device, 0));
  const unsigned most = device.multiProcessorCount * device.maxThreadsPerMultiProcessor / 1024;
  EXPECT_EQ(cudaLaunchCooperativeKernel(&program.greet, most + 1, 1024, nullptr, 0, nullptr),
            cudaErrorCooperativeLaunchTooLarge);
}

TEST_F(Launches, WhatAKernelPrintsAppearsWhenTheHostWaits) {
  testing::internal::CaptureStdout();
  EXPECT_OK(launch(program.greet, nullptr));
  std::printf("launched\n");
  EXPECT_OK(cudaDeviceSynchronize());
  std::printf("waited\n");
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "launched\nhi\nwaited\n");
}

TEST_F(Launches, TheHostsRoundingModeDoesNotReachAKernel) {
  unsigned* word = pinned_word();
  *word = 1;  // half of the least subnormal rounds to even, which is 0
  std::fesetround(FE_UPWARD);
  EXPECT_OK(launch(program.halve, nullptr, word));
  EXPECT_EQ(std::fegetround(), FE_UPWARD);
  std::fesetround(FE_TONEAREST);
  EXPECT_EQ(read(word), 0U);
}

TEST_F(Errors, ARefusedLaunchIsTheLastErrorUntilThatIsTaken) {
  EXPECT_EQ(cudaLaunchKernel(&program.greet, 1, 1025, nullptr, 0, nullptr), cudaErrorInvalidValue);
  EXPECT_OK(cudaDeviceSynchronize());
  std::thread([] { EXPECT_OK(cudaPeekAtLastError()); }).join();
  EXPECT_EQ(cudaGetLastError(), cudaErrorInvalidValue);
  EXPECT_OK(cudaGetLastError());
  EXPECT_EQ(cudaLaunchKernel(&program.table, 1, 1, nullptr, 0, nullptr), cudaErrorInvalidResourceHandle);
  EXPECT_EQ(cudaLaunchKernel(nullptr, 1, 1, nullptr, 0, nullptr), cudaErrorInvalidDeviceFunction);
}

TEST_F(Errors, AFaultStopsLaterWorkAndSticksUntilAReset) {
  unsigned* word = pinned_word();
  CaptureStderr();
  append(device_words() + 1, 1);
  append(word, 1);
  EXPECT_EQ(cudaStreamSynchronize(nullptr), cudaErrorIllegalAddress);
  EXPECT_THAT(GetCapturedStderr(), HasSubstr("past the end of 'cudaMalloc"));
  EXPECT_EQ(*word, 0U);
  cudaGetLastError();
  void* more = nullptr;
  EXPECT_EQ(cudaMalloc(&more, 4), cudaErrorIllegalAddress);
  EXPECT_OK(cudaDeviceReset());
  EXPECT_OK(cudaMalloc(&more, 4));
}

TEST_F(Errors, ACallThatIsNotImplementedSaysSoByName) {
  CaptureStderr();
  EXPECT_EQ(cudaGraphicsUnregisterResource(nullptr), cudaErrorNotSupported);
  EXPECT_EQ(cuCheckpointProcessLock(0, nullptr), CUDA_ERROR_NOT_SUPPORTED);
  EXPECT_EQ(GetCapturedStderr(),
            "ptxemu: error: cudaGraphicsUnregisterResource is not implemented\n"
            "ptxemu: error: cuCheckpointProcessLock is not implemented\n");
  EXPECT_EQ(cudaGetLastError(), cudaErrorNotSupported);
}

TEST_F(Errors, EveryCodeHasANameAndADescription) {
  EXPECT_STREQ(cudaGetErrorName(cudaErrorMisalignedAddress), "cudaErrorMisalignedAddress");
  EXPECT_STREQ(cudaGetErrorString(cudaErrorMisalignedAddress), "misaligned address");
  EXPECT_STREQ(cudaGetErrorString(static_cast<cudaError_t>(10)), "unrecognized error code");
  const char* text = nullptr;
  EXPECT_OK(cuGetErrorString(CUDA_ERROR_INVALID_PTX, &text));
  EXPECT_STREQ(text, "a PTX JIT compilation failed");
}

TEST_F(Errors, AForkedChildCannotUseItsParentsDevice) {
  const pid_t child = fork();
  if (child == 0) std::exit(cudaDeviceSynchronize());
  int status = 0;
  waitpid(child, &status, 0);
  EXPECT_EQ(WEXITSTATUS(status), cudaErrorInitializationError);
  EXPECT_OK(cudaDeviceSynchronize());
}

}  // namespace
}  // namespace ptxemu::cuda
