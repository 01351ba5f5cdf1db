// Holds cuBLAS, through NVIDIA's own headers, to plain loops. With no argument, it prints what is wrong. With one, it
// makes that mistake. The data are small integers, so every order of summing gives the same.
#include <cublasLt.h>
#include <cublas_v2.h>
#include <cuda_fp8.h>

#include <cmath>
#include <cstdio>
#include <string>
#include <vector>

#define EXPECT(condition) ((condition) ? 0 : std::printf("line %d: %s\n", __LINE__, #condition))
#define OK(call) EXPECT((call) == 0)

namespace {

constexpr int m = 3, n = 2, k = 4, ld = 8, size = ld * ld;
const float one = 1, two = 2, zero = 0;
cublasHandle_t handle;

template <class T>
T* managed(const std::vector<T>& values) {
  T* data = nullptr;
  cudaMallocManaged(&data, values.size() * sizeof(T));
  std::copy(values.begin(), values.end(), data);
  return data;
}

template <class T>
T* pattern(int seed, int count = size) {
  std::vector<T> values;
  for (int i = 0; i < count; ++i) values.push_back(T(static_cast<float>((i * seed + i / 5) % 7 - 3)));
  return managed(values);
}

template <class T>
float sum(const T* a, bool transposed, const T* b, int row, int column) {
  float total = 0;
  for (int i = 0; i < k; ++i) total += float(transposed ? a[row * ld + i] : a[i * ld + row]) * float(b[column * ld + i]);
  return total;
}

template <class In, class Out>
void gemm(cudaDataType in, cudaDataType out) {
  for (const bool transposed : {false, true}) {
    In *a = pattern<In>(3, 2 * size), *b = pattern<In>(5);
    Out *c = pattern<Out>(2, 2 * size), *before = pattern<Out>(2, 2 * size);
    OK(cublasGemmStridedBatchedEx(handle, transposed ? CUBLAS_OP_T : CUBLAS_OP_N, CUBLAS_OP_N, m, n, k, &two, a, in, ld, size,
                                  b, in, ld, 0, &one, c, out, ld, size, 2, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
    OK(cudaDeviceSynchronize());
    for (int i = 0; i < 2 * size; ++i) {
      const int row = i % ld, column = i % size / ld;
      const float product = row < m && column < n ? sum(a + i / size * size, transposed, b, row, column) : 0;
      EXPECT(float(c[i]) == 2 * product + float(before[i]));
    }
  }
}

void special_values() {
  // 1 + 2^-12 is 1 as a tf32, and C is not read if beta is 0.
  float *a = managed<float>({1 + 0x1p-12F}), *c = managed<float>({NAN});
  for (const cublasMath_t mode : {CUBLAS_TF32_TENSOR_OP_MATH, CUBLAS_DEFAULT_MATH}) {
    OK(cublasSetMathMode(handle, mode));
    OK(cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, 1, 1, 1, &one, a, 1, managed<float>({2}), 1, &zero, c, 1));
    cudaDeviceSynchronize();
    EXPECT(*c == (mode == CUBLAS_DEFAULT_MATH ? 2 * *a : 2));
  }
  EXPECT(cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, 2, 1, 1, &one, a, 1, a, 1, &zero, c, 2) == CUBLAS_STATUS_INVALID_VALUE);
  EXPECT(cublasGemmEx(handle, CUBLAS_OP_N, CUBLAS_OP_N, 1, 1, 1, &one, a, CUDA_R_32F, 1, a, CUDA_R_16F, 1, &zero, c, CUDA_R_32F,
                      1, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT) == CUBLAS_STATUS_NOT_SUPPORTED);
  EXPECT(cublasSswap(handle, 1, a, 1, c, 1) == CUBLAS_STATUS_NOT_SUPPORTED);
}

void vectors() {
  // The matrix is (1 3; 2 4), and x is (10, 1), stored backwards.
  double *a = managed<double>({1, 2, 3, 4}), *y = managed<double>({0, 7, 0});
  const double unit = 1;
  OK(cublasDgemv(handle, CUBLAS_OP_T, 2, 2, &unit, a, 2, managed<double>({1, 10}), -1, &unit, y, 2));
  cuComplex *z = managed<cuComplex>({{1, 2}}), plain, *conjugated = managed<cuComplex>({{}});
  OK(cublasCdotu(handle, 1, z, 1, z, 1, &plain));
  OK(cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_DEVICE));
  OK(cublasCdotc(handle, 1, z, 1, z, 1, conjugated));
  OK(cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_HOST));
  cudaDeviceSynchronize();
  EXPECT(y[0] == 12 && y[1] == 7 && y[2] == 34);
  EXPECT(plain.x == -3 && plain.y == 4 && conjugated->x == 5 && conjugated->y == 0);
}

