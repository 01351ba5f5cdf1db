// cuBLASLt: a product that is described by objects with attributes. There is one algorithm, which needs no workspace.
#include <fmt/core.h>

#include <cstring>
#include <map>

#include "cuda/blas/call.h"
#include "cuda/blas/product.h"

namespace ptxemu::cuda::blas {

// A layout, a description of a product, or preferences. No attribute has over 8 bytes.
struct Attributes {
  std::map<int, std::uint64_t> values;

  template <class T = std::int64_t>
  T get(int attribute, T otherwise = {}) const {
    const auto found = values.find(attribute);
    if (found != values.end()) std::memcpy(static_cast<void*>(&otherwise), &found->second, sizeof(T));
    return otherwise;
  }
};

struct HeuristicResult {
  std::array<std::uint64_t, 8> algorithm;
  std::size_t workspace_size;
  Status state;
  float waves;
  std::array<int, 4> reserved;
};

namespace {

namespace layout {
enum : std::uint8_t { type, order, rows, columns, leading_dimension, batches, batch_stride, end };
}

namespace matmul {
enum : std::uint8_t {
  compute_type = 0,
  scale_type = 1,
  pointer_mode = 2,
  transpose_a = 3,
  transpose_b = 4,
  epilogue = 7,
  bias = 8,
  bias_stride = 10,
  sm_count_target = 15,
  a_scale = 17,
  b_scale = 18,
  fast_accumulation = 25,
  bias_type = 26,
};
constexpr std::array known{compute_type, scale_type,      pointer_mode, transpose_a, transpose_b,       epilogue, bias,
                           bias_stride,  sm_count_target, a_scale,      b_scale,     fast_accumulation, bias_type};
}  // namespace matmul

constexpr int default_epilogue = 1;
constexpr int relu_flag = 2;
constexpr int bias_flag = 4;
constexpr int gelu_flag = 32;

Status create(Attributes** result, Attributes attributes) {
  if (result == nullptr) return Status::invalid_value;
  *result = new Attributes(std::move(attributes));
  return Status::success;
}

Status destroy(const Attributes* object) {
  delete object;
  return Status::success;
}

Status set(Attributes* object, int attribute, const void* value, std::size_t size) {
  if (object == nullptr || value == nullptr || size == 0 || size > sizeof(std::uint64_t)) return Status::invalid_value;
  std::memcpy(&(object->values[attribute] = 0), value, size);
  return Status::success;
}

// An attribute that is not known here may be left at zero.
template <class Predicate>
void refuse_unknown(const Attributes& object, std::string_view noun, Predicate is_known) {
  for (const auto& [attribute, value] : object.values) {
    if (value != 0 && !is_known(attribute))
      fail_unimplemented(fmt::format("attribute {} of cuBLASLt's {}", attribute, noun));
  }
}

Matrix matrix_of(const char* name, const void* start, const Attributes* given) {
  const Attributes& shape = at(given);
  refuse_unknown(shape, "layouts", [](int attribute) { return attribute < layout::end; });
  const auto order = shape.get<std::uint32_t>(layout::order);
  if (order > 1) fail_unimplemented("a tiled order in cuBLASLt");
  const auto extent = [&](int attribute) {
    require(shape.get<std::uint64_t>(attribute) <= INT_MAX, CUDA_ERROR_NOT_SUPPORTED);
    return shape.get<int>(attribute);
  };
  const bool by_rows = order == 1;
  return Matrix::by_columns(name, start, shape.get<cudaDataType>(layout::type),
                            extent(by_rows ? layout::columns : layout::rows),
                            extent(by_rows ? layout::rows : layout::columns), shape.get(layout::leading_dimension))
      .transposed(by_rows ? Transpose::plain : Transpose::none)
      .strided(shape.get(layout::batch_stride));
}

void add_epilogue(Product& product, const Attributes& how) {
  const int epilogue = how.get(matmul::epilogue, default_epilogue);
  const int activation = epilogue & ~bias_flag;
  if (epilogue == default_epilogue) return;
  if (activation != 0 && activation != relu_flag && activation != gelu_flag)
    fail_unimplemented(fmt::format("cuBLASLt's epilogue {}", epilogue));
  product.activation = activation == 0           ? Activation::none
                       : activation == relu_flag ? Activation::relu
                                                 : Activation::gelu;
  if ((epilogue & bias_flag) == 0) return;
  const bool has_float8 = product.a.type == CUDA_R_8F_E4M3 || product.a.type == CUDA_R_8F_E5M2;
  const cudaDataType usual = has_float8 && product.d.type == CUDA_R_32F ? CUDA_R_16BF : product.d.type;
  const int type = how.get(matmul::bias_type, -1);
  product.bias = Matrix::vector("the bias", how.get<const void*>(matmul::bias),
                                type < 0 ? usual : static_cast<cudaDataType>(type), product.d.rows)
                     .strided(how.get(matmul::bias_stride));
}

struct Operand {
  const void* start;
  const Attributes* layout;
};

// All but alpha and beta.
Product product_of(const Attributes* description, Operand a, Operand b, Operand c, Operand d) {
  const Attributes& how = at(description);
  refuse_unknown(how, "products", [](int attribute) { return std::ranges::count(matmul::known, attribute) != 0; });
  if (how.get<PointerMode>(matmul::pointer_mode) > PointerMode::device)
    fail_unimplemented("a vector of alphas in cuBLASLt");
  Product product{.compute = how.get<ComputeType>(matmul::compute_type),
                  .a = matrix_of("A", a.start, a.layout).transposed(how.get<Transpose>(matmul::transpose_a)),
                  .b = matrix_of("B", b.start, b.layout).transposed(how.get<Transpose>(matmul::transpose_b)),
                  .c = matrix_of("C", c.start, c.layout != nullptr ? c.layout : d.layout),
                  .d = matrix_of("D", d.start, d.layout),
                  .batches = d.layout->get(layout::batches, 1)};
  require(a.layout->get(layout::batches, 1) == product.batches && b.layout->get(layout::batches, 1) == product.batches);
  add_epilogue(product, how);
  for (const int attribute : {matmul::a_scale, matmul::b_scale}) {
    if (const void* scale = how.get<const void*>(attribute))
      product.scales.push_back(Scalar::at("a scale", scale, CUDA_R_32F, PointerMode::device));
  }
  product.check();
  return product;
}

}  // namespace

PTXEMU_CUBLAS Status cublasLtMatrixLayoutCreate(Attributes** result, std::uint32_t type, std::uint64_t rows,
                                                std::uint64_t columns, std::uint64_t leading_dimension) {
  return create(result, {{{layout::type, type},
                          {layout::rows, rows},
                          {layout::columns, columns},
                          {layout::leading_dimension, leading_dimension}}});
}
PTXEMU_CUBLAS Status cublasLtMatmulDescCreate(Attributes** result, std::uint32_t compute_type,
                                              std::uint32_t scale_type) {
  return create(result, {{{matmul::compute_type, compute_type}, {matmul::scale_type, scale_type}}});
}
PTXEMU_CUBLAS Status cublasLtMatmulPreferenceCreate(Attributes** result) { return create(result, {}); }

#define PTXEMU_OBJECT(NAME)                                                                                         \
  PTXEMU_CUBLAS Status NAME##Destroy(Attributes* object) { return destroy(object); }                                \
  PTXEMU_CUBLAS Status NAME##SetAttribute(Attributes* object, int attribute, const void* value, std::size_t size) { \
    return set(object, attribute, value, size);                                                                     \
  }
