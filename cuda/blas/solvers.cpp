// cuBLAS's triangular solves, and its factorizations of batches of small matrices.
#include <fmt/core.h>

#include "cuda/blas/call.h"
#include "cuda/blas/host_blas.h"

namespace ptxemu::cuda::blas {
namespace {

// LAPACK spells a choice as a letter.
char letter_for(int choice, std::string_view letters) {
  require(choice >= 0 && choice < std::ssize(letters));
  return letters[choice];
}

template <class T>
Matrix batch_of(const char* name, const void* pointers, int rows, int columns, int leading_dimension) {
  return Matrix::by_columns(name, pointers, type_of<T>, rows, columns, leading_dimension).indirect();
}

Matrix integers(const char* name, const void* start, int count) {
  return Matrix::vector(name, start, CUDA_R_32I, count).strided(count);
}

// It does nothing for an empty matrix.
void submit_for_each(Handle& handle, const char* name, const Matrix& result, int batches,
                     std::function<void(Operands&, int)> body) {
  require(batches >= 0);
  if (result.rows == 0 || result.columns == 0) return;
  submit(handle.stream, name, [batches, body = std::move(body)](Operands& operands) {
    for (int batch = 0; batch < batches; ++batch) body(operands, batch);
  });
}

struct Triangle {
  int side, fill, transpose, diagonal;
};

template <class T>
Status trsm(Handle* handle, const char* name, Triangle triangle, int m, int n, const void* alpha, const void* a,
            int lda, void* b, int ldb, std::optional<int> batches) {
  return call(handle, [&](Handle& own) {
    const std::array letters{letter_for(triangle.side, "LR"), letter_for(triangle.fill, "LU"),
                             letter_for(triangle.transpose, "NTC"), letter_for(triangle.diagonal, "NU")};
    const int order = letters[0] == 'L' ? m : n;
    Matrix left = Matrix::by_columns("A", a, type_of<T>, order, order, lda);
    Matrix right = Matrix::by_columns("B", b, type_of<T>, m, n, ldb);
    left.is_indirect = right.is_indirect = batches.has_value();
    const Scalar scale = Scalar::at("alpha", alpha, type_of<T>, own.pointer_mode);
    submit_for_each(own, name, right, batches.value_or(1), [=](Operands& operands, int batch) {
      std::vector<T> x = operands.read<T>(right, batch);
      call_host<T>("trsm", letters[0], letters[1], letters[2], letters[3], m, n, operands.read<T>(scale),
                   operands.read<T>(left, batch).data(), order, x.data(), m);
      operands.write(right, batch, x);
    });
  });
}

template <class T>
Status getrf(Handle* handle, const char* name, int n, void* a, int lda, int* pivots, int* infos, int batches) {
  return call(handle, [&](Handle& own) {
    if (pivots == nullptr) fail_unimplemented(fmt::format("{} without pivots", name));
    const Matrix matrix = batch_of<T>("A", a, n, n, lda);
    submit_for_each(own, name, matrix, batches, [=](Operands& operands, int batch) {
      std::vector<T> factors = operands.read<T>(matrix, batch);
      std::vector<int> rows(n);
      int info = 0;
      call_host<T>("getrf", n, n, factors.data(), n, rows.data(), &info);
      operands.write(matrix, batch, factors);
      operands.write(integers("the pivots", pivots, n), batch, std::vector<double>(rows.begin(), rows.end()));
      operands.write(integers("info", infos, 1), batch, std::vector<double>(1, info));
    });
  });
}

template <class T>
Status getrs(Handle* handle, const char* name, int transpose, int n, int sides, const void* a, int lda,
             const int* pivots, void* b, int ldb, int* host_info, int batches) {
  return call(handle, [&](Handle& own) {
    const char letter = letter_for(transpose, "NTC");
    const Matrix factors = batch_of<T>("A", a, n, n, lda);
    const Matrix right = batch_of<T>("B", b, n, sides, ldb);
    at(host_info) = 0;
    if (pivots == nullptr) fail_unimplemented(fmt::format("{} without pivots", name));
    submit_for_each(own, name, right, batches, [=](Operands& operands, int batch) {
      const std::vector<double> given = operands.read<double>(integers("the pivots", pivots, n), batch);
      if (std::ranges::min(given) < 1 || std::ranges::max(given) > n)
        throw support::Error(support::ErrorKind::out_of_bounds, "a pivot names a row that the matrix lacks");
      const std::vector<int> rows(given.begin(), given.end());
      std::vector<T> x = operands.read<T>(right, batch);
      int info = 0;
      call_host<T>("getrs", letter, n, sides, operands.read<T>(factors, batch).data(), n, rows.data(), x.data(), n,
                   &info);
      operands.write(right, batch, x);
    });
  });
}

template <class T>
Status geqrf(Handle* handle, const char* name, int m, int n, void* a, int lda, void* taus, int* host_info,
             int batches) {
  return call(handle, [&](Handle& own) {
    const Matrix matrix = batch_of<T>("A", a, m, n, lda);
    at(host_info) = 0;
    submit_for_each(own, name, matrix, batches, [=](Operands& operands, int batch) {
      std::vector<T> factors = operands.read<T>(matrix, batch);
      std::vector<T> tau(std::min(m, n));
      std::vector<T> work(n);
      int info = 0;
      call_host<T>("geqrf", m, n, factors.data(), m, tau.data(), work.data(), n, &info);
      operands.write(matrix, batch, factors);
      operands.write(Matrix::vector("tau", taus, type_of<T>, std::min(m, n)).indirect(), batch, tau);
    });
  });
}

template <class T>
Status gels(Handle* handle, const char* name, Transpose transpose, int m, int n, int sides, void* a, int lda, void* c,
            int ldc, int* host_info, int* infos, int batches) {
  return call(handle, [&](Handle& own) {
    require(transpose == Transpose::none && m >= n, CUDA_ERROR_NOT_SUPPORTED);
    const Matrix matrix = batch_of<T>("A", a, m, n, lda);
    const Matrix right = batch_of<T>("C", c, m, sides, ldc);
    at(host_info) = 0;
    submit_for_each(own, name, matrix, batches, [=](Operands& operands, int batch) {
      std::vector<T> factors = operands.read<T>(matrix, batch);
      std::vector<T> x = operands.read<T>(right, batch);
      const int room = n + std::max(n, sides);
      std::vector<T> work(room);
      int info = 0;
      call_host<T>("gels", 'N', m, n, sides, factors.data(), m, x.data(), m, work.data(), room, &info);
      operands.write(matrix, batch, factors);
      operands.write(right, batch, x);
      if (infos != nullptr) operands.write(integers("info", infos, 1), batch, std::vector<double>(1, info));
    });
  });
}

}  // namespace

#define PTXEMU_SOLVERS(LETTER, T)                                                                                      \
  PTXEMU_CUBLAS Status cublas##LETTER##trsm_v2(Handle* handle, int side, int fill, int transpose, int diagonal, int m, \
                                               int n, const void* alpha, const void* a, int lda, void* b, int ldb) {   \
    return trsm<T>(handle, __func__, {side, fill, transpose, diagonal}, m, n, alpha, a, lda, b, ldb, std::nullopt);    \
  }                                                                                                                    \
  PTXEMU_CUBLAS Status cublas##LETTER##trsmBatched(Handle* handle, int side, int fill, int transpose, int diagonal,    \
                                                   int m, int n, const void* alpha, const void* a, int lda, void* b,   \
                                                   int ldb, int batches) {                                             \
    return trsm<T>(handle, __func__, {side, fill, transpose, diagonal}, m, n, alpha, a, lda, b, ldb, batches);         \
  }                                                                                                                    \
  PTXEMU_CUBLAS Status cublas##LETTER##getrfBatched(Handle* handle, int n, void* a, int lda, int* pivots, int* infos,  \
                                                    int batches) {                                                     \
    return getrf<T>(handle, __func__, n, a, lda, pivots, infos, batches);                                              \
  }                                                                                                                    \
  PTXEMU_CUBLAS Status cublas##LETTER##getrsBatched(Handle* handle, int transpose, int n, int sides, const void* a,    \
                                                    int lda, const int* pivots, void* b, int ldb, int* info,           \
                                                    int batches) {                                                     \
    return getrs<T>(handle, __func__, transpose, n, sides, a, lda, pivots, b, ldb, info, batches);                     \
  }                                                                                                                    \
  PTXEMU_CUBLAS Status cublas##LETTER##geqrfBatched(Handle* handle, int m, int n, void* a, int lda, void* taus,        \
                                                    int* info, int batches) {                                          \
    return geqrf<T>(handle, __func__, m, n, a, lda, taus, info, batches);                                              \
  }                                                                                                                    \
  PTXEMU_CUBLAS Status cublas##LETTER##gelsBatched(Handle* handle, Transpose transpose, int m, int n, int sides,       \
                                                   void* a, int lda, void* c, int ldc, int* info, int* infos,          \
                                                   int batches) {                                                      \
    return gels<T>(handle, __func__, transpose, m, n, sides, a, lda, c, ldc, info, infos, batches);                    \
  }
PTXEMU_SOLVERS(S, float)
PTXEMU_SOLVERS(D, double)
PTXEMU_SOLVERS(C, std::complex<float>)
PTXEMU_SOLVERS(Z, std::complex<double>)

}  // namespace ptxemu::cuda::blas
