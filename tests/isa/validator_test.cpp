// What the validator makes of an instruction: its roles, types and effects, or the words in which it is refused.
#include "isa/validation/validator.h"

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>
#include <thread>
#include <utility>

#include "isa/table/pattern.h"
#include "tests/helpers/sample_instructions.h"

namespace ptxemu::isa {
namespace {

using ::testing::HasSubstr;

constexpr std::string_view recent = ".version 8.0 .target sm_90a .address_size 64";

// The body starts on line 8.
Module load_body(std::string_view body, std::string_view header = recent) {
  constexpr std::string_view declarations = R"(
.global .u32 table[4]; .shared .u32 tile[4]; .const .u32 weights[4];
.func (.reg .f32 y) scale(.reg .f64 x, .reg .u32 n) { ret; } .func copy(.param .b8 from[8]) { ret; }
.entry k(.param .u64 out) {
  .reg .pred %p, %q; .reg .b16 %h; .reg .b32 %r<4>; .reg .b64 %d;
  .reg .u32 %u; .reg .s32 %s; .reg .f32 %f; .reg .f64 %fd;

)";
  return load({"k.ptx", fmt::format("{}{}{}\n}}\n", header, declarations, body)});
}

const Instruction& last_of(const Module& module) { return module.functions[*module.find_function("k")].body.back(); }

// Empty if the body is legal.
support::Diagnostic refusal_of(std::string_view body, std::string_view header = recent) {
  try {
    const Module module = load_body(body, header);
    return last_of(module).form != nullptr ? support::Diagnostic() : explain_unknown(module, last_of(module));
  } catch (const support::Error& error) {
    return error.diagnostic();
  }
}

std::string complaint(std::string_view body, std::string_view header = recent) {
  const support::Diagnostic refusal = refusal_of(body, header);
  return refusal.hint.empty() ? refusal.message : refusal.message + "; " + refusal.hint;
}

// "w:u32 r:u32": each operand's role and type.
std::string annotations(std::string_view body) {
  const Module module = load_body(body);
  std::string text;
  for (const Operand& operand : last_of(module).operands) {
    const std::string_view role = std::array{"r", "w", "rw"}[static_cast<std::size_t>(operand.role)];
    text += fmt::format("{}{}:{}", text.empty() ? "" : " ", role, name_of(operand.type));
  }
  return text;
}

Effects effects(std::string_view body) { return last_of(load_body(body)).effects; }

TEST(Validator, GivesEachOperandItsRoleAndType) {
  EXPECT_EQ(annotations("shl.b64 %d, %d, 3;"), "w:b64 r:b64 r:u32");
  EXPECT_EQ(annotations("mad.wide.s32 %d, %s, 4, %d;"), "w:s64 r:s32 r:s32 r:s64");
  EXPECT_EQ(annotations("cvt.rzi.s16.f64 %r0, %fd;"), "w:s16 r:f64");
  EXPECT_EQ(annotations("setp.lt.and.f32 %p|%q, %f, 1.0, !%q;"), "w:pred r:f32 r:f32 r:pred");
  EXPECT_EQ(annotations("mov.b64 {%r0, %r1}, %d;"), "w:b32 r:b64");
  EXPECT_EQ(annotations("mov.b64 %d, {%h, %h, %h, %h};"), "w:b64 r:b16");
  EXPECT_EQ(annotations("st.global.v2.u8 [%d], {%h, %h};"), "r:u8 r:u8");
  EXPECT_EQ(annotations("bar.red.popc.u32 %r0, 0, %p;"), "w:u32 r:u32 r:pred");
  EXPECT_EQ(annotations("call (%f), scale, (%fd, 2);"), "w:f32 r:u64 r:f64");
}

TEST(Validator, AMatrixFragmentHasTheTypeOfItsRegisters) {
  EXPECT_EQ(annotations("mma.sync.aligned.m8n8k16.row.col.s32.s8.u8.s32 {%r0, %r1}, {%r2}, {%r3}, {%r0, %r1};"),
            "w:s32 r:b32 r:b32 r:s32");
  EXPECT_EQ(annotations("wgmma.mma_async.sync.aligned.m64n8k16.f16.f16.f16 {%r0, %r1}, %d, %d, %p, 1, -1, 0, 1;"),
            "rw:f16x2 r:u64 r:u64 r:pred r:s32 r:s32 r:s32 r:s32");
}

TEST(Validator, AScalarInBracesIsAScalar) {
  EXPECT_EQ(last_of(load_body("ld.global.b32 { %r0 }, [%d];")).operands[0].shape, Operand::Shape::scalar);
}

TEST(Validator, ModifiersStandInAnyOrderButTypesLayoutsAndSpacesKeepTheirs) {
  EXPECT_EQ(complaint("div.ftz.rn.f32 %f, %f, %f;"), "");
  EXPECT_EQ(complaint("atom.add.relaxed.gpu.global.u32 %u, [%d], 1;"), "");
  EXPECT_EQ(complaint("cp.async.ca.shared.global [%r0], [%d], 4;"), "");
  EXPECT_NE(complaint("cp.async.ca.global.shared [%r0], [%d], 4;"), "");
  EXPECT_NE(complaint("cvt.rni.f32.s32 %f, %s;"), "");
  EXPECT_NE(complaint("mma.sync.aligned.m8n8k16.col.row.s32.s8.u8.s32 {%r0, %r1}, {%r2}, {%r3}, {%r0, %r1};"), "");
}

TEST(Validator, AnErrorShowsTheOperandAndSaysWhatToDo) {
  const support::Diagnostic refusal = refusal_of("  add.u32 %r0, %r1, %d;");
  EXPECT_EQ(refusal.kind, support::ErrorKind::invalid_ptx);
  EXPECT_EQ(support::render(refusal), R"(k.ptx:8:21: error: register %d is .b64, but operand 3 of add.u32 is .u32
    8 |   add.u32 %r0, %r1, %d;
      |                     ^~
hint: use a .b32 register; cvt converts a value
)");
}

TEST(Validator, RegistersMatchInWidthAndInKindUnlessOneIsBits) {
  EXPECT_EQ(complaint("add.u32 %s, %r0, %u; and.b32 %f, %s, %u; add.f32 %r0, %f, %r1;"), "");
  EXPECT_THAT(complaint("add.u32 %u, %f, 1;"), HasSubstr("register %f is .f32, but operand 2 of add.u32 is .u32"));
  EXPECT_THAT(complaint("add.u32 %h, %u, 1;"), HasSubstr("register %h is .b16, but operand 1 of add.u32 is .u32"));
}

TEST(Validator, OnlyLoadsStoresAndConversionsTakeWiderRegisters) {
  EXPECT_EQ(complaint("ld.s8 %d, [%d]; st.u16 [%d], %u; cvt.u8.s16 %u, %s; ld.f32 %d, [%d];"), "");
  EXPECT_NE(complaint("ld.f32 %fd, [%d];"), "");
  EXPECT_NE(complaint("ld.u64 %u, [%d];"), "");
  EXPECT_NE(complaint("mov.u16 %u, 1;"), "");
}

TEST(Validator, CountsOperandsAndKnowsTheirShapes) {
  EXPECT_EQ(complaint("add.u32 %u, %u;"), "add.u32 takes 3 operands, not 2; write add.u32 d, a, b");
  EXPECT_EQ(complaint("ld.u32 %u, %d;"), "operand 2 of ld.u32 must be an address in brackets");
  EXPECT_EQ(complaint("ld.v4.u32 {%r0, %r1}, [%d];"), "operand 1 of ld.v4.u32 must be a vector of 4 in braces");
  EXPECT_EQ(complaint("bra %d;"), "operand 1 of bra must be a label");
}

TEST(Validator, AConstantMustSuitItsOperand) {
  EXPECT_EQ(complaint("add.f32 %f, %f, 1;"),
            "operand 3 of add.f32 cannot be an integer constant; write it with a point, as in 1.0");
  EXPECT_EQ(complaint("mov.u32 1, %u;"), "operand 1 of mov.u32 cannot be an integer constant; it is written");
  EXPECT_EQ(complaint("bar.sync 16;"), "operand 1 of bar.sync must be from 0 to 15");
  EXPECT_EQ(complaint("cp.async.ca.shared.global [%r0], [%d], 12;"),
            "operand 3 of cp.async.ca.shared.global must be 4, 8 or 16");
  EXPECT_EQ(complaint("lop3.b32 %r0, %r0, %r1, %r2, %r3;"), "operand 5 of lop3.b32 must be a constant");
}

TEST(Validator, SinksNegationsSelectorsAndPredicateResultsStandOnlyWhereAllowed) {
  EXPECT_EQ(complaint("mov.b64 {_, %r0}, %d; and.pred %p, !%p, %q; vadd.u32.u32.u32 %u, %u.b1, %u.h0;"), "");
  EXPECT_EQ(complaint("add.u32 _, %u, 1;"), "operand 1 of add.u32 cannot be the sink _");
  EXPECT_EQ(complaint("not.pred !%p, %q;"), "operand 1 of not.pred cannot be negated");
  EXPECT_EQ(complaint("add.u32 %u|%p, %u, 1;"), "add.u32 has no predicate result");
  EXPECT_EQ(complaint("vadd.u32.u32.u32 %u, %u.h10, %u;"),
            "operand 2 of vadd.u32.u32.u32 cannot take the selector .h10; it takes .b0, .b1, .b2, .b3, .h0 or .h1");
}

TEST(Validator, AGuardIsAPredicateOnAMadeInstructionToo) {
  const Module module = load_body("mov.u32 %u, 1;");
  Instruction made = last_of(module);
  made.guard = Guard{.predicate = made.operands[0].terms[0].as<RegisterRef>()->id};
  EXPECT_THAT([&] { validate(module, module.functions[*module.find_function("k")], made); },
              ::testing::ThrowsMessage<support::Error>("register %u is .u32, not a predicate"));
}

TEST(Validator, AnAddressIsAnIntegerOrAVariableOfTheInstructionsSpace) {
  EXPECT_EQ(complaint("ld.u32 %u, [tile+4]; ld.shared.u32 %u, [%r0]; ld.const.u32 %u, weights[1];"), "");
  EXPECT_EQ(complaint("ld.global.u32 %u, [tile];"),
            "variable tile is in .shared, but operand 2 of ld.global.u32 is a global address; "
            "name .shared in the instruction");
  EXPECT_THAT(complaint("cvta.shared.u64 %d, table;"), HasSubstr("variable table is in .global"));
  EXPECT_THAT(complaint("ld.u32 %u, [%f];"), HasSubstr("register %f is .f32, so it cannot hold an address"));
  EXPECT_THAT(complaint("tex.1d.v4.u32.s32 {%r0, %r1, %r2, %r3}, [%d+8, {%s}];"), HasSubstr("without an offset"));
  EXPECT_THAT(complaint("st.param.u64 [out], %d;"), HasSubstr("parameter out is read-only"));
}

TEST(Validator, OnlyMovesAndConversionsReadSpecialRegisters) {
  EXPECT_EQ(complaint("mov.u16 %h, %tid.x; cvt.u32.u16 %u, %ntid.y; mov.u64 %d, %clock64;"), "");
  EXPECT_EQ(complaint("add.u32 %u, %tid.x, 1;"),
            "operand 2 of add.u32 cannot be special register %tid.x; mov it to a register first");
  EXPECT_THAT(complaint("mov.u16 %h, %laneid;"), HasSubstr("special register %laneid is .u32"));
}

TEST(Validator, ACallMatchesItsCallee) {
  EXPECT_EQ(complaint("call (%f), scale, (%fd);"), "scale has 2 parameters, but the call has 1");
  EXPECT_EQ(complaint("call scale, (%fd, 1);"), "scale has 1 result, but the call has 0");
  EXPECT_EQ(complaint("call (%f), scale, (%f, 1);"),
            "parameter 1 of scale is .f64, but the call has register %f, which is .f32");
  EXPECT_EQ(complaint(".param .b8 a[12]; call copy, (a);"),
            "parameter 1 of copy is an array of 8 bytes, but the call has variable a, which is an array of 12 bytes");
  EXPECT_EQ(complaint("call k, (%d);"), "k is a kernel, so it cannot be called");
  EXPECT_THAT(complaint("call;"), HasSubstr("write call (results), function, (arguments)"));
}

TEST(Validator, AnIndirectCallMatchesItsPrototypeOrEveryTarget) {
  EXPECT_EQ(complaint("shape: .callprototype _ (.param .b32 _); call %d, (%u), shape;"), "");
  EXPECT_EQ(complaint("shape: .callprototype _ (.param .b32 _); call %d, shape;"),
            "shape has 1 parameter, but the call has 0");
  EXPECT_EQ(complaint("both: .calltargets scale, copy; call (%f), %d, (%fd, 1), both;"),
            "copy has 0 results, but the call has 1");
  EXPECT_THAT(complaint("call %d, (%u);"), HasSubstr("a call through register %d must say what it may reach"));
}

TEST(Validator, AFormOrAModifierNeedsItsVersionAndTarget) {
  EXPECT_EQ(complaint("tanh.approx.f32 %f, %f;", ".version 7.0 .target sm_70"),
            "tanh.approx.f32 needs sm_75 or later, but the module is for sm_70; change .target to sm_75");
  EXPECT_EQ(complaint("ld.shared::cta.u32 %u, [tile];", ".version 7.0 .target sm_80"),
            "ld.shared::cta.u32 needs PTX 7.8 or later, but the module is PTX 7.0; change .version to 7.8");
  EXPECT_EQ(complaint("wgmma.fence.sync.aligned;", ".version 8.0 .target sm_90"),
            "wgmma.fence.sync.aligned needs sm_90a, but the module is for sm_90; change .target to sm_90a");
}

TEST(Validator, ARemovedFormIsLegalOnlyInAnOldModule) {
  EXPECT_EQ(complaint("div.f32 %f, %f, %f;", ".version 1.3 .target sm_13"), "");
  EXPECT_THAT(complaint("div.f32 %f, %f, %f;"), HasSubstr("div.f32 was removed in PTX 1.4"));
  EXPECT_EQ(complaint("vote.any.pred %p, %q;", ".version 8.0 .target sm_61"), "");
  EXPECT_THAT(complaint("vote.any.pred %p, %q;"), HasSubstr("was removed in PTX 6.4 for sm_70 and later"));
}

TEST(Validator, AListingWithoutAHeaderMayUseOldFormsAndNew) {
  EXPECT_EQ(complaint("div.f32 %f, %f, %f; tanh.approx.f32 %f, %f;", ""), "");
}

TEST(Validator, AnUnknownMnemonicLoadsWithoutAFormAndIsExplainedOnDemand) {
  EXPECT_EQ(last_of(load_body("ad.u32 %u, %u, 1;")).form, nullptr);
  EXPECT_EQ(refusal_of("ad.u32 %u, %u, 1;").kind, support::ErrorKind::unsupported);
  EXPECT_EQ(complaint("ad.u32 %u, %u, 1;"), "unknown instruction 'ad'; did you mean 'add'?");
  EXPECT_EQ(complaint("ld.globl.u32 %u, [%d];"), "unknown modifier '.globl' in ld.globl.u32; did you mean '.global'?");
  EXPECT_EQ(complaint("add.ftz.f64 %fd, %fd, %fd;"), "'.ftz' does not go with the rest of add.ftz.f64; leave it out");
  EXPECT_EQ(complaint("cvt.s32.f32 %s, %f;"), "cvt.s32.f32 lacks a modifier; add .rni, .rzi, .rmi or .rpi");
  EXPECT_EQ(complaint("mul24.u32 %u, %u, %u;"),
            "unknown instruction 'mul24.u32'; it must start with mul24.lo or mul24.hi");
}

TEST(Validator, ModulesLoadOnSeveralThreadsAtOnce) {
  std::array<std::string, 4> seen;
  {
    std::vector<std::jthread> threads;
    threads.reserve(seen.size());
    for (std::string& text : seen) threads.emplace_back([&] { text = annotations("sad.u16 %h, %h, %h, 1;"); });
  }
  EXPECT_THAT(seen, ::testing::Each("w:u16 r:u16 r:u16 r:u16"));
}

TEST(InstructionTable, EveryRowHasSamplesThatLoadForTheirOldestVersionAndTarget) {
  for (const Chapter& chapter : chapters()) {
    for (const Form& form : chapter.forms) {
      const auto samples = test::samples_of(form, 1);
      EXPECT_FALSE(samples.empty()) << form.names << form.modifiers;
      for (const test::SampleInstruction& sample : samples) {
        EXPECT_NO_THROW(load({"sample.ptx", test::sample_module(sample)})) << sample.text();
      }
    }
  }
}

TEST(Effects, ArithmeticAndReadsOfConstantSpecialRegistersArePure) {
  EXPECT_TRUE(effects("fma.rn.f32 %f, %f, %f, %f;").is_pure());
  EXPECT_TRUE(effects("mov.u32 %u, %tid.x;").is_pure());
  EXPECT_TRUE(effects("cvta.shared.u64 %d, tile;").is_pure());
}

TEST(Effects, StrongAccessesClocksAndControlFlowAreOrdered) {
  EXPECT_FALSE(effects("ld.global.u32 %u, [%d];").ordered);
  for (const char* body : {"ld.volatile.u32 %u, [%d];", "st.release.gpu.u32 [%d], 1;", "atom.add.u32 %u, [%d], 1;",
                           "mov.u32 %u, %clock;", "cvt.u64.u32 %d, %smid;", "bar.sync 0;", "membar.gl;", "ret;"}) {
    EXPECT_TRUE(effects(body).ordered) << body;
  }
}

TEST(Effects, NameTheMemoryTheCarryFlagAndTheWarp) {
  EXPECT_TRUE(effects("ld.const.u32 %u, [weights];").reads_memory);
  EXPECT_TRUE(effects("st.u32 [%d], 1;").writes_memory);
  EXPECT_TRUE(effects("add.cc.u32 %u, %u, 1;").writes_carry);
  EXPECT_TRUE(effects("addc.u32 %u, %u, 1;").reads_carry);
  EXPECT_FALSE(effects("addc.u32 %u, %u, 1;").writes_carry);
  EXPECT_TRUE(effects("activemask.b32 %r0;").convergent);
}

MemoryFacts memory_facts(std::string_view body) { return last_of(load_body(body)).memory; }

TEST(Facts, EveryRowOfTheTableHasAnOpcode) {
  for (const Chapter& chapter : chapters()) {
    for (const Form& form : chapter.forms) {
      for (const Pattern& pattern : patterns_of(form)) {
        EXPECT_NE(opcode_named(pattern.name.substr(0, pattern.name.find('.'))), Opcode::unknown)
            << "add " << pattern.name << " to isa/opcode.h";
      }
    }
  }
  EXPECT_EQ(opcode_named("xor"), Opcode::xor_);
  EXPECT_EQ(opcode_named("xor_"), Opcode::unknown);
}

TEST(Facts, AnInstructionWithNoFormStillHasItsOpcodeAndControlFlow) {
  const Module module = load_body("ret.soon;");
  EXPECT_EQ(last_of(module).form, nullptr);
  EXPECT_EQ(last_of(module).opcode, Opcode::ret);
  EXPECT_EQ(last_of(module).control, ControlFlow::ret);
}

TEST(Facts, StrongAccessesAreThoseThatOtherThreadsCanRaceWith) {
  for (const char* body : {"ld.volatile.u32 %u, [%d];", "ld.relaxed.gpu.u32 %u, [%d];", "ld.acquire.sys.u32 %u, [%d];",
                           "ld.global.cg.u32 %u, [%d];", "ld.global.cv.u32 %u, [%d];", "st.release.cta.u32 [%d], 1;",
                           "st.global.wt.u32 [%d], 1;", "atom.exch.b32 %u, [%d], 1;", "red.add.u32 [%d], 1;",
                           "cp.reduce.async.bulk.global.shared::cta.bulk_group.add.u32 [%d], [tile], 16;"}) {
    EXPECT_TRUE(memory_facts(body).is_strong_access()) << body;
  }
  for (const char* body : {"ld.u32 %u, [%d];", "ld.global.nc.u32 %u, [%d];", "st.global.cs.u32 [%d], 1;",
                           "cp.async.cg.shared.global [tile], [%d], 16;", "fence.acq_rel.gpu;", "add.u32 %u, %u, 1;"}) {
    EXPECT_FALSE(memory_facts(body).is_strong_access()) << body;
  }
}

TEST(Facts, GiveTheOrderAndScopeThatTheManualImplies) {
  const auto order_and_scope = [](std::string_view body) {
    return std::pair(memory_facts(body).order, memory_facts(body).scope);
  };
  EXPECT_EQ(order_and_scope("atom.add.u32 %u, [%d], 1;"), std::pair(Order::relaxed, Scope::device));
  EXPECT_EQ(order_and_scope("atom.acq_rel.cluster.add.u32 %u, [%d], 1;"), std::pair(Order::acq_rel, Scope::cluster));
  EXPECT_EQ(order_and_scope("st.shared::cta.u32 [tile], 1;"), std::pair(Order::weak, Scope::none));
  EXPECT_EQ(order_and_scope("ld.global.cg.nc.u32 %u, [%d];"), std::pair(Order::uncached, Scope::none));
  EXPECT_EQ(order_and_scope("membar.cta;"), std::pair(Order::acq_rel, Scope::block));
  EXPECT_EQ(order_and_scope("mbarrier.arrive.shared.b64 %d, [tile];"), std::pair(Order::release, Scope::block));
  EXPECT_EQ(order_and_scope("mbarrier.test_wait.shared.b64 %p, [tile], %d;"), std::pair(Order::acquire, Scope::block));
  EXPECT_EQ(order_and_scope("barrier.cluster.arrive;"), std::pair(Order::release, Scope::cluster));
}

TEST(Facts, NameTheProxyAndWhatAwaitsAnAsynchronousAccess) {
  const MemoryFacts store = memory_facts("cp.async.bulk.global.shared::cta.bulk_group [%d], [tile], 16;");
  EXPECT_EQ(store.proxy, Proxy::async);
  EXPECT_EQ(store.writes, Channel::bulk_writes);
  EXPECT_EQ(memory_facts("cp.async.bulk.wait_group.read 0;").reads, store.reads);
  EXPECT_EQ(memory_facts("cp.async.bulk.wait_group.read 0;").writes, Channel::none);
  EXPECT_EQ(memory_facts("cp.async.ca.shared.global [tile], [%d], 4;").proxy, Proxy::generic);
  EXPECT_EQ(memory_facts("fence.proxy.async;").kind, MemoryFacts::Kind::proxy_fence);
  EXPECT_EQ(memory_facts("fence.proxy.async;").proxy, Proxy::async);
}

}  // namespace
}  // namespace ptxemu::isa