PTXEMU_OBJECT(cublasLtMatrixLayout)
PTXEMU_OBJECT(cublasLtMatmulDesc)
PTXEMU_OBJECT(cublasLtMatmulPreference)

PTXEMU_CUBLAS Status cublasLtMatmulAlgoCheck(Handle* handle, const Attributes* description, const Attributes* a,
                                             const Attributes* b, const Attributes* c, const Attributes* d, const void*,
                                             HeuristicResult* result) {
  return call(handle, [&](Handle&) {
    product_of(description, {nullptr, a}, {nullptr, b}, {nullptr, c}, {nullptr, d});
    at(result) = {};
  });
}

PTXEMU_CUBLAS Status cublasLtMatmulAlgoGetHeuristic(Handle* handle, const Attributes* description, const Attributes* a,
                                                    const Attributes* b, const Attributes* c, const Attributes* d,
                                                    const Attributes*, int room, HeuristicResult* results, int* count) {
  if (room <= 0 || count == nullptr) return Status::invalid_value;
  const Status status = cublasLtMatmulAlgoCheck(handle, description, a, b, c, d, nullptr, results);
  *count = status == Status::success ? 1 : 0;
  return status;
}

PTXEMU_CUBLAS Status cublasLtMatmul(Handle* handle, const Attributes* description, const void* alpha, const void* a,
                                    const Attributes* a_layout, const void* b, const Attributes* b_layout,
                                    const void* beta, const void* c, const Attributes* c_layout, void* d,
                                    const Attributes* d_layout, const void*, void*, std::size_t, CUstream stream) {
  return call(handle, [&](Handle&) {
    Product product = product_of(description, {a, a_layout}, {b, b_layout}, {c, c_layout}, {d, d_layout});
    const auto type = description->get<cudaDataType>(matmul::scale_type);
    const auto mode = description->get<PointerMode>(matmul::pointer_mode);
    product.alpha = Scalar::at("alpha", alpha, type, mode);
    product.beta = Scalar::at("beta", beta, type, mode);
    submit(stream, "cublasLtMatmul", [product](Operands& operands) { product.run(operands); });
  });
}

}  // namespace ptxemu::cuda::blas
