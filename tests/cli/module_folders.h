// A fixture with the folders `before` and `after`, for tiny modules.
#pragma once

#include <filesystem>
#include <string>

#include "support/process.h"
#include "tests/cli/program.h"
#include "tests/helpers/scratch.h"

namespace ptxemu::cli {

class ModuleFolders : public testing::Test {
 protected:
  ModuleFolders() {
    std::filesystem::create_directory(before);
    std::filesystem::create_directory(after);
  }

  // Stores each thread's index plus `addend`.
  static std::string adding(const std::string& kernel, int addend) {
    return ".entry " + kernel + R"((.param .u64 out) .maxntid 32 {
      .reg .b32 %r; .reg .b64 %d;
      mov.u32 %r, %tid.x; ld.param.u64 %d, [out]; mad.wide.u32 %d, %r, 4, %d;
      add.u32 %r, %r, )" +
           std::to_string(addend) + "; st.global.u32 [%d], %r; ret; }\n";
  }

  // Writes nothing, so that no trial can judge it.
  static std::string idle(const std::string& kernel) { return ".entry " + kernel + "() { ret; }\n"; }

  // Returns its path. The kernels start on line 4.
  std::string module(const std::string& name, const std::string& kernels) const {
    std::filesystem::create_directories(std::filesystem::path(scratch.path(name)).parent_path());
    return scratch.write(name, ".version 8.1\n.target sm_90\n.address_size 64\n" + kernels);
  }

  void pair(const std::string& name, const std::string& original, const std::string& rewrite) const {
    module("before/" + name, original);
    module("after/" + name, rewrite);
  }

  Words compare(Words flags = {}) const {
    flags.insert(flags.begin(), {"verify", before, "--auto", "--against", after, "--trials", "4"});
    return flags;
  }

  // Runs it in the scratch folder, with this build's program on the PATH, and returns the exit code.
  int shell(const std::string& command) const {
    const std::string script = "cd \"$1\" && PATH=$2:$PATH && " + command;
    return support::run_process({"sh", "-c", script, "sh", scratch.path(""), PTXEMU_BINARY_DIR}, {}).exit_code;
  }

  test::Scratch scratch;
  const std::string before = scratch.path("before");
  const std::string after = scratch.path("after");
};

}  // namespace ptxemu::cli
