// A library with more static thread-local storage than the loader keeps to spare, as jemalloc has.
#include <array>

extern "C" [[gnu::visibility("default")]] char* thread_local_array() {
  [[gnu::tls_model("initial-exec")]] thread_local std::array<char, 4096> bytes;
  return bytes.data();
}
