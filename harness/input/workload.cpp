#include "harness/input/workload.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <cctype>

#include "isa/spelling.h"
#include "memory/npy.h"

namespace ptxemu::harness {
namespace {

constexpr std::uint64_t most_buffer_bytes = std::uint64_t{16} << 30;

[[noreturn]] void fail(std::string message, std::string hint = {}) {
  throw isa::Error(isa::ErrorKind::invalid_data, std::move(message), std::move(hint));
}

bool is_buffer_name(std::string_view name) {
  return !name.empty() && std::ranges::all_of(name, [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; });
}

}  // namespace

void Workload::use_module(const Path& path) {
  module = path;
  inputs.push_back(path);
}

void Workload::add_buffer(Buffer buffer) {
  if (!is_buffer_name(buffer.name)) {
    fail(fmt::format("'{}' cannot name a buffer", buffer.name), "a name is letters, digits and _");
  }
  std::uint64_t total = buffer.data.size();
  for (const Buffer& other : buffers) {
    if (other.name == buffer.name) fail(fmt::format("there are two buffers named '{}'", buffer.name));
    total += other.data.size();
  }
  if (total > most_buffer_bytes) fail(fmt::format("the buffers exceed the limit of {} GiB", most_buffer_bytes >> 30));
  buffers.push_back(std::move(buffer));
}

const Buffer& Workload::buffer_named(std::string_view name) const {
  if (const auto found = std::ranges::find(buffers, name, &Buffer::name); found != buffers.end()) return *found;
  std::vector<std::string> names(buffers.size());
  std::ranges::transform(buffers, names.begin(), &Buffer::name);
  fail(fmt::format("there is no buffer '{}'", name), isa::suggest(name, names, "buffers"));
}

memory::TypedArray Workload::read_array(const Path& path, std::optional<isa::Type> type) {
  inputs.push_back(path);
  const std::string file = read_file(path, memory::largest_array);
  return at_place({}, path.string(), [&] {
    if (boost::iends_with(path.string(), ".npy")) return memory::parse_npy(file, type);
    const auto bytes = std::as_bytes(std::span(file));
    return memory::TypedArray::of_bytes(type.value_or(isa::Type::b8), {bytes.begin(), bytes.end()});
  });
}

}  // namespace ptxemu::harness
