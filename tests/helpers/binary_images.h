// Fat binaries, cubins and the host's files, put together field by field.
#pragma once

#include <elf.h>
#include <fmt/core.h>
#include <lz4.h>
#include <zstd.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <string>
#include <utility>
#include <vector>

#include "isa/types.h"

namespace ptxemu::test::image {

// An entry's flags and kinds.
inline constexpr std::uint64_t lz4 = 0x2000;
inline constexpr std::uint64_t zstd = 0x8000;
inline constexpr std::uint64_t specific = 0x100000;
inline constexpr std::uint16_t ptx = 1;
inline constexpr std::uint16_t cubin = 2;

template <class T>
std::string bytes_of(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof(value)};
}

template <class T>
void put(std::string& bytes, std::size_t offset, T value) {
  std::memcpy(&bytes[offset], &value, sizeof(value));
}

inline std::string entry(std::uint16_t kind, std::uint32_t sm, const std::string& plain, std::uint64_t flags = 0) {
  std::string stored(2 * plain.size() + 64, '\0');
  if ((flags & zstd) != 0) {
    stored.resize(ZSTD_compress(stored.data(), stored.size(), plain.data(), plain.size(), 1));
  } else if ((flags & lz4) != 0) {
    stored.resize(LZ4_compress_default(plain.data(), stored.data(), static_cast<int>(plain.size()),
                                       static_cast<int>(stored.size())));
  } else {
    stored = plain;
  }
  std::string header(80, '\0');
  put(header, 0, kind);
  put<std::uint32_t>(header, 4, header.size());
  put<std::uint32_t>(header, 16, stored.size());
  stored.resize(isa::round_up(stored.size() + 1, 8));
  put<std::uint64_t>(header, 8, stored.size());
  put(header, 28, sm);
  put(header, 40, flags);
  put<std::uint64_t>(header, 56, plain.size());
  return header + stored;
}

// One entry that holds PTX for several targets, as `fatbinary --concat` writes it.
inline std::string concatenated(const std::vector<std::pair<std::uint32_t, std::string>>& texts,
                                const std::string& options) {
  std::string table;
  std::string plain;
  for (const auto& [sm, text] : texts) {
    std::string header = std::string(72, '\0') + options;
    header.resize(isa::round_up(header.size() + 1, 8));
    put(header, 0, ptx);
    put<std::uint32_t>(header, 4, plain.size());
    put<std::uint64_t>(header, 8, text.size());
    put<std::uint32_t>(header, 20, 64);
    put(header, 28, sm);
    put<std::uint32_t>(header, 64, 72);
    put<std::uint32_t>(header, 68, options.size());
    table += header;
    plain += text;
  }
  std::string whole = entry(0x100, 0, plain, zstd).replace(72, 8, table);
  put<std::uint32_t>(whole, 4, 72 + table.size());
  put<std::uint32_t>(whole, 64, texts.size());
  put<std::uint32_t>(whole, 68, 8 + table.size());
  return whole;
}

inline std::string fat_binary(const std::string& entries) {
  std::string header("\x50\xed\x55\xba\1\0\x10\0........", 16);
  put<std::uint64_t>(header, 8, entries.size());
  return header + entries;
}

inline std::string elf(std::uint16_t machine, std::vector<std::pair<std::string, std::string>> sections) {
  sections.emplace_back(".shstrtab", "");
  std::string file(sizeof(Elf64_Ehdr), '\0');
  std::string headers(sizeof(Elf64_Shdr), '\0');
  std::string& names = sections.back().second = std::string(1, '\0');
  for (const auto& [name, bytes] : sections) {
    const auto name_offset = static_cast<std::uint32_t>(names.size());
    names += name + '\0';
    headers += bytes_of(
        Elf64_Shdr{.sh_name = name_offset, .sh_type = SHT_PROGBITS, .sh_offset = file.size(), .sh_size = bytes.size()});
    file += bytes;
  }
  put(file, 0,
      Elf64_Ehdr{.e_ident = {0x7f, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB},
                 .e_machine = machine,
                 .e_shoff = file.size(),
                 .e_shnum = static_cast<std::uint16_t>(sections.size() + 1),
                 .e_shstrndx = static_cast<std::uint16_t>(sections.size())});
  return file + headers;
}

inline std::string cubin_with_lines(std::string text) {
  std::ranges::replace(text, '\n', '\0');
  return elf(EM_CUDA, {{".nv_debug_ptx_txt", text}});
}

inline std::string archive(const std::vector<std::string>& members) {
  std::string file = "!<arch>\n";
  for (const std::string& member : members) {
    file += fmt::format("{:48}{:<10}`\n{}{}", "x.o/", member.size(), member, member.size() % 2 == 0 ? "" : "\n");
  }
  return file;
}

}  // namespace ptxemu::test::image
