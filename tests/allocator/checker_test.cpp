// The static checker, on allocations that are written out here: each is accepted, and then broken in one place.
#include "allocator/checker/checker.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <map>
#include <sstream>

#include "isa/control_flow.h"
#include "isa/validation/validator.h"

namespace ptxemu::allocator {
namespace {

using Kind = Provenance::Kind;
using testing::HasSubstr;

// The body of `f`, an instruction a line, with the same blocks before and after. In `before`, "# dropped" marks an
// instruction that has no counterpart. In `after`, "# spill" or the like marks an addition, and "# again 2" a
// rematerialization of the instruction with that index.
struct Example {
  std::string before;
  std::string after;
  std::string callees;  // allocated already
  std::function<void(AssignmentRecord&)> adjust = [](AssignmentRecord&) {};

  Example with(std::string_view from, std::string_view to, std::string Example::* text = &Example::after) const {
    Example changed = *this;
    (changed.*text).replace((this->*text).find(from), from.size(), to);
    return changed;
  }
};

struct Listing {
  isa::Module module;
  std::vector<std::string> marks;  // by instruction

  Listing(const std::string& callees, const std::string& declarations, const std::string& body) {
    std::string text = ".version 8.3\n.target sm_80\n.address_size 64\n.global .b64 g[4];\n.func f(.param .b32 in);\n" +
                       callees + ".func f(.param .b32 in) {\n.local .b32 own;\n" + declarations;
    std::istringstream lines(body);
    for (std::string line; std::getline(lines, line);) {
      const std::size_t mark = line.find("# ");
      if (line.find(';') != std::string::npos) marks.push_back(mark == std::string::npos ? "" : line.substr(mark + 2));
      text += line.substr(0, mark) + '\n';
    }
    module = isa::load({.file = "f.ptx", .text = text + "}\n"});
  }

