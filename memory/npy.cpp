#include "memory/npy.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <string>
#include <vector>

#include "memory/element.h"
#include "support/diagnostic.h"

namespace ptxemu::memory {
namespace {

constexpr std::string_view magic = "\x93NUMPY";
constexpr std::string_view zip_magic = "PK\x03\x04";
constexpr std::string_view structured = "structured";
constexpr std::size_t most_dimensions = 64;  // NumPy's own limit

[[noreturn]] void fail(std::string message, std::string hint = {}) {
  throw support::Error(support::ErrorKind::invalid_data, std::move(message), std::move(hint));
}

// Removes the header from the front of `file`, and returns its Python dictionary.
std::string_view take_header(std::string_view& file) {
  if (file.starts_with(zip_magic)) {
    fail("this is a .npz archive, not a .npy file", "unzip it to get a .npy file for each array");
  }
  if (!is_npy(file)) fail("this is not a .npy file", "numpy.save writes one");
  const auto take = [&](std::size_t size) {
    if (file.size() < size) fail("the .npy file ends inside its header");
    const std::string_view taken = file.substr(0, size);
    file.remove_prefix(size);
    return taken;
  };
  const int version = static_cast<unsigned char>(take(magic.size() + 2)[magic.size()]);
  if (version < 1 || version > 3) fail(fmt::format("version {} of the .npy format is not supported", version));
  const std::string_view length_field = take(version == 1 ? 2 : 4);
  std::uint32_t length = 0;
  std::memcpy(&length, length_field.data(), length_field.size());
  return take(length);
}

// The header's text from the value of `key` on.
std::string_view value_of(std::string_view header, std::string_view key) {
  const std::size_t colon = header.find(':', header.find(key));
  const std::size_t value = colon == std::string_view::npos ? colon : header.find_first_not_of(' ', colon + 1);
  if (value == std::string_view::npos) fail(fmt::format("the .npy header has no '{}'", key));
  return header.substr(value);
}

std::vector<std::uint64_t> shape_of(std::string_view header) {
  std::string_view rest = value_of(header, "shape");
  std::vector<std::uint64_t> shape;
  while (true) {
    rest.remove_prefix(std::min(rest.find_first_not_of("(, L"), rest.size()));  // Python 2 wrote "3L"
    if (rest.starts_with(')')) return shape;
    const auto [end, error] = std::from_chars(rest.data(), rest.data() + rest.size(), shape.emplace_back());
    if (error != std::errc{}) fail("the .npy header's shape is malformed");
    if (shape.size() > most_dimensions)
      fail(fmt::format("the .npy array has more than {} dimensions", most_dimensions));
    rest.remove_prefix(end - rest.data());
  }
}

// NumPy's name for the element type, such as "<f4".
std::string_view dtype_of(std::string_view header) {
  const std::string_view value = value_of(header, "descr");
  if (value.starts_with('[')) return structured;
  return value.substr(1, std::min<std::size_t>(value.find(value.front(), 1) - 1, 16));
}

bool is_column_major(std::string_view header) {
  const std::string_view value = value_of(header, "fortran_order");
  if (!value.starts_with("True") && !value.starts_with("False")) fail("the .npy header's fortran_order is malformed");
  return value.starts_with("True");
}

// What the file says of its elements.
struct Elements {
  // Unset for those that are only bytes here, such as fp8, bfloat16 and structs. Of a complex number, that of one part.
  std::optional<isa::Type> type;
  std::size_t size = 0;  // 0 if the header does not say
  bool is_complex = false;
};

Elements elements_of(std::string_view dtype) {
  if (dtype == structured) return {};
  const std::string_view code = dtype.substr(std::min(dtype.find_first_not_of("<>|="), dtype.size()));
  Elements elements{.is_complex = code.starts_with('c')};
  if (code.find_first_of("biufcVS") != 0 ||
      std::from_chars(code.begin() + 1, code.end(), elements.size).ptr != code.end() || elements.size == 0 ||
      elements.size > largest_array) {
    fail(fmt::format("the .npy element type '{}' is not supported", dtype), "save an array of numbers");
  }
  const char letter = code[0] == 'i' ? 's' : code[0] == 'b' ? 'u' : elements.is_complex ? 'f' : code[0];
  const std::string name = fmt::format("{}{}", letter, 8 * elements.size / (elements.is_complex ? 2 : 1));
  if (std::ranges::count(element_type_names(), name) != 0) elements.type = isa::type_named(name);
  return elements;
}

// Bytes are reread and never converted. Reading numbers as floats of another size or format is surely a mistake.
bool expects_conversion(isa::Type held, isa::Type wanted) {
  if (held == wanted || isa::kind_of(wanted) != isa::TypeKind::floating) return false;
  return isa::kind_of(held) == isa::TypeKind::floating || isa::bytes_of(held) > isa::bytes_of(wanted);
}

[[noreturn]] void refuse_conversion(isa::Type held, isa::Type wanted) {
  fail(fmt::format("the .npy file holds {}, which cannot be read as {}", isa::name_of(held), isa::name_of(wanted)),
       "convert the array with astype() before saving it; to reread its bytes, give an integer type");
}

isa::Type type_of(std::string_view dtype, const Elements& elements, std::optional<isa::Type> wanted) {
  if (!wanted && (!elements.type || elements.is_complex)) {
    fail(fmt::format("the .npy element type '{}' is not supported by itself", dtype),
         "give the type to read its bytes as: bf16 for bfloat16, u8 for fp8, f32 for complex64");
  }
  if (wanted && elements.type && expects_conversion(*elements.type, *wanted))
    refuse_conversion(*elements.type, *wanted);
  return wanted ? *wanted : *elements.type;
}

// Whether these are small integers, which as floats of their size would all be zeros, subnormals or NaNs.
bool are_small_integers(const TypedArray& array, isa::Type held) {
  if (isa::kind_of(held) == isa::TypeKind::floating || isa::kind_of(array.type()) != isa::TypeKind::floating ||
      isa::bytes_of(held) != isa::bytes_of(array.type())) {
    return false;
  }
  const Bytes bytes = array.bytes();
  const std::size_t size = isa::bytes_of(held);
  bool has_positive = false;
  for (std::size_t at = 0; at < bytes.size(); at += size) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, &bytes[at], size);
    const std::uint64_t top = bits >> (8 * size - 9);
    if (top != 0 && top != 0x1ff) return false;
    has_positive |= top == 0 && bits != 0;
  }
  return has_positive;
}

