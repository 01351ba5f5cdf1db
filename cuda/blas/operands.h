// Matrices in device memory, and their copies on the host, which are packed by columns and have one of BLAS's types.
#pragma once

#include <complex>
#include <cstdint>
#include <optional>
#include <vector>

#include "cuda/blas/abi.h"
#include "cuda/core/toolkit.h"
#include "cuda/core/work/library_kernel.h"

namespace ptxemu::cuda::blas {

template <class T>
inline constexpr cudaDataType type_of = std::same_as<T, float>                 ? CUDA_R_32F
                                        : std::same_as<T, double>              ? CUDA_R_64F
                                        : std::same_as<T, std::complex<float>> ? CUDA_C_32F
                                                                               : CUDA_C_64F;

// A batch of them. Its functions fail as a call does, if an argument is out of range.
struct Matrix {
  const char* name = nullptr;
  CUdeviceptr address = 0;
  cudaDataType type = CUDA_R_32F;
  int rows = 0;
  int columns = 0;
  // In elements, from one row, column or matrix to the next.
  std::int64_t row_step = 1;
  std::int64_t column_step = 0;
  std::int64_t batch_step = 0;
  // The address is that of an array with a pointer to each matrix.
  bool is_indirect = false;
  bool is_conjugated = false;

  static Matrix by_columns(const char* name, const void* start, cudaDataType type, int rows, int columns,
                           std::int64_t leading_dimension);
  // One column. With a negative increment, it runs backwards to `start`.
  static Matrix vector(const char* name, const void* start, cudaDataType type, int length, int increment = 1);
  Matrix transposed(Transpose how = Transpose::plain) const;
  Matrix strided(std::int64_t step) const;
  Matrix indirect() const;
};

// On the host it is read during the call, and on the device when the work runs.
struct Scalar {
  std::complex<double> value;
  std::optional<Matrix> on_device;

  static Scalar at(const char* name, const void* pointer, cudaDataType type, PointerMode mode);
};

// T is float, double or complex. The members throw support::Error for a fault.
class Operands {
 public:
  explicit Operands(TouchedBytes* touched) : touched_(touched) {}

  template <class T>
  std::vector<T> read(const Matrix& matrix, int batch = 0);
  template <class T>
  T read(const Scalar& scalar);
  // It rounds to the matrix's type.
  template <class T>
  void write(const Matrix& matrix, int batch, const std::vector<T>& elements);

 private:
  std::byte* locate(const Matrix& matrix, int batch, bool writes);

  TouchedBytes* touched_;
};

// Stores a number of this type in the host's memory.
void store(void* place, cudaDataType type, std::complex<double> value);

}  // namespace ptxemu::cuda::blas
