#include "workload/launch_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/predicate.hpp>
#include <cmath>

#include "isa/types.h"
#include "memory/comparison.h"
#include "memory/element.h"
#include "memory/typed_array.h"
#include "support/diagnostic.h"
#include "support/files.h"
#include "support/input_files.h"
#include "support/progress.h"
#include "support/spelling.h"
#include "workload/json/field.h"
#include "workload/json/value.h"
#include "workload/tensor_maps.h"

namespace ptxemu::workload {
namespace {

using isa::Type;
using memory::TypedArray;
using Kind = JsonValue::Kind;
using Keys = std::vector<std::string>;

constexpr std::uint64_t largest_launch_file = 64 << 20;

Type read_type(const JsonField& field) {
  return field.attempt([&] { return memory::element_type_named(field.string()); });
}

memory::Bytes read_hex(const JsonField& field) {
  return field.attempt([&] { return memory::parse_hex(field.string()); });
}

memory::Bytes read_values(const JsonField& values, Type type) {
  memory::Bytes bytes;
  for (std::size_t i = 0; i < values.array_size(); ++i) {
    memory::append_bits(bytes, values.element(i).bits(type), isa::bytes_of(type));
  }
  return bytes;
}

TypedArray read_generated(const JsonField& data, Type type) {
  const std::uint64_t count = data.require("count").bits(Type::u64);
  const auto fill = data.find("fill");
  const auto seed = data.find("seed");
  const std::string name = !fill ? "zero" : fill->is(Kind::string) ? fill->string() : "";
  if (name == "random" || name == "signed")
    return TypedArray::random(type, count, seed ? seed->bits(Type::u64) : 0, name == "signed");
  if (name != "zero" && name != "iota" && fill->is(Kind::string) && !memory::parse_number(name)) {
    const std::string near = support::did_you_mean(name, {"zero", "iota", "random", "signed"});
    fill->fail(fmt::format("unknown fill '{}'", name),
               near.empty() ? R"(a fill is "zero", "iota", "random", "signed" or a number)" : near);
  }
  if (seed) seed->fail(R"(only the fills "random" and "signed" take a seed)");
  if (name == "iota") return TypedArray::iota(type, count);
  return TypedArray::filled(type, count, name == "zero" ? memory::Number{} : fill->number());
}

// The one key of a data description that says where its elements come from.
JsonField source_of(const JsonField& data) {
  std::optional<JsonField> source;
  for (const char* key : {"values", "count", "file", "hex"}) {
    const auto field = data.find(key);
    if (field && source) field->fail(fmt::format("'{}' and '{}' cannot go together", source->key(), key));
    if (field) source = field;
  }
  if (!source) data.fail("the data needs one of the keys 'values', 'count', 'file' and 'hex'");
  for (const char* key : {"fill", "seed"}) {
    if (source->key() != "count" && data.find(key)) data.require(key).fail("this key goes only with 'count'");
  }
  return *source;
}

std::optional<memory::Tolerance> read_tolerance(const JsonField& data) {
  const auto bound = [&](std::string_view key) {
    const auto field = data.find(key);
    const auto value = static_cast<double>(field ? field->number().value : 0);
    if (value < 0 || !std::isfinite(value)) field->fail("a tolerance must be finite, and not negative");
    return value;
  };
  if (!data.find("rtol") && !data.find("atol")) return std::nullopt;
  return memory::Tolerance{.relative = bound("rtol"), .absolute = bound("atol")};
}

isa::Dim3 read_dimensions(const std::optional<JsonField>& field) {
  std::array<std::uint32_t, 3> extents{1, 1, 1};
  if (field && field->is(Kind::number)) {
    extents[0] = field->bits(Type::u32);
  } else if (field) {
    if (field->array_size() > extents.size()) field->fail("there are at most three dimensions");
    for (std::size_t i = 0; i < field->array_size(); ++i) extents[i] = field->element(i).bits(Type::u32);
  }
  return {extents[0], extents[1], extents[2]};
}

// Reads a list of numbers, or a single one.
std::vector<std::uint64_t> read_numbers(const JsonField& field) {
  if (field.is(Kind::number)) return {field.bits(Type::u64)};
  std::vector<std::uint64_t> numbers(field.array_size());
  for (std::size_t i = 0; i < numbers.size(); ++i) numbers[i] = field.element(i).bits(Type::u64);
  return numbers;
}

class LaunchFileReader {
 public:
  LaunchFileReader(const support::Path& path, const std::vector<Buffer>& given)
      : folder_(path.parent_path()), workload_{.buffers = given}, given_(given) {
    workload_.inputs.push_back(path);
  }

