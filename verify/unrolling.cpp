#include "verify/unrolling.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <map>
#include <optional>
#include <ranges>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "isa/opcode.h"

namespace ptxemu::verify {
namespace {

using isa::Instruction;
using isa::Opcode;

// From this target on, nvcc marks the unrolled loop "nounroll", and not only the remainder.
constexpr std::uint32_t first_sm_with_marked_loops = 100;

// Some instructions of a body, in the order of the text.
struct Stretch {
  std::uint32_t begin = 0;
  std::uint32_t end = 0;
};

// The remainder of a loop that is unrolled `factor` times.
struct Remainder {
  Stretch stretch;
  std::uint64_t factor = 0;
};

// The rest is arithmetic on counters and addresses, which differs from copy to copy.
bool is_work(const Instruction& instruction) {
  if (instruction.opcode == Opcode::mov || instruction.memory.space == isa::Space::param ||
      isa::is_jump(instruction.control))
    return false;
  return !instruction.effects.is_pure() || std::ranges::any_of(instruction.operands, [](const isa::Operand& operand) {
    return isa::float_in(operand.type).has_value();
  });
}

std::optional<std::uint64_t> constant_in(const Instruction& instruction) {
  const auto* constant =
      instruction.operands.size() == 3 ? instruction.operands[2].terms.front().as<isa::Immediate>() : nullptr;
  return constant != nullptr ? std::optional(constant->bits) : std::nullopt;
}

class UnrolledLoops {
 public:
  UnrolledLoops(const isa::Module& module, const isa::Function& function, const isa::ControlFlowGraph& graph)
      : body_(function.body),
        graph_(graph),
        loops_are_marked_(module.sm() >= first_sm_with_marked_loops),
        writers_(function.registers.size()) {
    for (const Instruction& instruction : body_) {
      work_before_.push_back(work_before_.back() + (is_work(instruction) ? 1 : 0));
      isa::for_each_register(instruction, [&](isa::RegisterId id, isa::Role role) {
        if (role != isa::Role::read && writers_[id] == nullptr) writers_[id] = &instruction;
      });
    }
    for (const isa::Loop& loop : graph.loops) {
      Stretch& stretch = loops_.emplace_back(Stretch{.begin = ~0U});
      for (const isa::BlockId id : std::span(graph.order).subspan(loop.begin, loop.end - loop.begin))
        stretch = {std::min(stretch.begin, graph.blocks[id].begin), std::max(stretch.end, graph.blocks[id].end)};
    }
  }

  // Each stretch holds an unrolled loop, its remainder, and what sets them up.
  std::vector<Stretch> all() const {
    std::vector<Stretch> found;
    for (const isa::BasicBlock& block : graph_.blocks) {
      const std::optional<Remainder> remainder = remainder_after(block);
      for (std::size_t loop = 0; remainder && loop < loops_.size(); ++loop) {
        if (graph_.loops[loop].parent != block.loop || !goes_with(loops_[loop], *remainder)) continue;
        Stretch whole{std::min(loops_[loop].begin, remainder->stretch.begin),
                      std::max(loops_[loop].end, remainder->stretch.end)};
        while (whole.begin > 0 && !is_work(body_[whole.begin - 1]) &&
               !isa::ends_basic_block(body_[whole.begin - 1].control))
          --whole.begin;
        while (whole.end < body_.size() && !is_work(body_[whole.end]) &&
               !isa::ends_basic_block(body_[whole.end].control) && !starts_at_join(whole.end))
          ++whole.end;
        found.push_back(whole);
      }
    }
    return found;
  }

 private:
  bool starts_at_join(std::uint32_t index) const {
    const auto block = std::ranges::lower_bound(graph_.blocks, index, {}, &isa::BasicBlock::begin);
    return block != graph_.blocks.end() && block->begin == index && block->predecessors.size() > 1;
  }

  const Instruction* writer_of(const isa::Operand& operand) const {
    const auto* reference = operand.terms.front().as<isa::RegisterRef>();
    return reference != nullptr ? writers_[reference->id] : nullptr;
  }

  // A remainder is skipped if the low bits of the trip count are zero.
  std::optional<Remainder> remainder_after(const isa::BasicBlock& block) const {
    if (block.begin == block.end) return std::nullopt;
    const Instruction& branch = body_[block.end - 1];
    if (branch.control != isa::ControlFlow::jump || !branch.guard) return std::nullopt;
    const Instruction* test = writers_[branch.guard->predicate];
    if (test == nullptr || test->opcode != Opcode::setp || constant_in(*test) != 0U) return std::nullopt;
    const Instruction* count = writer_of(test->operands[1]);
    const std::uint64_t factor =
        count != nullptr && count->opcode == Opcode::and_ ? constant_in(*count).value_or(0) + 1 : 0;
    const std::uint32_t target = graph_.blocks[block.successors.front()].begin;
    if (factor < 2 || !std::has_single_bit(factor) || target <= block.end) return std::nullopt;
    return Remainder{{block.end, target}, factor};
  }

  std::map<std::string, std::uint64_t> work_in(Stretch stretch) const {
    std::map<std::string, std::uint64_t> counts;
    for (std::uint32_t index = stretch.begin; index < stretch.end; ++index) {
      if (is_work(body_[index])) ++counts[body_[index].mnemonic.text()];
    }
    return counts;
  }

  // Whether the loop is next to the remainder, and does the same work that many times over.
  bool goes_with(Stretch loop, const Remainder& remainder) const {
    const Stretch between{std::min(loop.end, remainder.stretch.end), std::max(loop.begin, remainder.stretch.begin)};
    if (between.begin > between.end || work_before_[between.begin] != work_before_[between.end]) return false;
    if (!loops_are_marked_ && std::ranges::count(body_[loop.begin].pragmas, "nounroll") != 0) return false;
    const auto work = work_in(loop);
    const auto rest = work_in(remainder.stretch);
    const auto is_repeated = [&](const auto& entry) { return entry.second % remainder.factor == 0; };
    return std::ranges::all_of(work, is_repeated) &&
           std::ranges::equal(work | std::views::keys, rest | std::views::keys);
  }

  const std::vector<Instruction>& body_;
  const isa::ControlFlowGraph& graph_;
  bool loops_are_marked_;
  std::vector<const Instruction*> writers_;    // the first of each register
  std::vector<std::uint32_t> work_before_{0};  // each instruction
  std::vector<Stretch> loops_;
};

}  // namespace

boost::dynamic_bitset<> copies_of_what_ran(const isa::Module& module, const isa::Function& function,
                                           const isa::ControlFlowGraph& graph, const Coverage& coverage) {
  boost::dynamic_bitset<> copies(function.body.size());
  for (const auto [begin, end] : UnrolledLoops(module, function, graph).all()) {
    std::set<std::string> ran;
    bool is_entered = false;
    for (std::uint32_t index = begin; index < end; ++index) {
      if (!coverage.has_run(function, index)) continue;
      is_entered = true;
      if (is_work(function.body[index])) ran.insert(function.body[index].mnemonic.text());
    }
    for (std::uint32_t index = begin; index < end && is_entered; ++index) {
      const Instruction& instruction = function.body[index];
      copies[index] |= !is_work(instruction) || ran.contains(instruction.mnemonic.text());
    }
  }
  return copies;
}

}  // namespace ptxemu::verify
