#include "harness/files.h"

#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <random>
#include <system_error>

#include "isa/diagnostic.h"

namespace ptxemu::harness {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void cannot(std::string_view verb, const Path& path, std::string_view reason) {
  throw isa::Error(isa::ErrorKind::io, fmt::format("cannot {} '{}': {}", verb, path.string(), reason));
}

std::string last_error() { return std::generic_category().message(errno); }

}  // namespace

std::string read_file(const Path& path, std::uint64_t largest_size) {
  // Standard input may be a socket, which cannot be opened by name.
  const std::unique_ptr<std::FILE, CloseFile> file(path == "/dev/stdin" ? fdopen(dup(STDIN_FILENO), "rb")
                                                                        : std::fopen(path.c_str(), "rb"));
  if (!file) cannot("read", path, last_error());
  const auto require_within_limit = [&](std::uint64_t size) {
    if (size > largest_size) cannot("read", path, fmt::format("it exceeds the limit of {} MiB", largest_size >> 20));
  };

  std::string text;
  std::error_code unsized;
  if (const std::uint64_t size = fs::file_size(path, unsized); !unsized) {
    require_within_limit(size);
    text.reserve(size);
  }
  std::array<char, 1 << 16> chunk;
  while (const std::size_t size = std::fread(chunk.data(), 1, chunk.size(), file.get())) {
    require_within_limit(text.size() + size);
    text.append(chunk.data(), size);
  }
  if (std::ferror(file.get()) != 0) cannot("read", path, last_error());
  return text;
}

void make_directory(const Path& path) {
  std::error_code error;
  fs::create_directories(path, error);
  if (error) cannot("create the directory", path, error.message());
}

void refuse_to_overwrite(const Path& output, std::span<const Path> inputs) {
  for (const Path& input : inputs) {
    if (std::error_code absent; fs::equivalent(output, input, absent)) {
      throw isa::Error(isa::ErrorKind::usage,
                       fmt::format("writing '{}' would overwrite the input '{}'", output.string(), input.string()),
                       "choose another place for the output");
    }
  }
}

OutputFile::OutputFile(Path path, std::span<const Path> inputs) : path_(std::move(path)) {
  refuse_to_overwrite(path_, inputs);
  std::error_code error;
  if (const fs::file_status status = fs::status(path_, error); fs::exists(status) && !fs::is_regular_file(status)) {
    file_.reset(std::fopen(path_.c_str(), "wb"));
  } else {
    destination_ = fs::weakly_canonical(path_, error);
    if (error) cannot("write", path_, error.message());
    draft_ = destination_.parent_path() / fmt::format("ptxemu-{:08x}.partial", std::random_device{}());
    file_.reset(std::fopen(draft_.c_str(), "wbx"));
  }
  if (!file_) fail();
}

OutputFile::~OutputFile() {
  std::error_code ignored;
  if (!draft_.empty()) fs::remove(draft_, ignored);
}

void OutputFile::write(std::string_view bytes) {
  if (!bytes.empty() && std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) != bytes.size()) fail();
}

void OutputFile::rewrite_start(std::string_view bytes) {
  if (std::fseek(file_.get(), 0, SEEK_SET) != 0) fail();
  write(bytes);
}

void OutputFile::close() {
  if (file_ && std::fclose(file_.release()) != 0) fail();
}

void OutputFile::commit() {
  close();
  if (!draft_.empty() && std::rename(draft_.c_str(), destination_.c_str()) != 0) fail();
  draft_.clear();
}

void OutputFile::fail() const { cannot("write", path_, last_error()); }

}  // namespace ptxemu::harness