  const isa::Function& function() const { return module.functions.front(); }
};

AssignmentRecord record_of(const Listing& before, const Listing& after) {
  const std::map<std::string, Kind> kinds = {
      {"copy", Kind::copy},     {"swap", Kind::swap},     {"spill", Kind::spill},          {"jump", Kind::jump},
      {"reload", Kind::reload}, {"repack", Kind::repack}, {"address", Kind::spill_address}};
  AssignmentRecord record{.before = before.function(), .allocated = after.function()};
  std::uint32_t next = 0;
  for (const std::string& mark : after.marks) {
    if (mark.starts_with("again")) {
      record.provenance.push_back({Kind::rematerialization, static_cast<std::uint32_t>(std::stoul(mark.substr(5)))});
    } else if (!mark.empty()) {
      record.provenance.push_back({kinds.at(mark)});
    } else {
      while (before.marks.at(next) == "dropped") ++next;
      record.provenance.push_back({Kind::original, next++});
    }
  }
  const isa::ControlFlowGraph old_flow = isa::control_flow_of(record.before);
  const isa::ControlFlowGraph flow = isa::control_flow_of(record.allocated);
  for (std::size_t id = 0; id < old_flow.blocks.size(); ++id) {
    const isa::BasicBlock& old = old_flow.blocks[id];
    record.blocks.push_back({old.begin,
                             old.end,
                             flow.blocks.at(id).begin,
                             flow.blocks.at(id).end,
                             {},
                             {old.successors.begin(), old.successors.end()}});
  }
  return record;
}

// The record of a callee, which the example gives already allocated.
AssignmentRecord identity_record(const isa::Module& module, isa::FunctionId id) {
  const isa::Function& function = module.functions[id];
  const auto size = static_cast<std::uint32_t>(function.body.size());
  AssignmentRecord record{.function = id, .before = function, .allocated = function, .blocks = {{0, size, 0, size}}};
  for (std::uint32_t i = 0; i < size; ++i) record.provenance.push_back({Kind::original, i});
  return record;
}

// The checker's message; empty if the allocation is accepted.
std::string error_in(const Example& example) {
  const Listing before(example.callees, ".reg .b32 a, b, c; .reg .b64 x; .reg .b16 h; .reg .pred p, q;\n",
                       example.before);
  const Listing after(example.callees,
                      ".local .align 8 .b8 slots[16]; .shared .align 4 .b8 rows[512];\n"
                      ".reg .b32 %R<16>; .reg .b64 %RD<16>; .reg .b16 %RH<16>; .reg .pred %P<8>;\n",
                      example.after);
  AssignmentRecord record = record_of(before, after);
  example.adjust(record);
  const CheckedLimits limits{.registers = 8, .threads = 64};
  try {
    Checker checker(after.module, after.module);
    for (isa::FunctionId id = 1; id < after.module.functions.size(); ++id) {
      if (after.module.functions[id].is_defined) checker.check(identity_record(after.module, id), limits);
    }
    checker.check(record, limits);
  } catch (const support::Error& error) {
    EXPECT_EQ(error.diagnostic().kind, support::ErrorKind::internal);
    return error.what();
  }
  return "";
}

isa::RegisterId value_named(const AssignmentRecord& record, std::string_view name) {
  const std::vector<isa::Register>& registers = record.before.registers;
  return std::ranges::find(registers, name, &isa::Register::name) - registers.begin();
}

const Example straight{.before = R"(
  mov.u32 a, 1;
  mov.u64 x, 2;
  mov.u16 h, 3;
  st.global.u32 [x], a;
  st.global.u16 [x], h;)",
                       .after = R"(
  mov.u32 %R0, 1;
  mov.u64 %RD2, 2;
  mov.u16 %RH1, 3;
  st.global.u32 [%RD2], %R0;
  st.global.u16 [%RD2], %RH1;)"};

TEST(Checker, NamesTheInstructionAndTheValueThatItMisses) {
  EXPECT_EQ(error_in(straight), "");
  EXPECT_EQ(error_in(straight.with("], %R0", "], %R4")),
            "the allocation of f is wrong: 'st.global.u32 [%RD2], %R4' expects a in %R4, which does not hold it on "
            "every path");
}

TEST(Checker, KnowsThatRegistersOverlap) {
  EXPECT_THAT(error_in(straight.with("%RH1, 3", "%RH3, 3").with("], %RH1", "], %RH3")), HasSubstr("expects x in %RD2"));
  EXPECT_THAT(error_in(straight.with("%RH1, 3", "%RH0, 3").with("], %RH1", "], %RH0")), HasSubstr("expects a in %R0"));
  EXPECT_THAT(error_in(straight.with("%R0, 1", "%R3, 1").with("], %R0", "], %R3")), HasSubstr("expects a in %R3"));
}

TEST(Checker, HoldsRegistersToTheCapTheirAlignmentAndTheirWidth) {
  EXPECT_THAT(error_in(straight.with("%R0, 1", "%R8, 1")), HasSubstr("%R8 is past the cap of 8"));
  EXPECT_THAT(error_in(straight.with("%RD2, 2", "%RD3, 2")), HasSubstr("%RD3 is not aligned"));
  EXPECT_THAT(error_in(straight.with("], %RH1", "], %R1")), HasSubstr("cannot keep h in %R1"));
}

TEST(Checker, NoticesAnInstructionThatChangedOrWentMissing) {
  EXPECT_THAT(error_in(straight.with("%R0, 1", "%R0, 2")), HasSubstr("is not the instruction that it was"));
  EXPECT_THAT(error_in(straight.with("[%RD2]", "[%RD2+4]")), HasSubstr("is not the instruction that it was"));
  EXPECT_THAT(error_in(straight.with("st.global.u16 [%RD2], %RH1;", "")), HasSubstr("st.global.u16 of line"));
}

TEST(Checker, RefusesTwoResultsInOneRegister) {
  const Example example{.before = "ld.global.v2.u32 {a, b}, [g];", .after = "ld.global.v2.u32 {%R0, %R1}, [g];"};
  EXPECT_EQ(error_in(example), "");
  EXPECT_THAT(error_in(example.with("%R1", "%R0")), HasSubstr("results that overlap"));
}

TEST(Checker, WantsTheOldValueWhereAGuardedWriteGoes) {
  const Example example{.before = R"(
    mov.u32 a, 1;
    setp.eq.u32 p, 1, 2;
    @p mov.u32 a, 2;
    st.global.u32 [g], a;)",
                        .after = R"(
    mov.u32 %R0, 1;
    setp.eq.u32 %P0, 1, 2;
    @%P0 mov.u32 %R0, 2;
    st.global.u32 [g], %R0;)"};
  EXPECT_EQ(error_in(example), "");
  EXPECT_THAT(error_in(example.with("%R0, 1", "%R1, 1")), HasSubstr("expects a in %R0"));
  EXPECT_THAT(error_in(example.with("@%P0", "@%P1")), HasSubstr("expects p in %P1"));
  EXPECT_THAT(error_in(example.with("@%P0", "@!%P0")), HasSubstr("is not the instruction that it was"));
  EXPECT_THAT(error_in(example.with("%P0, 1", "%P7, 1")), HasSubstr("there is no %P7"));
}

