// What the parser makes of valid text.
#include "isa/text/parser.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "isa/allocated_form.h"
#include "isa/text/printer.h"
#include "tests/isa/grammar_tour.h"

namespace ptxemu::isa {
namespace {

using Shape = Operand::Shape;
using testing::ElementsAre;
using testing::HasSubstr;

Module module_of(std::string_view text) {
  return parse({"a.ptx", ".version 8.0\n.target sm_80\n" + std::string(text)});
}
Module kernel_of(std::string_view body, std::string_view before = "") {
  return module_of(fmt::format("{} .entry k() {{ .reg .b32 %r<9>; .reg .pred p, q; {} }}", before, body));
}

Operand last_operand(std::string_view instruction, std::string_view before = "") {
  return kernel_of(instruction, before).functions.back().body.back().operands.back();
}

std::uint64_t bits_of(std::string_view constant, Type type = Type::b64) {
  return last_operand(fmt::format("mov %r0, {};", constant)).terms[0].as<Immediate>()->bits_as(type);
}

std::vector<std::string> names_in(const auto& list) {
  std::vector<std::string> names;
  names.reserve(list.size());
  for (const auto& item : list) names.push_back(item.name);
  return names;
}

std::vector<std::uint64_t> initial_bits(const Variable& variable) {
  std::vector<std::uint64_t> bits;
  bits.reserve(variable.initializer.size());
  for (const InitialValue& value : variable.initializer)
    bits.push_back(std::get<Immediate>(value).bits_as(variable.type));
  return bits;
}

TEST(Constants, IntegersAreWrittenAsInC) {
  for (const char* text : {"42", "42U", "0x2a", "0X2AU", "052", "0b101010", "WARP_SZ + 10"})
    EXPECT_EQ(bits_of(text), 42U) << text;
  EXPECT_EQ(bits_of("0x1e+1"), 31U);
}

TEST(Constants, OperatorsBindAsInC) {
  EXPECT_EQ(bits_of("2 + 3 * 4 - 6 / 2"), 11U);
  EXPECT_EQ(bits_of("10 - 4 - 3"), 3U);
  EXPECT_EQ(bits_of("1 << 2 + 1"), 8U);
  EXPECT_EQ(bits_of("1 | 6 ^ 3 & 2 == 2"), 7U);
  EXPECT_EQ(bits_of("1 || 0 && 0"), 1U);
  EXPECT_EQ(bits_of("0 ? 1 : !0 ? (2 + 3) * 2 : 3"), 10U);
}

TEST(Constants, OneUnsignedOperandMakesAnOperationUnsigned) {
  EXPECT_EQ(bits_of("-1 < 0"), 1U);
  EXPECT_EQ(bits_of("-1 < 0U"), 0U);
  EXPECT_EQ(bits_of("0xffffffffffffffff > 0"), 1U);
  EXPECT_EQ(bits_of("-8 / 2"), -std::uint64_t{4});
  EXPECT_EQ(bits_of("-8 >> 63"), UINT64_MAX);
  EXPECT_EQ(bits_of("(.u64)-8 >> 63"), 1U);
  EXPECT_EQ(bits_of("~0 >> 63"), 1U);
  EXPECT_EQ(bits_of("-7 % 4"), 1U);
}

TEST(Constants, TheLeastIntegerOverMinusOneWraps) { EXPECT_EQ(bits_of("(1 << 63) / -1"), 0x8000000000000000); }

TEST(Constants, ADecimalFloatIsADoubleRoundedToTheType) {
  EXPECT_EQ(bits_of("0.1", Type::f64), 0x3fb999999999999aU);
  EXPECT_EQ(bits_of(".1", Type::f32), 0x3dcccccdU);
  EXPECT_EQ(bits_of("-15e-1", Type::b32), 0xbfc00000U);
  EXPECT_EQ(bits_of("0d3FF0000000000000 + 1. / 2.", Type::f32), 0x3fc00000U);
  EXPECT_THROW(bits_of("1.5", Type::f16), support::Error);
}

// Seen in what ptxas 13.0 assembles.
TEST(Constants, AnF32LiteralKeepsItsBitsEvenAsADouble) {
  EXPECT_EQ(bits_of("0f7F800001", Type::f32), 0x7f800001U);
  EXPECT_EQ(bits_of("0F3fc00000", Type::f64), 0x3fc00000U);
}

TEST(Constants, AnIntegerIsCutToTheTypeOrTestedAsAPredicate) {
  EXPECT_EQ(bits_of("-1", Type::s16), 0xffffU);
  EXPECT_EQ(bits_of("256", Type::pred), 1U);
}

TEST(Registers, OnlyThoseMentionedAreListed) {
  const Module module = kernel_of(".reg .f64 %fd<90000000>; @p add %fd89999999, %r3, %r03;");
  EXPECT_THAT(names_in(module.functions[0].registers), ElementsAre("p", "%fd89999999", "%r3"));
  EXPECT_EQ(module.functions[0].registers[1].type, Type::f64);
}

TEST(Registers, AVectorBecomesItsComponents) {
  const Module module = kernel_of(".reg .v2 .f32 v; mov.v2.f32 v, {v.g, v.x};");
  const Function& kernel = module.functions[0];
  EXPECT_EQ(print(module, kernel, kernel.body[0]), "mov.v2.f32 {v$x, v$y}, {v$y, v$x}");
}

TEST(Registers, AWholeSpecialVectorHasFourAxes) {
  const Operand ids = last_operand("mov.v4.u32 {%r0, %r1, %r2, %r3}, %ctaid;");
  EXPECT_EQ(ids.shape, Shape::vector);
  ASSERT_EQ(ids.terms.size(), 4U);
  EXPECT_EQ(*ids.terms[2].as<SpecialRegister>(), (SpecialRegister{Special::ctaid, 2}));
}

TEST(Registers, SpecialOnesComeInNumberedFamilies) {
  EXPECT_EQ(special_register_named("%envreg31"), (SpecialRegister{Special::envreg, 31}));
  EXPECT_EQ(special_register_named("%envreg32"), std::nullopt);
  EXPECT_EQ(name_of(SpecialRegister{Special::pm_64, 3}), "%pm3_64");
  EXPECT_EQ(type_of(Special::clock64), Type::u64);
  EXPECT_TRUE(is_invariant(Special::laneid));
  EXPECT_FALSE(is_invariant(Special::smid));
}

TEST(Scopes, AnInnerNameIsAnotherRegisterAndIsRenamed) {
  const Module module = kernel_of("mov %r1, 0; {.reg.b16 %r1; mov %r1, 1;} mov %r1, 2;");
  EXPECT_THAT(names_in(module.functions[0].registers), ElementsAre("%r1", "%r1$1"));
  EXPECT_EQ(module.functions[0].body[2].operands[0].terms[0].as<RegisterRef>()->id, 0U);
}

TEST(Scopes, ANewNameAvoidsThoseThatTheUserWrote) {
  const Module module = kernel_of("{.local .b8 x;} {.local .b8 x;} .local .b8 x$1;");
  EXPECT_THAT(names_in(module.functions[0].variables), ElementsAre("x", "x$2", "x$1"));
}

TEST(Scopes, FlatteningHidesNeitherAModuleVariableNorASpecialRegister) {
  const Module module = kernel_of("{.reg .b32 g, %tid; mov g, %tid;} ld %r0, [g];", ".global .b32 g;");
  EXPECT_THAT(names_in(module.functions[0].registers), ElementsAre("g$1", "%tid$1", "%r0"));
}

TEST(Scopes, ABranchGoesToTheInnermostLabelEvenIfThatComesLater) {
  const Module module = kernel_of("L: { bra L; L: bra done; } bra L; done:", ".global .b32 done;");
  const Function& kernel = module.functions[0];
  std::vector<std::uint32_t> targets;
  for (const Instruction& branch : kernel.body) {
    const Symbol target = *branch.operands[0].terms[0].as<Symbol>();
    ASSERT_EQ(target.kind, Symbol::Kind::label);
    targets.push_back(kernel.labels[target.index].position);
  }
  EXPECT_THAT(targets, ElementsAre(1, 3, 0));
}

TEST(Operands, AnAddressHasABaseAndAFoldedOffset) {
  EXPECT_EQ(last_operand("ld %r0, [%r1+-8];").offset, -8);
  EXPECT_EQ(last_operand("ld %r0, [%r1 - 8 + 2];").offset, -6);
  EXPECT_EQ(last_operand("ld %r0, [64+4];").terms[0].as<Immediate>()->bits, 68U);
}

TEST(Operands, AConstantIndexBecomesAByteOffset) {
  constexpr std::string_view array = ".global .u16 a[8];";
  const auto shape_and_offset = [&](std::string_view text) {
    const Operand operand = last_operand(text, array);
    return std::pair(operand.shape, operand.offset);
  };
  EXPECT_EQ(shape_and_offset("ld.global.u16 %r0, a[3];"), std::pair(Shape::address, 6L));
  EXPECT_EQ(shape_and_offset("mov.u32 %r0, a[3];"), std::pair(Shape::scalar, 6L));
  EXPECT_EQ(shape_and_offset("ld.global.u16 %r0, a[%r1-3];"), std::pair(Shape::element, -3L));
}

TEST(Operands, CoordinatesFollowTheHandles) {
  const Operand address = last_operand("tex.2d %r0, [%r1, %r2, {%r3, %r4}];");
  EXPECT_EQ(address.terms.size(), 4U);
  EXPECT_EQ(address.coordinates, 2);
  EXPECT_EQ(last_operand("tex.1d %r0, [%r1, %r2];").coordinates, 1);
}

TEST(Operands, AVectorInACallIsSpliced) {
  const Module module =
      kernel_of(".reg .v2 .b32 v; call (%r0), f, (v, {%r1, 2});", ".func (.reg .b32 r) f(.reg .v4 .b32 a);");
  const CallOperands call = call_operands(module.functions[1].body[0]);
  EXPECT_EQ(module.functions[0].parameters.size(), 4U);
  EXPECT_EQ(call.results->terms.size(), 1U);
  EXPECT_EQ(*call.callee->as<Symbol>(), (Symbol{Symbol::Kind::function, 0}));
  EXPECT_EQ(call.arguments->terms.size(), 4U);
  EXPECT_EQ(call.targets, nullptr);
}

TEST(Mnemonics, KeepEveryKindOfModifier) {
  for (const char* text : {"ld.global.L2::128B.b32", "tex.2dms.v4", "tcgen05.ld.16x64b.x1", "ld.const[2].b32"}) {
    EXPECT_EQ(kernel_of(fmt::format("{} %r0;", text)).functions[0].body[0].mnemonic.text(), text);
  }
  EXPECT_EQ(kernel_of("ld .global .u32 %r0;").functions[0].body[0].mnemonic.text(), "ld.global.u32");
}

TEST(Variables, AnInitialiserSizesTheFirstDimension) {
  const Module module = module_of(".global .v2 .s8 a[][2] = {{{1, -1}, {2, 3}}, {{4, 5}}};");
  EXPECT_THAT(module.variables[0].dimensions, ElementsAre(2, 2));
  EXPECT_THAT(initial_bits(module.variables[0]), ElementsAre(1, 255, 2, 3, 4, 5));
  EXPECT_EQ(module.variables[0].size(), 8U);
  EXPECT_EQ(module.variables[0].alignment(), 2U);
  EXPECT_TRUE(module.warnings.empty());
}

TEST(Variables, AShortRowIsPaddedWithAWarningBecausePtxasDiffers) {
  const Module module = module_of(".global .u32 a[3][2] = {{1}, {2, 3}};");
  EXPECT_THAT(initial_bits(module.variables[0]), ElementsAre(1, 0, 2, 3));
  EXPECT_EQ(module.warnings.size(), 1U);
}

TEST(Variables, AMaskPicksOneByte) {
  const Module module = module_of(".global .b8 a[9]; .global .u8 b[] = {0xff0000(generic(a) + 4), 0xff00(0x1234)};");
  const auto address = std::get<InitialAddress>(module.variables[1].initializer[0]);
  EXPECT_EQ(std::tuple(address.symbol.index, address.offset, address.generic, *address.byte),
            std::tuple(0U, 4, true, 2));
  EXPECT_EQ(std::get<Immediate>(module.variables[1].initializer[1]).bits, 0x12U);
}

TEST(Modules, KeepTheirDirectives) {
  const Module module = parse({"tour.ptx", std::string(test::modern_tour)});
  EXPECT_EQ(module.version, (Version{9, 0}));
  EXPECT_EQ(module.target->suffix, "a");
  EXPECT_TRUE(module.has_target_option("texmode_independent"));
  EXPECT_EQ(module.files[0].size, 64118U);
  EXPECT_TRUE(module.variables[0].attributes.managed);
  EXPECT_EQ(module.resolve_alias(*module.find_function("again")), module.find_function("twice"));
  const Function& kernel = module.functions[*module.find_function("k")];
  EXPECT_EQ(kernel.tuning.reqntid, (Dim3{32, 2, 1}));
  EXPECT_EQ(kernel.variables[0].pointee->alignment, 16U);
  EXPECT_EQ(kernel.variables[0].alignment(), 8U);
  EXPECT_EQ(kernel.locations[*kernel.body[0].location], (SourceLocation{{1, 9, 3}, "name+1", {{1, 21, 3}}}));
  EXPECT_THAT(kernel.branch_tables[0].targets, ElementsAre(2, 3, 4));
  EXPECT_THAT(kernel.body.back().pragmas, ElementsAre("nounroll"));
  EXPECT_EQ(module.sections[1],
            (DebugSection{".debug_pubnames",
                          {DebugValue{4, 0, "end", "begin"}, DebugLabel{"begin"}, DebugValue{2, 0xfffb},
                           DebugValue{4, 1, ".debug_str"}, DebugValue{8, 0, "done"}, DebugLabel{"end"}}}));
}

TEST(Modules, OldKernelsDeclareParametersInTheBodyAndShareRegisters) {
  const Module module = parse({"tour.ptx", std::string(test::legacy_tour)});
  EXPECT_EQ(module.functions[1].parameters.size(), 2U);
  EXPECT_EQ(module.functions[1].tuning.minnctapersm, 2U);
  EXPECT_TRUE(module.functions[1].registers[0].module_scope);
  EXPECT_EQ(module.variables[1].space, Space::tex);
  EXPECT_EQ(module_of(".extern .const[2] .b32 lut[];").variables[0].bank, 2U);
}

TEST(Modules, AListingWithoutAHeaderParsesWithAWarning) {
  const Module module = parse({"a.ptx", ".entry k { exit; }"});
  ASSERT_EQ(module.warnings.size(), 1U);
  EXPECT_THAT(module.warnings[0].message, HasSubstr("no .version or .target"));
}

TEST(Modules, ReadTheSameHoweverAnEditorSavedThem) {
  std::string saved = "\xef\xbb\xbf// caf\xc3\xa9\r\n# 1 \"tour.ptx\"\r\n";
  for (const char c : test::legacy_tour) saved += c == '\n' ? "\r\n" : std::string(1, c);
  saved += std::string("/* \xe2\x80\x94 */\t\r\n") + '\0';
  EXPECT_EQ(print(parse({"a.ptx", saved})), print(parse({"a.ptx", std::string(test::legacy_tour)})));
}

TEST(AllocatedForm, OriginsCountOnlyAfterTheLabel) {
  constexpr std::string_view code = "mov %r0, 1; // 41: spill %r47\r\n mov %r0, 2; // no origin\n";
  EXPECT_FALSE(kernel_of(code).functions[0].body[0].origin);

  const Module module = kernel_of(fmt::format("$ptxemu_allocated_24: {}", code));
  const Function& kernel = module.functions[0];
  EXPECT_EQ(kernel.allocated_registers, 24U);
  EXPECT_TRUE(kernel.labels.empty());
  EXPECT_EQ(kernel.body[0].input_line(), 41U);
  EXPECT_EQ(kernel.body[0].origin->text, "spill %r47");
  EXPECT_TRUE(is_spill_code(module, kernel, kernel.body[0]));
  EXPECT_FALSE(is_spill_code(module, kernel, kernel.body[1]));
}

TEST(AllocatedForm, NamingASpillArrayMakesSpillCode) {
  const Module module = kernel_of(".local .b8 __ptxemu_spill0[8]; st.local.b32 [__ptxemu_spill0+4], %r0;");
  EXPECT_TRUE(is_spill_code(module, module.functions[0], module.functions[0].body[0]));
}

TEST(AllocatedForm, APhysicalNameMustMatchItsWidth) {
  EXPECT_EQ(physical_register(Type::f64, 4).name, "%RD4");
  EXPECT_EQ(physical_register(Type::f16, 4).type, Type::b16);
  EXPECT_EQ(physical_register(Type::pred, 3).physical, (PhysicalRegister{RegisterClass::predicate, 3}));
  EXPECT_EQ(parse_physical_name("%RQ8", Type::b128), (PhysicalRegister{RegisterClass::general, 8}));
  EXPECT_EQ(parse_physical_name("%R4", Type::b64), std::nullopt);
  EXPECT_EQ(parse_physical_name("%R04", Type::b32), std::nullopt);
}

TEST(AllocatedForm, TheParserSetsEachRegistersClassAndNumber) {
  const Module module =
      kernel_of(".reg .f64 %RD<8>; .reg .pred %P6; @%P6 mov %RD4, %r1; { .reg .f64 %RD4; mov %RD4, 0; }");
  std::vector<std::optional<PhysicalRegister>> physical;
  for (const Register& reg : module.functions[0].registers) physical.push_back(reg.physical);
  // The inner %RD4 is another register, and is renamed.
  EXPECT_THAT(physical, ElementsAre(PhysicalRegister{RegisterClass::predicate, 6},
                                    PhysicalRegister{RegisterClass::general, 4}, std::nullopt, std::nullopt));
}

}  // namespace
}  // namespace ptxemu::isa
