// Reading the files that a user names, which may be pipes.
#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <string>

#include "support/files.h"

namespace ptxemu::support {

inline constexpr const char* standard_input = "/dev/stdin";

// Whether the file can be read only once, as standard input or <(...) can.
bool is_stream(const Path& path);

// Throws Error, also if the host has no room for the file.
std::string read_input(const Path& path, std::uint64_t largest_size);

// Some jobs read an input twice. While one of these lives, a stream gives the same bytes each time.
class KeptStreams {
 public:
  KeptStreams();
  KeptStreams(const KeptStreams&) = delete;
  KeptStreams& operator=(const KeptStreams&) = delete;
  ~KeptStreams();

 private:
  friend std::string read_input(const Path& path, std::uint64_t largest_size);

  KeptStreams* outer_;
  std::mutex mutex_;
  std::map<Path, std::string> contents_;
};

}  // namespace ptxemu::support
