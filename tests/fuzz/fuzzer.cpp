// libFuzzer's entry points. The first argument is --TARGET, which libFuzzer ignores for its two dashes.
#include <fmt/core.h>

#include <cstdint>
#include <cstdlib>

#include "tests/fuzz/target.h"

namespace {

const ptxemu::fuzz::Target* chosen = nullptr;

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" int LLVMFuzzerInitialize(const int* count, char*** arguments) {
  for (const ptxemu::fuzz::Target* target : ptxemu::fuzz::targets) {
    if (*count > 1 && (*arguments)[1] == fmt::format("--{}", target->name)) chosen = target;
  }
  if (chosen != nullptr) return 0;
  fmt::print(stderr, "usage: fuzzer --TARGET [libFuzzer's flags] [FOLDER... | FILE...]\n");
  std::exit(2);
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  chosen->accepts({reinterpret_cast<const char*>(bytes), size});
  return 0;
}
// NOLINTEND(readability-identifier-naming)
