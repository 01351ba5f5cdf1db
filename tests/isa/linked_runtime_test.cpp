// tests/cli/builds_test.cpp has NVIDIA's real runtime. These are the files that nvcc 13 cannot make.
#include "isa/containers/linked_runtime.h"

#include <gtest/gtest.h>

#include "tests/helpers/linked_runtime.h"

namespace ptxemu::isa {
namespace {

using namespace test::image;
using State = LinkedRuntime::State;

TEST(LinkedRuntime, IsTheLongRowOfFunctionsThatLoadTheNamesOfCalls) {
  std::vector<std::string> names = names_of_calls();
  names.insert(names.begin(), {"cudaC7", "something else"});
  const std::string file = file_with_functions(names, 13020);
  const LinkedRuntime runtime = runtime_in(file);
  ASSERT_EQ(runtime.functions.size(), 300U);
  EXPECT_EQ(runtime.functions[7].name, "cudaC7");
  EXPECT_EQ(runtime.functions[7].value, 9 * function_size);
}

TEST(LinkedRuntime, IsNotGuessedAtAmongTwoSuchRows) {
  std::vector<std::string> names = names_of_calls();
  names.emplace_back("something else");
  std::ranges::copy(names_of_calls(), std::back_inserter(names));
  EXPECT_EQ(runtime_in(file_with_functions(names, 13000)).state, State::stripped);
}

TEST(LinkedRuntime, OfAnotherVersionIsLeftAlone) {
  std::vector<std::string> names = names_of_calls();
  for (const std::uint32_t version : {12090, 14000})
    EXPECT_EQ(runtime_in(file_with_functions(names, version)).state, State::other_version);
  names.emplace_back("cudaThreadExit");
  EXPECT_EQ(runtime_in(file_with_functions(names, 13000)).state, State::other_version);
}

}  // namespace
}  // namespace ptxemu::isa
