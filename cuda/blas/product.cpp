#include "cuda/blas/product.h"

#include <fmt/core.h>

#include <cmath>
#include <numbers>

#include "cuda/blas/host_blas.h"
#include "cuda/core/device.h"
#include "emulator/semantics/float/half.h"

namespace ptxemu::cuda::blas {
namespace {

bool is_float8(cudaDataType type) { return type == CUDA_R_8F_E4M3 || type == CUDA_R_8F_E5M2; }
bool is_float16(cudaDataType type) { return type == CUDA_R_16F || type == CUDA_R_16BF; }

bool has_known_types(const Product& product) {
  const cudaDataType in = product.a.type;
  const cudaDataType out = product.d.type;
  const cudaDataType sum = scale_type_of(product.compute, out);
  if (product.c.type != out) return false;
  if (is_float8(in) && is_float8(product.b.type)) {
    return sum == CUDA_R_32F && (out == sum || is_float16(out)) && device().engine.architecture().sm >= 89 &&
           (in != CUDA_R_8F_E5M2 || product.b.type != in);
  }
  if (in != product.b.type) return false;
  if (in == CUDA_R_8I) return out == sum && (sum == CUDA_R_32I || sum == CUDA_R_32F);
  if (is_float16(in) && sum == CUDA_R_32F) return out == in || out == sum;
  return in == sum && out == sum && sum != CUDA_R_32I;
}

// What tensor cores make of an f32 input, where the caller allows them to take it.
void round_inputs(std::span<float> elements, ComputeType compute) {
  using namespace emulator;
  const bool is_ampere_or_later = device().engine.architecture().sm >= 80;
  if (compute == ComputeType::f32_fast_f16) {
    for (float& x : elements) x = widen(narrow<Half>(x));
  } else if (compute == ComputeType::f32_fast_bf16 && is_ampere_or_later) {
    for (float& x : elements) x = widen(narrow<BFloat>(x));
  } else if (compute == ComputeType::f32_fast_tf32 && is_ampere_or_later) {
    constexpr std::uint32_t dropped = formats::f32.fraction_bits - formats::tf32.fraction_bits;
    for (float& x : elements)
      x = std::isnan(x) ? x : std::bit_cast<float>(drop_bits(std::bit_cast<std::uint32_t>(x), dropped) << dropped);
  }
}

// cuBLASLt's GELU is the approximation by tanh.
template <std::floating_point T>
T activate(Activation activation, T x) {
  if (activation == Activation::relu) return x < 0 ? 0 : x;
  return x / 2 * (1 + std::tanh(std::sqrt(2 / std::numbers::pi_v<T>) * (x + T(0.044715) * x * x * x)));
}

// A factor is copied in the order that it is stored in, and BLAS transposes it.
template <class T>
struct Factor {
  Factor(Operands& operands, const Matrix& matrix, int batch, ComputeType compute)
      : letter(matrix.column_step == 1 && matrix.row_step != 1 ? 'T' : 'N'),
        leading_dimension(letter == 'T' ? matrix.columns : matrix.rows),
        elements(operands.read<T>(letter == 'T' ? matrix.transposed() : matrix, batch)) {
    if constexpr (std::same_as<T, float>) {
      if (matrix.type == CUDA_R_32F) round_inputs(elements, compute);
    }
  }

  char letter;
  int leading_dimension;
  std::vector<T> elements;
};

// As in BLAS, what is multiplied by zero is not read.
template <class T>
std::vector<T> result_of(const Product& product, Operands& operands, int batch) {
  const int m = product.d.rows;
  const int n = product.d.columns;
  const int k = product.a.columns;
  T alpha = operands.read<T>(product.alpha);
  for (const Scalar& scale : product.scales) alpha *= operands.read<T>(scale);
  const T beta = operands.read<T>(product.beta);
  std::vector<T> sums = beta == T{} ? std::vector<T>(std::int64_t{m} * n) : operands.read<T>(product.c, batch);
  if (alpha == T{} || k == 0) {
    for (T& sum : sums) sum *= beta;
  } else {
    const Factor<T> a(operands, product.a, batch, product.compute);
    const Factor<T> b(operands, product.b, batch, product.compute);
    call_host<T>("gemm", a.letter, b.letter, m, n, k, alpha, a.elements.data(), a.leading_dimension, b.elements.data(),
                 b.leading_dimension, beta, sums.data(), m);
  }
  if (product.bias) {
    const std::vector<T> bias = operands.read<T>(*product.bias, batch);
    for (auto column = sums.begin(); column != sums.end(); column += m)
      std::transform(column, column + m, bias.begin(), column, std::plus());
  }
  if constexpr (std::floating_point<T>) {
    if (product.activation == Activation::none) return sums;
    for (T& sum : sums) sum = activate(product.activation, sum);
  }
  return sums;
}

// Sums of 8-bit integers are exact in a double.
template <class Action>
auto with_host_type(const Product& product, Action action) {
  switch (scale_type_of(product.compute, product.d.type)) {
    case CUDA_C_32F: return action(std::complex<float>{});
    case CUDA_C_64F: return action(std::complex<double>{});
    case CUDA_R_64F:
    case CUDA_R_32I: return action(double{});
    default: return action(float{});
  }
}

}  // namespace

ComputeType compute_type_for(cudaDataType type) {
  switch (type) {
    case CUDA_R_16F: return ComputeType::f16;
    case CUDA_R_32F:
    case CUDA_C_32F: return ComputeType::f32;
    case CUDA_R_64F:
    case CUDA_C_64F: return ComputeType::f64;
    case CUDA_R_32I: return ComputeType::i32;
    default: throw Error(CUDA_ERROR_NOT_SUPPORTED);
  }
}

cudaDataType scale_type_of(ComputeType compute, cudaDataType result) {
  using enum ComputeType;
  switch (compute) {
    case f16:
    case f16_pedantic: return CUDA_R_16F;
    case i32:
    case i32_pedantic: return CUDA_R_32I;
    case f64:
    case f64_pedantic:
    case f64_emulated: return result == CUDA_C_64F ? result : CUDA_R_64F;
    case f32:
    case f32_pedantic:
    case f32_fast_f16:
    case f32_fast_bf16:
    case f32_fast_tf32:
    case f32_emulated: return result == CUDA_C_32F ? result : CUDA_R_32F;
  }
  throw Error(CUDA_ERROR_INVALID_VALUE);
}

void Product::check() const {
  require(batches >= 0 && a.rows == d.rows && b.columns == d.columns && a.columns == b.rows && c.rows == d.rows &&
          c.columns == d.columns);
  const bool is_complex = d.type == CUDA_C_32F || d.type == CUDA_C_64F;
  if (has_known_types(*this) && !(is_complex && activation != Activation::none)) return;
  fail(CUDA_ERROR_NOT_SUPPORTED,
       fmt::format(
           "cuBLAS: on this GPU there is no product of the data types {} and {} into {}, with the compute type {}",
           static_cast<int>(a.type), static_cast<int>(b.type), static_cast<int>(d.type), static_cast<int>(compute)));
}

void Product::run(Operands& operands) const {
  if (d.rows == 0 || d.columns == 0) return;
  with_host_type(*this, [&]<class T>(T) {
    for (int batch = 0; batch < batches; ++batch) operands.write(d, batch, result_of<T>(*this, operands, batch));
  });
}

std::complex<double> Product::evaluate(Operands& operands) const {
  return with_host_type(*this,
                        [&]<class T>(T) -> std::complex<double> { return result_of<T>(*this, operands, 0).front(); });
}

}  // namespace ptxemu::cuda::blas
