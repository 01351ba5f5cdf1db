#include "support/file_kinds.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/predicate.hpp>
#include <fstream>
#include <optional>
#include <string>
#include <string_view>

#include "support/diagnostic.h"

namespace ptxemu::support {
namespace {

struct KindNames {
  std::string_view noun;
  std::array<std::string_view, 3> extensions;
};

constexpr auto kind_names = std::to_array<KindNames>({{"PTX", {".ptx"}},
                                                      {"a cubin", {".cubin"}},
                                                      {"a launch file", {".json"}},
                                                      {"a JUnit report", {".xml"}},
                                                      {"a profile", {".json", ".csv", ".html"}},
                                                      {"a trace", {".csv", ".zst", ".npy"}},
                                                      {"a trace's description", {".json"}}});

std::string start_of(const Path& path) {
  std::error_code absent;
  if (!std::filesystem::is_regular_file(path, absent)) return {};
  std::string text(1 << 16, '\0');
  std::ifstream file(path, std::ios::binary);
  text.resize(file.read(text.data(), std::ssize(text)).gcount());
  return text;
}

std::string_view past_comments(std::string_view text) {
  while (true) {
    text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n\xef\xbb\xbf"), text.size()));
    const std::string_view end = text.starts_with("//") ? "\n" : text.starts_with("/*") ? "*/" : "";
    if (end.empty()) return text;
    text.remove_prefix(std::min(text.find(end, 2), text.size() - end.size()) + end.size());
  }
}

std::optional<FileKind> kind_in(std::string_view text) {
  const auto has = [&](std::string_view part) { return text.find(part) != std::string_view::npos; };
  if (text.starts_with(".version")) return FileKind::ptx;
  // At byte 18 an ELF file names its machine.
  if (text.starts_with("\177ELF") && text.size() > 18 && text[18] == '\xbe') return FileKind::cubin;
  if (text.starts_with("launch,sm,") || (text.starts_with("\x93NUMPY") && has("[('launch'"))) return FileKind::trace;
  if (text.starts_with("kernel,function,") || (text.starts_with('<') && has("<!-- The profile page.")))
    return FileKind::profile;
  if (text.starts_with('<') && has("<testsuite")) return FileKind::junit_report;
  if (!text.starts_with('{')) return std::nullopt;
  if (has(R"("fault":)")) return has(R"("complete":)") ? FileKind::trace_description : FileKind::profile;
  return has(R"("module")") || has(R"("buffers")") || has(R"("launches")") ? std::optional(FileKind::launch_file)
                                                                           : std::nullopt;
}

// These show a format, so a file that is not recognised is someone else's.
bool has_a_format(std::string_view text) {
  return text.starts_with("\x93NUMPY") || text.starts_with("\177ELF") || text.starts_with("<?xml") ||
         boost::istarts_with(text, "<!doctype") || (text.starts_with('{') && text.find(':') != std::string_view::npos);
}

}  // namespace

std::optional<FileKind> kind_shown_by(std::string_view start) { return kind_in(past_comments(start)); }

bool holds(const Path& path, FileKind kind) { return kind_shown_by(start_of(path)) == kind; }

void refuse_other_kind(const Path& path, FileKind kind) {
  const std::string start = start_of(path);
  const std::string_view text = past_comments(start);
  const std::optional<FileKind> found = kind_in(text);
  if (start.empty() || found == kind) return;
  const KindNames& names = kind_names[static_cast<std::size_t>(kind)];
  std::error_code unknown;
  const std::string extension = std::filesystem::weakly_canonical(path, unknown).extension().string();
  const auto is_its = [&](std::string_view each) { return !each.empty() && boost::iequals(each, extension); };
  if (!found && !has_a_format(text) && std::ranges::any_of(names.extensions, is_its)) return;
  throw Error(
      ErrorKind::usage,
      fmt::format("'{}' is not {}, so writing it would destroy another kind of file", path.string(), names.noun),
      "choose another name, or delete the file first");
}

}  // namespace ptxemu::support
