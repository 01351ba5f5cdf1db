// The order of work, and work that waits for the host.
#include <cstdlib>

#include "tests/cuda/device_test.h"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" cudaError_t cudaStreamGetId_ptsz(cudaStream_t, unsigned long long*);

namespace ptxemu::cuda {
namespace {

using Streams = DeviceTest;

TEST_F(Streams, TheLegacyStreamAndBlockingStreamsWaitForEachOtherAndOthersDoNot) {
  unsigned* word = pinned_word();
  cudaStream_t first = new_stream();
  cudaStream_t second = new_stream();
  cudaStream_t free = new_stream(cudaStreamNonBlocking);
  {
    const Gate gate(first);
    append(word, 2, first);
    append(word, 3, cudaStreamLegacy);
    append(word, 4, second);
    append(word, 1, free);
    EXPECT_OK(cudaStreamSynchronize(free));
    EXPECT_EQ(*word, 1U);
    EXPECT_EQ(cudaStreamQuery(second), cudaErrorNotReady);
    EXPECT_OK(cudaGetLastError());
  }
  EXPECT_EQ(*word, 1234U);
}

TEST_F(Streams, EachThreadHasADefaultStreamOfItsOwnInThePerThreadCalls) {
  const auto default_id = [](auto ask, cudaStream_t stream) {
    unsigned long long id = 0;
    EXPECT_OK(ask(stream, &id));
    return id;
  };
  const auto mine = default_id(cudaStreamGetId_ptsz, nullptr);
  EXPECT_EQ(mine, default_id(cudaStreamGetId, cudaStreamPerThread));
  EXPECT_NE(mine, default_id(cudaStreamGetId, nullptr));
  std::thread([&] { EXPECT_NE(mine, default_id(cudaStreamGetId_ptsz, nullptr)); }).join();
}

TEST_F(Streams, AWaitIsForTheEventsLastRecordAtTheTime) {
  unsigned* word = pinned_word();
  cudaStream_t first = new_stream();
  cudaStream_t second = new_stream();
  cudaEvent_t event = new_event();
  Gate gate(first);
  append(word, 1, first);
  EXPECT_OK(cudaEventRecord(event, first));
  EXPECT_OK(cudaStreamWaitEvent(second, event, 0));
  append(word, 2, second);
  float milliseconds = 0;
  EXPECT_EQ(cudaEventElapsedTime(&milliseconds, event, event), cudaErrorNotReady);
  EXPECT_OK(cudaEventRecord(event, new_stream()));
  EXPECT_OK(cudaEventQuery(event));
  EXPECT_OK(cudaStreamDestroy(first));
  gate.open();
  while (cudaStreamQuery(second) == cudaErrorNotReady) continue;
  EXPECT_EQ(*word, 12U);
}

TEST_F(Streams, PageableMemoryIsReadBeforeAnAsynchronousCopyReturns) {
  unsigned* word = device_words();
  {
    const Gate gate(nullptr);
    unsigned value = 5;
    EXPECT_OK(cudaMemcpyAsync(word, &value, 4, cudaMemcpyHostToDevice, nullptr));
    value = 6;
  }
  EXPECT_EQ(read(word), 5U);
}

TEST_F(Streams, ABatchReadsEachSourceWhenItsAttributesSay) {
  unsigned* words = device_words(2);
  cudaStream_t stream = new_stream();
  unsigned* pinned = pinned_word();
  unsigned pageable = *pinned = 5;
  const std::array<void*, 2> to = {words, words + 1};
  const std::array<const void*, 2> from = {pinned, &pageable};
  const std::array<std::size_t, 2> sizes = {4, 4};
  std::array<cudaMemcpyAttributes, 2> orders = {
      {{cudaMemcpySrcAccessOrderDuringApiCall}, {cudaMemcpySrcAccessOrderStream}}};
  std::array<std::size_t, 2> starts = {0, 1};
  const auto copy = [&] {
    return cudaMemcpyBatchAsync(to.data(), from.data(), sizes.data(), 2, orders.data(), starts.data(), 2, stream);
  };
  {
    const Gate gate(stream);
    EXPECT_OK(copy());
    pageable = *pinned = 6;
  }
  EXPECT_EQ(read(words), 5U);
  EXPECT_EQ(read(words + 1), 6U);
  orders[1].srcAccessOrder = cudaMemcpySrcAccessOrderInvalid;
  EXPECT_EQ(copy(), cudaErrorInvalidValue);
}

TEST_F(Streams, AKernelCanWaitForTheHostOrForACopyInAnotherStream) {
  unsigned* flag = pinned_word();
  unsigned* device_flag = device_words();
  unsigned* word = pinned_word();
  EXPECT_OK(launch(program.await_flag, nullptr, flag));
  append(word, 1);
  EXPECT_OK(launch(program.await_flag, nullptr, device_flag));
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  EXPECT_EQ(cudaStreamQuery(nullptr), cudaErrorNotReady);
  std::atomic_ref(*flag).store(1);
  while (std::atomic_ref(*word).load() == 0) std::this_thread::yield();
  EXPECT_OK(cudaMemsetAsync(device_flag, 1, 4, new_stream(cudaStreamNonBlocking)));
  EXPECT_OK(cudaDeviceSynchronize());
}

TEST_F(Streams, AStreamCanWaitForAValueThatAnotherWrites) {
  const auto flag = reinterpret_cast<CUdeviceptr>(device_words());
  unsigned* word = pinned_word();
  cudaStream_t first = new_stream();
  cudaStream_t second = new_stream();
  EXPECT_OK(cuStreamWaitValue32(first, flag, 3, CU_STREAM_WAIT_VALUE_GEQ));
  append(word, 2, first);
  append(word, 1, second);
  EXPECT_OK(cuStreamWriteValue32(second, flag, 4, 0));
  EXPECT_EQ(read(word), 12U);
}

TEST_F(Streams, AFaultEndsAWaitForAValue) {
  unsigned* flag = device_words();
  cudaStream_t waiting = new_stream();
  EXPECT_OK(cuStreamWaitValue32(waiting, reinterpret_cast<CUdeviceptr>(flag), 1, CU_STREAM_WAIT_VALUE_EQ));
  std::this_thread::sleep_for(std::chrono::milliseconds(20));  // for the wait to begin
  append(flag + 1, 1, new_stream());
  EXPECT_EQ(cudaStreamSynchronize(waiting), cudaErrorIllegalAddress);
}

TEST_F(Streams, SystemWideAtomicsAreAtomicWithTheHosts) {
  constexpr unsigned times = 20'000;
  unsigned* word = pinned_word();
  EXPECT_OK(launch(program.count_up, nullptr, word, times));
  unsigned added = 0;
  while (cudaStreamQuery(nullptr) == cudaErrorNotReady) {
    for (int i = 0; i < 1000; ++i, ++added) ++std::atomic_ref(*word);
  }
  EXPECT_EQ(*word, times + added);
}

TEST_F(Streams, ACallbackHearsOfAFaultAndMayNotUseCuda) {
  std::array<cudaError_t, 2> heard = {};
  Gate gate(nullptr);
  append(nullptr, 1);
  const auto callback = [](cudaStream_t, cudaError_t status, void* data) {
    *static_cast<std::array<cudaError_t, 2>*>(data) = {status, cudaDeviceSynchronize()};
  };
  EXPECT_OK(cudaStreamAddCallback(nullptr, callback, &heard, 0));
  gate.open();
  EXPECT_EQ(cudaDeviceSynchronize(), cudaErrorIllegalAddress);
  EXPECT_THAT(heard, testing::ElementsAre(cudaErrorIllegalAddress, cudaErrorNotPermitted));
}

TEST_F(Streams, HostThreadsCanAllocateAndLaunchAtOnce) {
  std::vector<std::jthread> threads;
  for (unsigned digit = 1; digit <= 4; ++digit) {
    threads.emplace_back([digit] {
      for (int round = 0; round < 25; ++round) {
        unsigned* word = device_words();
        for (int i = 0; i < 3; ++i) append(word, digit, cudaStreamPerThread);
        EXPECT_EQ(read(word), 111 * digit);
        EXPECT_OK(cudaFree(word));
      }
    });
  }
}

TEST_F(Streams, AProgramCanEndWhileItsWorkStillWaitsForIt) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto abandon = [] {
    launch(program.await_flag, new_stream(), pinned_word());
    new Gate(new_stream());
    std::exit(7);
  };
  EXPECT_EXIT(abandon(), testing::ExitedWithCode(7), "");
}

}  // namespace
}  // namespace ptxemu::cuda