void solvers() {
  // (1 2; 2 2) x = (5, 6) has the solution (1, 2), and needs a swap of rows.
  float *a = managed<float>({1, 2, 2, 2}), *b = managed<float>({5, 6});
  int *pivots = managed<int>({0, 0}), *infos = managed<int>({-1}), info = -1;
  OK(cublasSgetrfBatched(handle, 2, managed<float*>({a}), 2, pivots, infos, 1));
  OK(cublasSgetrsBatched(handle, CUBLAS_OP_N, 2, 1, managed<float*>({a}), 2, pivots, managed<float*>({b}), 2, &info, 1));
  // (2 0; 1 4) x = 2 (1, 4.5).
  float* x = managed<float>({1, 4.5});
  OK(cublasStrsm(handle, CUBLAS_SIDE_LEFT, CUBLAS_FILL_MODE_LOWER, CUBLAS_OP_N, CUBLAS_DIAG_NON_UNIT, 2, 1, &two,
                 managed<float>({2, 1, 99, 4}), 2, x, 2));
  // The column (3, 4) has the length 5, and twice it is closest to (2, 11).
  float *column = managed<float>({3, 4}), *fitted = managed<float>({2, 11});
  OK(cublasSgeqrfBatched(handle, 2, 1, managed<float*>({column}), 2, managed<float*>({managed<float>({0})}), &info, 1));
  OK(cublasSgelsBatched(handle, CUBLAS_OP_N, 2, 1, 1, managed<float*>({managed<float>({3, 4})}), 2, managed<float*>({fitted}), 2,
                        &info, nullptr, 1));
  cudaDeviceSynchronize();
  EXPECT(pivots[0] == 2 && *infos == 0 && info == 0 && b[0] == 1 && b[1] == 2);
  EXPECT(x[0] == 1 && x[1] == 2);
  EXPECT(std::abs(column[0]) == 5 && std::abs(fitted[0] - 2) < 1e-6);
}

template <class T, class Attribute>
void set(cublasLtMatmulDesc_t description, Attribute attribute, T value) {
  OK(cublasLtMatmulDescSetAttribute(description, attribute, &value, sizeof(value)));
}