  Workload read(const JsonField& root) {
    const auto version = root.find("version");
    if (version && version->bits(Type::u64) != 1) version->fail("this ptxemu reads only version 1 of launch files");
    root.allow_keys({"version", "module", "buffers", "symbols", "launches", "expect"});
    workload_.use_module(folder_ / root.require("module").string());
    for (const JsonField& buffer : members_of(root, "buffers")) read_buffer(buffer);
    for (const JsonField& symbol : members_of(root, "symbols")) read_symbol(symbol);
    const JsonField launches = root.require("launches");
    if (launches.array_size() == 0) launches.fail("there is nothing to run");
    for (std::size_t i = 0; i < launches.array_size(); ++i) read_launch(launches.element(i));
    for (const JsonField& expectation : members_of(root, "expect")) read_expectation(expectation);
    return std::move(workload_);
  }

 private:
  static std::vector<JsonField> members_of(const JsonField& root, std::string_view key) {
    const auto section = root.find(key);
    return section ? section->members() : std::vector<JsonField>{};
  }

  TypedArray read_data(const JsonField& data, Keys keys) {
    keys.insert(keys.begin(), {"type", "values", "count", "fill", "seed", "file", "hex"});
    data.allow_keys(keys);
    const JsonField source = source_of(data);
    const auto required_type = [&] { return read_type(data.require("type")); };
    const auto type = data.find("type") ? std::optional(required_type()) : std::nullopt;
    return data.attempt([&] {
      if (source.key() == "file") return workload_.read_array(folder_ / source.string(), type);
      if (source.key() == "hex") return TypedArray::of_bytes(type.value_or(Type::b8), read_hex(source));
      if (source.key() == "count") return read_generated(data, required_type());
      return TypedArray::of_bytes(required_type(), read_values(source, required_type()));
    });
  }

  // `Contents` is Buffer or SymbolData.
  template <class Contents>
  Contents read_contents(const JsonField& field) {
    const auto map = field.find("tensor_map");
    if (map) field.allow_keys({"tensor_map", "address"});
    Contents contents{.name = field.key(),
                      .data = map ? room_for_tensor_map() : read_data(field, {"address", "tensor_map"}),
                      .file_line = field.file_line()};
    if (const auto address = field.find("address")) contents.address = address->bits(Type::u64);
    if (map) contents.tensor_map = read_tensor_map(*map);
    return contents;
  }

  void read_buffer(const JsonField& field) {
    auto buffer = read_contents<Buffer>(field);
    if (const auto given = std::ranges::find(given_, buffer.name, &Buffer::name); given != given_.end()) {
      if (given->address == buffer.address && given->data.bytes() == buffer.data.bytes()) return;
      field.fail(fmt::format("the original's buffer '{}' has other contents", buffer.name),
                 "leave it out to use the original's, or give a scratch buffer a name of its own");
    }
    field.attempt([&] { workload_.add_buffer(std::move(buffer)); });
  }

  void read_symbol(const JsonField& field) { workload_.symbols.push_back(read_contents<SymbolData>(field)); }

