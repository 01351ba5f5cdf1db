extern "C" __global__ void k(const float* x, float* y) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float v = x[i];
  y[i] = __int_as_float(max(__float_as_int(v), 0x3f800000));
}
