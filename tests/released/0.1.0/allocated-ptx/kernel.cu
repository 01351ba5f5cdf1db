static __device__ __noinline__ unsigned mix(unsigned a, unsigned b) { return a * 31 + b; }

// Twelve values live across a call.
extern "C" __global__ void crowd(unsigned* x) {
  unsigned* mine = x + 12 * threadIdx.x;
  unsigned values[12];
  for (int i = 0; i < 12; ++i) values[i] = mine[i];
  const unsigned key = mix(values[0], values[11]);
  for (int i = 0; i < 12; ++i) mine[i] = values[11 - i] + key;
}
