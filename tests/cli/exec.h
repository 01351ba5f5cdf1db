// Running a program under `ptxemu exec` inside a test.
#pragma once

#include <cstdlib>
#include <filesystem>

#include "tests/cli/program.h"
#include "tests/helpers/scratch.h"

namespace ptxemu::cli {

inline Words operator+(Words first, const Words& rest) {
  first.insert(first.end(), rest.begin(), rest.end());
  return first;
}

class UnderExec : public testing::Test {
 protected:
  void SetUp() override {
    if (!std::filesystem::exists(PTXEMU_BINARY_DIR "/lib/ptxemu/libcuda.so.1")) GTEST_SKIP() << "no CUDA libraries";
  }

  static Json exec(const Words& flags, const Words& command, int code = 0) {
    const Outcome outcome = ptxemu(Words{"exec", "--json"} + flags + Words{"--"} + command);
    EXPECT_EQ(outcome.code, code) << outcome.out;
    return Json::parse(outcome.out);
  }

  static bool has_nvcc() { return std::system("nvcc --version 2>/dev/null | grep -q 'release 13'") == 0; }

  test::Scratch scratch;
};

}  // namespace ptxemu::cli
