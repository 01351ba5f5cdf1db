// One Runge-Kutta step of the Lorenz system for each thread. The slopes of all four stages are needed at the end.
//
// A debug build, so that reports can name its variables:
//
//   nvcc -arch=sm_80 -ptx -G lorenz.cu    # then remove the folder from the .file line

extern "C" __global__ void lorenz(double* xs, double* ys, double* zs, double h) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const double x1 = xs[i], y1 = ys[i], z1 = zs[i];
  const double dx1 = 10 * (y1 - x1), dy1 = x1 * (28 - z1) - y1, dz1 = x1 * y1 - 2.5 * z1;
  const double x2 = x1 + h / 2 * dx1, y2 = y1 + h / 2 * dy1, z2 = z1 + h / 2 * dz1;
  const double dx2 = 10 * (y2 - x2), dy2 = x2 * (28 - z2) - y2, dz2 = x2 * y2 - 2.5 * z2;
  const double x3 = x1 + h / 2 * dx2, y3 = y1 + h / 2 * dy2, z3 = z1 + h / 2 * dz2;
  const double dx3 = 10 * (y3 - x3), dy3 = x3 * (28 - z3) - y3, dz3 = x3 * y3 - 2.5 * z3;
  const double x4 = x1 + h * dx3, y4 = y1 + h * dy3, z4 = z1 + h * dz3;
  const double dx4 = 10 * (y4 - x4), dy4 = x4 * (28 - z4) - y4, dz4 = x4 * y4 - 2.5 * z4;
  xs[i] = x1 + h / 6 * (dx1 + 2 * dx2 + 2 * dx3 + dx4);
  ys[i] = y1 + h / 6 * (dy1 + 2 * dy2 + 2 * dy3 + dy4);
  zs[i] = z1 + h / 6 * (dz1 + 2 * dz2 + 2 * dz3 + dz4);
}
