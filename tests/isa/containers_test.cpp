// Finding PTX in fat binaries, cubins and the host's files. The images are put together here, field by field.
#include <elf.h>
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <lz4.h>
#include <zstd.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "isa/containers/images.h"
#include "tests/support/refusal.h"

namespace ptxemu::isa {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr std::uint64_t lz4 = 0x2000;
constexpr std::uint64_t zstd = 0x8000;
constexpr std::uint64_t specific = 0x100000;
constexpr std::uint16_t ptx = 1;
constexpr std::uint16_t cubin = 2;

std::string text_with(std::string_view kernel) {
  return fmt::format(".version 8.0\n.target sm_75\n.address_size 64\n.visible .entry {}() {{ ret; }}\n", kernel);
}

template <class T>
void put(std::string& bytes, std::size_t offset, T value) {
  std::memcpy(&bytes[offset], &value, sizeof(value));
}

std::string entry(std::uint16_t kind, std::uint32_t sm, const std::string& plain, std::uint64_t flags = 0) {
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
  stored.resize(round_up(stored.size() + 1, 8));
  put<std::uint64_t>(header, 8, stored.size());
  put(header, 28, sm);
  put(header, 40, flags);
  put<std::uint64_t>(header, 56, plain.size());
  return header + stored;
}

std::string fat_binary(const std::string& entries) {
  std::string header("\x50\xed\x55\xba\1\0\x10\0........", 16);
  put<std::uint64_t>(header, 8, entries.size());
  return header + entries;
}

std::string elf(std::uint16_t machine, std::vector<std::pair<std::string, std::string>> sections) {
  sections.emplace_back(".shstrtab", "");
  std::string file(sizeof(Elf64_Ehdr), '\0');
  std::string headers(sizeof(Elf64_Shdr), '\0');
  std::string& names = sections.back().second = std::string(1, '\0');
  for (const auto& [name, bytes] : sections) {
    const auto name_offset = static_cast<std::uint32_t>(names.size());
    names += name + '\0';
    headers.append(sizeof(Elf64_Shdr), '\0');
    put(headers, headers.size() - sizeof(Elf64_Shdr),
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

std::string cubin_with_lines(std::string text) {
  std::ranges::replace(text, '\n', '\0');
  return elf(EM_CUDA, {{".nv_debug_ptx_txt", text}});
}

std::vector<std::string> kernels_in(std::string_view image, std::uint32_t sm = 80) {
  std::vector<std::string> names;
  for (const Function& function : load_images("app", {&image, 1}, sm, SecondDefinition::rename).functions) {
    names.push_back(function.name);
  }
  return names;
}

TEST(FatBinary, GivesItsPtxHoweverThatIsCompressed) {
  for (const std::uint64_t flags : {std::uint64_t{0}, lz4, zstd}) {
    EXPECT_THAT(kernels_in(fat_binary(entry(ptx, 80, text_with("k") + '\0', flags))), ElementsAre("k")) << flags;
  }
}

TEST(FatBinary, GivesTheNewestPtxThatTheGpuRunsOrElseTheOldest) {
  const std::string image = fat_binary(entry(ptx, 90, text_with("for_90")) + entry(ptx, 75, text_with("for_75")) +
                                       entry(ptx, 90, text_with("for_90a"), specific) + entry(cubin, 80, "code"));
  EXPECT_THAT(kernels_in(image, 70), ElementsAre("for_75"));
  EXPECT_THAT(kernels_in(image, 86), ElementsAre("for_75"));
  EXPECT_THAT(kernels_in(image, 90), ElementsAre("for_90a"));
  EXPECT_THAT(kernels_in(image, 100), ElementsAre("for_90"));
}

TEST(FatBinary, DecompressesOnlyTheEntryThatIsChosen) {
  std::string broken = entry(ptx, 90, text_with("newer"), zstd);
  broken.replace(80, 8, "garbage!");
  const std::string image = fat_binary(broken + entry(ptx, 80, text_with("k"), zstd));
  EXPECT_THAT(kernels_in(image, 80), ElementsAre("k"));
  EXPECT_THAT(test::refusal_of([&] { kernels_in(image, 90); }).message, HasSubstr("damaged"));
}

TEST(FatBinary, WithoutPtxNamesTheFlagToRebuildWith) {
  const std::string image = fat_binary(entry(cubin, 86, elf(EM_CUDA, {})));
  EXPECT_THROW(kernels_in(image), NoPtxError);
  EXPECT_THAT(test::refusal_of([&] { kernels_in(image, 86); }).hint, HasSubstr("arch=compute_86,code=compute_86"));
}

TEST(Cubin, BuiltWithLineInformationGivesItsPtxAloneOrInAFatBinary) {
  EXPECT_THAT(kernels_in(cubin_with_lines(text_with("k"))), ElementsAre("k"));
  EXPECT_THAT(kernels_in(fat_binary(entry(cubin, 80, cubin_with_lines(text_with("k")), zstd))), ElementsAre("k"));
}

const std::string executable =
    elf(EM_X86_64, {{".nv_fatbin", fat_binary("") + fat_binary(entry(ptx, 80, text_with("a"), lz4)) +
                                       std::string(8, '\0') + fat_binary(entry(ptx, 80, text_with("a"), zstd))},
                    {"__nv_relfatbin", fat_binary(entry(ptx, 80, text_with("b")))}});

TEST(HostFile, GivesTheKernelsOfAllItsSourceFiles) {
  EXPECT_THAT(kernels_in(executable), ElementsAre("a", "a$part2", "b"));
}

TEST(HostFile, MayBeAnArchiveOfObjects) {
  std::string archive = "!<arch>\n";
  for (const std::string& member : {std::string("odd"), executable}) {
    archive += fmt::format("{:48}{:<10}`\n{}{}", "x.o/", member.size(), member, member.size() % 2 == 0 ? "" : "\n");
  }
  EXPECT_EQ(kernels_in(archive).size(), 3U);
}

TEST(Image, ThatIsCutShortOrHasAByteChangedIsReadOrRefused) {
  std::size_t refused = 0;
  const auto attempt = [&](const std::string& image) {
    try {
      kernels_in(image);
    } catch (const Error&) {
      ++refused;
    }
  };
  for (std::size_t at = 0; at < executable.size(); ++at) attempt(executable.substr(0, at));
  EXPECT_EQ(refused, executable.size());
  for (std::size_t at = 0; at < executable.size(); ++at) attempt(std::string(executable).replace(at, 1, "\xff"));
  EXPECT_GT(refused, executable.size());
}

TEST(Image, BehindAPointerHasItsSizeFoundOut) {
  for (const std::string& image : {text_with("k"), fat_binary(entry(ptx, 80, "text")), cubin_with_lines("text")}) {
    EXPECT_THAT(images_at((image + '\0' + "and more").c_str()), ElementsAre(image));
  }
}

TEST(Image, BehindAWrapperOfRelocatableCodeIsOneForEachObjectFile) {
  const std::string linked = fat_binary("");
  const std::string first = fat_binary(entry(ptx, 80, "a"));
  const std::string second = fat_binary(entry(ptx, 80, "b"));
  const std::array<const char*, 3> objects{first.data(), second.data(), nullptr};
  struct {
    int magic;
    int version;
    const void* data;
    const void* extra;
  } wrapper{0x466243b1, 1, linked.data(), objects.data()};
  EXPECT_THAT(images_at(&wrapper), ElementsAre(linked));
  wrapper.version = 2;
  EXPECT_THAT(images_at(&wrapper), ElementsAre(first, second));
}

}  // namespace
}  // namespace ptxemu::isa
