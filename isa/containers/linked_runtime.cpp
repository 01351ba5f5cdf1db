#include "isa/containers/linked_runtime.h"

#include <algorithm>
#include <cctype>
#include <map>

#include "isa/containers/bytes.h"

namespace ptxemu::isa {
namespace {

using namespace std::string_view_literals;
using Functions = std::vector<ElfSymbol>;

bool contains(std::string_view bytes, std::string_view part) { return bytes.find(part) != std::string_view::npos; }

bool is_call(std::string_view name) {
  const auto is_in_word = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; };
  return name.starts_with("cuda") && name.size() > 4 && std::isupper(static_cast<unsigned char>(name[4])) != 0 &&
         std::ranges::all_of(name, is_in_word);
}

Functions by_symbols(Functions symbols) {
  std::erase_if(symbols, [](const ElfSymbol& symbol) {
    return !symbol.is_function || symbol.section == 0 || !(is_call(symbol.name) || symbol.name.starts_with("__cuda"));
  });
  std::ranges::sort(symbols, {}, &ElfSymbol::value);
  if (std::ranges::count(symbols, "__cudaRegisterFatBinary", &ElfSymbol::name) == 0) return {};
  return symbols;
}

// Each call loads its own name, for profilers. This maps each function that loads one such name to it.
std::map<std::size_t, std::string_view> names_loaded(const ElfSection& code, const ElfSection& constants,
                                                     const std::vector<std::uint64_t>& starts) {
  constexpr std::size_t length_of_lea = 7;
  constexpr std::size_t longest_name = 128;
  std::map<std::size_t, std::string_view> names;
  for (std::size_t at = 0; at + length_of_lea <= code.bytes.size(); ++at) {
    // lea REGISTER, [rip + offset]
    if ((read_at<std::uint32_t>(code.bytes, at) & 0xc7'ff'fb) != 0x05'8d'48) continue;
    const std::uint64_t offset =
        code.address + at + length_of_lea + read_at<std::int32_t>(code.bytes, at + 3) - constants.address;
    if (offset >= constants.bytes.size()) continue;
    const std::string_view text = constants.bytes.substr(offset, longest_name);
    if (const std::string_view name = text.substr(0, text.find('\0')); is_call(name)) {
      const auto after = std::ranges::upper_bound(starts, code.address + at);
      if (after != starts.begin()) names.emplace(after - starts.begin() - 1, name);
    }
  }
  return names;
}

// A program's own functions may load such names too, but the runtime's are hundreds in a row.
Functions by_names(std::string_view elf, const ElfSection& code, const ElfSection& constants) {
  constexpr std::size_t fewest_calls = 300;
  const std::vector<std::uint64_t> starts = function_starts(elf);
  std::vector<Functions> rows;
  std::size_t next = 0;
  for (const auto& [index, name] : names_loaded(code, constants, starts)) {
    if (rows.empty() || index != next) rows.emplace_back();
    rows.back().push_back({.name = name, .value = starts[index], .is_function = true});
    next = index + 1;
  }
  std::erase_if(rows, [](const Functions& row) { return row.size() < fewest_calls; });
  return rows.size() == 1 ? rows.front() : Functions{};
}

// cudaRuntimeGetVersion stores a constant. Any code might store that one, so the calls must be CUDA 13's too.
bool is_cuda_13(std::string_view code, const Functions& functions) {
  if (std::ranges::count(functions, "cudaThreadExit", &ElfSymbol::name) != 0) return false;
  constexpr std::string_view store = "\xc7\x07";  // mov dword [rdi], constant
  for (std::size_t at = code.find(store); at != code.npos && at + 6 <= code.size(); at = code.find(store, at + 1)) {
    const auto version = read_at<std::uint32_t>(code, at + store.size());
    if (version / 1000 == 13 && version % 10 == 0) return true;
  }
  return false;
}

}  // namespace

LinkedRuntime runtime_in(std::string_view elf) {
  using enum LinkedRuntime::State;
  const std::vector<ElfSection> sections = sections_of(elf);
  // Every library of a process comes here. Few but the runtime import this function, so few are read any further.
  if (!contains(section_named(sections, ".dynstr").bytes, "mkfifo\0"sv)) return {};
  const ElfSection code = section_named(sections, ".text");
  const ElfSection constants = section_named(sections, ".rodata");
  if (!contains(constants.bytes, "cudaErrorInsufficientDriver\0"sv)) return {};

  Functions functions = by_symbols(symbols_of(elf));
  if (functions.empty()) functions = by_symbols(dynamic_symbols_of(elf));
  // The functions that register device code have no names to be found by.
  if (functions.empty() && section_named(sections, ".nv_fatbin").size == 0) functions = by_names(elf, code, constants);
  if (functions.empty()) return {stripped};
  if (!is_cuda_13(code.bytes, functions)) return {other_version};
  return {found, std::move(functions)};
}

}  // namespace ptxemu::isa
