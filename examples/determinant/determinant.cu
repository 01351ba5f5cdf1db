// Each thread takes the determinant of a 4x4 matrix. Its 16 doubles alone fill 32 registers.
//
// A debug build, so that reports can name its variables:
//
//   nvcc -arch=sm_80 -ptx -G determinant.cu    # then remove the folder from the .file line

extern "C" __global__ void determinant(const double* matrices, double* results) {
  const double* m = matrices + 16 * threadIdx.x;
  const double a0 = m[0], a1 = m[1], a2 = m[2], a3 = m[3];
  const double b0 = m[4], b1 = m[5], b2 = m[6], b3 = m[7];
  const double c0 = m[8], c1 = m[9], c2 = m[10], c3 = m[11];
  const double d0 = m[12], d1 = m[13], d2 = m[14], d3 = m[15];
  results[threadIdx.x] = (a0 * d1 - a1 * d0) * (b2 * c3 - b3 * c2) - (a0 * d2 - a2 * d0) * (b1 * c3 - b3 * c1) +
                         (a0 * d3 - a3 * d0) * (b1 * c2 - b2 * c1) + (a1 * d2 - a2 * d1) * (b0 * c3 - b3 * c0) -
                         (a1 * d3 - a3 * d1) * (b0 * c2 - b2 * c0) + (a2 * d3 - a3 * d2) * (b0 * c1 - b1 * c0);
}
