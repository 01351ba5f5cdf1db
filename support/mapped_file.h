// A file's bytes, of which only those that are looked at are read. The loader's auditor uses it, so it needs no
// library.
#pragma once

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <string>
#include <string_view>

#include "support/diagnostic.h"

namespace ptxemu::support {

class MappedFile {
 public:
  // Throws Error.
  explicit MappedFile(const char* path) {
    const int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    size_ = lseek(file, 0, SEEK_END);
    start_ = mmap(nullptr, size_, PROT_READ, MAP_PRIVATE, file, 0);
    close(file);
    if (start_ == MAP_FAILED) throw Error(ErrorKind::io, "cannot read '" + std::string(path) + "'");
  }
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile() { munmap(start_, size_); }

  std::string_view bytes() const { return {static_cast<const char*>(start_), size_}; }

 private:
  void* start_;
  std::size_t size_;
};

}  // namespace ptxemu::support
