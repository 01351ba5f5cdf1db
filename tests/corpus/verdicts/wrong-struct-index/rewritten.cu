extern "C" __global__ void k(const float* x, float2* y) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  y[i] = make_float2(x[i] * (1.f / 3), __int_as_float(i ^ 1));
}
