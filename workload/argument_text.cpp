#include "workload/argument_text.h"

#include <fmt/core.h>

#include <boost/algorithm/string/predicate.hpp>

#include "isa/types.h"
#include "memory/element.h"
#include "memory/typed_array.h"
#include "support/diagnostic.h"
#include "support/file_line.h"
#include "support/spelling.h"
#include "workload/tensor_maps.h"

namespace ptxemu::workload {

const std::string_view argument_forms = R"(  1024  -3  2.5            a number, converted to the parameter's type
  f32:2  u64:0xff          a typed scalar
  hex:00ff0100             a struct passed by value, as bytes in memory order
  y=f32[1024]              a new buffer y, of zeros
  y=f32[1024]:1.5          ... filled with a number, or with iota, random[:SEED] or signed[:SEED]
  y=s32[3]:7,8,9           ... with these values
  y=a.npy  y=f32:a.bin     ... from a NumPy file, or from raw bytes
  y  y+16                  a buffer from an earlier argument; 16 bytes into it
  map:y,dims=64x16,box=32x8 a tensor map of it; also type, strides, element_strides, interleave, swizzle, fill
  m=map:y,dims=64,box=32   ... in a new buffer m
)";

namespace {

using isa::Type;
using memory::TypedArray;

[[noreturn]] void fail(std::string message) {
  const std::string_view forms = argument_forms.substr(0, argument_forms.size() - 1);
  throw support::Error(support::ErrorKind::usage, std::move(message), fmt::format("an argument is one of\n{}", forms));
}

struct Parts {
  std::string_view before;
  std::optional<std::string_view> after;
};

Parts split(std::string_view text, char separator) {
  const std::size_t at = text.find(separator);
  if (at == std::string_view::npos) return {.before = text};
  return {text.substr(0, at), text.substr(at + 1)};
}

memory::Number number_in(std::string_view text) {
  const auto number = memory::parse_number(text);
  if (!number) fail(fmt::format("'{}' is not a number", text));
  return *number;
}

std::uint64_t bits_in(std::string_view text, Type type) { return memory::encode(type, number_in(text)); }

TypedArray listed(Type type, std::uint64_t count, std::string_view values) {
  memory::Bytes bytes;
  for (Parts parts{.after = values}; parts.after;) {
    parts = split(*parts.after, ',');
    memory::append_bits(bytes, bits_in(parts.before, type), isa::bytes_of(type));
  }
  TypedArray array = TypedArray::of_bytes(type, std::move(bytes));
  if (array.count() != count) fail(fmt::format("{} values are given for {} elements", array.count(), count));
  return array;
}

// `shape` is "f32[1024]".
TypedArray generated(std::string_view shape, std::string_view fill, std::uint64_t default_seed) {
  shape.remove_suffix(1);
  const auto [type_name, extent] = split(shape, '[');
  const Type type = memory::element_type_named(type_name);
  const std::uint64_t count = bits_in(extent.value_or(""), Type::u64);
  if (const auto [word, seed] = split(fill, ':'); word == "random" || word == "signed") {
    return TypedArray::random(type, count, seed ? bits_in(*seed, Type::u64) : default_seed, word == "signed");
  }
  if (fill == "iota") return TypedArray::iota(type, count);
  if (fill == "zero") return TypedArray::filled(type, count, {});
  if (split(fill, ',').after) return listed(type, count, fill);
  if (std::string near = support::did_you_mean(split(fill, ':').before, {"zero", "iota", "random", "signed"});
      !near.empty()) {
    throw support::Error(support::ErrorKind::usage, fmt::format("unknown fill '{}'", fill), std::move(near));
  }
  return TypedArray::filled(type, count, number_in(fill));
}

TypedArray array_in(std::string_view text, Workload& workload) {
  const auto [head, tail] = split(text, ':');
  // Each buffer has its own seed, since equal buffers would hide a kernel that mixes them up.
  if (head.ends_with(']')) return generated(head, tail.value_or("zero"), workload.buffers.size() + 1);
  if (tail && isa::type_named(head)) return workload.read_array(*tail, memory::element_type_named(head));
  if (boost::iends_with(text, ".npy") || boost::iends_with(text, ".npz"))
    return workload.read_array(text, std::nullopt);
  if (!tail) fail(fmt::format("'{}' is not TYPE[COUNT], TYPE:FILE or a .npy file", text));
  return workload.read_array(*tail, memory::element_type_named(head));
}

// "y" or "y+16".
Pointer pointer_in(std::string_view text, const Workload& workload) {
  const auto [name, offset] = split(text, '+');
  return {workload.buffer_named(name).name, static_cast<std::int64_t>(bits_in(offset.value_or("0"), Type::s64))};
}

void set_field(TensorMapFields& fields, std::string_view key, std::string_view value) {
  if (std::vector<std::uint64_t>* list = fields.list_named(key)) {
    if (!list->empty()) fail(fmt::format("'{}' is given twice", key));
    for (Parts parts{.after = value}; parts.after;) {
      parts = split(*parts.after, 'x');
      list->push_back(bits_in(parts.before, Type::u64));
    }
  } else if (key == "type") {
    fields.type = value;
  } else if (key == "fill") {
    fields.fill = value;
  } else {
    throw support::Error(support::ErrorKind::usage, fmt::format("a tensor map has no field '{}'", key),
                         support::suggest(std::string(key), TensorMapFields::keys(), "fields"));
  }
}

// Nothing unless the text starts with "map:".
std::optional<TensorMapSource> tensor_map_in(std::string_view text, const Workload& workload) {
  const auto [prefix, rest] = split(text, ':');
  if (prefix != "map" || !rest) return std::nullopt;
  Parts parts = split(*rest, ',');
  TensorMapFields fields{.tensor = pointer_in(parts.before, workload)};
  while (parts.after) {
    parts = split(*parts.after, ',');
    const auto [key, value] = split(parts.before, '=');
    set_field(fields, key, value.value_or(""));
  }
  return tensor_map_from(fields, workload);
}

Argument argument_in(std::string_view text, Workload& workload) {
  if (const auto number = memory::parse_number(text)) return *number;
  if (const auto map = tensor_map_in(text, workload)) return *map;
  if (const auto [name, data] = split(text, '='); data) {
    const auto map = tensor_map_in(*data, workload);
    workload.add_buffer({.name = std::string(name),
                         .data = map ? room_for_tensor_map() : array_in(*data, workload),
                         .tensor_map = map});
    return Pointer{.buffer = std::string(name)};
  }
  if (text.find_first_of("[.") < text.find(':')) {
    const bool is_like_number = text.find_first_of("+-0123456789") == 0;  // "2.0f"
    fail(is_like_number ? "this is not a number" : "a new buffer needs a name, as in y=f32[1024]");
  }
  if (const auto [prefix, value] = split(text, ':'); value) {
    if (prefix == "hex") return memory::parse_hex(*value);
    const Type type = memory::element_type_named(prefix);
    return Scalar{type, bits_in(*value, type)};
  }
  if (workload.buffers.empty()) fail("this is not a number, and no earlier argument makes a buffer");
  return pointer_in(text, workload);
}

}  // namespace

void add_argument(Workload& workload, std::string_view text) {
  Argument argument =
      support::at_line({}, fmt::format("argument '{}'", text), [&] { return argument_in(text, workload); });
  workload.launches.back().arguments.push_back(std::move(argument));
}

}  // namespace ptxemu::workload
