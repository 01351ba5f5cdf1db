// From PTX back to source lines and variables.
#include "isa/debug/source_map.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "isa/validation/validator.h"
#include "tests/helpers/debug_module.h"

namespace ptxemu::isa {
namespace {

Module debug_module() { return load({.file = "k.ptx", .text = test::debug_module}); }

TEST(SourceMap, NamesTheVariableOfARegisterItsCopiesAndAParameter) {
  const Module module = debug_module();
  const SourceMap sources(module);
  EXPECT_EQ(sources.variable_in(0, "%r1"), "a");
  EXPECT_EQ(sources.variable_in(0, "%r9"), "a");
  EXPECT_EQ(sources.variable_in(0, "%r2"), "b");
  EXPECT_EQ(sources.variable_in(0, "%r3"), "b");
  EXPECT_EQ(sources.variable_in(0, "%r4"), "n");
  EXPECT_EQ(sources.variable_in(0, "%rd1"), std::nullopt);
}

TEST(SourceMap, GivesInlinedCodeFromAnotherFileTheLineOfItsCall) {
  const Module module = load({.file = "k.ptx", .text = R"(.version 8.0
    .target sm_80
    .entry k() {
      .loc 1 0 0
      membar.gl;
      .loc 1 3 1, function_name f, inlined_at 1 20 1
      membar.gl;
      .loc 2 400 1, function_name f, inlined_at 1 21 1
      membar.gl;
    }
    .file 1 "k.cu"
    .file 2 "intrinsics.hpp"
    .section .debug_str { f: .b8 102, 0 })"});
  const SourceMap sources(module);
  EXPECT_EQ(sources.line_of(0, 0), std::nullopt);
  EXPECT_EQ(sources.line_of(0, 1), (SourceLine{"k.cu", 3}));
  EXPECT_EQ(sources.line_of(0, 2), (SourceLine{"k.cu", 21}));
}

std::string repeated(std::string_view text, int times) {
  std::string all;
  while (times-- > 0) all += text;
  return all;
}

// The bytes of names that come of a unit with these entries, where .debug_str and .debug_loc each hold one long item.
std::size_t bytes_read_from(const std::string& entries, int entry_bytes) {
  const Module module = load({.text = fmt::format(R"(
    .section .debug_abbrev {{
      .b8 1, 52, 0, 3, 14, 2, 10, 0, 0  // a name in .debug_str, and a location
      .b8 2, 52, 0, 3, 8, 2, 6, 0, 0    // a name, and a location list
      .b8 3, 52, 0, 49, 19, 2, 10, 0, 0 // an origin, and a location
      .b8 4, 46, 0, 17, 1, 0, 0, 0      // a function's first address
    }}
    .section .debug_info {{ .b32 {} .b16 2 .b32 0 .b8 8 {} }}
    .section .debug_str {{ {} .b8 0 }}
    .section .debug_loc {{ {} .b64 0, 0 }})",
                                                  7 + entry_bytes, entries, repeated(".b8 97 ", 2000),
                                                  repeated(".b64 1, 2 .b16 2 .b8 144, 97 ", 100))});
  std::size_t bytes = 0;
  for (const DebugVariable& variable : debug_variables(module.sections)) {
    bytes += variable.name.size() + variable.function_label.size() + 20 * variable.registers.size();
  }
  return bytes;
}

TEST(Dwarf, EntriesThatShareALongItemDoNotMultiplyItWithoutBound) {
  constexpr int copies = 4000;
  const std::string named = ".b8 1 .b32 0 .b8 2, 144, 97 ";
  const std::string listed = ".b8 2, 97, 0 .b32 0 ";
  const std::string inlined = ".b8 3 .b32 11 .b8 2, 144, 97 ";
  const std::string function = ".b8 4 .b64 " + std::string(2000, 'f') + " ";
  const std::string short_name = ".b8 1 .b32 1999 .b8 2, 144, 97 ";
  for (const std::size_t bytes :
       {bytes_read_from(repeated(named, copies), 8 * copies), bytes_read_from(repeated(listed, copies), 7 * copies),
        bytes_read_from(named + repeated(inlined, copies), 8 + 8 * copies),
        bytes_read_from(function + repeated(short_name, copies), 9 + 8 * copies)}) {
    EXPECT_GT(bytes, 2000U);
    EXPECT_LT(bytes, 2000U * copies / 2);
  }
}

TEST(Dwarf, AnyValueMayBeWrongOrMissingWithoutHarm) {
  const std::vector<DebugSection> intact = debug_module().sections;
  ASSERT_EQ(debug_variables(intact).size(), 6U);
  for (std::size_t section = 0; section < intact.size(); ++section) {
    for (std::size_t item = 0; item < intact[section].items.size(); ++item) {
      std::vector<DebugSection> broken = intact;
      for (const std::uint64_t number : {std::uint64_t{0}, std::uint64_t{0x80}, UINT64_MAX}) {
        if (auto* value = std::get_if<DebugValue>(&broken[section].items[item])) value->number = number;
        EXPECT_LE(debug_variables(broken).size(), 6U);
      }
      broken[section].items.resize(item);
      EXPECT_LE(debug_variables(broken).size(), 6U);
    }
  }
}

}  // namespace
}  // namespace ptxemu::isa