const Example spilling{.before = R"(
  mov.u64 x, 1;
  mov.u32 a, 2;
  add.u32 a, a, 1;
  st.global.u32 [x], a;)",
                       .after = R"(
  mov.u64 %RD0, 1;
  st.local.b64 [slots], %RD0; # spill
  mov.u32 %R0, 2;
  st.local.b32 [slots+12], %R0; # spill
  add.u32 %R0, %R0, 1;
  st.local.b32 [slots+8], %R0; # spill
  ld.local.b64 %RD0, [slots]; # reload
  ld.local.b32 %R2, [slots+8]; # reload
  st.global.u32 [%RD0], %R2;)"};

TEST(Checker, FollowsValuesThroughSlots) {
  EXPECT_EQ(error_in(spilling), "");
  EXPECT_THAT(error_in(spilling.with("[slots+12]", "[slots+4]")), HasSubstr("expects x in %RD0"));
  EXPECT_THAT(error_in(spilling.with("%R2, [slots+8]", "%R2, [slots+12]")), HasSubstr("expects a in %R2"));
  EXPECT_THAT(error_in(spilling.with("ld.local.b64 %RD0, [slots]; # reload", "")), HasSubstr("expects x in %RD0"));
}

TEST(Checker, KeepsSpillCodeInsideItsOwnArray) {
  EXPECT_THAT(error_in(spilling.with("[slots+12]", "[slots+16]")), HasSubstr("out of bounds"));
  EXPECT_THAT(error_in(spilling.with("[slots+12]", "[slots+10]")), HasSubstr("misaligned"));
  EXPECT_THAT(error_in(spilling.with("[slots+12]", "[own]")), HasSubstr("does not reach a spill array"));
  EXPECT_THAT(error_in(spilling.with("ld.local.b32", "ld.local.u16")), HasSubstr("is not a reload"));
  EXPECT_THAT(error_in(spilling.with("ld.local.b32", "@%P0 ld.local.b32")), HasSubstr("has a guard"));
}

