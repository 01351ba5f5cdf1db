// Which stream a null handle means. The _ptsz and _ptds calls of both libraries differ from the plain ones only in
// this.
#pragma once

// Defined by the driver. Sets it for the calling thread, and returns what it was.
extern "C" [[gnu::visibility("default")]] bool ptxemu_default_to_per_thread_stream(bool per_thread);

namespace ptxemu::cuda {

class PerThreadDefaultStream {
 public:
  PerThreadDefaultStream() = default;
  PerThreadDefaultStream(const PerThreadDefaultStream&) = delete;
  ~PerThreadDefaultStream() { ptxemu_default_to_per_thread_stream(before_); }

 private:
  bool before_ = ptxemu_default_to_per_thread_stream(true);
};

inline bool defaults_to_per_thread_stream() {
  const bool per_thread = ptxemu_default_to_per_thread_stream(false);
  ptxemu_default_to_per_thread_stream(per_thread);
  return per_thread;
}

}  // namespace ptxemu::cuda
