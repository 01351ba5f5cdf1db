extern "C" __global__ void k(const signed char* A, const signed char* B, int* C, int N, int K) {
  int c = blockIdx.x * blockDim.x + threadIdx.x, r = blockIdx.y * blockDim.y + threadIdx.y, acc = 0;
  for (int j = 0; j < K; j++) acc += A[r * K + j] * B[c * K + j];
  C[r * N + c] = acc;
}
