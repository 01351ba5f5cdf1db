// nvcc -ptx -arch=sm_80
extern "C" __global__ void k(const unsigned char* in, const unsigned char* alphabet, unsigned char* out) {
  __shared__ unsigned char lut[65];
  __shared__ unsigned char tile[512];
  int t = threadIdx.x;  // 128 threads
  if (t < 65) lut[t] = alphabet[t];
  if (t < 32) reinterpret_cast<uint4*>(tile)[t] = reinterpret_cast<const uint4*>(in)[blockIdx.x * 32 + t];
  __syncthreads();
  for (int j = t; j < 512; j += 128) out[blockIdx.x * 512 + j] = lut[min((int)tile[511 - j], 64)];
}
