extern "C" __global__ void k(const float* table, const unsigned* ids, float* out, unsigned dim) {
  const float* row = table + ids[blockIdx.x] * dim;
  for (size_t j = threadIdx.x; j < dim; j += blockDim.x) out[(size_t)blockIdx.x * dim + j] = row[j];
}
