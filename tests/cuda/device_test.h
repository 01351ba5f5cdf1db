// What the tests of the two CUDA libraries share: a fresh device, and kernels registered as nvcc would register them.
#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>
#include <gmock/gmock.h>

#include <array>
#include <atomic>
#include <cstddef>
#include <thread>
#include <vector>

#define EXPECT_OK(call) EXPECT_EQ(static_cast<int>(call), 0)

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
void** __cudaRegisterFatBinary(const void*);
void __cudaRegisterFunction(void**, const void*, const char*, const char*, int, void*, void*, void*, void*, void*);
void __cudaRegisterVar(void**, void*, const char*, const char*, int, std::size_t, int, int);
void __cudaRegisterManagedVar(void**, void*, const char*, const char*, int, std::size_t, int, int);
char __cudaInitModule(void**);
}
// NOLINTEND(readability-identifier-naming)

namespace ptxemu::cuda {

inline constexpr const char* test_ptx = R"(
.version 8.0
.target sm_80
.address_size 64
.extern .func (.param .b32 count) vprintf(.param .b64 format, .param .b64 arguments);
.extern .func cudaGraphSetConditional(.param .b64 handle, .param .b32 value);
.global .align 1 .b8 greeting[4] = {104, 105, 10, 0};
.visible .const .align 4 .u32 table[2] = {7, 8};
.visible .global .attribute(.managed) .align 4 .u32 shared_count = 40;

// Each thread appends a decimal digit to its own word, so the order of launches shows.
.visible .entry append(.param .u64 words, .param .u32 digit) {
  .reg .b32 %r<3>; .reg .b64 %a;
  ld.param.u64 %a, [words]; ld.param.u32 %r0, [digit]; mov.u32 %r1, %tid.x;
  mad.wide.u32 %a, %r1, 4, %a;
  ld.global.u32 %r2, [%a]; mad.lo.u32 %r2, %r2, 10, %r0; st.global.u32 [%a], %r2;
}
.visible .entry read_table(.param .u64 word) {
  .reg .b32 %r; .reg .b64 %a;
  ld.param.u64 %a, [word]; ld.const.u32 %r, [table+4]; st.global.u32 [%a], %r;
  red.global.add.u32 [shared_count], 1;
}
.visible .entry await_flag(.param .u64 flag) {
  .reg .b32 %r; .reg .b64 %a; .reg .pred %p;
  ld.param.u64 %a, [flag];
again:
  ld.volatile.global.u32 %r, [%a]; setp.eq.u32 %p, %r, 0;
  @%p bra again;
}
.visible .entry count_up(.param .u64 word, .param .u32 times) {
  .reg .b32 %r<2>; .reg .b64 %a; .reg .pred %p;
  ld.param.u64 %a, [word]; ld.param.u32 %r0, [times];
again:
  atom.sys.global.add.u32 %r1, [%a], 1; sub.u32 %r0, %r0, 1; setp.ne.u32 %p, %r0, 0;
  @%p bra again;
}
.visible .entry halve(.param .u64 word) {
  .reg .f32 %f; .reg .b64 %a;
  ld.param.u64 %a, [word]; ld.global.f32 %f, [%a]; mul.rn.f32 %f, %f, 0.5; st.global.f32 [%a], %f;
}
.visible .entry set_if_below(.param .u64 word, .param .u32 limit, .param .u64 condition) {
  .reg .b32 %r<2>; .reg .b64 %a; .param .b64 handle; .param .b32 value;
  ld.param.u64 %a, [word]; ld.global.u32 %r0, [%a]; ld.param.u32 %r1, [limit]; set.lt.u32.u32 %r0, %r0, %r1;
  ld.param.u64 %a, [condition]; st.param.b64 [handle], %a; st.param.b32 [value], %r0;
  call cudaGraphSetConditional, (handle, value);
}
.visible .entry greet() {
  .reg .b64 %a; .param .b64 format; .param .b64 arguments; .param .b32 count;
  cvta.global.u64 %a, greeting; st.param.b64 [format], %a; st.param.b64 [arguments], 0;
  call (count), vprintf, (format, arguments);
}
)";

// The addresses of these stand for the kernels and the variables.
struct Program {
  char append = 0;
  char read_table = 0;
  char await_flag = 0;
  char count_up = 0;
  char halve = 0;
  char set_if_below = 0;
  char greet = 0;
  std::array<unsigned, 2> table = {};
  unsigned* shared_count = nullptr;
  void** binary = __cudaRegisterFatBinary(test_ptx);

  Program() {
    const auto add = [this](const char& kernel, const char* name) {
      __cudaRegisterFunction(binary, &kernel, name, name, -1, nullptr, nullptr, nullptr, nullptr, nullptr);
    };
    add(append, "append");
    add(read_table, "read_table");
    add(await_flag, "await_flag");
    add(count_up, "count_up");
    add(halve, "halve");
    add(set_if_below, "set_if_below");
    add(greet, "greet");
    __cudaRegisterVar(binary, &table, "table", "table", 0, sizeof table, 1, 0);
    __cudaRegisterManagedVar(binary, &shared_count, "shared_count", "shared_count", 0, sizeof(unsigned), 0, 0);
  }
};
inline Program program;

class DeviceTest : public testing::Test {
 protected:
  void SetUp() override { EXPECT_OK(cudaSetDevice(0)); }
  void TearDown() override {
    EXPECT_OK(cudaDeviceReset());
    cudaGetLastError();
  }

  static unsigned* device_words(std::size_t count = 1) {
    void* words = nullptr;
    EXPECT_OK(cudaMalloc(&words, count * sizeof(unsigned)));
    EXPECT_OK(cudaMemset(words, 0, count * sizeof(unsigned)));
    return static_cast<unsigned*>(words);
  }
  static unsigned* pinned_word() {
    void* word = nullptr;
    EXPECT_OK(cudaMallocHost(&word, sizeof(unsigned)));
    return new (word) unsigned(0);
  }
  static unsigned read(const unsigned* word) {
    unsigned value = 0;
    EXPECT_OK(cudaMemcpy(&value, word, sizeof value, cudaMemcpyDefault));
    return value;
  }
  static cudaStream_t new_stream(unsigned flags = cudaStreamDefault) {
    cudaStream_t stream = nullptr;
    EXPECT_OK(cudaStreamCreateWithFlags(&stream, flags));
    return stream;
  }
  static cudaEvent_t new_event() {
    cudaEvent_t event = nullptr;
    EXPECT_OK(cudaEventCreate(&event));
    return event;
  }

  // On one thread.
  template <class... Arguments>
  static cudaError_t launch(const char& kernel, cudaStream_t stream, Arguments... arguments) {
    std::array<void*, sizeof...(Arguments) + 1> pointers = {&arguments...};
    return cudaLaunchKernel(&kernel, 1, 1, pointers.data(), 0, stream);
  }
  static void append(unsigned* word, unsigned digit, cudaStream_t stream = nullptr) {
    EXPECT_OK(launch(program.append, stream, word, digit));
  }
};

// Holds up a stream until it is opened.
class Gate {
 public:
  explicit Gate(cudaStream_t stream) {
    const auto wait = [](void* open) {
      while (!*static_cast<std::atomic<bool>*>(open)) std::this_thread::yield();
    };
    EXPECT_OK(cudaLaunchHostFunc(stream, wait, &open_));
  }
  Gate(const Gate&) = delete;
  ~Gate() {
    open();
    cudaDeviceSynchronize();
  }
  void open() { open_ = true; }

 private:
  std::atomic<bool> open_ = false;
};

}  // namespace ptxemu::cuda
