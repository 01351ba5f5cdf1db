// Checking that the branches in the allocated text match the record's blocks.
#include "allocator/checker/branches.h"

#include <algorithm>
#include <unordered_map>

#include "allocator/checker/checker_error.h"

namespace ptxemu::allocator::checker {
namespace {

using InstructionIndex = std::uint32_t;  // in a body; its size stands for running off the end

bool transfers_control(const isa::Instruction& instruction) { return isa::ends_basic_block(instruction.control); }

std::vector<InstructionIndex> targets_of(const isa::Function& function, const isa::Instruction& branch) {
  std::vector<InstructionIndex> targets;
  for (const isa::Operand& operand : branch.operands) {
    const auto* symbol = operand.terms.front().as<isa::Symbol>();
    if (symbol == nullptr) continue;
    if (symbol->kind == isa::Symbol::Kind::label) targets.push_back(function.labels[symbol->index].position);
    if (symbol->kind != isa::Symbol::Kind::branch_table) continue;
    for (const isa::LabelId label : function.branch_tables[symbol->index].targets) {
      targets.push_back(function.labels[label].position);
    }
  }
  return targets;
}

class BranchCheck {
 public:
  explicit BranchCheck(const AssignmentRecord& record)
      : record_(record), body_(record.allocated.body), landings_(record.blocks.size()) {}

  void run() {
    if (record_.provenance.size() != body_.size()) throw CheckerError("not every instruction is accounted for");
    if (landing_of(0) != 0) throw CheckerError("its text does not begin with its entry block");
    for (const RecordedBlock& block : record_.blocks) {
      if (block.allocated_end > body_.size()) throw CheckerError("a block runs past the end of its text");
      if (block.allocated_begin < block.allocated_end) check_block(block);
    }
  }

 private:
  // The first instruction that runs once control has entered a block, which may be empty.
  InstructionIndex landing_of(std::uint32_t id) {
    std::vector<std::uint32_t> passed;
    while (!landings_[id]) {
      const RecordedBlock& block = record_.blocks[id];
      if (block.allocated_begin < block.allocated_end) {
        landings_[id] = block.allocated_begin;
      } else if (block.successors.empty()) {
        landings_[id] = static_cast<InstructionIndex>(body_.size());
      } else if (block.successors.size() > 1 || passed.size() > landings_.size()) {
        throw CheckerError("a branch is missing from its text");
      } else {
        passed.push_back(id);
        id = block.successors.front();
      }
    }
    for (const std::uint32_t empty : passed) landings_[empty] = landings_[id];
    return *landings_[id];
  }

  void check_block(const RecordedBlock& block) {
    const InstructionIndex last = block.allocated_end - 1;
    for (InstructionIndex at = block.allocated_begin; at < last; ++at) {
      if (transfers_control(body_[at])) throw CheckerError(at, "leaves its block before the end");
    }
    const Provenance& provenance = record_.provenance[last];
    if (provenance.kind == Provenance::Kind::jump) {
      check_jump(block, last);
    } else if (transfers_control(body_[last])) {
      check_branch(block, last, record_.before.body[provenance.before]);
    } else {
      require(last, goes_only_to(block, last + 1));
    }
  }

  bool goes_only_to(const RecordedBlock& block, InstructionIndex position) {
    if (block.successors.empty()) return position == body_.size();
    return block.successors.size() == 1 && landing_of(block.successors.front()) == position;
  }

  void check_jump(const RecordedBlock& block, InstructionIndex at) {
    const isa::Instruction& jump = body_[at];
    const bool returns = jump.control == isa::ControlFlow::ret;
    if (jump.guard || (jump.control != isa::ControlFlow::jump && !returns))
      throw CheckerError(at, "is not a plain jump");
    require(at, goes_only_to(block, returns ? static_cast<InstructionIndex>(body_.size())
                                            : targets_of(record_.allocated, jump).front()));
  }

  // The old labels tell which targets were the same, and so which successor each one stands for.
  void check_branch(const RecordedBlock& block, InstructionIndex at, const isa::Instruction& before) {
    const std::vector<InstructionIndex> old_targets = targets_of(record_.before, before);
    const std::vector<InstructionIndex> targets = targets_of(record_.allocated, body_[at]);
    require(at, targets.size() == old_targets.size());
    std::unordered_map<InstructionIndex, std::size_t> ranks;
    for (std::size_t i = 0; i < targets.size(); ++i) {
      const std::size_t rank = ranks.try_emplace(old_targets[i], ranks.size()).first->second;
      require(at, rank < block.successors.size() && landing_of(block.successors[rank]) == targets[i]);
    }

    const auto is_next = [&](std::uint32_t successor) { return landing_of(successor) == at + 1; };
    if (block.successors.size() == ranks.size()) {
      require(at, !body_[at].guard || std::ranges::any_of(block.successors, is_next));
    } else {
      require(at, body_[at].guard && block.successors.size() == ranks.size() + 1 && is_next(block.successors.back()));
    }
  }

  static void require(InstructionIndex at, bool holds) {
    if (!holds) throw CheckerError(at, "passes control to another block than it did before");
  }

  const AssignmentRecord& record_;
  const std::vector<isa::Instruction>& body_;
  std::vector<std::optional<InstructionIndex>> landings_;  // by block
};

}  // namespace

void check_branches(const AssignmentRecord& record) { BranchCheck(record).run(); }

}  // namespace ptxemu::allocator::checker
