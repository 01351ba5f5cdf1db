// From PTX back to source lines and variables.
#include "isa/debug/source_map.h"

#include <gtest/gtest.h>

#include "isa/validator.h"
#include "tests/support/debug_module.h"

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
