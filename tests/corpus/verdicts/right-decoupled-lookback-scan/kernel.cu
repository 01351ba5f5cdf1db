extern "C" __global__ void k(const unsigned* x, unsigned* y, int n) { unsigned s = 0; for (int i = 0; i < n; i++) y[i] = s += x[i]; }
