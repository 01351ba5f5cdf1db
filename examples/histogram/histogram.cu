// Each thread finds how often the commonest hex digit of its word occurs. The data decides which element of `counts`
// is used, and registers cannot be indexed, so the array is in local memory.
//
//   nvcc -arch=sm_80 -ptx -lineinfo histogram.cu    # then remove the folder from the .file line

extern "C" __global__ void histogram(const unsigned* words, int* most) {
  int counts[16] = {};
  int best = 0;
  for (unsigned word = words[threadIdx.x]; word != 0; word /= 16) {
    best = max(best, ++counts[word % 16]);
  }
  most[threadIdx.x] = best;
}
