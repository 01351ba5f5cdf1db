// Reading files, and writing them so that nothing is lost.
#pragma once

#include <cstdio>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace ptxemu::harness {

using Path = std::filesystem::path;

// Everything here throws isa::Error.

std::string read_file(const Path& path, std::uint64_t largest_size);
void make_directory(const Path& path);
void refuse_to_overwrite(const Path& output, std::span<const Path> inputs);

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};

// A file that appears, or replaces an older one, only at commit(). A device or a pipe is written directly.
class OutputFile {
 public:
  OutputFile(Path path, std::span<const Path> inputs);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(std::string_view bytes);
  // Replaces the first bytes. Nothing more can be written after it.
  void rewrite_start(std::string_view bytes);
  // Finds out whether all was written, so that several files can appear together. commit() does so otherwise.
  void close();
  void commit();

  bool is_regular() const { return !destination_.empty(); }

 private:
  [[noreturn]] void fail() const;

  Path path_;
  Path destination_;  // `path_` with its links followed
  Path draft_;        // empty if there is none
  std::unique_ptr<std::FILE, CloseFile> file_;
};

}  // namespace ptxemu::harness
