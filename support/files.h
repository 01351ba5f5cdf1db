// Reading files, and writing them so that a failure never leaves half a file or destroys an input.
#pragma once

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace ptxemu::support {

using Path = std::filesystem::path;

// Everything here throws Error.

std::string read_file(const Path& path, std::uint64_t largest_size);
void make_directory(const Path& path);
// Throws if the output is the same file as an input, by any name or link.
void refuse_to_overwrite(const Path& output, std::span<const Path> inputs);
// Removes the unfinished files that a killed process's OutputFiles have left in a directory.
void remove_drafts(const Path& directory, std::int64_t process_id);

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};

// The outputs that users name.
enum class FileKind : std::uint8_t { ptx, cubin, launch_file, junit_report, profile, trace, trace_description };

// A file that appears, or replaces an older one, only at commit(). A device or a pipe is written directly.
class OutputFile {
 public:
  // If `kind` is given, it replaces only a file of that kind.
  OutputFile(Path path, std::span<const Path> inputs, std::optional<FileKind> kind = {});
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(std::string_view bytes);
  // Replaces the first bytes. Nothing more can be written after it.
  void rewrite_start(std::string_view bytes);
  // Finishes writing, but does not yet make the file appear.
  void close();
  void commit();
  // If the disk is full or the job is interrupted, none of them appears. Otherwise they do, in this order.
  static void commit_together(std::span<OutputFile* const> files);

  bool is_regular() const { return !destination_.empty(); }

 private:
  void open_draft(std::filesystem::file_status earlier);
  [[noreturn]] void fail() const;

  Path path_;
  Path destination_;  // `path_` with its links followed
  Path draft_;        // empty if there is none
  std::unique_ptr<std::FILE, CloseFile> file_;
};

}  // namespace ptxemu::support
