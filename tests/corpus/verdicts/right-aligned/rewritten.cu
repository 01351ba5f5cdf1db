extern "C" __global__ void k(const float4* x, float4* y) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float4 v = x[i];
  y[i] = make_float4(v.x * 2, v.y * 2, v.z * 2, v.w * 2);
}
