// Bulk copies, their tensor forms, and tensor maps.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <numeric>

#include "emulator/semantics/tensor_map.h"
#include "tests/helpers/kernel.h"
#include "tests/helpers/refusal.h"

namespace ptxemu::test {
namespace {

using emulator::Interleave;
using emulator::Swizzle;
using emulator::TensorMap;
using emulator::TensorType;
using support::ErrorKind;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using Words = std::vector<std::uint32_t>;

constexpr std::uint32_t untouched = 9999;
constexpr std::uint32_t tile_words = 256;

// 1, 2, 3 and so on.
Words counting() {
  Words words(1024);
  std::iota(words.begin(), words.end(), 1);
  return words;
}

// One thread, with an mbarrier that expects one arrival and a `tile` that is full of `untouched`.
TestKernel with_tile(const std::string& body) {
  return {.body = fmt::format(R"(
            mbarrier.init.shared.b64 [landed], 1;
            mov.u32 %r0, tile; add.u32 %r1, %r0, {};
      fill: st.shared.u32 [%r0], {}; add.u32 %r0, %r0, 4; setp.lt.u32 %p0, %r0, %r1; @%p0 bra fill;
            {})",
                              4 * tile_words, untouched, body),
          .declarations = R"(.shared .align 1024 .b32 tile[256]; .shared .align 128 .b8 draft[128];
                             .shared .b64 landed; .global .align 128 .b8 map[128];)",
          .header = ".version 9.0\n.target sm_90a\n.address_size 64\n"};
}

std::string expecting(std::uint32_t bytes) {
  return fmt::format("mbarrier.arrive.expect_tx.shared.b64 _, [landed], {};\n", bytes);
}

const std::string load = "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes ";
const std::string store = "cp.async.bulk.global.shared::cta.bulk_group ";
const std::string commit = "cp.async.bulk.commit_group;\n";
const std::string awaited = "wait: mbarrier.try_wait.parity.shared.b64 %p0, [landed], 0; @!%p0 bra wait;\n";
const std::string show_tile = store + "[%out], [tile], 1024;";

Words shown_by(const std::string& body, std::size_t count, const Words& in = counting()) {
  Words words = output_of<std::uint32_t>(with_tile(body), tile_words, in);
  words.resize(count);
  return words;
}

support::Diagnostic fault_of(const std::string& body) {
  const auto run = launch<std::uint32_t>(with_tile(body), tile_words, counting());
  return run.result.fault.value_or(support::Diagnostic{.message = "no fault"});
}

TEST(BulkCopy, ALoadArrivesAtTheWaitAndNoSooner) {
  EXPECT_THAT(shown_by(expecting(16) + load + "[tile], [%in+16], 16, [landed]; ld.shared.u32 %r0, [tile];" + awaited +
                           "ld.shared.u32 %r1, [tile]; st.global.v2.u32 [%out], {%r0, %r1};",
                       2),
              ElementsAre(untouched, 5));
}

TEST(BulkCopy, AStoreReadsAtTheWaitForReadsAndWritesAtTheFullWait) {
  EXPECT_THAT(shown_by(store + "[%out], [tile], 16;" + commit + R"(
      st.shared.u32 [tile], 1; cp.async.bulk.wait_group.read 0; st.shared.u32 [tile], 2;
      ld.global.u32 %r0, [%out]; cp.async.bulk.wait_group 0; ld.global.u32 %r1, [%out];
      st.global.v2.u32 [%out], {%r0, %r1};)",
                       2),
              ElementsAre(0, 1));
}

TEST(BulkCopy, AWaitLeavesTheNewestGroupsInFlight) {
  EXPECT_THAT(shown_by(store + "[%out+16], [tile], 16;" + commit + store + "[%out+32], [tile], 16;" + commit + R"(
      cp.async.bulk.wait_group 1; ld.global.u32 %r0, [%out+16]; ld.global.u32 %r1, [%out+32];
      st.global.v2.u32 [%out], {%r0, %r1};)",
                       2),
              ElementsAre(untouched, 0));
}

