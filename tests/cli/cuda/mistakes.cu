// Programs that ignore CUDA's errors, and exit with 0. The argument picks one; each mistake has its repair beside it.
#include <cooperative_groups.h>

#include <cstdio>
#include <functional>
#include <map>
#include <string>

__global__ void fill(int* words) {
  cudaTriggerProgrammaticLaunchCompletion();
  words[threadIdx.x] = 1;
}
__global__ void copy(int* to, const int* from, bool waits) {
  if (waits) cudaGridDependencySynchronize();
  to[threadIdx.x] = from[threadIdx.x];
}
__global__ void sync_grid() { cooperative_groups::this_grid().sync(); }

// All of its values are live at once.
__global__ void needs_registers(volatile int* words) {
  int held[100];
#pragma unroll
  for (int i = 0; i < 100; ++i) held[i] = *words;
#pragma unroll
  for (int i = 0; i < 100; ++i) *words = held[i];
}

int main(int, char** arguments) {
  int *a, *b;
  cudaMalloc(&a, 128);
  cudaMalloc(&b, 128);
  cudaStream_t one, two;
  cudaStreamCreate(&one);
  cudaStreamCreate(&two);
  cudaEvent_t event;
  cudaEventCreate(&event);
  cudaMemset(a, 0, 128);

  const auto order = [&](cudaStream_t first, cudaStream_t second) {
    cudaEventRecord(event, first);
    cudaStreamWaitEvent(second, event);
  };
  const auto across_streams = [&](const std::function<void()>& between) {
    fill<<<1, 32, 0, one>>>(a);
    between();
    copy<<<1, 32, 0, two>>>(b, a, false);
  };
  const auto in_graph = [&](bool with_edge) {
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    cudaStreamBeginCapture(one, cudaStreamCaptureModeGlobal);
    order(one, two);
    across_streams([&] {
      if (with_edge) order(one, two);
    });
    order(two, one);
    cudaStreamEndCapture(one, &graph);
    cudaGraphInstantiate(&executable, graph);
    for (int i = 0; i < 2; ++i) cudaGraphLaunch(executable, one);
  };
  const auto dependent = [&](bool waits) {
    cudaLaunchAttribute overlap{cudaLaunchAttributeProgrammaticStreamSerialization};
    overlap.val.programmaticStreamSerializationAllowed = 1;
    const cudaLaunchConfig_t config{1, 32, 0, one, &overlap, 1};
    fill<<<1, 32, 0, one>>>(a);
    cudaLaunchKernelEx(&config, copy, b, a, waits);
  };

  const std::map<std::string, std::function<void()>> programs = {
      {"overrun", [&] { fill<<<1, 33>>>(a); }},
      {"overrun-and-asked", [&] { fill<<<1, 33>>>(a), std::printf("%d", cudaGetLastError()); }},
      {"refused", [&] { fill<<<1, 2000>>>(a); }},
      {"refused-and-asked", [&] { fill<<<1, 2000>>>(a), cudaGetLastError(); }},
      {"too-many-registers", [&] { needs_registers<<<1, 1024>>>(a); }},
      {"enough-registers", [&] { needs_registers<<<1, 256>>>(a); }},
      {"plain-grid-sync", [&] { sync_grid<<<2, 32>>>(); }},
      {"cooperative-grid-sync", [&] { cudaLaunchCooperativeKernel(sync_grid, 2, 32, nullptr); }},
      {"streams", [&] { across_streams([] {}); }},
      {"streams-with-event", [&] { across_streams([&] { order(one, two); }); }},
      {"streams-with-wait", [&] { across_streams([&] { cudaStreamSynchronize(one); }); }},
      {"streams-with-legacy-work", [&] { across_streams([&] { cudaMemsetAsync(b, 0, 128); }); }},
      {"early-copy", [&] { fill<<<1, 32, 0, one>>>(a), cudaMemcpyAsync(b, a, 128, cudaMemcpyDefault, two); }},
      {"disjoint-halves", [&] { fill<<<1, 16, 0, one>>>(a), fill<<<1, 16, 0, two>>>(a + 16); }},
      {"branches", [&] { in_graph(false); }},
      {"branches-with-edge", [&] { in_graph(true); }},
      {"dependent", [&] { dependent(false); }},
      {"dependent-with-wait", [&] { dependent(true); }},
  };
  programs.at(arguments[1])();
  cudaDeviceSynchronize();
}
