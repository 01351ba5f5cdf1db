// Control flow and the call graph.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <random>
#include <set>

#include "isa/call_graph.h"
#include "isa/control_flow.h"
#include "isa/text/parser.h"
#include "isa/validation/validator.h"

namespace ptxemu::isa {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

Function kernel_of(const std::string& body) {
  return load({"a.ptx", ".entry k() { .reg .pred p; .reg .b32 i; " + body + " }"}).functions[0];
}
ControlFlowGraph graph_of(const std::string& body) { return control_flow_of(kernel_of(body)); }

// The labels of the blocks in their order. Names that begin with "split" are left out.
std::vector<std::string> order_of(const std::vector<std::string>& pieces) {
  std::string body;
  for (const std::string& piece : pieces) body += piece;
  const Function kernel = kernel_of(body);
  const ControlFlowGraph graph = control_flow_of(kernel);
  std::vector<std::string> names;
  for (const BlockId block : graph.order) {
    const auto label = std::ranges::find(kernel.labels, graph.blocks[block].begin, &Label::position);
    if (label != kernel.labels.end() && !label->name.starts_with("split")) names.push_back(label->name);
  }
  return names;
}

// Blocks B0, B1, ..., each of which names all its successors. With `split`, some edges pass through a block of their
// own.
std::vector<std::string> random_blocks(unsigned seed, bool split) {
  std::mt19937 random(seed);
  const auto count = 2 + random() % 14;
  std::vector<std::string> pieces;
  for (unsigned block = 0; block < count; ++block) {
    const auto first = random() % count;
    const auto second = random() % count;
    const auto kind = random() % 8;
    if (kind == 0) {
      pieces.push_back(fmt::format("B{}: ret;", block));
    } else if (split && kind < 5) {
      pieces.push_back(fmt::format("B{0}: T{0}: .branchtargets split{0}, B{2}; brx.idx i, T{0}; split{0}: bra B{1};",
                                   block, first, second));
    } else {
      pieces.push_back(fmt::format("B{0}: T{0}: .branchtargets B{1}, B{2}; brx.idx i, T{0};", block, first, second));
    }
  }
  return pieces;
}

// What `start` reaches in one step or more, through `allowed` blocks only.
std::set<BlockId> reach(const ControlFlowGraph& graph, BlockId start, const std::set<BlockId>& allowed) {
  std::set<BlockId> reached;
  for (std::vector<BlockId> work{start}; !work.empty();) {
    const BlockId block = work.back();
    work.pop_back();
    for (const BlockId next : graph.blocks[block].successors) {
      if (allowed.contains(next) && reached.insert(next).second) work.push_back(next);
    }
  }
  return reached;
}

void expect_strongly_connected(const ControlFlowGraph& graph, const Loop& loop) {
  const std::set<BlockId> members(graph.order.begin() + loop.begin, graph.order.begin() + loop.end);
  EXPECT_EQ(graph.order[loop.begin], loop.header);
  for (const BlockId member : members) EXPECT_EQ(reach(graph, member, members), members);
}

void expect_only_loop_edges_go_backward(const ControlFlowGraph& graph) {
  for (auto place = graph.order.begin(); place != graph.order.end(); ++place) {
    for (const BlockId successor : graph.blocks[*place].successors) {
      if (std::find(place + 1, graph.order.end(), successor) != graph.order.end()) continue;
      auto loop = graph.blocks[*place].loop;
      while (loop && graph.loops[*loop].header != successor) loop = graph.loops[*loop].parent;
      EXPECT_TRUE(loop) << *place << " -> " << successor;
    }
  }
}

TEST(ControlFlow, OnlyBranchesAndTheirTargetsEndBlocks) {
  const ControlFlowGraph graph =
      graph_of("mov i, 0; unused: { p: .callprototype _ (); call i, p; } @p bra out; mov i, 1; out: ret;");
  ASSERT_EQ(graph.blocks.size(), 3U);
  EXPECT_EQ(graph.blocks[0].end, 3U);
  EXPECT_THAT(graph.blocks[0].successors, ElementsAre(2, 1));
  EXPECT_THAT(graph.blocks[2].predecessors, ElementsAre(0, 1));
  EXPECT_THAT(graph.order, ElementsAre(0, 1, 2));
}

TEST(ControlFlow, RunningOffTheEndLeadsToAnEmptyBlock) {
  for (const char* body : {"", "mov i, 0;", "@p ret;", "bra end; end:"}) {
    const ControlFlowGraph graph = graph_of(body);
    EXPECT_EQ(graph.blocks.back().begin, graph.blocks.back().end) << body;
    EXPECT_EQ(graph.order.back(), graph.blocks.size() - 1) << body;
  }
  EXPECT_EQ(graph_of("exit; unused:").blocks.size(), 1U);
}

TEST(ControlFlow, ATableGivesAnEdgeForEachEntry) {
  const ControlFlowGraph graph = graph_of("t: .branchtargets b, a, b; brx.idx i, t; a: ret; b: ret; trap;");
  EXPECT_THAT(graph.blocks[0].successors, ElementsAre(2, 1, 2));
  EXPECT_THAT(graph.blocks[2].predecessors, ElementsAre(0, 0));
  EXPECT_THAT(graph.order, testing::UnorderedElementsAre(0, 1, 2));
}

TEST(ControlFlow, ALoopsExitComesAfterAllOfTheLoop) {
  const ControlFlowGraph graph = graph_of("outer: @p bra inner; ret; inner: @p bra inner; bra outer;");
  EXPECT_THAT(graph.order, ElementsAre(0, 2, 3, 1));
  ASSERT_EQ(graph.loops.size(), 2U);
  EXPECT_EQ(graph.loops[1].parent, 0U);
  EXPECT_EQ(graph.loops[1].depth, 2U);
  EXPECT_EQ(graph.blocks[3].loop, 0U);
  EXPECT_EQ(graph.blocks[1].loop, std::nullopt);
}

TEST(ControlFlow, AnIrreducibleLoopIsHeadedByTheEntryMetFirst) {
  const ControlFlowGraph graph = graph_of("@p bra b; a: mov i, 0; b: @p bra a; ret;");
  ASSERT_EQ(graph.loops.size(), 1U);
  EXPECT_EQ(graph.loops[0].header, 2U);
  EXPECT_THAT(graph.order, ElementsAre(0, 2, 1, 3));
}

TEST(ControlFlow, AnyGraphHasConnectedLoopsAndAForwardOrder) {
  for (unsigned seed = 0; seed < 500; ++seed) {
    std::string body;
    for (const std::string& piece : random_blocks(seed, seed % 2 == 0)) body += piece;
    SCOPED_TRACE(body);
    const ControlFlowGraph graph = graph_of(body);
    for (const Loop& loop : graph.loops) expect_strongly_connected(graph, loop);
    expect_only_loop_edges_go_backward(graph);
  }
}

TEST(ControlFlow, SplittingEdgesAndMovingBlocksKeepsTheOrder) {
  std::mt19937 random(1);
  for (unsigned seed = 0; seed < 500; ++seed) {
    std::vector<std::string> changed = random_blocks(seed, true);
    std::shuffle(changed.begin() + 1, changed.end(), random);
    EXPECT_EQ(order_of(changed), order_of(random_blocks(seed, false))) << "seed " << seed;
  }
}

TEST(ControlFlow, LoopsMayNestVeryDeeply) {
  constexpr std::uint32_t depth = 50'000;
  std::string body;
  for (std::uint32_t level = 0; level < depth; ++level) body += fmt::format("L{}: mov i, 0;\n", level);
  for (std::uint32_t level = depth; level-- > 0;) body += fmt::format("@p bra L{};\n", level);
  EXPECT_EQ(graph_of(body).loops.back().depth, depth);
}

TEST(CallGraph, GroupsRecursiveFunctionsWithCalleesFirst) {
  const CallGraph graph(load({"a.ptx", R"(
    .func odd(); .extern .func leaf();
    .func even() { call odd; call leaf; call odd; }
    .func odd() { call even; }
    .func self() { call self; }
    .entry k() { call even; })"}));
  EXPECT_THAT(graph.callees(2), ElementsAre(0, 1));
  EXPECT_THAT(graph.components(), ElementsAre(ElementsAre(1), ElementsAre(0, 2), ElementsAre(3), ElementsAre(4)));
  EXPECT_TRUE(graph.is_recursive(0) && graph.is_recursive(3));
  EXPECT_FALSE(graph.is_recursive(1) || graph.is_recursive(4));
  EXPECT_THAT(graph.reachable_from(4), ElementsAre(4, 0, 1, 2));
  EXPECT_THAT(graph.address_taken(), IsEmpty());
}

TEST(CallGraph, AnIndirectCallReachesWhateverHasItsAddressTaken) {
  const CallGraph graph(load({"a.ptx", R"(
    .func in_table() {} .func moved() {} .func listed() {} .func direct() {} .func other_name();
    .alias other_name, moved;
    .global .u64 table[] = {in_table};
    .entry child() { call direct; }
    .entry k() { .reg .b64 f; mov.u64 f, child; mov.u64 f, other_name; list: .calltargets listed; call f, list; })"}));
  EXPECT_THAT(graph.address_taken(), ElementsAre(0, 1, 2));
  EXPECT_THAT(graph.callees(6), ElementsAre(0, 1, 2));
}

TEST(CallGraph, ChainsOfCallsMayBeVeryLong) {
  constexpr std::size_t length = 30'000;
  std::string text;
  for (std::size_t i = 0; i < length; ++i)
    text += fmt::format(".func f{1}(); .func f{0}() {{ call f{1}; }}\n", i, (i + 1) % length);
  const CallGraph graph(load({"a.ptx", ".func f0();" + text}));
  ASSERT_EQ(graph.components().size(), 1U);
  EXPECT_EQ(graph.components()[0].size(), length);
}

}  // namespace
}  // namespace ptxemu::isa
