#include "hosting/advice.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "isa/containers/elf.h"
#include "isa/containers/images.h"
#include "support/diagnostic.h"
#include "workload/modules.h"

namespace ptxemu::hosting {
namespace {

constexpr std::uint64_t largest_program = 1 << 30;
constexpr auto machine_code_libraries = std::to_array<std::string_view>(
    {"libcublas", "libcudnn", "libcufft", "libcurand", "libcusolver", "libcusparse", "libnccl", "libnpp"});

support::Warnings advice_on_elf(const std::string& name, std::string_view elf, const support::Path& libraries) {
  support::Warnings advice;
  const auto advise = [&](std::string_view what, std::string hint) {
    advice.push_back({support::ErrorKind::unsupported, fmt::format("{} {}", name, what), std::move(hint)});
  };
  for (const std::string_view library : isa::needed_libraries(elf)) {
    if (library.starts_with("libcudart.so")) {
      if (std::filesystem::exists(libraries / library)) continue;
      advise(fmt::format("needs {}, which ptxemu does not replace", library), "rebuild it with CUDA 13");
    } else if (std::ranges::any_of(machine_code_libraries, [&](auto stem) { return library.starts_with(stem); })) {
      advise(fmt::format("uses {}, which does not run on ptxemu", library),
             "it calls parts of the driver that are not public");
    }
  }
  return advice;
}

}  // namespace

support::Diagnostic explain_foreign_runtime(const support::Path& file) {
  if (file.filename().string().starts_with("libcudart.so")) {
    return {support::ErrorKind::unsupported,
            fmt::format("the program's CUDA calls went to {}, which ptxemu does not replace", file.string()),
            "rebuild it with CUDA 13"};
  }
  return {support::ErrorKind::unsupported,
          fmt::format("{} has the CUDA runtime linked statically, where ptxemu cannot replace it", file.string()),
          "rebuild it with nvcc -cudart shared, or with NVCC_APPEND_FLAGS='-cudart shared' in the environment, or with "
          "cmake -DCMAKE_CUDA_RUNTIME_LIBRARY=Shared"};
}

support::Warnings advice_on(const support::Path& program, const support::Path& libraries) {
  try {
    const std::string image = support::read_file(program, largest_program);
    return image.starts_with(isa::elf_magic) ? advice_on_elf(program.string(), image, libraries) : support::Warnings{};
  } catch (const support::Error&) {
    // A program need not be readable to run, nor still be there.
    return {};
  }
}

}  // namespace ptxemu::hosting
