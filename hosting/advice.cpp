#include "hosting/advice.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "isa/containers/linked_runtime.h"
#include "support/diagnostic.h"
#include "support/mapped_file.h"

namespace ptxemu::hosting {
namespace {

constexpr auto closed_libraries =
    std::to_array<std::string_view>({"libcudnn", "libcufft", "libcufile", "libcurand", "libcusolver", "libcusparse",
                                     "libcutensor", "libnccl", "libnpp", "libnvjpeg", "libnvshmem"});

bool is_closed_library(std::string_view name) {
  return std::ranges::any_of(closed_libraries, [&](std::string_view stem) { return name.starts_with(stem); });
}

isa::LinkedRuntime::State state_of_runtime_in(const support::Path& file) try {
  return isa::runtime_in(support::MappedFile(file.c_str()).bytes()).state;
} catch (const support::Error&) {
  return isa::LinkedRuntime::State::absent;
}

}  // namespace

bool needs_private_tables(const support::Path& file) {
  using enum isa::LinkedRuntime::State;
  const isa::LinkedRuntime::State state = state_of_runtime_in(file);
  return is_closed_library(file.filename().string()) || state == stripped || state == other_version;
}

support::Diagnostic explain_foreign_runtime(const support::Path& file) {
  const auto explain = [&](std::string_view what, std::string hint) {
    return support::Diagnostic{support::ErrorKind::unsupported, fmt::format("{} {}", file.string(), what),
                               std::move(hint)};
  };
  if (is_closed_library(file.filename().string()))
    return explain("does not run on ptxemu", "it calls parts of the driver that are not public");
  switch (state_of_runtime_in(file)) {
    case isa::LinkedRuntime::State::absent:
      return explain("calls parts of the driver that are not public", "ptxemu has only the documented calls");
    case isa::LinkedRuntime::State::other_version:
      return explain("has another CUDA runtime than version 13, which ptxemu does not replace",
                     "rebuild the program with CUDA 13, or install its packages for CUDA 13");
    case isa::LinkedRuntime::State::stripped:
      return explain(
          "has the CUDA runtime linked statically and is stripped, so ptxemu cannot redirect its calls",
          "keep its symbols, or link it with nvcc -cudart shared or cmake -DCMAKE_CUDA_RUNTIME_LIBRARY=Shared");
    case isa::LinkedRuntime::State::found: break;
  }
  return explain(
      "has a CUDA runtime of its own, whose calls were not redirected",
      "that needs x86-64, and the LD_AUDIT and LD_PRELOAD that exec sets; or link it with nvcc -cudart shared");
}

}  // namespace ptxemu::hosting
