#include "support/files.h"

#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <random>
#include <system_error>
#include <utility>

#include "support/diagnostic.h"
#include "support/file_kinds.h"
#include "support/progress.h"
#include "support/temporary_paths.h"

namespace ptxemu::support {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void cannot(std::string_view verb, const Path& path, std::string_view reason) {
  throw Error(ErrorKind::io, fmt::format("cannot {} '{}': {}", verb, path.string(), reason));
}

std::string last_error() { return std::generic_category().message(errno); }

constexpr std::string_view draft_extension = ".partial";

std::string draft_prefix(std::int64_t process_id) { return fmt::format("ptxemu-{}-", process_id); }

void take_if_terminal(std::FILE* file) {
  if (isatty(fileno(file)) != 0) take_terminal();
}

// A user who writes `-o /dev/stdout >> log` means to append to the log, so it must not be replaced.
void refuse_to_replace_log(const Path& path) {
  std::error_code absent;
  for (const char* stream : {"/dev/stdout", "/dev/stderr"}) {
    if (fs::equivalent(path, stream, absent) && !fs::is_empty(path, absent)) {
      cannot("write", path, "this command's messages go to the same file, and what it holds would be lost");
    }
  }
}

}  // namespace

std::string read_file(const Path& path, std::uint64_t largest_size) {
  // Standard input may be a socket, which cannot be opened by name.
  const std::unique_ptr<std::FILE, CloseFile> file(path == "/dev/stdin" ? fdopen(dup(STDIN_FILENO), "rb")
                                                                        : std::fopen(path.c_str(), "rb"));
  if (!file) cannot("read", path, last_error());
  take_if_terminal(file.get());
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
      throw Error(ErrorKind::usage,
                  fmt::format("writing '{}' would overwrite the input '{}'", output.string(), input.string()),
                  "choose another place for the output");
    }
  }
}

void remove_drafts(const Path& directory, std::int64_t process_id) {
  std::error_code ignored;
  for (const Path& file : fs::directory_iterator(directory, ignored)) {
    if (file.extension() == draft_extension && file.filename().string().starts_with(draft_prefix(process_id))) {
      fs::remove(file, ignored);
    }
  }
}

OutputFile::OutputFile(Path path, std::span<const Path> inputs, std::optional<FileKind> kind) : path_(std::move(path)) {
  refuse_to_overwrite(path_, inputs);
  std::error_code absent;
  const fs::file_status earlier = fs::status(path_, absent);
  if (fs::exists(earlier) && !fs::is_regular_file(earlier)) {
    file_.reset(std::fopen(path_.c_str(), "wb"));
    if (!file_) fail();
    take_if_terminal(file_.get());
  } else {
    refuse_to_replace_log(path_);
    if (kind) refuse_other_kind(path_, *kind);
    open_draft(earlier);
  }
}

// A rename ignores the permissions of the file that it replaces, so they are checked and copied here.
void OutputFile::open_draft(fs::file_status earlier) {
  if (fs::exists(earlier) && access(path_.c_str(), W_OK) != 0) fail();
  std::error_code error;
  destination_ = fs::weakly_canonical(path_, error);
  if (error) cannot("write", path_, error.message());
  draft_ = destination_.parent_path() /
           fmt::format("{}{:08x}{}", draft_prefix(getpid()), std::random_device{}(), draft_extension);
  TemporaryPaths temporary;
  file_.reset(std::fopen(draft_.c_str(), "wbxe"));
  if (!file_) fail();
  temporary.add(draft_);
  if (fs::exists(earlier)) fs::permissions(draft_, earlier.permissions() & fs::perms::all, error);
}

OutputFile::~OutputFile() {
  if (!draft_.empty()) TemporaryPaths().remove(draft_);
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

void OutputFile::commit() { commit_together(std::array{this}); }

void OutputFile::commit_together(std::span<OutputFile* const> files) {
  for (OutputFile* file : files) file->close();
  TemporaryPaths temporary;
  for (OutputFile* file : files) {
    if (file->draft_.empty()) continue;
    if (std::rename(file->draft_.c_str(), file->destination_.c_str()) != 0) file->fail();
    temporary.forget(std::exchange(file->draft_, {}));
  }
}

void OutputFile::fail() const { cannot("write", path_, last_error()); }

}  // namespace ptxemu::support