TEST(BulkCopy, WhatNobodyWaitsForArrivesInTheEnd) {
  EXPECT_THAT(shown_by(show_tile + "spin: ld.volatile.u32 %r0, [%out]; setp.eq.u32 %p0, %r0, 0; @%p0 bra spin;", 1),
              ElementsAre(untouched));
}

TEST(BulkCopy, AWrongCountOfBytesDeadlocksAndSaysSo) {
  const support::Diagnostic fault = fault_of(expecting(48) + load + "[tile], [%in], 16, [landed];" + awaited);
  EXPECT_EQ(fault.kind, ErrorKind::deadlock);
  EXPECT_THAT(fault.hint, HasSubstr("lacks 0 arrivals and 32 bytes"));
  EXPECT_THAT(fault_of(expecting(16) + load + "[tile], [%in], 48, [landed];" + awaited).hint,
              HasSubstr("32 bytes too many"));
}

TEST(BulkCopy, FaultsAtItsIssue) {
  EXPECT_EQ(fault_of(load + "[tile+1008], [%in], 32, [landed];").kind, ErrorKind::out_of_bounds);
  EXPECT_EQ(fault_of(load + "[tile], [%in+4080], 32, [landed];").kind, ErrorKind::out_of_bounds);
  EXPECT_EQ(fault_of(load + "[tile], [%in+8], 32, [landed];").kind, ErrorKind::misaligned);
  EXPECT_EQ(fault_of("mov.u32 %r0, 24;" + load + "[tile], [%in], %r0, [landed];").kind, ErrorKind::misaligned);
}

TEST(BulkCopy, ReducesElementByElement) {
  const auto reduced = [](const std::string& operation, std::uint32_t old, std::uint32_t operand) {
    return shown_by(fmt::format(R"(st.global.u32 [%out+4], {}; st.shared.u32 [tile+4], {};
                                   cp.reduce.async.bulk.global.shared::cta.bulk_group.{} [%out], [tile], 16;)",
                                old, operand, operation),
                    2)[1];
  };
  EXPECT_EQ(reduced("min.s32", 3, 0xffffffff), 0xffffffff);
  EXPECT_EQ(reduced("min.u32", 3, 0xffffffff), 3);
  EXPECT_EQ(reduced("inc.u32", 5, 5), 0);
  EXPECT_EQ(reduced("xor.b64", 6, 3), 5);
  EXPECT_EQ(reduced("add.f32", 0x3f800000, 0x40000000), 0x40400000);
  EXPECT_EQ(reduced("add.noftz.f16", 0x3c000001, 0x40000001), 0x42000002);
}

TEST(BulkCopy, AMulticastReachesTheBlocksOfItsMask) {
  TestKernel kernel = with_tile(R"(
      setp.eq.u32 %p1, %t, 1; selp.u32 %r2, 0, 16, %p1; mbarrier.arrive.expect_tx.shared.b64 _, [landed], %r2;
      barrier.cluster.arrive; barrier.cluster.wait;
      @%p1 cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster
               [tile], [%in], 16, [landed], 5;)" +
                                awaited + "ld.shared.u32 d, [tile+4];");
  kernel.blocks = 3;
  kernel.cluster = isa::Dim3{3};
  EXPECT_THAT(eval_each<std::uint32_t>(kernel, counting()), ElementsAre(2, untouched, 2));
}

