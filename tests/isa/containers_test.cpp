// Finding PTX in fat binaries, cubins and the host's files.
#include <elf.h>
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <array>

#include "isa/containers/bytes.h"
#include "isa/containers/images.h"
#include "tests/helpers/binary_images.h"
#include "tests/helpers/refusal.h"

namespace ptxemu::isa {
namespace {

using namespace test::image;
using testing::ElementsAre;
using testing::HasSubstr;

std::string text_with(std::string_view kernel) {
  return fmt::format(".version 8.0\n.target sm_75\n.address_size 64\n.visible .entry {}() {{ ret; }}\n", kernel);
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
  EXPECT_THROW(kernels_in(image), NoCodeError);
  EXPECT_THAT(test::refusal_of([&] { kernels_in(image, 86); }).hint, HasSubstr("nvcc -arch=sm_86"));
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

TEST(HostFile, MayBeAnArchiveOfObjects) { EXPECT_EQ(kernels_in(archive({"odd", executable})).size(), 3U); }

TEST(Image, ThatIsCutShortOrHasAByteChangedIsReadOrRefused) {
  std::size_t refused = 0;
  const auto attempt = [&](const std::string& image) {
    try {
      kernels_in(image);
    } catch (const support::Error&) {
      ++refused;
    }
  };
  for (std::size_t at = 0; at < executable.size(); ++at) attempt(executable.substr(0, at));
  EXPECT_EQ(refused, executable.size());
  for (std::size_t at = 0; at < executable.size(); ++at) attempt(std::string(executable).replace(at, 1, "\xff"));
  EXPECT_GT(refused, executable.size());
}

// A few bytes that claim to be `size` when decompressed.
std::string inflated_entry(std::uint16_t kind, std::uint64_t size) {
  const std::string frame("\x28\xb5\x2f\xfd\0\0", 6);  // it does not state its own size
  std::string bytes = entry(kind, 80, frame + std::string(size >> 15, '\0'));
  put(bytes, 40, zstd);
  put(bytes, 56, size);
  return bytes;
}

std::string refusal_of(const std::string& image) {
  return test::refusal_of([&] { kernels_in(image); }).message;
}

TEST(SmallImage, CannotClaimMoreThanItsBytesCouldDecompressTo) {
  std::string bytes = inflated_entry(ptx, 0);
  put<std::uint64_t>(bytes, 56, 1 << 29);
  EXPECT_THAT(refusal_of(fat_binary(bytes)), HasSubstr("not of the size that it claims"));
}

TEST(SmallImage, IsRefusedBeforeItsPartsTogetherDecompressPastTheLimit) {
  const std::string ptx_part = fat_binary(inflated_entry(ptx, 600 << 20));
  EXPECT_EQ(refusal_of(ptx_part + ptx_part), "the binary holds more than 1024 MiB of PTX");
  EXPECT_THAT(refusal_of(fat_binary(inflated_entry(cubin, 600 << 20) + inflated_entry(cubin, 600 << 20))),
              HasSubstr("machine code decompresses to more than 1024 MiB"));
}

// The file with that many more copies of the header of its first section.
std::string with_first_section_repeated(std::string file, std::uint16_t copies) {
  const auto header = read_at<Elf64_Ehdr>(file, 0);
  const std::string section = file.substr(header.e_shoff + sizeof(Elf64_Shdr), sizeof(Elf64_Shdr));
  for (int i = 0; i < copies; ++i) file += section;
  put<std::uint16_t>(file, offsetof(Elf64_Ehdr, e_shnum), header.e_shnum + copies);
  return file;
}

TEST(SmallImage, CannotHaveTheSameBytesReadOverAndOver) {
  const std::string text = text_with("k") + std::string(10'000, ' ');
  for (const std::string& file :
       {cubin_with_lines(text), elf(EM_X86_64, {{".nv_fatbin", fat_binary(entry(ptx, 80, text))}}),
        elf(EM_X86_64, {{std::string(10'000, 'n'), ""}})}) {
    EXPECT_THAT(refusal_of(with_first_section_repeated(file, 100)), HasSubstr("overlap"));
  }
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
  const std::string code = fat_binary(entry(cubin, 80, "linked"));
  wrapper.data = code.data();
  EXPECT_THAT(images_at(&wrapper), ElementsAre(first, second));
  EXPECT_THAT(images_at(&wrapper, true), ElementsAre(code));
}

TEST(ConcatenatedEntries, EachHasItsOwnTextAndOptions) {
  namespace image = test::image;
  const std::string binary = image::fat_binary(
      image::concatenated({{75, ".entry older() {}"}, {90, ".entry newer() {}"}}, "-maxrregcount 32"));
  const std::string_view view = binary;
  EXPECT_EQ(load_images("k", {&view, 1}, 80).functions.at(0).name, "older");
  EXPECT_EQ(load_images("k", {&view, 1}, 90).functions.at(0).name, "newer");
  EXPECT_EQ(register_cap_of({&view, 1}, 90), 32U);
}

TEST(DebugCubins, MayHoldSeveralTextsInOneSection) {
  const std::string header = ".version 8.0\n.target sm_80\n";
  const std::string cubin = test::image::cubin_with_lines(header + ".extern .func f(); .entry k() { call f; }\n" +
                                                          header + ".visible .func f() { ret; }\n");
  const std::string_view view = cubin;
  const Module module = load_images("k", {&view, 1}, 80);
  EXPECT_TRUE(module.functions.at(*module.find_function("f")).is_defined);
}

}  // namespace
}  // namespace ptxemu::isa
