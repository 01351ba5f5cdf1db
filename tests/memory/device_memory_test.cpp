#include "memory/device_memory.h"

#include <gmock/gmock.h>

namespace ptxemu::memory {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(DeviceMemory, BuffersStartOn256ByteBoundariesWithGapsBetween) {
  DeviceMemory memory(AddressWidth::narrow);
  const Allocation first = memory.allocate("first", 256);
  const Allocation second = memory.allocate("second", 3);
  EXPECT_EQ(second.address % 256, 0U);
  EXPECT_LT(second.address, std::uint64_t{1} << 32);
  EXPECT_EQ(memory.global().find(first.address + 256, 1), nullptr);
  EXPECT_EQ(memory.global().find(second.address + 2, 2), nullptr);
  EXPECT_EQ(memory.global().find(second.address + 2, 1)->name, "second");
  EXPECT_EQ(memory.global().find(0, 1), nullptr);
}

TEST(DeviceMemory, KeepsClearOfABufferAtAFixedAddress) {
  const std::uint64_t usual = DeviceMemory(AddressWidth::wide).allocate("probe", 1).address;
  DeviceMemory memory(AddressWidth::wide);
  memory.allocate_at("fixed", 1000, usual);
  EXPECT_GT(memory.allocate("free", 1).address, usual + 1000);
  EXPECT_THAT([&] { memory.allocate_at("clash", 1, usual + 512); },
              ThrowsMessage<support::Error>(HasSubstr("overlap 'fixed'")));
}

TEST(DeviceMemory, RefusesWhatNarrowPointersCannotReach) {
  DeviceMemory memory(AddressWidth::narrow);
  EXPECT_THROW(memory.allocate("huge", std::uint64_t{1} << 32), support::Error);
  EXPECT_THROW(memory.allocate_at("high", 1, std::uint64_t{1} << 32), support::Error);
}

TEST(Heap, ReusesAddressesOnlyAfterGoingRoundAndNeverOverlapsALiveBlock) {
  const DeviceMemory memory(AddressWidth::wide);
  Heap& heap = memory.heap();
  const Allocation kept = heap.allocate(100).value();
  std::uint64_t previous = kept.address;
  int rounds = 0;
  for (int i = 0; i < 40; ++i) {
    const Allocation block = heap.allocate(heap.capacity() / 2).value();
    EXPECT_GT(block.address, kept.address + 100);
    EXPECT_FALSE(heap.allocate(heap.capacity() / 2));
    if (block.address < previous) ++rounds;
    previous = block.address;
    EXPECT_TRUE(heap.release(block.address));
  }
  EXPECT_EQ(rounds, 2);
}

TEST(DeviceMemory, ReusesFreedConstantAddressesOnlyWhenTheOthersAreUsedUp) {
  constexpr std::uint64_t third = 5 << 20;
  DeviceMemory memory(AddressWidth::wide);
  const Allocation first = memory.allocate_constant("first", third, 4);
  memory.allocate_constant("second", third, 4);
  memory.release(isa::Space::constant, first.address);
  EXPECT_GT(memory.allocate_constant("third", third, 4).address, 2 * third);
  EXPECT_EQ(memory.allocate_constant("fourth", third, 4).address, first.address);
  EXPECT_THROW(memory.allocate_constant("fifth", third, 4), support::Error);
}

TEST(Heap, CanBeGivenAnotherCapacity) {
  DeviceMemory memory(AddressWidth::wide);
  EXPECT_FALSE(memory.heap().allocate(9 << 20));
  memory.reset_heap(16 << 20);
  EXPECT_TRUE(memory.heap().allocate(9 << 20));
  EXPECT_FALSE(memory.heap().allocate(9 << 20));
}

}  // namespace
}  // namespace ptxemu::memory
