#include "support/input_files.h"

#include <fmt/core.h>

#include <system_error>
#include <utility>

#include "support/host_memory.h"

namespace ptxemu::support {
namespace {

namespace fs = std::filesystem;

KeptStreams* innermost = nullptr;

}  // namespace

bool is_stream(const Path& path) {
  std::error_code absent;
  return path == standard_input || fs::is_other(path, absent);
}

std::string read_input(const Path& path, std::uint64_t largest_size) {
  if (innermost != nullptr && is_stream(path)) {
    const std::scoped_lock lock(innermost->mutex_);
    std::map<Path, std::string>& kept = innermost->contents_;
    if (!kept.contains(path)) kept.emplace(path, read_file(path, largest_size));
    return kept.at(path);
  }
  std::error_code unsized;
  if (const std::uint64_t size = fs::file_size(path, unsized); !unsized && size <= largest_size) {
    // Twice the size leaves room for what is parsed from the bytes.
    require_host_memory(2 * size, fmt::format("reading '{}'", path.string()));
  }
  return read_file(path, largest_size);
}

KeptStreams::KeptStreams() : outer_(std::exchange(innermost, this)) {}
KeptStreams::~KeptStreams() { innermost = outer_; }

}  // namespace ptxemu::support