// D is stored by rows. With 8-bit floats, A is scaled by 2, and the bias is in bf16.
template <class In, class Bias>
void with_epilogue(cudaDataType in, cublasLtEpilogue_t epilogue, float (*activate)(float)) {
  In *a = pattern<In>(3), *b = pattern<In>(5);
  Bias* bias = pattern<Bias>(4);
  float* d = pattern<float>(1);
  const float scale = sizeof(In) == 1 ? 2 : 1;
  cublasLtMatmulDesc_t description;
  cublasLtMatrixLayout_t layouts[3];
  OK(cublasLtMatmulDescCreate(&description, CUBLAS_COMPUTE_32F, CUDA_R_32F));
  set(description, CUBLASLT_MATMUL_DESC_TRANSA, CUBLAS_OP_T);
  set(description, CUBLASLT_MATMUL_DESC_EPILOGUE, epilogue);
  set(description, CUBLASLT_MATMUL_DESC_BIAS_POINTER, bias);
  if (scale != 1) set(description, CUBLASLT_MATMUL_DESC_A_SCALE_POINTER, managed<float>({scale}));
  OK(cublasLtMatrixLayoutCreate(&layouts[0], in, k, m, ld));
  OK(cublasLtMatrixLayoutCreate(&layouts[1], in, k, n, ld));
  OK(cublasLtMatrixLayoutCreate(&layouts[2], CUDA_R_32F, m, n, ld));
  const cublasLtOrder_t order = CUBLASLT_ORDER_ROW;
  OK(cublasLtMatrixLayoutSetAttribute(layouts[2], CUBLASLT_MATRIX_LAYOUT_ORDER, &order, sizeof(order)));
  const auto multiply = [&] {
    return cublasLtMatmul(reinterpret_cast<cublasLtHandle_t>(handle), description, &one, a, layouts[0], b, layouts[1], &zero, d,
                          layouts[2], d, layouts[2], nullptr, nullptr, 0, nullptr);
  };
  OK(multiply());
  cudaDeviceSynchronize();
  for (int i = 0; i < m * n; ++i) {
    const int row = i % m, column = i / m;
    EXPECT(std::abs(d[row * ld + column] - activate(scale * sum(a, true, b, row, column) + float(bias[row]))) < 1e-3);
  }
  set(description, CUBLASLT_MATMUL_DESC_AMAX_D_POINTER, d);
  EXPECT(multiply() == CUBLAS_STATUS_NOT_SUPPORTED);
}

void in_a_graph() {
  cudaStream_t stream;
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  float *a = managed<float>({3}), *c = managed<float>({1});
  cudaStreamCreate(&stream);
  OK(cublasSetStream(handle, stream));
  OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  OK(cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, 1, 1, 1, &one, a, 1, a, 1, &one, c, 1));
  OK(cudaStreamEndCapture(stream, &graph));
  OK(cudaGraphInstantiate(&executable, graph));
  for (int i = 0; i < 2; ++i) OK(cudaGraphLaunch(executable, stream));
  cudaDeviceSynchronize();
  EXPECT(*c == 19);
}

__global__ void branch_on(const float* value, float* out) {
  if (*value > 0) *out = 1;
}

// A kernel reads the result from another stream.
void then_a_kernel(const std::string& how) {
  float *a = managed<float>({3}), *c = nullptr;
  cudaMalloc(&c, sizeof(float));
  cudaStream_t other;
  cudaStreamCreateWithFlags(&other, cudaStreamNonBlocking);
  cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, 1, how == "overrun" ? 2 : 1, 1, &one, a, 1, a, 1, &zero, c, 1);
  if (how != "race") cudaDeviceSynchronize();
  branch_on<<<1, 1, 0, other>>>(c, a);
  cudaDeviceSynchronize();
}

}  // namespace

int main(int count, char** words) {
  OK(cublasCreate(&handle));
  then_a_kernel(count > 1 ? words[1] : "");
  if (count > 1) return 0;
  gemm<float, float>(CUDA_R_32F, CUDA_R_32F);
  gemm<__half, __half>(CUDA_R_16F, CUDA_R_16F);
  gemm<__nv_bfloat16, float>(CUDA_R_16BF, CUDA_R_32F);
  gemm<signed char, float>(CUDA_R_8I, CUDA_R_32F);
  special_values();
  vectors();
  solvers();
  with_epilogue<float, float>(CUDA_R_32F, CUBLASLT_EPILOGUE_RELU_BIAS, [](float x) { return std::max(x, 0.0F); });
  with_epilogue<float, float>(CUDA_R_32F, CUBLASLT_EPILOGUE_GELU_BIAS, [](float x) { return x * std::erfc(-x / std::sqrt(2.0F)) / 2; });
  with_epilogue<__nv_fp8_e4m3, __nv_bfloat16>(CUDA_R_8F_E4M3, CUBLASLT_EPILOGUE_BIAS, [](float x) { return x; });
  in_a_graph();
  OK(cublasDestroy(handle));
  std::printf("done");
}
