// Which observer sees which block, on which host thread.
#include <gmock/gmock.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <map>
#include <memory>
#include <numeric>
#include <set>
#include <thread>

#include "emulator/machine/observer.h"
#include "support/host_threads.h"
#include "tests/helpers/kernel.h"

namespace ptxemu::test {
namespace {

using testing::ElementsAre;

constexpr std::uint32_t blocks = 24;
constexpr std::uint32_t threads = 64;

// Keeps a digest of all that each block issues and computes.
class Digests : public emulator::Observer {
 public:
  emulator::Interests interests() const override { return {.results = true}; }
  void on_block_start(std::uint64_t block) override {
    started.push_back(block);
    host_threads.insert(std::this_thread::get_id());
  }
  void on_instruction(const emulator::WarpEvent& event) override { mix(event, event.decoded + event.mask); }
  void on_result(const emulator::WarpEvent& event) override {
    for (isa::RegisterId id = 0; id < event.function->registers.size(); ++id) {
      if (event.function->registers[id].name == "%r0") mix(event, event.registers.word(id)[1]);
    }
  }

  std::vector<std::uint64_t> started;
  std::set<std::thread::id> host_threads;
  std::map<std::uint64_t, std::uint64_t> by_block;

 private:
  void mix(const emulator::WarpEvent& event, std::uint64_t value) {
    by_block[event.block] = by_block[event.block] * 1031 + value;
  }
};

class SplittableDigests : public Digests {
 public:
  std::unique_ptr<Observer> split() const override {
    auto part = std::make_unique<SplittableDigests>();
    part->blocks_seen_ = blocks_seen_;
    *blocks_seen_ = 0;
    return part;
  }
  void merge(Observer& part) override {
    auto& other = static_cast<SplittableDigests&>(part);
    started.insert(started.end(), other.started.begin(), other.started.end());
    host_threads.merge(other.host_threads);
    by_block.merge(other.by_block);
    ++parts;
  }
  // The observer that gets the first block waits until another has the second, so that the work is split even on a busy
  // host.
  void on_block_start(std::uint64_t block) override {
    Digests::on_block_start(block);
    ++*blocks_seen_;
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(30);
    while (waits && *blocks_seen_ == 1 && std::chrono::steady_clock::now() < deadline) std::this_thread::yield();
  }

  std::size_t parts = 0;
  bool waits = true;

 private:
  std::shared_ptr<std::atomic<int>> blocks_seen_ = std::make_shared<std::atomic<int>>(2);
};

class Observers : public testing::Test {
 protected:
  void SetUp() override {
    if (support::host_cores() == 1) GTEST_SKIP() << "the host has one core";
  }

  // The loop makes the launch look long enough to be worth splitting.
  static TestKernel kernel_with(const std::string& body) {
    return {.body = "mov.u32 %r9, 0; spin: add.u32 %r9, %r9, 1; setp.lt.u32 %p7, %r9, 3; @%p7 bra spin;\n" + body +
                    "\nmad.wide.u32 %d15, %t, 4, %out; st.global.u32 [%d15], %r0;",
            .declarations = ".global .u32 g; .shared .u32 s;\n.extern .func (.param .u64 p) malloc(.param .u64 n);",
            .threads = threads,
            .blocks = blocks,
            .options = {}};
  }

  static KernelRun<std::uint32_t> watch(TestKernel kernel, std::vector<emulator::Observer*> observers) {
    kernel.options.observers = std::move(observers);
    return launch<std::uint32_t>(kernel, blocks * threads);
  }

  static void expect_the_same_when_split(const TestKernel& kernel) {
    Digests whole;
    SplittableDigests merged;
    const auto serial = watch(kernel, {&whole});
    const auto parallel = watch(kernel, {&merged});
    EXPECT_GT(merged.host_threads.size(), 1U);
    std::ranges::sort(merged.started);
    EXPECT_EQ(merged.started, whole.started);
    EXPECT_EQ(merged.by_block, whole.by_block);
    EXPECT_EQ(parallel.out, serial.out);
    EXPECT_EQ(parallel.result.counters.warp_instructions, serial.result.counters.warp_instructions);
    ASSERT_EQ(parallel.result.fault.has_value(), serial.result.fault.has_value());
    if (serial.result.fault) {
      EXPECT_EQ(parallel.result.fault->message, serial.result.fault->message);
    }
  }

