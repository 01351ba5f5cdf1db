extern "C" __global__ void k(const float* a, const float* b, float* c, int n) {
  __shared__ float A[16][16], B[16][16];
  int tx = threadIdx.x, ty = threadIdx.y, x = blockIdx.x * 16 + tx, y = blockIdx.y * 16 + ty;
  float s = 0;
  for (int t = 0; t < n; t += 16) {
    A[ty][tx] = y < n && t + tx < n ? a[y * n + t + tx] : 0;
    B[ty][tx] = x < n && t + ty < n ? b[(t + ty) * n + x] : 0;
    __syncthreads();
    for (int k = 0; k < 16; k++) s += A[ty][k] * B[k][tx];
    __syncthreads();
  }
  if (x < n && y < n) c[y * n + x] = s;
}
