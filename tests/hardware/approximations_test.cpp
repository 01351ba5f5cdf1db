// The approximate instructions against an H200.
//
// A line of the recording has an instruction, a stride, a count and a checksum. Case i is x = i * stride, with
// y = x * 0x9e3779b1. The input is x; a division's dividend, and an f64's low word, is y. The checksum is the results'
// CRC-32, or for 16 bits the sum of each times 2x + 1.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <fstream>

#include "tests/hardware/recording.h"
#include "tests/helpers/kernel.h"

namespace ptxemu::hardware {
namespace {

std::uint64_t checksum_for(const std::string& instruction, std::uint32_t stride, std::uint32_t count,
                           emulator::HostTarget host) {
  test::TestKernel kernel{.body = fmt::format("mul.lo.u32 %r0, %t, {}; mul.lo.u32 %r1, %r0, 0x9e3779b1;", stride),
                          .threads = 256,
                          .blocks = count / 256};
  kernel.load_options.host = host;
  if (instruction.ends_with("f64")) {
    kernel.body += "mov.b64 %d0, {%r1, %r0};" + instruction + " d, %d0;";
    return test::digest_of(std::as_bytes(std::span<const std::uint64_t>(test::eval_each<std::uint64_t>(kernel))));
  }
  if (instruction.ends_with("f32")) {
    kernel.body += instruction + (instruction.starts_with("div") ? " d, %r1, %r0;" : " d, %r0;");
    return test::digest_of(std::as_bytes(std::span<const std::uint32_t>(test::eval_each<std::uint32_t>(kernel))));
  }
  kernel.body += "cvt.u16.u32 %h0, %r0;" + instruction + " d, %h0;";
  std::uint64_t sum = 0;
  for (std::uint64_t x = 0; const std::uint16_t result : test::eval_each<std::uint16_t>(kernel))
    sum += result * (2 * x++ + 1);
  return sum;
}

TEST(Approximations, GiveAnH200sBitsOnEveryHost) {
  std::ifstream recording(PTXEMU_SOURCE_DIR "/tests/hardware/recordings/approximations.txt");
  std::string instruction;
  std::uint32_t stride = 0;
  std::uint32_t count = 0;
  std::uint64_t checksum = 0;
  int forms = 0;
  for (; recording >> instruction >> std::dec >> stride >> count >> std::hex >> checksum; ++forms) {
    for (const emulator::HostTarget host : test::host_targets())
      EXPECT_EQ(checksum_for(instruction, stride, count, host), checksum) << instruction;
  }
  EXPECT_EQ(forms, 26);
}

}  // namespace
}  // namespace ptxemu::hardware
