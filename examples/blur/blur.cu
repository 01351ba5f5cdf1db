// A 7x7 binomial blur of an 8-bit image that wraps around at its edges.
//
// Each thread walks down one column, and keeps the 49 pixels around it in registers, so that a step loads only 7 new
// ones. That window does not fit in 32 registers.
//
//   nvcc -arch=sm_80 -ptx blur.cu

constexpr int radius = 3;
constexpr int taps = 2 * radius + 1;

__constant__ unsigned weights[taps][taps];  // they sum to 4096

// The width and the height are powers of two.
__global__ void blur(const unsigned char* image, unsigned char* blurred, int width, int height) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  if (x >= width) return;

  unsigned window[taps][taps] = {};
#pragma unroll 1
  for (int y = -2 * radius; y < height; ++y) {
    const unsigned char* incoming = image + ((y + radius) & (height - 1)) * width;
    unsigned sum = 0;
#pragma unroll
    for (int row = 0; row < taps; ++row) {
#pragma unroll
      for (int column = 0; column < taps; ++column) {
        window[row][column] = row + 1 < taps ? window[row + 1][column] : incoming[(x + column - radius) & (width - 1)];
        sum += weights[row][column] * window[row][column];
      }
    }
    if (y >= 0) blurred[y * width + x] = (sum + 2048) / 4096;
  }
}
