// The one matrix product that all of cuBLAS's come down to: D = activation(alpha A B + beta C + bias).
#pragma once

#include <optional>

#include "cuda/blas/operands.h"

namespace ptxemu::cuda::blas {

enum class Activation : std::uint8_t { none, relu, gelu };

struct Product {
  ComputeType compute = ComputeType::f32;
  Matrix a;
  Matrix b;
  Matrix c;
  Matrix d;
  int batches = 1;
  Scalar alpha{1};
  Scalar beta;
  // Further factors of alpha, which scale 8-bit floats.
  std::vector<Scalar> scales;
  std::optional<Matrix> bias;  // a column
  Activation activation = Activation::none;

  // Fails as a call does, unless the shapes fit and cuBLAS multiplies these types.
  void check() const;
  void run(Operands& operands) const;
  // The only element of alpha A B, if that is one.
  std::complex<double> evaluate(Operands& operands) const;
};

// The compute type of the calls that have none. It fails as a call does if there is no such type.
ComputeType compute_type_for(cudaDataType type);
// The type of alpha and beta.
cudaDataType scale_type_of(ComputeType compute, cudaDataType result);

}  // namespace ptxemu::cuda::blas