std::size_t bytes_per_element(std::string_view data, std::span<const std::uint64_t> shape) {
  std::size_t size = data.size();
  for (const std::uint64_t extent : shape) size /= std::max<std::uint64_t>(extent, 1);
  return std::max<std::size_t>(size, 1);
}

void require_size(std::string_view data, std::span<const std::uint64_t> shape, std::size_t element_size) {
  long double wanted = element_size;
  for (const std::uint64_t extent : shape) wanted *= extent;
  if (wanted != data.size()) {
    fail(fmt::format("the .npy file has {} bytes of data, but its shape needs {:.0f}", data.size(), wanted));
  }
}

Bytes from_column_major(std::span<const std::byte> data, std::span<const std::uint64_t> shape, std::size_t size) {
  Bytes bytes(data.size());
  for (std::uint64_t from = 0; from < data.size() / size; ++from) {
    std::uint64_t rest = from;
    std::uint64_t to = 0;
    for (const std::uint64_t extent : shape) {
      to = to * extent + rest % extent;
      rest /= extent;
    }
    std::memcpy(&bytes[to * size], &data[from * size], size);
  }
  return bytes;
}

}  // namespace

bool is_npy(std::string_view file) { return file.starts_with(magic); }

TypedArray parse_npy(std::string_view file, std::optional<isa::Type> type) {
  const std::string_view header = take_header(file);
  const std::string_view dtype = dtype_of(header);
  const Elements elements = elements_of(dtype);
  const isa::Type element_type = type_of(dtype, elements, type);
  const std::vector<std::uint64_t> shape = shape_of(header);
  const std::size_t size = elements.size != 0 ? elements.size : bytes_per_element(file, shape);
  if (dtype == structured &&
      (header.find("'>") != std::string_view::npos || header.find("|O") != std::string_view::npos))
    fail("a structured .npy array with objects or big-endian fields is not supported");
  require_size(file, shape, size);

  const auto data = std::as_bytes(std::span(file));
  Bytes bytes = is_column_major(header) ? from_column_major(data, shape, size) : Bytes(data.begin(), data.end());
  if (dtype.starts_with('>')) {
    const std::size_t part = elements.is_complex && size % 2 == 0 ? size / 2 : size;
    for (std::size_t at = 0; at < bytes.size(); at += part) std::ranges::reverse(std::span(bytes).subspan(at, part));
  }
  TypedArray array = TypedArray::of_bytes(element_type, std::move(bytes));
  if (elements.type && are_small_integers(array, *elements.type)) refuse_conversion(*elements.type, element_type);
  return array;
}

}  // namespace ptxemu::memory