  // The number of parts that are split off after `prepare` has set up the memory.
  static std::size_t parts_after(const std::string& body, const std::function<void(memory::DeviceMemory&)>& prepare) {
    TestKernel kernel = kernel_with(body);
    kernel.run = [&](emulator::LoadedModule& module, const auto& request, const auto& options) {
      prepare(module.memory());
      return emulator::run(module, request, options);
    };
    SplittableDigests observer;
    watch(kernel, {&observer});
    return observer.parts;
  }
};

TEST_F(Observers, OneThatCannotBeSplitKeepsAllOnTheCallingThreadInOrder) {
  std::vector<std::uint64_t> in_order(blocks);
  std::iota(in_order.begin(), in_order.end(), 0);
  SplittableDigests willing;
  willing.waits = false;
  Digests unwilling;
  watch(kernel_with(""), {&willing, &unwilling});
  EXPECT_EQ(unwilling.started, in_order);
  EXPECT_THAT(unwilling.host_threads, ElementsAre(std::this_thread::get_id()));
  EXPECT_EQ(willing.started, in_order);
  EXPECT_EQ(willing.parts, 0U);
}

TEST_F(Observers, AreNotSplitIfOneThreadIsAskedFor) {
  TestKernel kernel = kernel_with("");
  kernel.options.threads = 1;
  SplittableDigests observer;
  watch(kernel, {&observer});
  EXPECT_EQ(observer.parts, 0U);
}

TEST_F(Observers, SplitOnesSeeAtomicsInTheOrderOfOneThread) {
  expect_the_same_when_split(kernel_with("atom.global.add.u32 %r0, [g], 1;"));
}

TEST_F(Observers, SplitOnesSeeRacesInTheOrderOfOneThread) {
  expect_the_same_when_split(kernel_with("ld.global.u32 %r0, [g]; add.u32 %r0, %r0, %t; st.global.u32 [g], %r0;"));
}

TEST_F(Observers, SplitOnesSeeWhatTheBlockBeforeLeftBehind) {
  expect_the_same_when_split(kernel_with("add.u32 %r0, %r0, %t;"));
  expect_the_same_when_split(kernel_with("ld.shared.u32 %r0, [s]; st.shared.u32 [s], %t;"));
}

TEST_F(Observers, SplitOnesSeeTheSameAddressesFromMalloc) {
  expect_the_same_when_split(kernel_with(R"({
    .param .u64 size; .param .u64 address;
    st.param.u64 [size], 8; call (address), malloc, (size); ld.param.u64 %d0, [address];
    st.u32 [%d0], %t; cvt.u32.u64 %r0, %d0; })"));
}

TEST_F(Observers, SplitOnesSeeBlocksThatWaitForOneAnother) {
  expect_the_same_when_split(kernel_with(R"(
          red.global.add.u32 [g], 1;
    wait: ld.acquire.gpu.global.u32 %r0, [g]; setp.lt.u32 %p0, %r0, 24 * 64;
     @%p0 bra wait;)"));
}

TEST_F(Observers, SplitOnesSeeClusters) {
  TestKernel kernel = kernel_with(R"(
    st.shared.u32 [s], %t_block; barrier.cluster.arrive; barrier.cluster.wait;
    mapa.shared::cluster.u32 %r1, s, 0; ld.shared::cluster.u32 %r0, [%r1];
    barrier.cluster.arrive; barrier.cluster.wait;)");
  kernel.cluster = {2};
  expect_the_same_when_split(kernel);
}

TEST_F(Observers, SplitOnesSeeNothingAfterAFaultOrTheInstructionLimit) {
  expect_the_same_when_split(kernel_with("setp.eq.u32 %p0, %t_block, 13; @%p0 trap;"));
  TestKernel kernel = kernel_with("");
  kernel.options.max_instructions = 500;
  expect_the_same_when_split(kernel);
}

TEST_F(Observers, AreNotSplitIfTheHostMayChangeMemoryDuringTheLaunch) {
  alignas(256) std::byte pinned[256]{};
  EXPECT_EQ(parts_after("", [&](memory::DeviceMemory& memory) { memory.map("pinned", pinned); }), 0U);

  const auto add_host = [](memory::DeviceMemory& memory) {
    memory.wait_for_host_with([](std::uint64_t) { return false; });
  };
  EXPECT_EQ(parts_after("poll: ld.volatile.global.u32 %r0, [g]; setp.ne.u32 %p0, %r0, 0; @%p0 bra poll;", add_host),
            0U);
  EXPECT_GT(parts_after("", add_host), 0U);
}

TEST_F(Observers, AreNotSplitIfCopyingMemoryWouldTakeLongerThanTheLaunch) {
  EXPECT_EQ(parts_after("", [](memory::DeviceMemory& memory) { memory.allocate("large", 256 << 20); }), 0U);
}

}  // namespace
}  // namespace ptxemu::test
