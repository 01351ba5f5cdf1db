// The rows that the CSV trace makes of an instruction.
#include "traces/csv_trace.h"

#include <gmock/gmock.h>

#include <algorithm>

#include "isa/validator.h"

namespace ptxemu::traces {
namespace {

constexpr std::string_view header = "launch,sm,warp,block,step,line,opcode,access,register,bank,mask,spill\n";

// The rows for one instruction on line 7, issued `times` times on an sm_80, whose bank is the register's parity.
std::string rows_for(const std::string& instruction, std::uint32_t mask = 0xffffffff, std::uint64_t times = 1) {
  const isa::Module module = isa::load({.file = "test.ptx", .text = R"(.version 8.3
.target sm_80
.address_size 64
.func (.reg .b32 %R9) f(.reg .b32 %R8) {
  .reg .b32 %R<8>; .reg .b16 %RH<8>; .reg .b64 %RD<8>; .reg .b128 %RQ<8>; .reg .pred %P<7>; .local .b32 __ptxemu_spill;
$ptxemu_allocated_8:
)" + instruction + "\n}"});
  const isa::Function& function = module.functions.front();
  std::string text;
  CsvTrace trace(module, BankLayout{}, [&](std::string_view piece) { text += piece; });
  trace.begin_launch(1);
  for (std::uint64_t i = 0; i < times; ++i) {
    trace.on_instruction({.block = 4,
                          .sm = 2,
                          .warp = 3,
                          .step = 5,
                          .function = &function,
                          .instruction = function.body.data(),
                          .mask = mask});
  }
  trace.flush();
  EXPECT_THAT(text, testing::StartsWith(std::string(header)));
  EXPECT_EQ(trace.rows() + 1, std::ranges::count(text, '\n'));
  return text.substr(header.size());
}

// The access and register columns alone: "R1 W0".
std::string rows_of(const std::string& instruction) {
  std::string accesses;
  std::istringstream rows(rows_for(instruction));
  for (std::string row; std::getline(rows, row);) {
    const std::size_t access = row.find_first_of("RW");
    accesses += (accesses.empty() ? "" : " ") + (row[access] + std::to_string(std::stoi(row.substr(access + 2))));
  }
  return accesses;
}

TEST(CsvTrace, ARowSaysWhoAccessedWhichRegisterAndWhen) {
  EXPECT_EQ(rows_for("add.s32 %R0, %R3, 1;", 0x0000f00d),
            "1,2,3,4,5,7,add.s32,R,3,1,0000f00d,0\n"
            "1,2,3,4,5,7,add.s32,W,0,0,0000f00d,0\n");
}

TEST(CsvTrace, ReadsComeBeforeWritesInOperandOrderLowWordFirst) {
  EXPECT_EQ(rows_of("mad.wide.u32 %RD0, %R7, %R2, %RD4;"), "R7 R2 R4 R5 W0 W1");
  EXPECT_EQ(rows_of("ld.global.v2.b32 {%R3, %R0}, [%RD6+8];"), "R6 R7 W3 W0");
  EXPECT_EQ(rows_of("st.global.b128 [%RD0], %RQ4;"), "R0 R1 R4 R5 R6 R7");
  EXPECT_EQ(rows_of("cvt.u32.u16 %R1, %RH5;"), "R5 W1");
}

TEST(CsvTrace, ARegisterThatIsReadTwiceHasOneRowWhateverItsName) {
  EXPECT_EQ(rows_of("add.s32 %R1, %R1, %R1;"), "R1 W1");
  EXPECT_EQ(rows_of("mad.wide.u32 %RD0, %R5, %R5, %RD4;"), "R5 R4 W0 W1");
}

TEST(CsvTrace, PredicatesAndAFunctionsOwnParametersHaveNoRows) {
  EXPECT_EQ(rows_of("@%P1 setp.eq.u32 %P2|%P3, %R4, 0;"), "R4");
  EXPECT_EQ(rows_of("mov.b32 %R0, %R8;"), "W0");
  EXPECT_EQ(rows_of("mov.b32 %R9, %R0;"), "R0");
}

TEST(CsvTrace, AnInstructionThatNoLaneExecutesHasNoRow) { EXPECT_EQ(rows_for("@%P0 mov.b32 %R0, 1;", 0), ""); }

TEST(CsvTrace, SpillCodeIsMarkedAndHasTheInputsLine) {
  EXPECT_EQ(rows_for("st.local.b32 [__ptxemu_spill], %R2; // 41: spill %r47"),
            "1,2,3,4,5,41,st.local.b32,R,2,0,ffffffff,1\n");
}

TEST(CsvTrace, NoRowIsLostOrTornBetweenPieces) {
  const std::string row = "1,2,3,4,5,7,mov.b32,W,1,1,00000001,0\n";
  std::string want;
  for (int i = 0; i < 20'000; ++i) want += row;
  EXPECT_TRUE(rows_for("mov.b32 %R1, 0;", 1, 20'000) == want);
}

}  // namespace
}  // namespace ptxemu::traces
