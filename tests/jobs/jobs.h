// A fixture for the jobs: a kernel `k` in a file, and a workload that launches it on a buffer `out`.
#pragma once

#include <gmock/gmock.h>

#include <string>

#include "jobs/run.h"
#include "tests/helpers/refusal.h"
#include "tests/helpers/scratch.h"
#include "workload/argument_text.h"

namespace ptxemu::jobs {

class JobTest : public testing::Test {
 protected:
  static constexpr std::uint32_t body_line = 8;

  // `body` finds the thread's index in %r0, and the address of its word of `out` in %d0.
  static std::string module_with(const std::string& body, const std::string& declarations = "") {
    return ".version 8.0\n.target sm_80\n.address_size 64\n" + declarations + R"(
.visible .entry k(.param .u64 out) {
  .reg .b32 %r<64>; .reg .b64 %d<4>; .reg .pred %p;
  mov.u32 %r0, %tid.x; ld.param.u64 %d0, [out]; mad.wide.u32 %d0, %r0, 4, %d0;
)" + body + "\nret;\n}\n";
  }

  // Keeps `count` values live at once, and stores their sum.
  static std::string pressure(int count) {
    std::string body;
    for (int i = 1; i <= count; ++i) body += "ld.volatile.global.u32 %r" + std::to_string(i) + ", [%d0];\n";
    for (int i = count; i >= 1; --i) body += "add.u32 %r0, %r0, %r" + std::to_string(i) + ";\n";
    return body + "st.global.u32 [%d0], %r0;";
  }

  workload::Workload workload_for(const std::string& module, std::uint32_t threads = 4,
                                  const std::vector<std::string>& arguments = {"out=u32[4]:iota"}) const {
    workload::Workload workload{.launches = {{.kernel = "k", .block = {threads}}}};
    workload.use_module(scratch.write("k.ptx", module));
    for (const std::string& text : arguments) workload::add_argument(workload, text);
    return workload;
  }

  static workload::Expectation expecting(std::string_view hex) {
    return {"out", memory::TypedArray::of_bytes(isa::Type::u32, memory::parse_hex(hex))};
  }

  test::Scratch scratch;
  support::Warnings warnings;
};

}  // namespace ptxemu::jobs
