#include "cuda/blas/operands.h"

#include <fmt/core.h>

#include <cstring>

#include "cuda/core/device.h"
#include "emulator/semantics/conversion.h"
#include "emulator/semantics/float/half.h"

namespace ptxemu::cuda::blas {
namespace {

using emulator::BFloat;
using emulator::Half;

template <isa::Type Format>
struct Float8 {
  std::uint8_t bits;
};

template <class Action>
auto with_element(cudaDataType type, Action action) {
  switch (type) {
    case CUDA_R_16F: return action(Half{});
    case CUDA_R_16BF: return action(BFloat{});
    case CUDA_R_32F: return action(float{});
    case CUDA_R_64F: return action(double{});
    case CUDA_C_32F: return action(std::complex<float>{});
    case CUDA_C_64F: return action(std::complex<double>{});
    case CUDA_R_8I: return action(std::int8_t{});
    case CUDA_R_32I: return action(std::int32_t{});
    case CUDA_R_8F_E4M3: return action(Float8<isa::Type::e4m3>{});
    case CUDA_R_8F_E5M2: return action(Float8<isa::Type::e5m2>{});
    default: fail_unimplemented(fmt::format("cuBLAS's data type {}", static_cast<int>(type)));
  }
}

std::int64_t size_of(cudaDataType type) {
  return with_element(type, [](auto element) -> std::int64_t { return sizeof(element); });
}

template <class Element>
auto value_of(Element element) {
  if constexpr (std::is_enum_v<Element>) {
    return emulator::widen(element);
  } else {
    return element;
  }
}

template <isa::Type Format>
float value_of(Float8<Format> element) {
  return value_of(static_cast<Half>(emulator::convert({.to = isa::Type::f16, .from = Format}, element.bits, 0)));
}

template <class To, class From>
To converted(From from) {
  const auto value = value_of(from);
  if constexpr (std::is_enum_v<To>) {
    return emulator::narrow<To>(static_cast<float>(std::real(value)));
  } else if constexpr (std::is_integral_v<To>) {
    return static_cast<To>(std::llrint(std::real(value)));
  } else if constexpr (std::is_floating_point_v<To>) {
    return static_cast<To>(std::real(value));
  } else if constexpr (requires { typename To::value_type; }) {
    return To(std::real(value), std::imag(value));
  } else {
    throw support::Error(support::ErrorKind::unsupported, "a result in 8-bit floats is not implemented");
  }
}

template <class Element>
Element load(const std::byte* place) {
  Element element;
  std::memcpy(static_cast<void*>(&element), place, sizeof(element));
  return element;
}

// Calls `action` with each element's index in a packed copy, and its offset in elements.
template <class Action>
void for_each_element(const Matrix& matrix, Action action) {
  for (std::int64_t column = 0; column < matrix.columns; ++column) {
    for (std::int64_t row = 0; row < matrix.rows; ++row)
      action(column * matrix.rows + row, column * matrix.column_step + row * matrix.row_step);
  }
}

void add_ranges(std::vector<ByteRange>& ranges, const Matrix& matrix, CUdeviceptr first) {
  const std::int64_t size = size_of(matrix.type);
  const Matrix in_order = matrix.column_step == 1 && matrix.row_step != 1 ? matrix.transposed() : matrix;
  for_each_element(in_order, [&](std::int64_t, std::int64_t offset) {
    const CUdeviceptr start = first + offset * size;
    if (ranges.empty() || ranges.back().end != start) ranges.push_back({start, start});
    ranges.back().end += size;
  });
}

std::byte* host_bytes(const char* name, CUdeviceptr start, std::uint64_t size) {
  const std::shared_ptr<Region> region = device().regions.find(start);
  try {
    if (region) return device().regions.host_bytes(start, size);
  } catch (const Error&) {
    throw support::Error(
        support::ErrorKind::out_of_bounds,
        fmt::format("{} needs {} bytes from {:#x}, but '{}' ends after {}", name, size, start, region->allocation.name,
                    region->allocation.address + region->allocation.size - start),
        "check the sizes and the leading dimension");
  }
  throw support::Error(support::ErrorKind::out_of_bounds,
                       fmt::format("{} is at {:#x}, which is not memory of the device", name, start));
}

}  // namespace

Matrix Matrix::by_columns(const char* name, const void* start, cudaDataType type, int rows, int columns,
                          std::int64_t leading_dimension) {
  if (rows < 0 || columns < 0 || leading_dimension < std::max(rows, 1) || leading_dimension > INT_MAX) {
    fail(CUDA_ERROR_INVALID_VALUE,
         fmt::format("cuBLAS: {} cannot have {} rows, {} columns and the leading dimension {}", name, rows, columns,
                     leading_dimension));
  }
  return {name, address_of(start), type, rows, columns, 1, leading_dimension};
}

Matrix Matrix::vector(const char* name, const void* start, cudaDataType type, int length, int increment) {
  require(length >= 0);
  const std::int64_t first = increment < 0 && length > 0 ? std::int64_t{1 - length} * increment : 0;
  return {name, address_of(start) + first * size_of(type), type, length, 1, increment};
}

Matrix Matrix::transposed(Transpose how) const {
  require(how >= Transpose::none && how <= Transpose::conjugate);
  Matrix result = *this;
  if (how == Transpose::none) return result;
  std::swap(result.rows, result.columns);
  std::swap(result.row_step, result.column_step);
  result.is_conjugated ^= how == Transpose::conjugate;
  return result;
}

Matrix Matrix::strided(std::int64_t step) const {
  Matrix result = *this;
  result.batch_step = step;
  return result;
}

Matrix Matrix::indirect() const {
  Matrix result = *this;
  result.is_indirect = true;
  return result;
}

Scalar Scalar::at(const char* name, const void* pointer, cudaDataType type, PointerMode mode) {
  require(pointer != nullptr);
  if (mode == PointerMode::device) return {.on_device = Matrix::vector(name, pointer, type, 1)};
  if (device().engine.is_device_address(address_of(pointer)))
    fail(CUDA_ERROR_INVALID_VALUE,
         fmt::format("cuBLAS: {} is on the device, but the pointer mode is the host's", name));
  return {with_element(type, [&]<class Element>(Element) {
    return converted<std::complex<double>>(load<Element>(static_cast<const std::byte*>(pointer)));
  })};
}

// Returns where its first element is on the host.
std::byte* Operands::locate(const Matrix& matrix, int batch, bool writes) {
  if (matrix.rows == 0 || matrix.columns == 0) return nullptr;
  const std::int64_t size = size_of(matrix.type);
  CUdeviceptr first = matrix.address + static_cast<std::uint64_t>(matrix.batch_step) * batch * size;
  if (matrix.is_indirect) {
    const Matrix pointers{"an array of pointers", matrix.address, CUDA_R_64F, 1, 1};
    first = load<CUdeviceptr>(locate(pointers.strided(1), batch, false));
  }
  if (first % size != 0) {
    throw support::Error(support::ErrorKind::misaligned,
                         fmt::format("{} is at {:#x}, which is no multiple of {}", matrix.name, first, size));
  }
  // Only one of the two steps can be negative, and the cap keeps the size in bytes from wrapping.
  const std::int64_t down = (matrix.rows - 1) * matrix.row_step;
  const std::int64_t across = (matrix.columns - 1) * matrix.column_step;
  const std::int64_t reach = std::min(std::abs(down) + std::abs(across), std::int64_t{1} << 56);
  const std::int64_t before = std::min(down, across) < 0 ? reach * size : 0;
  std::byte* const lowest = host_bytes(matrix.name, first - before, (reach + 1) * size);
  if (touched_ != nullptr) add_ranges(writes ? touched_->written : touched_->read, matrix, first);
  return lowest + before;
}

template <class T>
std::vector<T> Operands::read(const Matrix& matrix, int batch) {
  const std::byte* const first = locate(matrix, batch, false);
  std::vector<T> elements(std::int64_t{matrix.rows} * matrix.columns);
  with_element(matrix.type, [&]<class Element>(Element) {
    for_each_element(matrix, [&](std::int64_t index, std::int64_t offset) {
      elements[index] = converted<T>(load<Element>(first + offset * std::int64_t{sizeof(Element)}));
    });
  });
  if (matrix.is_conjugated) {
    for (T& element : elements) element = converted<T>(std::conj(element));
  }
  return elements;
}

template <class T>
T Operands::read(const Scalar& scalar) {
  return scalar.on_device ? read<T>(*scalar.on_device).front() : converted<T>(scalar.value);
}

template <class T>
void Operands::write(const Matrix& matrix, int batch, const std::vector<T>& elements) {
  std::byte* const first = locate(matrix, batch, true);
  with_element(matrix.type, [&]<class Element>(Element) {
    for_each_element(matrix, [&](std::int64_t index, std::int64_t offset) {
      const auto element = converted<Element>(elements[index]);
      std::memcpy(first + offset * std::int64_t{sizeof(Element)}, &element, sizeof(element));
    });
  });
}

void store(void* place, cudaDataType type, std::complex<double> value) {
  with_element(type, [&]<class Element>(Element) {
    const auto element = converted<Element>(value);
    std::memcpy(place, &element, sizeof(element));
  });
}

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type
#define PTXEMU_INSTANTIATE(T)                                    \
  template std::vector<T> Operands::read<T>(const Matrix&, int); \
  template T Operands::read<T>(const Scalar&);                   \
  template void Operands::write<T>(const Matrix&, int, const std::vector<T>&);
// NOLINTEND(bugprone-macro-parentheses)
PTXEMU_INSTANTIATE(float)
PTXEMU_INSTANTIATE(double)
PTXEMU_INSTANTIATE(std::complex<float>)
PTXEMU_INSTANTIATE(std::complex<double>)

}  // namespace ptxemu::cuda::blas
