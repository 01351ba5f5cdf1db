#include "workload/raw_data.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "support/diagnostic.h"

namespace ptxemu::workload {
namespace {

using isa::Type;

[[noreturn]] void fail(std::string message, std::string hint) {
  throw support::Error(support::ErrorKind::invalid_data, std::move(message), std::move(hint));
}

// Raw numbers may be printable by chance, but hardly as lines, or as digits with separators.
bool is_text(std::string_view file) {
  constexpr std::size_t sample_size = 1 << 16;
  std::string text(file.substr(0, sample_size));
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) std::erase(text.erase(0, 2), '\0');
  if (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
  if (!std::ranges::all_of(text, [](unsigned char c) { return std::isprint(c) != 0 || std::isspace(c) != 0; }))
    return false;
  const auto has = [&](std::string_view any) { return text.find_first_of(any) != std::string::npos; };
  const bool is_numbers = text.find_first_not_of("0123456789+-.eEnaNif[],; \t\r\n") == std::string::npos;
  return has("0123456789") && (is_numbers ? has(",; \t\n") : text.size() >= 16 && has("\n"));
}

}  // namespace

void refuse_lfs_pointer(std::string_view file) {
  if (file.substr(0, 64).find("version https://git-lfs") == std::string_view::npos) return;
  fail("this is a Git LFS pointer, and not the data that it stands for", "run `git lfs pull`");
}

void refuse_formatted_numbers(std::string_view file, std::string_view extension, std::optional<Type> type) {
  constexpr auto formats = std::to_array<std::string_view>(
      {".csv", ".tsv", ".txt", ".json", ".pt", ".pth", ".safetensors", ".pkl", ".mat", ".h5", ".gz", ".zst", ".zip"});
  if (!type || isa::bytes_of(*type) == 1) return;
  if (std::ranges::count(formats, extension) != 0) {
    fail(fmt::format("a {} file cannot be read as raw {}", extension, isa::name_of(*type)),
         "save the array with numpy.save; if these are raw bytes, end the name in .bin");
  }
  // A capture stores any memory as words.
  if ((type == Type::u32 && extension == ".bin") || !is_text(file)) return;
  fail(fmt::format("the file holds text, which cannot be read as raw {}", isa::name_of(*type)),
       "save the array with numpy.save; if the kernel is to read the text, give the type u8");
}

}  // namespace ptxemu::workload
