#include "isa/containers/elf.h"

#include <elf.h>

#include <algorithm>

#include "isa/containers/bytes.h"
#include "support/diagnostic.h"

namespace ptxemu::isa {
namespace {

Elf64_Ehdr header_of(std::string_view elf) {
  const auto header = read_at<Elf64_Ehdr>(elf, 0);
  if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_ident[EI_DATA] != ELFDATA2LSB) {
    throw support::Error(support::ErrorKind::unsupported, "only 64-bit little-endian ELF files are supported");
  }
  return header;
}

std::vector<Elf64_Shdr> section_headers(std::string_view elf) {
  const Elf64_Ehdr header = header_of(elf);
  if (header.e_shoff == 0) return {};
  // The first section's header holds the numbers that are too large for the file's.
  const std::uint64_t count = header.e_shnum != 0 ? header.e_shnum : read_at<Elf64_Shdr>(elf, header.e_shoff).sh_size;
  std::vector<Elf64_Shdr> sections;
  for (std::uint64_t i = 0; i < count; ++i) {
    sections.push_back(read_at<Elf64_Shdr>(elf, header.e_shoff + i * sizeof(Elf64_Shdr)));
  }
  return sections;
}

// A relocatable cubin's variables have sizes but no bytes, under types of NVIDIA's own. The first of those is for
// .nv.info.
bool has_bytes(const Elf64_Shdr& section) {
  return section.sh_type != SHT_NULL && section.sh_type != SHT_NOBITS && section.sh_type <= SHT_LOPROC;
}

std::string_view bytes_in(std::string_view elf, const Elf64_Shdr& section) {
  return has_bytes(section) ? part_of(elf, section.sh_offset, section.sh_size) : std::string_view{};
}

class StringTable {
 public:
  StringTable(std::string_view table, std::string_view elf) : table_(table), left_(most_sharing * elf.size()) {}

  std::string_view at(std::uint64_t offset) {
    const std::size_t end = table_.find('\0', offset);
    if (end == std::string_view::npos) reject_damaged("a name lies outside its table");
    if (end - offset > left_) reject_damaged("its names overlap");
    left_ -= end - offset;
    return table_.substr(offset, end - offset);
  }

 private:
  // A linker lets a few names share a suffix. Without a limit on that, reading them could take quadratic time.
  static constexpr std::uint64_t most_sharing = 16;

  std::string_view table_;
  std::uint64_t left_;
};

std::vector<ElfSymbol> symbols_in(std::string_view elf, std::string_view table_name, std::string_view names) {
  const std::vector<ElfSection> sections = sections_of(elf);
  const std::string_view entries = section_named(sections, table_name).bytes;
  StringTable table(section_named(sections, names).bytes, elf);
  std::vector<ElfSymbol> symbols;
  for (std::uint64_t offset = 0; offset < entries.size(); offset += sizeof(Elf64_Sym)) {
    const auto entry = read_at<Elf64_Sym>(entries, offset);
    symbols.push_back({.name = table.at(entry.st_name),
                       .section = entry.st_shndx,
                       .value = entry.st_value,
                       .size = entry.st_size,
                       .is_function = ELF64_ST_TYPE(entry.st_info) == STT_FUNC,
                       .is_object = ELF64_ST_TYPE(entry.st_info) == STT_OBJECT,
                       .is_local = ELF64_ST_BIND(entry.st_info) == STB_LOCAL,
                       .other = entry.st_other});
  }
  return symbols;
}

}  // namespace

std::vector<ElfSection> sections_of(std::string_view elf) {
  const std::vector<Elf64_Shdr> headers = section_headers(elf);
  if (headers.empty()) return {};
  const std::uint16_t index = header_of(elf).e_shstrndx;
  const std::uint32_t names = index == SHN_XINDEX ? headers.front().sh_link : index;
  if (names >= headers.size()) reject_damaged("its sections have no names");
  std::vector<ElfSection> sections;
  sections.reserve(headers.size());
  StringTable table(bytes_in(elf, headers[names]), elf);
  for (const Elf64_Shdr& header : headers)
    sections.push_back(
        {table.at(header.sh_name), bytes_in(elf, header), header.sh_size, header.sh_addralign, header.sh_addr});
  return sections;
}

