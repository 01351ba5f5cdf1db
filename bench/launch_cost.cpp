// What it costs a program to launch one warp through the replacement runtime and wait for it.
#include <cuda_runtime_api.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>

namespace {

// The second has a loop around an atomic, so it could be waiting for the host and runs on another thread.
constexpr const char* ptx = R"(
.version 8.0
.target sm_80
.address_size 64
.visible .entry plain(.param .u64 words) {
  .reg .b32 %r; .reg .b64 %a;
  ld.param.u64 %a, [words]; mov.u32 %r, %tid.x; mad.wide.u32 %a, %r, 4, %a;
  ld.global.u32 %r, [%a]; add.u32 %r, %r, 1; st.global.u32 [%a], %r;
}
.visible .entry polling(.param .u64 words) {
  .reg .b32 %r; .reg .b64 %a; .reg .pred %p;
  ld.param.u64 %a, [words]; mov.u32 %r, %tid.x; mad.wide.u32 %a, %r, 4, %a;
again:
  atom.global.add.u32 %r, [%a], 1; setp.eq.u32 %p, %r, -1;
  @%p bra again;
}
)";

constexpr unsigned rounds = 50;
constexpr unsigned launches_per_round = 200;

void require(bool condition) {
  if (condition) return;
  std::fprintf(stderr, "launch_cost: failed, with the last error %s\n", cudaGetErrorName(cudaGetLastError()));
  std::exit(1);
}

// In the best round.
double microseconds_per_launch(cudaLibrary_t library, const char* name) {
  cudaKernel_t kernel = nullptr;
  void* words = nullptr;
  void* argument = &words;
  require(cudaLibraryGetKernel(&kernel, library, name) == cudaSuccess);
  require(cudaMalloc(&words, 32 * sizeof(unsigned)) == cudaSuccess && cudaMemset(words, 0, 128) == cudaSuccess);
  auto best = std::chrono::duration<double, std::micro>::max();
  for (unsigned round = 0; round < rounds; ++round) {
    const auto start = std::chrono::steady_clock::now();
    for (unsigned i = 0; i < launches_per_round; ++i) {
      require(cudaLaunchKernel(kernel, 1, 32, &argument, 0, nullptr) == cudaSuccess);
      require(cudaDeviceSynchronize() == cudaSuccess);
    }
    best = std::min<decltype(best)>(best, std::chrono::steady_clock::now() - start);
  }
  unsigned count = 0;
  require(cudaMemcpy(&count, words, sizeof count, cudaMemcpyDeviceToHost) == cudaSuccess);
  require(count == rounds * launches_per_round);
  return best.count() / launches_per_round;
}

}  // namespace

int main() {
  cudaLibrary_t library = nullptr;
  require(cudaLibraryLoadData(&library, ptx, nullptr, nullptr, 0, nullptr, nullptr, 0) == cudaSuccess);
  for (const char* name : {"plain", "polling"}) {
    std::printf("%-8s %5.1f microseconds a launch and wait\n", name, microseconds_per_launch(library, name));
  }
}
