#include "memory/npy.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <map>
#include <vector>

#include "support/diagnostic.h"

namespace ptxemu::memory {
namespace {

constexpr std::string_view magic = "\x93NUMPY";
constexpr std::string_view zip_magic = "PK\x03\x04";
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
  if (value.starts_with('[')) fail("a structured .npy array is not supported", "save array.view(numpy.uint8)");
  return value.substr(1, std::min<std::size_t>(value.find(value.front(), 1) - 1, 16));
}

bool is_column_major(std::string_view header) {
  const std::string_view value = value_of(header, "fortran_order");
  if (!value.starts_with("True") && !value.starts_with("False")) fail("the .npy header's fortran_order is malformed");
  return value.starts_with("True");
}

// Elements are reinterpreted and not converted, so only an integer may be read as another integer or as bf16.
bool can_stand_for(isa::Type held, isa::Type wanted) {
  if (held == wanted) return true;
  if (isa::bytes_of(held) != isa::bytes_of(wanted) || isa::kind_of(held) == isa::TypeKind::floating) return false;
  return wanted == isa::Type::bf16 || isa::kind_of(wanted) != isa::TypeKind::floating;
}

isa::Type type_of(std::string_view dtype, std::optional<isa::Type> wanted) {
  using enum isa::Type;
  static const std::map<std::string_view, isa::Type> types = {
      {"b1", u8},  {"u1", u8},  {"u2", u16}, {"u4", u32}, {"u8", u64}, {"i1", s8},  {"i2", s16},
      {"i4", s32}, {"i8", s64}, {"f2", f16}, {"f4", f32}, {"f8", f64}, {"V2", bf16}};
  const std::string_view code = dtype.substr(std::min(dtype.find_first_not_of("<>|="), dtype.size()));
  const auto row = types.find(code);
  // Raw pairs of bytes are how NumPy saves other libraries' bfloat16, but they could be anything.
  if (row == types.end() || (row->second == bf16 && !wanted)) {
    fail(fmt::format("the .npy element type '{}' is not supported", dtype),
         "save integers, bools or floats of at most 64 bits; for bfloat16, give the type bf16");
  }
  if (wanted && !can_stand_for(row->second, *wanted)) {
    fail(fmt::format("the .npy file holds {}, which cannot be read as {}", isa::name_of(row->second),
                     isa::name_of(*wanted)),
         "convert the array with astype() before saving it");
  }
  return wanted.value_or(row->second);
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
  const isa::Type element_type = type_of(dtype, type);
  const std::size_t size = isa::bytes_of(element_type);
  const std::vector<std::uint64_t> shape = shape_of(header);
  require_size(file, shape, size);

  const auto data = std::as_bytes(std::span(file));
  Bytes bytes = is_column_major(header) ? from_column_major(data, shape, size) : Bytes(data.begin(), data.end());
  if (dtype.starts_with('>')) {
    for (std::size_t at = 0; at < bytes.size(); at += size) std::ranges::reverse(std::span(bytes).subspan(at, size));
  }
  return TypedArray::of_bytes(element_type, std::move(bytes));
}

}  // namespace ptxemu::memory
