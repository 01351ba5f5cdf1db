struct __align__(8) P {
  int a;
  short b;
};
extern "C" __global__ void k(const int* x, P* y) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  y[i].a = x[i];
  y[i].b = 3;
}