const Example in_shared{.before = R"(
  mov.u64 x, 1;
  mov.u32 a, 2;
  st.global.u32 [x], 0;)",
                        .after = R"(
  mov.u32 %R0, %tid.z; # address
  mov.u32 %R1, %ntid.y; # address
  mov.u32 %R7, %tid.y; # address
  mad.lo.u32 %R0, %R0, %R1, %R7; # address
  mov.u32 %R1, %ntid.x; # address
  mov.u32 %R7, %tid.x; # address
  mad.lo.u32 %R0, %R0, %R1, %R7; # address
  mov.u32 %R7, rows; # address
  mad.lo.u32 %R7, %R0, 4, %R7; # address
  mov.u64 %RD0, 1;
  mov.b64 {%R0, %R1}, %RD0; # repack
  st.shared.b32 [%R7], %R0; # spill
  st.shared.b32 [%R7+256], %R1; # spill
  mov.u32 %R0, 2;
  ld.shared.b32 %R2, [%R7]; # reload
  ld.shared.b32 %R3, [%R7+256]; # reload
  mov.b64 %RD2, {%R2, %R3}; # repack
  st.global.u32 [%RD2], 0;)"};

TEST(Checker, FollowsTheHalvesOfAPairThroughSharedMemory) {
  EXPECT_EQ(error_in(in_shared), "");
  EXPECT_THAT(error_in(in_shared.with("%R3, [%R7+256]", "%R3, [%R7]")), HasSubstr("expects x in %RD2"));
  EXPECT_THAT(error_in(in_shared.with("{%R2, %R3}", "{%R3, %R2}")), HasSubstr("is not a repacking"));
  // This would work on the register file, but not as ordinary PTX.
  EXPECT_THAT(error_in(in_shared.with("mov.b64 {%R0, %R1}, %RD0; # repack", "")), HasSubstr("expects x in %RD2"));
}

TEST(Checker, GivesEachThreadSharedSlotsOfItsOwn) {
  EXPECT_THAT(error_in(in_shared.with("%tid.y", "%tid.x")), HasSubstr("the thread's own shared slots"));
  EXPECT_THAT(error_in(in_shared.with("%R0, 4,", "%R0, 2,")), HasSubstr("the thread's own shared slots"));
  EXPECT_THAT(error_in(in_shared.with("+256]", "+128]")), HasSubstr("another thread's slot"));
  EXPECT_THAT(error_in(in_shared.with("%R0, 2;", "%R7, 2;")), HasSubstr("expects the address of its shared slots"));
  EXPECT_THAT(
      error_in(
          in_shared.with("mov.u32 a, 2;", "call f, (in);", &Example::before).with("mov.u32 %R0, 2;", "call f, (in);")),
      HasSubstr("recursion"));
}

TEST(Checker, AllowsAddedCodeNoOtherModifiers) {
  EXPECT_THAT(error_in(spilling.with("ld.local.b32", "ld.local.lu.b32")), HasSubstr("is not a reload"));
  EXPECT_THAT(error_in(spilling.with("st.local.b64", "st.b64")), HasSubstr("is not a spill"));
  EXPECT_THAT(error_in(in_shared.with("st.shared.b32", "st.shared::cta.b32")), HasSubstr("is not a spill"));
  EXPECT_THAT(error_in(in_shared.with("mad.lo.u32", "mad.hi.u32")), HasSubstr("the thread's own shared slots"));
}

TEST(Checker, FollowsCopiesAndSwaps) {
  const Example example{.before = R"(
    mov.u32 a, 1;
    mov.u32 b, 2;
    st.global.v2.u32 [g], {a, b};)",
                        .after = R"(
    mov.u32 %R0, 1;
    mov.u32 %R1, 2;
    xor.b32 %R0, %R0, %R1; # swap
    xor.b32 %R1, %R0, %R1; # swap
    xor.b32 %R0, %R0, %R1; # swap
    mov.b32 %R2, %R0; # copy
    st.global.v2.u32 [g], {%R1, %R2};)"};
  EXPECT_EQ(error_in(example), "");
  EXPECT_THAT(error_in(example.with("%R2, %R0", "%R2, %R1")), HasSubstr("expects b in %R2"));
  EXPECT_THAT(error_in(example.with("xor.b32 %R1", "xor.b32 %R0")), HasSubstr("is not a swap"));
  EXPECT_THAT(error_in(example.with("mov.b32", "not.b32")), HasSubstr("is not a copy"));
}