TEST(AsynchronousStore, TakesItsValueAtTheIssueAndArrivesAtTheWait) {
  TestKernel kernel = with_tile(expecting(12) + R"(
      xor.b32 %r2, %t, 1; mapa.shared::cluster.u32 %r3, tile, %r2; mapa.shared::cluster.u32 %r4, landed, %r2;
      barrier.cluster.arrive; barrier.cluster.wait;
      st.async.shared::cluster.mbarrier::complete_tx::bytes.v2.u32 [%r3+8], {%r2, %r2}, [%r4]; mov.u32 %r2, 77;
      red.async.relaxed.cluster.shared::cluster.mbarrier::complete_tx::bytes.add.u32 [%r3], 1, [%r4];
      barrier.cluster.arrive; barrier.cluster.wait; ld.shared.u32 %r5, [tile];)" +
                                awaited + R"(
      ld.shared.u32 %r6, [tile]; ld.shared.u32 %r7, [tile+12]; sub.u32 d, %r6, %r5; mad.lo.u32 d, d, 10, %r7;)");
  kernel.blocks = 2;
  kernel.cluster = isa::Dim3{2};
  EXPECT_THAT(eval_each<std::uint32_t>(kernel), ElementsAre(10, 11));
}

// PTX that builds this map of the buffer whose address is in `tensor`, from zeros.
std::string building(const TensorMap& map, const std::string& tensor = "%in") {
  std::string text;
  for (int offset = 0; offset < 128; offset += 8) text += fmt::format("st.shared.u64 [draft+{}], 0;", offset);
  const auto replace = [&](std::string_view field, const auto& operands, int bits = 32) {
    text += fmt::format("tensormap.replace.tile.{}.shared::cta.b1024.b{} [draft], {};\n", field, bits, operands);
  };
  replace("global_address", tensor, 64);
  replace("rank", map.rank - 1);
  replace("elemtype", static_cast<int>(map.type));
  replace("interleave_layout", static_cast<int>(map.interleave));
  replace("swizzle_mode", static_cast<int>(map.swizzle));
  replace("fill_mode", map.fills_with_nan ? 1 : 0);
  for (std::uint32_t i = 0; i < map.rank; ++i) {
    const auto& [extent, stride, box, step] = map.dimensions[i];
    replace("global_dim", fmt::format("{}, {}", i, extent));
    replace("box_dim", fmt::format("{}, {}", i, box));
    replace("element_stride", fmt::format("{}, {}", i, step));
    if (i != 0) replace("global_stride", fmt::format("{}, {}", i - 1, stride), 64);
  }
  return text + R"(
      tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned [map], [draft], 128;
      cvta.global.u64 %d0, map; fence.proxy.tensormap::generic.acquire.gpu [%d0], 128;)";
}

TensorMap words_in(std::initializer_list<TensorMap::Dimension> dimensions, Swizzle swizzle = Swizzle::none) {
  TensorMap map{.type = TensorType::u32, .rank = static_cast<std::uint32_t>(dimensions.size()), .swizzle = swizzle};
  std::ranges::copy(dimensions, map.dimensions.begin());
  return map;
}

std::string loading(const TensorMap& map, const std::string& corner, std::uint32_t bytes, std::uint32_t offset = 0) {
  return building(map) + expecting(bytes) +
         fmt::format(
             "cp.async.bulk.tensor.{}d.shared::cluster.global.mbarrier::complete_tx::bytes"
             " [tile+{}], [%d0, {{{}}}], [landed];",
             map.rank, offset, corner) +
         awaited + show_tile;
}

// For each 16-byte chunk of the tile, its index in the tensor, or -1 if it is untouched.
std::vector<int> chunks_of(const std::string& body, std::size_t count) {
  const Words words = shown_by(body, 4 * count);
  std::vector<int> chunks;
  for (std::size_t i = 0; i < words.size(); i += 4) chunks.push_back(words[i] == untouched ? -1 : int(words[i] / 4));
  return chunks;
}

TEST(TensorCopy, FillsWhatIsOutsideTheTensorAndCountsItsBytes) {
  TensorMap map = words_in({{.extent = 3, .box = 8}, {.extent = 2, .stride = 32, .box = 2}});
  EXPECT_THAT(shown_by(loading(map, "-4, 1", 64), 17),
              ElementsAre(0, 0, 0, 0, 9, 10, 11, 0, 0, 0, 0, 0, 0, 0, 0, 0, untouched));
  map.type = TensorType::f32;
  map.fills_with_nan = true;
  EXPECT_THAT(shown_by(loading(map, "0, -2", 64), 16), Each(0x7ff77ff7));
}

