// What the writer of launch files writes, the reader reads.
#include "workload/launch_file_writer.h"

#include <gmock/gmock.h>

#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "tests/helpers/scratch.h"
#include "workload/launch_file.h"

namespace ptxemu::workload {
namespace {

using enum isa::Type;
using memory::parse_hex;

class LaunchFileWriter : public testing::Test {
 protected:
  Workload read_back() const { return read_launch_file(scratch.write("launch.json", launch_file_text(file))); }

  memory::Bytes bytes_of(DataDescription data) {
    file.buffers = {{"x", std::move(data)}};
    return read_back().buffers.front().data.bytes();
  }

  Argument argument_of(ArgumentDescription argument) {
    file.launches.front().arguments = {std::move(argument)};
    return read_back().launches.front().arguments.at(0);
  }

  test::Scratch scratch;
  LaunchDescription file{
      .module = "k.ptx", .buffers = {{"x", GeneratedData{.type = u16, .count = 1}}}, .launches = {{.kernel = "k"}}};
};

TEST_F(LaunchFileWriter, EachFormOfDataGivesItsBytes) {
  scratch.write("a.bin", "\1\2");
  EXPECT_EQ(bytes_of(GeneratedData{u8, 2}), parse_hex("0000"));
  EXPECT_EQ(bytes_of(GeneratedData{u8, 2, ZeroFill{}}), parse_hex("0000"));
  EXPECT_EQ(bytes_of(GeneratedData{u16, 3, IotaFill{}}), parse_hex("000001000200"));
  // SplitMix64 from seed 1 starts 0x910a2dec89025cc1, 0xbeeb8da1658eec67.
  EXPECT_EQ(bytes_of(GeneratedData{u8, 2, RandomFill{1}}), parse_hex("91be"));
  EXPECT_EQ(bytes_of(GeneratedData{f32, 1, IntegerFill{-1}}), parse_hex("000080bf"));
  EXPECT_EQ(bytes_of(GeneratedData{f32, 1, BitsFill{1}}), parse_hex("01000000"));
  EXPECT_EQ(bytes_of(FileData{u16, "a.bin"}), parse_hex("0102"));
  EXPECT_EQ(bytes_of(parse_hex("00ff")), parse_hex("00ff"));
}

TEST_F(LaunchFileWriter, EachFormOfArgumentGivesItsValue) {
  EXPECT_EQ(std::get<memory::Number>(argument_of(NumberArgument{"-3"})).value, -3);
  const auto scalar = std::get<Scalar>(argument_of(NumberArgument{"0.5", f32}));
  EXPECT_EQ(scalar.type, f32);
  EXPECT_EQ(scalar.bits, 0x3f000000U);
  EXPECT_THAT(std::get<Pointer>(argument_of(Pointer{"x"})), testing::FieldsAre("x", 0));
  EXPECT_THAT(std::get<Pointer>(argument_of(Pointer{"x", -8})), testing::FieldsAre("x", -8));
  EXPECT_EQ(std::get<memory::Bytes>(argument_of(parse_hex("0a00ff"))), parse_hex("0a00ff"));
}

TEST_F(LaunchFileWriter, LaunchesKeepTheirOrderAndShapes) {
  file.launches.push_back(
      {.kernel = "l", .grid = {4, 1, 2}, .block = {8, 3, 1}, .cluster = isa::Dim3{2, 1, 1}, .dynamic_shared = 64});
  const std::vector<KernelCall> launches = read_back().launches;
  ASSERT_EQ(launches.size(), 2U);
  EXPECT_FALSE(launches[0].cluster);
  EXPECT_EQ(launches[1].kernel, "l");
  EXPECT_EQ(launches[1].grid, (isa::Dim3{4, 1, 2}));
  EXPECT_EQ(launches[1].block, (isa::Dim3{8, 3, 1}));
  EXPECT_EQ(launches[1].cluster, (isa::Dim3{2, 1, 1}));
  EXPECT_EQ(launches[1].dynamic_shared, 64U);
}

TEST_F(LaunchFileWriter, AddressesSymbolsAndExpectationsAreKept) {
  file.buffers.front().address = 0x7f0000000100;
  file.symbols = {{"scale", parse_hex("01"), 0x40}};
  file.expectations = {{"x", parse_hex("0102")}};
  const Workload workload = read_back();
  EXPECT_EQ(workload.buffers.at(0).address, 0x7f0000000100U);
  EXPECT_EQ(workload.symbols.at(0).name, "scale");
  EXPECT_EQ(workload.symbols.at(0).address, 0x40U);
  EXPECT_EQ(workload.expectations.at(0).buffer, "x");
  EXPECT_EQ(workload.expectations.at(0).data.bytes(), parse_hex("0102"));
}

TEST_F(LaunchFileWriter, QuotesAndBackslashesInTextAreEscaped) {
  file.note = "two\nlines";
  file.module = R"(a"b\c.ptx)";
  EXPECT_EQ(read_back().module.filename(), file.module);
}

TEST_F(LaunchFileWriter, EachItemTakesOneLineAndEmptySectionsAreLeftOut) {
  file.launches.front().arguments = {Pointer{"x"}, NumberArgument{"2"}};
  EXPECT_EQ(launch_file_text(file), R"({
  "version": 1,
  "module": "k.ptx",
  "buffers": {
    "x": {"type": "u16", "count": 1}
  },
  "launches": [
    {"kernel": "k", "grid": [1], "block": [1], "args": ["x", 2]}
  ]
}
)");
}

}  // namespace
}  // namespace ptxemu::workload