  void read_expectation(const JsonField& field) {
    const TypedArray& buffer = find_buffer(field, field.key()).data;
    TypedArray data = read_data(field, {"rtol", "atol"});
    if (data.size() != buffer.size()) {
      field.fail(fmt::format("the expected data has {} bytes, but the buffer has {}", data.size(), buffer.size()),
                 data.count() == buffer.count() ? fmt::format("it holds {}, and the buffer {}",
                                                              isa::name_of(data.type()), isa::name_of(buffer.type()))
                                                : "an expectation covers a whole buffer");
    }
    if (data.type() == Type::b8) data = TypedArray::of_bytes(buffer.type(), data.bytes());
    const auto tolerance = read_tolerance(field);
    if (tolerance && data.type() == Type::b8) field.fail("a tolerance needs a 'type'");
    workload_.expectations.push_back({field.key(), std::move(data), tolerance, field.file_line()});
  }

  void read_launch(const JsonField& field) {
    field.allow_keys({"kernel", "grid", "block", "cluster", "shared", "args"});
    KernelCall call{.kernel = field.require("kernel").string(),
                    .grid = read_dimensions(field.find("grid")),
                    .block = read_dimensions(field.find("block")),
                    .file_line = field.file_line()};
    if (const auto cluster = field.find("cluster")) call.cluster = read_dimensions(cluster);
    if (const auto shared = field.find("shared")) call.dynamic_shared = shared->bits(Type::u32);
    if (const auto arguments = field.find("args")) {
      for (std::size_t i = 0; i < arguments->array_size(); ++i) {
        call.arguments.push_back(read_argument(arguments->element(i)));
      }
    }
    workload_.launches.push_back(std::move(call));
  }

  Argument read_argument(const JsonField& field) const {
    if (field.is(Kind::string)) return Pointer{.buffer = find_buffer(field, field.string()).name};
    if (!field.is(Kind::object)) return field.number();
    if (field.find("buffer") || field.find("offset")) {
      field.allow_keys({"buffer", "offset"});
      return read_pointer(field);
    }
    Keys keys = memory::element_type_names();
    keys.insert(keys.begin(), {"buffer", "hex", "tensor_map"});
    field.allow_keys(keys);
    const std::vector<JsonField> members = field.members();
    if (members.size() != 1) field.fail("an argument has one value", R"(such as {"f32": 2} or {"hex": "00ff"})");
    const JsonField& value = members.front();
    if (value.key() == "hex") return read_hex(value);
    if (value.key() == "tensor_map") return read_tensor_map(value);
    const Type type = value.attempt([&] { return memory::element_type_named(value.key()); });
    return Scalar{type, value.bits(type)};
  }

  Pointer read_pointer(const JsonField& field) const {
    const JsonField buffer = field.require("buffer");
    const auto offset = field.find("offset");
    return {find_buffer(buffer, buffer.string()).name, static_cast<std::int64_t>(offset ? offset->bits(Type::s64) : 0)};
  }

  TensorMapSource read_tensor_map(const JsonField& field) const {
    Keys keys = TensorMapFields::keys();
    keys.insert(keys.begin(), {"buffer", "offset"});
    field.allow_keys(keys);
    TensorMapFields fields{.tensor = read_pointer(field)};
    if (const auto type = field.find("type")) fields.type = type->string();
    if (const auto fill = field.find("fill")) fields.fill = fill->string();
    for (const JsonField& member : field.members()) {
      if (std::vector<std::uint64_t>* list = fields.list_named(member.key())) *list = read_numbers(member);
    }
    return field.attempt([&] { return tensor_map_from(fields, workload_); });
  }

  const Buffer& find_buffer(const JsonField& mention, const std::string& name) const {
    return *mention.attempt([&] { return &workload_.buffer_named(name); });
  }

  support::Path folder_;
  Workload workload_;
  const std::vector<Buffer>& given_;
};

}  // namespace

bool is_launch_file(const support::Path& path) { return boost::iends_with(path.string(), ".json"); }

Workload read_launch_file(const support::Path& path, const std::vector<Buffer>& given) {
  const support::Activity reading("reading " + path.string());
  return parse_launch_file({.file = path.string(), .text = support::read_input(path, largest_launch_file)}, given);
}

Workload parse_launch_file(const support::Source& source, const std::vector<Buffer>& given) {
  const JsonValue root = parse_json(source);
  return LaunchFileReader(source.file, given).read(JsonField(root, source.file));
}

}  // namespace ptxemu::workload