TEST(TensorCopy, WalksFiveDimensionsInnermostFirstAndStepsByTheElementStrides) {
  const TensorMap map = words_in({{4, 0, 4}, {4, 16, 3, 2}, {2, 64, 1}, {2, 128, 2}, {3, 256, 2}});
  EXPECT_THAT(chunks_of(loading(map, "0, 1, 1, 0, 1", 128), 9), ElementsAre(21, 23, 29, 31, 37, 39, 45, 47, -1));
}

// These are the tables in section 5.5.7 of the manual, with chunks numbered continuously across lines.
TEST(TensorCopy, SwizzlesChunksAsTheManualShows) {
  const auto fourth_line = [](std::uint32_t words, Swizzle swizzle) {
    const TensorMap map = words_in({{words, 0, words}, {64, 4 * words, 128 / words}}, swizzle);
    const std::vector<int> chunks = chunks_of(loading(map, "0, 0", 512), 32);
    return std::vector(chunks.begin() + 24, chunks.end());
  };
  EXPECT_THAT(fourth_line(8, Swizzle::bytes32), ElementsAre(25, 24, 27, 26, 29, 28, 31, 30));
  EXPECT_THAT(fourth_line(16, Swizzle::bytes64), ElementsAre(27, 26, 25, 24, 31, 30, 29, 28));
  EXPECT_THAT(fourth_line(32, Swizzle::bytes128), ElementsAre(27, 26, 25, 24, 31, 30, 29, 28));
}

TEST(TensorCopy, TheSwizzleGoesByTheAddressAndPadsNarrowRows) {
  const TensorMap map = words_in({{4, 0, 4}, {8, 16, 2}}, Swizzle::bytes64);
  EXPECT_THAT(chunks_of(loading(map, "0, 3", 32, 128), 16),
              ElementsAre(-1, -1, -1, -1, -1, -1, -1, -1, -1, 3, -1, -1, -1, 4, -1, -1));
}

TEST(TensorCopy, AnInterleavedTensorsFirstDimensionCountsSlicesAndItsBoxHasOneAlongTheLastButOne) {
  TensorMap map = words_in({{5, 0, 3, 2}, {2, 160, 2}, {2, 80, 2}});
  map.interleave = Interleave::bytes16;
  EXPECT_THAT(chunks_of(loading(map, "1, 0, 0", 64), 5), ElementsAre(1, 3, 6, 8, -1));
}

TEST(TensorCopy, RoundsTf32ToNearestEven) {
  TensorMap map = words_in({{4, 0, 4}});
  map.type = TensorType::tf32;
  EXPECT_THAT(shown_by(loading(map, "0", 16), 4, {0x3f801000, 0x3f803000, 0x3f801001, 0x7fffffff}),
              ElementsAre(0x3f800000, 0x3f804000, 0x3f802000, 0x7fffe000));
}

TEST(TensorCopy, AStoreIsClippedToTheTensorsRowsButFillsTheirLastChunkAndMayReduce) {
  const std::string built = building(words_in({{3, 0, 4}, {2, 16, 2}}), "%out") + "st.global.u32 [%out+16], 1;";
  const std::string form = ".async.bulk.tensor.2d.global.shared::cta";
  const std::string operands = ".bulk_group [%d0, {0, 1}], [tile];";
  EXPECT_THAT(shown_by(built + "cp" + form + operands, 9),
              ElementsAre(0, 0, 0, 0, untouched, untouched, untouched, untouched, 0));
  // The buffer may end with the row.
  EXPECT_EQ(shown_by(built + "cp" + form + operands, 7).back(), untouched);
  EXPECT_EQ(shown_by(built + "cp.reduce" + form + ".add" + operands, 5).back(), untouched + 1);
}

