#include <mma.h>
using namespace nvcuda;
extern "C" __global__ void k(const signed char* A, const signed char* B, int* C, int N, int K) {
  __shared__ __align__(32) signed char s[2][256];
  wmma::fragment<wmma::matrix_a, 16, 16, 16, signed char, wmma::row_major> a;
  wmma::fragment<wmma::matrix_b, 16, 16, 16, signed char, wmma::col_major> b;
  wmma::fragment<wmma::accumulator, 16, 16, 16, int> c;
  wmma::fill_fragment(c, 0);
  int h = threadIdx.x >> 4, r = threadIdx.x & 15;
  const signed char* src = h ? B + (blockIdx.x * 16 + r) * K : A + (blockIdx.y * 16 + r) * K;
  for (int j = 0; j < K; j += 16) {
    *(int4*)&s[h][r * 16] = *(const int4*)(src + j);
    __syncwarp();
    wmma::load_matrix_sync(a, s[0], 16); wmma::load_matrix_sync(b, s[1], 16);
    wmma::mma_sync(c, a, b, c);
    __syncwarp();
  }
  wmma::store_matrix_sync(C + blockIdx.y * 16 * N + blockIdx.x * 16, c, N, wmma::mem_row_major);
}
