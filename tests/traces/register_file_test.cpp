// An instruction's accesses to the register file, and the banks that they go to.
#include <gmock/gmock.h>

#include <string>

#include "isa/validation/validator.h"
#include "traces/register_accesses.h"
#include "traces/register_file_model.h"

namespace ptxemu::traces {
namespace {

InstructionAccesses decode(const std::string& instruction) {
  const isa::Module module = isa::load({.file = "test.ptx", .text = R"(.version 8.3
.target sm_80
.address_size 64
.func (.reg .b32 %R9) f(.reg .b32 %R8) {
  .reg .b32 %R<8>; .reg .b16 %RH<8>; .reg .b64 %RD<8>; .reg .b128 %RQ<8>; .reg .pred %P<7>; .local .b32 __ptxemu_spill;
$ptxemu_allocated_8:
)" + instruction + "\n}"});
  const isa::Function& function = module.functions.front();
  return accesses_of(module, function, function.body.front());
}

// "R1=%r4 W0"
std::string text_of(const std::vector<RegisterAccess>& accesses) {
  std::string text;
  for (const RegisterAccess& access : accesses) {
    text += std::string(text.empty() ? "" : " ") + (access.is_write ? 'W' : 'R') + std::to_string(access.reg);
    if (!access.virtual_name.empty()) text += '=' + access.virtual_name;
  }
  return text;
}

std::string registers_of(const std::string& instruction) { return text_of(decode(instruction).registers); }

TEST(RegisterAccesses, ReadsComeBeforeWritesInOperandOrderLowWordFirst) {
  EXPECT_EQ(registers_of("mad.wide.u32 %RD0, %R7, %R2, %RD4;"), "R7 R2 R4 R5 W0 W1");
  EXPECT_EQ(registers_of("ld.global.v2.b32 {%R3, %R0}, [%RD6+8];"), "R6 R7 W3 W0");
  EXPECT_EQ(registers_of("st.global.b128 [%RD0], %RQ4;"), "R0 R1 R4 R5 R6 R7");
  EXPECT_EQ(registers_of("cvt.u32.u16 %R1, %RH5;"), "R5 W1");
}

TEST(RegisterAccesses, ARegisterThatIsReadTwiceIsListedOnceWhateverItsName) {
  EXPECT_EQ(registers_of("add.s32 %R1, %R1, %R1;"), "R1 W1");
  EXPECT_EQ(registers_of("mad.wide.u32 %RD0, %R5, %R5, %RD4;"), "R5 R4 W0 W1");
}

TEST(RegisterAccesses, PredicatesAreListedApartAndAFunctionsOwnParametersNotAtAll) {
  const InstructionAccesses accesses = decode("@%P1 setp.eq.and.u32 %P2|%P3, %R4, 0, !%P0;");
  EXPECT_EQ(text_of(accesses.registers), "R4");
  EXPECT_EQ(text_of(accesses.predicates), "R1 R0 W2 W3");
  EXPECT_EQ(registers_of("mov.b32 %R0, %R8;"), "W0");
  EXPECT_EQ(registers_of("mov.b32 %R9, %R0;"), "R0");
}

TEST(RegisterAccesses, AConstantTakesASourceSlotToo) {
  const auto slot = [](std::uint32_t want) { return testing::Field(&RegisterAccess::slot, want); };
  EXPECT_THAT(decode("mad.wide.u32 %RD0, %R7, 4, %RD4;").registers,
              testing::ElementsAre(slot(0), slot(2), slot(2), testing::_, testing::_));
}

TEST(VirtualNames, ComeFromTheSamePlaceInTheOrigin) {
  EXPECT_EQ(registers_of("mad.lo.s32 %R0, %R1, -3, %R2; // 9: mad.lo.s32 %r7, %r5, -3, sum"), "R1=%r5 R2=sum W0=%r7");
  EXPECT_EQ(registers_of("ld.global.v2.b32 {_, %R0}, [%RD6+-8]; // 9: ld.global.v2.b32 {_, %f1}, [%rd2+-8]"),
            "R6=%rd2 R7=%rd2 W0=%f1");
  EXPECT_EQ(registers_of("vmad.s32.s32.s32 %R0, -%R1.h0, %R2, %R3; // 9: vmad.s32.s32.s32 d, -a.h0, b, c"),
            "R1=a R2=b R3=c W0=d");
  EXPECT_EQ(text_of(decode("@!%P1 setp.eq.u32 %P2|%P3, %R4, 0; // 9: @!g setp.eq.u32 p|q, %r1, 0").predicates),
            "R1=g W2=p W3=q");
}

TEST(VirtualNames, OfAddedCodeAreThoseOfTheValuesThatItServes) {
  EXPECT_EQ(registers_of("st.local.b32 [__ptxemu_spill], %R2; // 41: spill %r47"), "R2=%r47");
  EXPECT_EQ(registers_of("ld.shared.b32 %R2, [%R7+128]; // 41: reload %r47"), "R7 W2=%r47");
  EXPECT_EQ(registers_of("mov.b32 %R1, %R2; // 41: copy %f3"), "R2=%f3 W1=%f3");
  EXPECT_EQ(registers_of("xor.b32 %R2, %R1, %R2; // 41: swap a, b"), "R1=a R2=b W2=b");
  EXPECT_EQ(registers_of("cvt.u64.u32 %RD0, %R2; // 41: ld.global.u32 %rd5, [%rd1]"), "R2=%rd5 W0=%rd5 W1=%rd5");
  EXPECT_EQ(registers_of("mov.u32 %R1, %tid.x; // 41: compute the shared slots' address"), "W1");
}

TEST(VirtualNames, AreNeverAnythingButNames) {
  for (const std::string text : {"=1*2", "-A1", "+A1", "\"a\"", "a;b", "12", "a b c"}) {
    EXPECT_EQ(registers_of("mov.b32 %R1, 0; // 41: spill " + text), "W1") << text;
  }
  EXPECT_EQ(registers_of("mov.b32 %R1, %R2; // 41: mov.b32 too, many, terms"), "R2 W1");
  EXPECT_EQ(registers_of("@%P0 mov.b32 %R1, %R2; // 41: @"), "R2 W1");
}

TEST(BankLayout, EachMappingFollowsItsFormula) {
  EXPECT_EQ((BankLayout{BankMapping::modulo, 4}.bank_of(3, 7)), 3U);
  EXPECT_EQ((BankLayout{BankMapping::warp_shifted, 16}.bank_of(3, 15)), 2U);
  // Warp 6 is on sub-core 2, which has banks 8 to 11.
  EXPECT_EQ((BankLayout{BankMapping::sub_core, 16}.bank_of(6, 5)), 11U);
  std::vector<std::uint32_t> banks(9);
  for (std::uint32_t reg = 0; reg < banks.size(); ++reg)
    banks[reg] = BankLayout{BankMapping::kepler, 4}.bank_of(1, reg);
  EXPECT_THAT(banks, testing::ElementsAre(0, 1, 0, 1, 2, 3, 2, 3, 0));
}

TEST(RegisterFileModel, EachGenerationHasItsOwn) {
  const auto model = [](std::uint32_t sm) { return register_file_of(isa::architecture_for(sm)); };
  EXPECT_EQ(model(20), (RegisterFileModel{{BankMapping::warp_shifted, 16, 1}, ReuseCache::none}));
  EXPECT_EQ(model(35), (RegisterFileModel{{BankMapping::kepler, 4, 1}, ReuseCache::none}));
  EXPECT_EQ(model(61), (RegisterFileModel{{BankMapping::modulo, 4, 1}, ReuseCache::per_slot}));
  EXPECT_EQ(model(75), (RegisterFileModel{{BankMapping::modulo, 2, 2}, ReuseCache::per_slot}));
  EXPECT_EQ(model(120), (RegisterFileModel{{BankMapping::modulo, 2, 1}, ReuseCache::per_bank_and_slot}));
}

}  // namespace
}  // namespace ptxemu::traces