const Example diamond{.before = R"(
      mov.u32 a, 1;
      setp.eq.u32 p, a, 2;
      @p bra join;
      mov.u32 b, 2;
  join:
      st.global.u32 [g], a;
      @!p st.global.u32 [g], b;)",
                      .after = R"(
      mov.u32 %R0, 1;
      st.local.b32 [slots], %R0; # spill
      setp.eq.u32 %P0, %R0, 2;
      @%P0 bra join;
      mov.u32 %R0, 2;
      mov.b32 %R1, %R0; # copy
      ld.local.b32 %R0, [slots]; # reload
  join:
      st.global.u32 [g], %R0;
      @!%P0 st.global.u32 [g], %R1;)"};

TEST(Checker, WantsAValueInPlaceOnEveryPathThatWroteIt) {
  EXPECT_EQ(error_in(diamond), "");
  EXPECT_THAT(error_in(diamond.with("ld.local.b32 %R0, [slots]; # reload", "")), HasSubstr("expects a in %R0"));
  EXPECT_THAT(error_in(diamond.with("[g], %R1", "[g], %R2")), HasSubstr("expects b in %R2"));
}

TEST(Checker, ReadsWhereBranchesGoFromTheText) {
  Example example = diamond;
  example.adjust = [](AssignmentRecord& record) { --record.allocated.labels.front().position; };
  EXPECT_THAT(error_in(example), HasSubstr("'@%P0 bra join' passes control to another block"));
  example.adjust = [](AssignmentRecord& record) { record.blocks[0].successors = {1, 2}; };
  EXPECT_THAT(error_in(example), HasSubstr("passes control to another block"));
}

TEST(Checker, FollowsTheBlockThatSplitsAnEdge) {
  Example example = diamond.with("bra join", "bra edge").with("[g], %R1;", R"([g], %R1;
      ret; # jump
  edge:
      ld.local.b32 %R0, [slots]; # reload
      bra join; # jump)");
  example.adjust = [](AssignmentRecord& record) {
    record.blocks.resize(3);
    record.blocks[2].successors = {};
    record.blocks[0].successors = {3, 1};
    record.blocks.push_back({.allocated_begin = 10, .allocated_end = 12, .successors = {2}});
  };
  EXPECT_EQ(error_in(example), "");
  EXPECT_THAT(error_in(example.with("[slots]; # reload\n      bra", "[slots+4]; # reload\n bra")),
              HasSubstr("expects a"));
  EXPECT_THAT(error_in(example.with("bra join; # jump", "@%P0 bra join; # jump")), HasSubstr("is not a plain jump"));
}

// In SSA form: b is the phi of a and c.
Example counting_loop() {
  return {.before = R"(
          mov.u32 a, 1;
      top:
          add.u32 c, b, 1;
          setp.lt.u32 p, c, 9;
          @p bra top;)",
          .after = R"(
          mov.u32 %R0, 1;
      top:
          add.u32 %R0, %R0, 1;
          setp.lt.u32 %P0, %R0, 9;
          @%P0 bra top;)",
          .adjust = [](AssignmentRecord& record) {
            record.blocks[0].aliases = {{value_named(record, "b"), value_named(record, "a")}};
            record.blocks[1].aliases = {{value_named(record, "b"), value_named(record, "c")}};
          }};
}

TEST(Checker, FollowsAPhiRoundALoop) {
  EXPECT_EQ(error_in(counting_loop()), "");
  EXPECT_THAT(error_in(counting_loop().with("%R0, %R0, 1", "%R1, %R0, 1").with("%R0, 9", "%R1, 9")),
              HasSubstr("expects b in %R0"));
}

