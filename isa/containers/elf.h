// Reads the few parts that we need of 64-bit ELF files, both cubins and host files. Every function throws
// support::Error for a damaged file.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace ptxemu::isa {

inline constexpr std::string_view elf_magic = "\177ELF";

struct ElfSection {
  std::string_view name;
  std::string_view bytes;
  // A section that starts as zeros has a size, but no bytes.
  std::uint64_t size = 0;
  std::uint64_t alignment = 0;
  std::uint64_t address = 0;
};

struct ElfSymbol {
  std::string_view name;
  std::uint32_t section = 0;  // 0 if it is undefined
  std::uint64_t value = 0;
  std::uint64_t size = 0;
  bool is_function = false;
  bool is_object = false;
  bool is_local = false;
  std::uint8_t other = 0;
};

struct ElfRelocation {
  std::uint32_t section = 0;  // the one that it changes
  std::uint64_t offset = 0;
  std::uint32_t type = 0;
  std::uint32_t symbol = 0;
  // If there is none, it is what the section holds there.
  std::optional<std::int64_t> addend;
};

std::vector<ElfSection> sections_of(std::string_view elf);
// It is empty if there is none.
ElfSection section_named(const std::vector<ElfSection>& sections, std::string_view name);
// The bytes of the sections whose names start with `prefix`. Together they are no larger than the file.
std::vector<std::string_view> sections_starting(std::string_view elf, std::string_view prefix);
std::vector<ElfSymbol> symbols_of(std::string_view elf);
// Those that the loader sees, which stripping leaves.
std::vector<ElfSymbol> dynamic_symbols_of(std::string_view elf);
// The addresses of a host file's functions in ascending order, from its table for unwinding.
std::vector<std::uint64_t> function_starts(std::string_view elf);
std::vector<ElfRelocation> relocations_of(std::string_view elf);

bool is_cubin(std::string_view elf);
// 90 for sm_90 and sm_90a.
std::uint32_t target_of_cubin(std::string_view elf);
// The size of the file that starts here, trusting its headers.
std::uint64_t elf_size_at(const char* start);

}  // namespace ptxemu::isa
