// What the host can give, as told by a made-up /proc and /sys.
#include "support/host_memory.h"

#include <gmock/gmock.h>

#include "tests/helpers/refusal.h"
#include "tests/helpers/scratch.h"

namespace ptxemu::support {
namespace {

class HostMemory : public testing::Test {
 protected:
  HostMemory() {
    write("proc/meminfo", "MemTotal: 9000 kB\nMemAvailable:    5000 kB\nSwapFree: 1000 kB\n");
    write("proc/self/status", "Name:\tptxemu\nVmSize:\t700 kB\nRssAnon:\t24 kB\n");
  }

  void write(const std::string& name, std::string_view text) const {
    std::filesystem::create_directories(std::filesystem::path(root.path(name)).parent_path());
    root.write(name, text);
  }
  std::uint64_t available_kib() const { return available_host_memory(root.path(".")) >> 10; }

  test::Scratch root;
};

TEST_F(HostMemory, IsWhatIsFreeWithSwap) { EXPECT_EQ(available_kib(), 6000U); }

TEST_F(HostMemory, TheLeastLimitOfAnyEnclosingGroupHoldsLessWhatIsInUse) {
  write("proc/self/cgroup", "0::/job/step\n");
  write("sys/fs/cgroup/job/step/memory.max", "max\n");
  write("sys/fs/cgroup/job/memory.max", "1048576\n");
  EXPECT_EQ(available_kib(), 1000U);
}

TEST_F(HostMemory, AContainerWithTheOlderControlGroupsSeesItsOwnAtTheRoot) {
  write("proc/self/cgroup", "5:cpu,cpuacct:/docker/1\n4:memory:/docker/1\n");
  write("sys/fs/cgroup/memory/memory.limit_in_bytes", "2097152\n");
  EXPECT_EQ(available_kib(), 2024U);
}

TEST_F(HostMemory, ARefusalSaysWhatNeedsHowMuch) {
  EXPECT_THAT(test::refusal_of([] { require_host_memory(std::uint64_t{1} << 50, "this"); }).message,
              testing::StartsWith("this takes 1048576.0 GiB of memory, but the host has "));
}

}  // namespace
}  // namespace ptxemu::support