TEST(TensorCopy, FaultsWhereAGpuWould) {
  const TensorMap map = words_in({{32, 0, 32}, {1000, 128, 8}});
  EXPECT_EQ(fault_of(loading(map, "1, 0", 1024)).kind, ErrorKind::misaligned);
  EXPECT_EQ(fault_of(loading(words_in({{4, 0, 4}}), "0", 16, 64)).kind, ErrorKind::misaligned);
  EXPECT_THAT(fault_of(loading(map, "0, 0", 1024, 128)).message, HasSubstr("past the end of 'tile'"));
  EXPECT_THAT(fault_of(loading(map, "0, 25", 1024)).message, HasSubstr("past the end of 'in'"));
  EXPECT_THAT(fault_of(loading(words_in({{4, 0, 3}}), "0", 12)).message, HasSubstr("invalid tensor map"));
  const std::string stored = building(map) + "cp.async.bulk.tensor.";
  EXPECT_THAT(fault_of(stored + "1d.global.shared::cta.bulk_group [%d0, {0}], [tile];").message,
              HasSubstr("a tensor map that has 2"));
  EXPECT_THAT(fault_of(stored + "2d.global.shared::cta.bulk_group [%d0, {0, -1}], [tile];").message,
              HasSubstr("negative coordinate"));
}

TEST(TensorCopy, Im2colIsUnsupportedByName) {
  const std::string body =
      "cp.async.bulk.tensor.3d.global.shared::cta.im2col_no_offs.bulk_group [%d0, {0, 0, 0}], [tile];";
  EXPECT_THAT(refusal_of([&] { fault_of(body); }).message, HasSubstr(".im2col_no_offs is not emulated"));
}

TEST(TensorMaps, HoldTheLargestValueOfEachField) {
  const TensorMap::Dimension largest{std::uint64_t{1} << 32, (std::uint64_t{1} << 40) - 16, 256, 8};
  const TensorMap map = words_in({largest, largest, largest, largest, largest});
  ASSERT_EQ(flaw_of(map), std::nullopt);
  const auto [extent, stride, box, step] = emulator::unpack(pack(map)).value().dimensions.back();
  EXPECT_THAT((std::vector<std::uint64_t>{extent, stride, box, step}),
              ElementsAre(largest.extent, largest.stride, 256, 8));
}

TEST(TensorMaps, AreHeldToTheDriversRules) {
  const auto flaw = [](auto change) {
    TensorMap map = words_in({{16, 0, 16}, {16, 64, 16}});
    change(map);
    return flaw_of(map).value_or("none");
  };
  EXPECT_EQ(flaw([](TensorMap&) {}), "none");
  EXPECT_THAT(flaw([](TensorMap& map) { map.rank = 6; }), HasSubstr("1 to 5 dimensions"));
  EXPECT_THAT(flaw([](TensorMap& map) { map.address = 8; }), HasSubstr("address"));
  EXPECT_THAT(flaw([](TensorMap& map) { map.dimensions[1].extent = 0; }), HasSubstr("size of dimension 1"));
  EXPECT_THAT(flaw([](TensorMap& map) { map.dimensions[1].stride = 72; }), HasSubstr("multiple of 16"));
  EXPECT_THAT(flaw([](TensorMap& map) { map.dimensions[1].box = 257; }), HasSubstr("from 1 to 256"));
  EXPECT_THAT(flaw([](TensorMap& map) { map.dimensions[1].step = 9; }), HasSubstr("from 1 to 8"));
  EXPECT_THAT(flaw([](TensorMap& map) { map.swizzle = Swizzle::bytes32; }), HasSubstr("more than the swizzle's 32"));
  EXPECT_THAT(flaw([](TensorMap& map) { map.interleave = Interleave::bytes16; }), HasSubstr("at least 3"));
  EXPECT_THAT(flaw([](TensorMap& map) { map.fills_with_nan = true; }), HasSubstr("floats"));
}

}  // namespace
}  // namespace ptxemu::test