const Example recomputing{.before = R"(
  ld.param.u32 a, [in]; # dropped
  add.u32 b, a, 1;
  mov.u32 c, 0;
  st.global.u32 [g], b;)",
                          .after = R"(
  ld.param.u32 %R1, [in]; # again 0
  add.u32 %R0, %R1, 1;
  mov.u32 %R0, 0;
  add.u32 %R2, %R1, 1; # again 1
  st.global.u32 [g], %R2;)"};

TEST(Checker, AcceptsARematerializationOnlyFromTheSameOperands) {
  EXPECT_EQ(error_in(recomputing), "");
  EXPECT_THAT(error_in(recomputing.with("%R2, %R1", "%R2, %R0")), HasSubstr("expects a in %R0"));
  EXPECT_THAT(error_in(recomputing.with("c, 0", "a, 0", &Example::before).with("%R0, 0", "%R1, 0")),
              HasSubstr("computes b again after an operand has changed"));
}

TEST(Checker, RepeatsOnlyWhatCannotChange) {
  const auto replacing = [](std::string_view from, std::string_view to) {
    return error_in(recomputing.with("# dropped", "", &Example::before)
                        .with("ld.param.u32 a, [in]", from, &Example::before)
                        .with("ld.param.u32 %R1, [in];", fmt::format("{0};\n{0};", to)));
  };
  EXPECT_EQ(replacing("mov.u32 a, %tid.x", "mov.u32 %R1, %tid.x"), "");
  EXPECT_THAT(replacing("mov.u32 a, %clock", "mov.u32 %R1, %clock"), HasSubstr("cannot be run again"));
  EXPECT_THAT(replacing("ld.global.u32 a, [g]", "ld.global.u32 %R1, [g]"), HasSubstr("cannot be run again"));
}

// `inner` writes R2, R3 and P1; `outer` calls it, and writes R0; `taken` writes R4, and only its address is taken.
std::string error_in_call(std::string_view call, std::string_view reg, std::string_view predicate = "%P0") {
  const auto body = [&](std::string_view value, std::string_view guard, std::string_view pointer) {
    return fmt::format(
        "mov.u32 {0}, 1;\nsetp.eq.u32 {1}, 1, 1;\nmov.u64 {2}, taken;\n{3};\n@{1} st.global.u32 [g], {0};", value,
        guard, pointer, fmt::format(fmt::runtime(call), pointer));
  };
  return error_in({.before = body("a", "p", "x"), .after = body(reg, predicate, "%RD6"), .callees = R"(
    .extern .func elsewhere;
    .func inner { .reg .b64 %RD2; .reg .pred %P1; mov.u64 %RD2, 0; setp.eq.u32 %P1, 0, 0; }
    .func outer { .reg .b32 %R0; call inner; mov.u32 %R0, 0; }
    .func taken { .reg .b32 %R4; mov.u32 %R4, 0; }
  )"});
}

TEST(Checker, ReadsWhatACallOverwritesFromItsCallees) {
  EXPECT_EQ(error_in_call("call outer", "%R1"), "");
  EXPECT_THAT(error_in_call("call outer", "%R0"), HasSubstr("expects a in %R0"));
  EXPECT_THAT(error_in_call("call outer", "%R3"), HasSubstr("expects a in %R3"));
  EXPECT_THAT(error_in_call("call outer", "%R1", "%P1"), HasSubstr("expects p in %P1"));
  EXPECT_EQ(error_in_call("call elsewhere", "%R0"), "");
}

TEST(Checker, TakesAnIndirectCallToReachEveryFunctionWhoseAddressIsTaken) {
  const std::string_view call = "any: .callprototype _; call {}, any";
  EXPECT_EQ(error_in_call(call, "%R0"), "");
  EXPECT_THAT(error_in_call(call, "%R4"), HasSubstr("expects a in %R4"));
}

TEST(Checker, KeepsNothingInRegistersAcrossARecursiveCall) {
  EXPECT_THAT(error_in_call("call f, (in)", "%R5"), HasSubstr("which does not hold it"));
}

}  // namespace
}  // namespace ptxemu::allocator
