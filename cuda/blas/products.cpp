// cuBLAS's products of matrices and vectors.
#include "cuda/blas/call.h"
#include "cuda/blas/product.h"

namespace ptxemu::cuda::blas {
namespace {

// A matrix as a call gives it.
struct Given {
  const void* start;
  cudaDataType type;
  int leading_dimension;
  long long stride = 0;
  Transpose transpose = Transpose::none;

  // The shape is that after the transposition.
  Matrix matrix(const char* name, int rows, int columns) const {
    if (transpose != Transpose::none) std::swap(rows, columns);
    return Matrix::by_columns(name, start, type, rows, columns, leading_dimension)
        .transposed(transpose)
        .strided(stride);
  }
};

struct Gemm {
  int m, n, k;
  const void* alpha;
  Given a, b;
  const void* beta;
  Given c;
  ComputeType compute;
  int batches = 1;
  bool is_indirect = false;
};

void multiply(Handle& handle, const char* name, Product product, const void* alpha, const void* beta) {
  const cudaDataType scale = scale_type_of(product.compute, product.c.type);
  product.d = product.c;
  product.check();
  product.alpha = Scalar::at("alpha", alpha, scale, handle.pointer_mode);
  product.beta = Scalar::at("beta", beta, scale, handle.pointer_mode);
  submit(handle.stream, name, [product](Operands& operands) { product.run(operands); });
}

Status gemm(Handle* handle, const char* name, const Gemm& given) {
  return call(handle, [&](Handle& own) {
    // Older programs give a data type.
    const bool is_data_type = given.compute < ComputeType::f16;
    Product product{
        .compute = is_data_type ? compute_type_for(static_cast<cudaDataType>(given.compute)) : given.compute,
        .a = given.a.matrix("A", given.m, given.k),
        .b = given.b.matrix("B", given.k, given.n),
        .c = given.c.matrix("C", given.m, given.n),
        .batches = given.batches};
    product.a.is_indirect = product.b.is_indirect = product.c.is_indirect = given.is_indirect;
    if (product.compute == ComputeType::f32 && (own.math_mode & math_mode_mask) == tf32_math_mode)
      product.compute = ComputeType::f32_fast_tf32;
    if (product.compute == ComputeType::i32)
      require(given.a.leading_dimension % 4 == 0 && given.b.leading_dimension % 4 == 0, CUDA_ERROR_NOT_SUPPORTED);
    multiply(own, name, product, given.alpha, given.beta);
  });
}

Status gemv(Handle* handle, const char* name, int m, int n, const void* alpha, const Given& a, const void* x,
            int x_step, const void* beta, void* y, int y_step) {
  return call(handle, [&](Handle& own) {
    require(x_step != 0 && y_step != 0);
    const Matrix matrix = Matrix::by_columns("A", a.start, a.type, m, n, a.leading_dimension).transposed(a.transpose);
    if (m == 0 || n == 0) return;
    multiply(own, name,
             {.compute = compute_type_for(a.type),
              .a = matrix,
              .b = Matrix::vector("x", x, a.type, matrix.columns, x_step),
              .c = Matrix::vector("y", y, a.type, matrix.rows, y_step)},
             alpha, beta);
  });
}

// Here a leading dimension stands for the increment. In the host's pointer mode, the call waits for its result.
Status dot(Handle* handle, const char* name, int n, const Given& x, const Given& y, void* result, cudaDataType type,
           cudaDataType execution_type) {
  return call(handle, [&](Handle& own) {
    const Matrix sum = Matrix::vector("the result", &at(static_cast<std::byte*>(result)), type, 1);
    const Product product{
        .compute = compute_type_for(execution_type),
        .a = Matrix::vector("x", x.start, x.type, std::max(n, 0), x.leading_dimension).transposed(x.transpose),
        .b = Matrix::vector("y", y.start, y.type, std::max(n, 0), y.leading_dimension),
        .c = sum,
        .d = sum};
    product.check();
    if (own.pointer_mode == PointerMode::device)
      return submit(own.stream, name, [product](Operands& operands) { product.run(operands); });
    require(!device().engine.is_device_address(sum.address));
    stream_of(own.stream)->check_not_capturing();
    submit(own.stream, name,
           [product, result](Operands& operands) { store(result, product.d.type, product.evaluate(operands)); });
    stream_of(own.stream)->synchronize();
  });
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): the names are cuBLAS's

PTXEMU_CUBLAS Status cublasGemmEx(Handle* handle, Transpose transpose_a, Transpose transpose_b, int m, int n, int k,
                                  const void* alpha, const void* a, cudaDataType a_type, int lda, const void* b,
                                  cudaDataType b_type, int ldb, const void* beta, void* c, cudaDataType c_type, int ldc,
                                  ComputeType compute, int) {
  return gemm(handle, __func__,
              {m,
               n,
               k,
               alpha,
               {a, a_type, lda, 0, transpose_a},
               {b, b_type, ldb, 0, transpose_b},
               beta,
               {c, c_type, ldc},
               compute});
}

PTXEMU_CUBLAS Status cublasSgemmEx(Handle* handle, Transpose transpose_a, Transpose transpose_b, int m, int n, int k,
                                   const void* alpha, const void* a, cudaDataType a_type, int lda, const void* b,
                                   cudaDataType b_type, int ldb, const void* beta, void* c, cudaDataType c_type,
                                   int ldc) {
  return cublasGemmEx(handle, transpose_a, transpose_b, m, n, k, alpha, a, a_type, lda, b, b_type, ldb, beta, c, c_type,
                      ldc, ComputeType::f32, 0);
}

PTXEMU_CUBLAS Status cublasGemmStridedBatchedEx(Handle* handle, Transpose transpose_a, Transpose transpose_b, int m,
                                                int n, int k, const void* alpha, const void* a, cudaDataType a_type,
                                                int lda, long long a_stride, const void* b, cudaDataType b_type,
                                                int ldb, long long b_stride, const void* beta, void* c,
                                                cudaDataType c_type, int ldc, long long c_stride, int batches,
                                                ComputeType compute, int) {
  return gemm(handle, __func__,
              {m,
               n,
               k,
               alpha,
               {a, a_type, lda, a_stride, transpose_a},
               {b, b_type, ldb, b_stride, transpose_b},
               beta,
               {c, c_type, ldc, c_stride},
               compute,
               batches});
}

PTXEMU_CUBLAS Status cublasGemmBatchedEx(Handle* handle, Transpose transpose_a, Transpose transpose_b, int m, int n,
                                         int k, const void* alpha, const void* a, cudaDataType a_type, int lda,
                                         const void* b, cudaDataType b_type, int ldb, const void* beta, void* c,
                                         cudaDataType c_type, int ldc, int batches, ComputeType compute, int) {
  return gemm(handle, __func__,
              {m,
               n,
               k,
               alpha,
               {a, a_type, lda, 0, transpose_a},
               {b, b_type, ldb, 0, transpose_b},
               beta,
               {c, c_type, ldc},
               compute,
               batches,
               true});
}

#define PTXEMU_GEMM(NAME, STRIDED_NAME, BATCHED_NAME, TYPE)                                                            \
  PTXEMU_CUBLAS Status NAME(Handle* handle, Transpose transpose_a, Transpose transpose_b, int m, int n, int k,         \
                            const void* alpha, const void* a, int lda, const void* b, int ldb, const void* beta,       \
                            void* c, int ldc) {                                                                        \
    return gemm(handle, __func__,                                                                                      \
                {m,                                                                                                    \
                 n,                                                                                                    \
                 k,                                                                                                    \
                 alpha,                                                                                                \
                 {a, TYPE, lda, 0, transpose_a},                                                                       \
                 {b, TYPE, ldb, 0, transpose_b},                                                                       \
                 beta,                                                                                                 \
                 {c, TYPE, ldc},                                                                                       \
                 compute_type_for(TYPE)});                                                                             \
  }                                                                                                                    \
  PTXEMU_CUBLAS Status STRIDED_NAME(Handle* handle, Transpose transpose_a, Transpose transpose_b, int m, int n, int k, \
                                    const void* alpha, const void* a, int lda, long long a_stride, const void* b,      \
                                    int ldb, long long b_stride, const void* beta, void* c, int ldc,                   \
                                    long long c_stride, int batches) {                                                 \
    return gemm(handle, __func__,                                                                                      \
                {m,                                                                                                    \
                 n,                                                                                                    \
                 k,                                                                                                    \
                 alpha,                                                                                                \
                 {a, TYPE, lda, a_stride, transpose_a},                                                                \
                 {b, TYPE, ldb, b_stride, transpose_b},                                                                \
                 beta,                                                                                                 \
                 {c, TYPE, ldc, c_stride},                                                                             \
                 compute_type_for(TYPE),                                                                               \
                 batches});                                                                                            \
  }                                                                                                                    \
  PTXEMU_CUBLAS Status BATCHED_NAME(Handle* handle, Transpose transpose_a, Transpose transpose_b, int m, int n, int k, \
                                    const void* alpha, const void* a, int lda, const void* b, int ldb,                 \
                                    const void* beta, void* c, int ldc, int batches) {                                 \
    return gemm(handle, __func__,                                                                                      \
                {m,                                                                                                    \
                 n,                                                                                                    \
                 k,                                                                                                    \
                 alpha,                                                                                                \
                 {a, TYPE, lda, 0, transpose_a},                                                                       \
                 {b, TYPE, ldb, 0, transpose_b},                                                                       \
                 beta,                                                                                                 \
                 {c, TYPE, ldc},                                                                                       \
                 compute_type_for(TYPE),                                                                               \
                 batches,                                                                                              \
                 true});                                                                                               \
  }
PTXEMU_GEMM(cublasHgemm, cublasHgemmStridedBatched, cublasHgemmBatched, CUDA_R_16F)
PTXEMU_GEMM(cublasSgemm_v2, cublasSgemmStridedBatched, cublasSgemmBatched, CUDA_R_32F)
PTXEMU_GEMM(cublasDgemm_v2, cublasDgemmStridedBatched, cublasDgemmBatched, CUDA_R_64F)
PTXEMU_GEMM(cublasCgemm_v2, cublasCgemmStridedBatched, cublasCgemmBatched, CUDA_C_32F)
PTXEMU_GEMM(cublasZgemm_v2, cublasZgemmStridedBatched, cublasZgemmBatched, CUDA_C_64F)

#define PTXEMU_GEMV(NAME, TYPE)                                                                                  \
  PTXEMU_CUBLAS Status NAME(Handle* handle, Transpose transpose, int m, int n, const void* alpha, const void* a, \
                            int lda, const void* x, int x_step, const void* beta, void* y, int y_step) {         \
    return gemv(handle, __func__, m, n, alpha, {a, TYPE, lda, 0, transpose}, x, x_step, beta, y, y_step);        \
  }
PTXEMU_GEMV(cublasSgemv_v2, CUDA_R_32F)
PTXEMU_GEMV(cublasDgemv_v2, CUDA_R_64F)
PTXEMU_GEMV(cublasCgemv_v2, CUDA_C_32F)
PTXEMU_GEMV(cublasZgemv_v2, CUDA_C_64F)

PTXEMU_CUBLAS Status cublasDotEx(Handle* handle, int n, const void* x, cudaDataType x_type, int x_step, const void* y,
                                 cudaDataType y_type, int y_step, void* result, cudaDataType type,
                                 cudaDataType execution_type) {
  return dot(handle, __func__, n, {x, x_type, x_step, 0, Transpose::plain}, {y, y_type, y_step}, result, type,
             execution_type);
}

#define PTXEMU_DOT(NAME, TYPE, HOW)                                                                               \
  PTXEMU_CUBLAS Status NAME(Handle* handle, int n, const void* x, int x_step, const void* y, int y_step,          \
                            void* result) {                                                                       \
    return dot(handle, __func__, n, {x, TYPE, x_step, 0, Transpose::HOW}, {y, TYPE, y_step}, result, TYPE, TYPE); \
  }
PTXEMU_DOT(cublasSdot_v2, CUDA_R_32F, plain)
PTXEMU_DOT(cublasDdot_v2, CUDA_R_64F, plain)
PTXEMU_DOT(cublasCdotu_v2, CUDA_C_32F, plain)
PTXEMU_DOT(cublasZdotu_v2, CUDA_C_64F, plain)
PTXEMU_DOT(cublasCdotc_v2, CUDA_C_32F, conjugate)
PTXEMU_DOT(cublasZdotc_v2, CUDA_C_64F, conjugate)

// NOLINTEND(readability-identifier-naming)

}  // namespace ptxemu::cuda::blas
