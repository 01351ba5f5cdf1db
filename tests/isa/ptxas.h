// ptxas as the judge of what is legal PTX.
#pragma once

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <string>

#include "tests/helpers/scratch.h"

namespace ptxemu::isa {

class NeedsPtxas : public ::testing::Test {
 protected:
  void SetUp() override {
    if (std::system("ptxas --version 2>/dev/null | grep -q 'release 13.0'") != 0) GTEST_SKIP() << "needs ptxas 13.0";
  }
};

struct PtxasRun {
  bool accepted = false;
  std::string printed;
};

inline PtxasRun run_ptxas(const std::string& module, const std::string& target) {
  const test::Scratch scratch;
  const std::string command = fmt::format("ptxas -arch={} '{}' -o /dev/null >'{}' 2>&1", target,
                                          scratch.write("k.ptx", module), scratch.path("printed"));
  return {std::system(command.c_str()) == 0, scratch.read("printed")};
}

}  // namespace ptxemu::isa