std::vector<std::string_view> sections_starting(std::string_view elf, std::string_view prefix) {
  std::vector<std::string_view> found;
  std::uint64_t size = 0;
  for (const ElfSection& section : sections_of(elf)) {
    if (!section.name.starts_with(prefix)) continue;
    size += section.bytes.size();
    if (size > elf.size()) reject_damaged("its sections overlap");
    found.push_back(section.bytes);
  }
  return found;
}

ElfSection section_named(const std::vector<ElfSection>& sections, std::string_view name) {
  const auto found = std::ranges::find(sections, name, &ElfSection::name);
  return found == sections.end() ? ElfSection{} : *found;
}

std::vector<ElfSymbol> symbols_of(std::string_view elf) { return symbols_in(elf, ".symtab", ".strtab"); }
std::vector<ElfSymbol> dynamic_symbols_of(std::string_view elf) { return symbols_in(elf, ".dynsym", ".dynstr"); }

std::vector<std::uint64_t> function_starts(std::string_view elf) {
  // Every linker writes this form: a pointer, a count, and pairs of offsets from the section's start.
  constexpr std::string_view encodings = "\x01\x1b\x03\x3b";
  const ElfSection table = section_named(sections_of(elf), ".eh_frame_hdr");
  if (!table.bytes.starts_with(encodings)) return {};
  const std::string_view pairs = part_of(table.bytes, 12, std::uint64_t{8} * read_at<std::uint32_t>(table.bytes, 8));
  std::vector<std::uint64_t> starts;
  for (std::size_t at = 0; at < pairs.size(); at += 8)
    starts.push_back(table.address + read_at<std::int32_t>(pairs, at));
  if (!std::ranges::is_sorted(starts)) reject_damaged("its table for unwinding is out of order");
  return starts;
}

std::vector<ElfRelocation> relocations_of(std::string_view elf) {
  std::vector<ElfRelocation> relocations;
  for (const Elf64_Shdr& section : section_headers(elf)) {
    if (section.sh_type != SHT_REL && section.sh_type != SHT_RELA) continue;
    const bool has_addends = section.sh_type == SHT_RELA;
    const std::string_view entries = bytes_in(elf, section);
    for (std::uint64_t at = 0; at < entries.size(); at += has_addends ? sizeof(Elf64_Rela) : sizeof(Elf64_Rel)) {
      if (relocations.size() > elf.size() / sizeof(Elf64_Rel)) reject_damaged("its sections overlap");
      const auto entry = read_at<Elf64_Rel>(entries, at);
      relocations.push_back(
          {.section = section.sh_info,
           .offset = entry.r_offset,
           .type = static_cast<std::uint32_t>(ELF64_R_TYPE(entry.r_info)),
           .symbol = static_cast<std::uint32_t>(ELF64_R_SYM(entry.r_info)),
           .addend = has_addends ? std::optional(read_at<Elf64_Rela>(entries, at).r_addend) : std::nullopt});
    }
  }
  return relocations;
}

bool is_cubin(std::string_view elf) { return header_of(elf).e_machine == EM_CUDA; }

std::uint32_t target_of_cubin(std::string_view elf) {
  constexpr int newer_abi = 0x41;
  const Elf64_Ehdr header = header_of(elf);
  return header.e_flags >> (header.e_ident[EI_OSABI] == newer_abi ? 8 : 0) & 0xff;
}

std::uint64_t elf_size_at(const char* start) {
  const Elf64_Ehdr header = header_of({start, sizeof(Elf64_Ehdr)});
  std::uint64_t size = std::max({sizeof(Elf64_Ehdr), header.e_shoff + header.e_shnum * sizeof(Elf64_Shdr),
                                 header.e_phoff + header.e_phnum * sizeof(Elf64_Phdr)});
  for (const Elf64_Shdr& section : section_headers({start, size})) {
    if (has_bytes(section)) size = std::max(size, section.sh_offset + section.sh_size);
  }
  return size;
}

}  // namespace ptxemu::isa
