// A stripped file that has a CUDA runtime, as far as one is recognised by.
#pragma once

#include "tests/helpers/binary_images.h"

namespace ptxemu::test::image {

inline constexpr std::uint32_t function_size = 16;

// Function N starts at N * function_size, and loads the Nth name. All sections have the address 0.
inline std::string file_with_functions(const std::vector<std::string>& names, std::uint32_t version) {
  std::string code;
  std::string constants = std::string("cudaErrorInsufficientDriver") + '\0';
  std::string table = std::string("\x01\x1b\x03\x3b....") + bytes_of(static_cast<std::uint32_t>(names.size()));
  for (const std::string& name : names) {
    table += bytes_of(static_cast<std::uint64_t>(code.size()));
    const std::string load = "\x48\x8d\x05" + bytes_of(static_cast<std::uint32_t>(constants.size() - code.size() - 7));
    code += load + std::string(function_size - load.size(), '\x90');
    constants += name + '\0';
  }
  return elf(EM_X86_64, {{".dynstr", std::string("mkfifo\0", 7)},
                         {".text", code + "\xc7\x07" + bytes_of(version)},
                         {".rodata", constants},
                         {".eh_frame_hdr", table}});
}

inline std::vector<std::string> names_of_calls() {
  std::vector<std::string> names(300);
  for (std::size_t i = 0; i < names.size(); ++i) names[i] = fmt::format("cudaC{}", i);
  return names;
}

}  // namespace ptxemu::test::image
