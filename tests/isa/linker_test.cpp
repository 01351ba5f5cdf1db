// Joining modules, and taking one kernel's share of a module.
#include "isa/containers/linker.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "isa/kernel_slice.h"
#include "isa/text/printer.h"
#include "isa/validation/validator.h"
#include "tests/helpers/refusal.h"

namespace ptxemu::isa {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

std::vector<support::Source> sources(const std::vector<std::string>& bodies) {
  std::vector<support::Source> all;
  for (const std::string& body : bodies) {
    all.push_back({fmt::format("{}.ptx", all.size()), ".version 8.0\n.target sm_80\n.address_size 64\n" + body});
  }
  return all;
}

std::string linked(const std::vector<std::string>& bodies) { return link("all", sources(bodies)).source->text; }

const std::string caller = ".extern .func f(); .visible .entry k() { call f, (); }";

TEST(Linker, ResolvesAnExternToItsDefinitionInEitherOrder) {
  const std::string callee = ".visible .func f() { ret; }";
  EXPECT_THAT(undefined_names(link("all", sources({caller, callee}))), IsEmpty());
  EXPECT_THAT(undefined_names(link("all", sources({callee, caller}))), IsEmpty());
}

TEST(Linker, FollowsANameWhereverAnInstructionHasIt) {
  EXPECT_THAT(linked({".global .b32 a;", ".global .b32 b; .entry k() { op b|b; }"}), HasSubstr("op b|b;"));
}

TEST(Linker, AFilesOwnFunctionResolvesNoExtern) {
  EXPECT_THAT(undefined_names(link("all", sources({caller, ".func f() { ret; }"}))), ElementsAre("f"));
}

TEST(Linker, AVisibleDefinitionBeatsAWeakOneAndOfWeakOnesTheFirstWins) {
  const std::string weak = ".weak .global .u32 x = 111;";
  EXPECT_THAT(linked({weak, ".visible .global .u32 x = 222;"}), AllOf(HasSubstr("222"), Not(HasSubstr("111"))));
  EXPECT_THAT(linked({weak, ".weak .global .u32 x = 222;"}), AllOf(HasSubstr("111"), Not(HasSubstr("222"))));
}

TEST(Linker, OfCommonVariablesTheLargestWins) {
  const Module module =
      link("all", sources({".common .global .u32 x[2];", ".common .global .u32 x[5];", ".common .global .u32 x[3];"}));
  ASSERT_EQ(module.variables.size(), 1U);
  EXPECT_EQ(module.variables[0].size(), 20U);
}

TEST(Linker, NamesThatFilesKeepToThemselvesStayApart) {
  const Module module = link("all", sources({".global .u32 x = 1; .visible .global .u64 p = x;",
                                             ".global .u32 x = 2; .visible .global .u64 q = x;"}));
  const auto value_behind = [&](std::size_t pointer) {
    const Symbol target = std::get<InitialAddress>(module.variables[pointer].initializer[0]).symbol;
    return std::get<Immediate>(module.variables[target.index].initializer[0]).bits;
  };
  EXPECT_EQ(value_behind(1), 1U);
  EXPECT_EQ(value_behind(3), 2U);
}

TEST(Linker, RefusesTwoDefinitionsAndADeclarationThatDoesNotFit) {
  const std::string x = ".visible .global .u32 x;";
  const auto refusal = [&](const std::string& other) { return test::refusal_of([&] { linked({x, other}); }); };
  EXPECT_EQ(refusal(x).message, "x is already defined in 0.ptx");
  EXPECT_EQ(refusal(x).file, "1.ptx");
  EXPECT_EQ(refusal(".extern .global .u64 x;").message, "x has another size in 0.ptx");
  EXPECT_EQ(refusal(".extern .const .u32 x;").message, "x has another state space in 0.ptx");
  EXPECT_EQ(refusal(".extern .func x();").message, "x is something else in 0.ptx");
}

TEST(Linker, KeepsEachInstructionsSourceFile) {
  const auto from = [](std::string_view name) {
    return fmt::format(".file 1 \"{0}.cu\"\n.visible .entry {0}() {{ .loc 1 7 0\n ret; }}", name);
  };
  const Module module = link("all", sources({from("a"), from("b")}));
  EXPECT_EQ(module.files.at(1).path, "b.cu");
  EXPECT_EQ(module.functions.at(1).locations.at(0).position.file, module.files[1].index);
}

TEST(Linker, TakesFromALibraryOnlyWhatIsNeeded) {
  const Module module = link("all", sources({caller}),
                             sources({".func g() { ret; } .visible .func f() { call g, (); } .visible .entry h() {}"}));
  EXPECT_TRUE(module.find_function("g"));
  EXPECT_FALSE(module.find_function("h"));
  EXPECT_THAT(undefined_names(module), IsEmpty());
}

TEST(Linker, DoesNotParseALibraryThatNothingNeeds) {
  const std::string frees = ".extern .func free(.param .b64 p); .visible .global .u64 table = free;";
  EXPECT_EQ(link("all", sources({frees, ".visible .entry k() {}"}), sources({"free is not PTX"})).functions.size(), 2U);
}

TEST(KernelSlice, KeepsIndicesAndWhatAPointerMayLeadToButNoOtherCode) {
  const Module module = load(sources({R"(
      .func unused() { ret; }
      .func target() { ret; }
      .entry takes() { .reg .b64 %p; mov.u64 %p, target; call unused, (); }
      .entry calls(.param .u64 p) { .reg .b64 %p; ld.param.u64 %p, [p]; any: .callprototype _ (); call %p, (), any; })"})
                                 [0]);
  const Module slice = load({"slice", print(slice_for(module, CallGraph(module), 3))});
  std::vector<bool> defined;
  for (const Function& function : slice.functions) defined.push_back(function.is_defined);
  EXPECT_THAT(defined, ElementsAre(false, true, false, true));
  EXPECT_THAT(CallGraph(slice).callees(3), ElementsAre(1));
}

}  // namespace
}  // namespace ptxemu::isa
