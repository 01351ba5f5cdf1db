// Machine code, from a stored listing. The expected values follow from tests/isa/stored/sums.ptx.
#include "tests/helpers/stored_cubin.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <boost/algorithm/string/replace.hpp>
#include <numeric>

#include "isa/runnable_module.h"
#include "tests/helpers/kernel.h"
#include "tests/helpers/refusal.h"

namespace ptxemu::emulator {
namespace {

using testing::AllOf;
using testing::HasSubstr;

constexpr std::string_view product = "IMAD R7, R0, R6, R5";

// The stored code, with another instruction in place of its product.
isa::Module with(std::string_view instruction) {
  return test::load_listed(test::stored_file("sums.cubin"),
                           boost::replace_first_copy(test::stored_file("sums.sass"), product, instruction));
}

// Thread t loads t + 1.
test::KernelRun<std::uint32_t> run(const isa::Module& module, std::uint32_t inputs = 32) {
  std::vector<std::uint32_t> in(inputs);
  std::iota(in.begin(), in.end(), 1);
  return test::launch<std::uint32_t>(module, {.threads = 32}, 32, in);
}

TEST(StoredCubin, RunsWithItsParametersConstantsAndShuffles) {
  const auto [out, result] = run(with(product));
  EXPECT_THAT(std::span(out).first(5), testing::ElementsAre(1 + 2, 20 + 3, 300 + 4, 4000 + 5, 5 + 6));
  EXPECT_EQ(out.back(), 32'000 + 32);
}

TEST(StoredCubin, CountsTheThreadsThatPassEachGuard) {
  const OpcodeCounts opcodes = run(with(product)).result.opcodes;
  EXPECT_EQ(opcodes.at("RED"), 1);
  EXPECT_EQ(opcodes.at("ULDC"), 32);
  EXPECT_EQ(opcodes.at("IADD3"), 4 * 32);
  EXPECT_FALSE(opcodes.contains("NOP"));
}

TEST(StoredCubin, ComputesWhatEachModifierSays) {
  // Thread 1 has R0 = 2, R5 = 3 and R6 = 10.
  EXPECT_EQ(run(with("IADD3 R7, R6, -R0, ~R5")).out[1], 10 - 2 - 4);
  EXPECT_EQ(run(with("LEA R7, R5, R6, 0x4")).out[1], 3 * 16 + 10);
  EXPECT_EQ(run(with("LEA.HI R7, R6, R0, R5, 0x1e")).out[1], 0xc000'0002 + 2);
  EXPECT_EQ(run(with("IMNMX R7, R6, R0, !PT")).out[1], 10);
}

TEST(StoredCubin, RefusesWhatItDoesNotUnderstand) {
  for (const auto& [instruction, why] : std::initializer_list<std::pair<const char*, const char*>>{
           {"IMAD.NOVEL R7, R0, R6, R5", ".NOVEL is not emulated"},
           {"IMAD R7, R0, R6, R5, R1", "operand 5 is not understood"},
           {"IMAD R7, |R0|, R6, R5", "operand 2 is not understood"},
           {"IMAD R7, R0.H1, R6, R5", "not"},
           {"IMAD R7, R0, R6, c[0x0][0x158]", "c[0x0][0x158] holds is not known"},
           {"UTCMMA R7", "not emulated"}}) {
    const support::Diagnostic refusal = test::refusal_of([&] { run(with(instruction)); });
    EXPECT_EQ(refusal.kind, support::ErrorKind::unsupported) << instruction;
    EXPECT_THAT(refusal.message, HasSubstr(why)) << instruction;
  }
}

TEST(StoredCubin, NamesThePtxLineOfAFault) {
  const isa::RunnableModule runnable{.module = with(product)};
  const support::Diagnostic fault = isa::in_users_terms(runnable, run(runnable.module, 31).result.fault.value());
  EXPECT_EQ(fault.kind, support::ErrorKind::out_of_bounds);
  EXPECT_THAT(std::string(runnable.input()->line(fault.where.line)), HasSubstr("ld.global.u32 %x"));
  EXPECT_THAT(fault.hint, AllOf(HasSubstr("LDG.E R0"), HasSubstr("0x70")));
}

}  // namespace
}  // namespace ptxemu::emulator
