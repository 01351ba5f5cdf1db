#include "workload/workload.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <cctype>

#include "memory/npy.h"
#include "support/diagnostic.h"
#include "support/input_files.h"
#include "support/spelling.h"
#include "workload/raw_data.h"

namespace ptxemu::workload {
namespace {

constexpr std::size_t most_buffers = 10'000;
constexpr std::uint64_t most_buffer_bytes = std::uint64_t{16} << 30;

[[noreturn]] void fail(std::string message, std::string hint = {}) {
  throw support::Error(support::ErrorKind::invalid_data, std::move(message), std::move(hint));
}

bool is_buffer_name(std::string_view name) {
  return !name.empty() && std::ranges::all_of(name, [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; });
}

}  // namespace

void Workload::use_module(const support::Path& path) {
  module = path;
  inputs.push_back(path);
}

void Workload::add_buffer(Buffer buffer) {
  if (!is_buffer_name(buffer.name)) {
    fail(fmt::format("'{}' cannot name a buffer", buffer.name), "a name is letters, digits and _");
  }
  if (buffers.size() == most_buffers) fail(fmt::format("there are more than {} buffers", most_buffers));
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
  fail(fmt::format("there is no buffer '{}'", name), support::suggest(name, names, "buffers"));
}

memory::TypedArray Workload::read_array(const support::Path& path, std::optional<isa::Type> type) {
  inputs.push_back(path);
  const std::string file = support::read_input(path, memory::largest_array);
  const std::string extension = boost::to_lower_copy(path.extension().string());
  return support::at_line({}, path.string(), [&] {
    refuse_lfs_pointer(file);
    if (memory::is_npy(file) || extension == ".npy" || extension == ".npz") {
      memory::TypedArray array = memory::parse_npy(file, type);
      array.type_is_from_file = !type;
      return array;
    }
    refuse_formatted_numbers(file, extension, type);
    const auto bytes = std::as_bytes(std::span(file));
    return memory::TypedArray::of_bytes(type.value_or(isa::Type::b8), {bytes.begin(), bytes.end()});
  });
}

}  // namespace ptxemu::workload
