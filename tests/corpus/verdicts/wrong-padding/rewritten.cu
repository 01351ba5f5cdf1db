struct __align__(8) P {
  int a;
  short b;
};
extern "C" __global__ void k(const int* x, int2* y) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  y[i] = make_int2(x[i], 3);
}
