// Reads the few parts that we need of 64-bit ELF files, both cubins and host files. Every function throws
// support::Error for a damaged file.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace ptxemu::isa {

inline constexpr std::string_view elf_magic = "\177ELF";

struct ElfSection {
  std::string_view name;
  std::string_view bytes;
};

std::vector<ElfSection> sections_of(std::string_view elf);
// The bytes of the sections whose names start with `prefix`. Together they are no larger than the file.
std::vector<std::string_view> sections_starting(std::string_view elf, std::string_view prefix);
bool is_cubin(std::string_view elf);
// The sonames of the libraries that a host's file is linked with.
std::vector<std::string_view> needed_libraries(std::string_view elf);
// The size of the file that starts here, trusting its headers.
std::uint64_t elf_size_at(const char* start);

}  // namespace ptxemu::isa
