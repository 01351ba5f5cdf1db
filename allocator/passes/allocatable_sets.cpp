// Computing the allocatable set at each operation.
//
// Registers are reserved in aligned groups as wide as the widest value, and only a set's last group may be cut short.
// So a set behaves like a whole register file of its size: values that fit by count also fit by alignment.
#include "allocator/passes/allocatable_sets.h"

#include <unordered_map>
#include <utility>

#include "allocator/analysis/used_registers.h"

namespace ptxemu::allocator {
namespace {

RegisterMask registers_between(RegisterNumber first, RegisterNumber end) {
  return first >= end ? RegisterMask() : ~RegisterMask() >> (RegisterMask().size() - (end - first)) << first;
}

// The width is at least 2, since passes may add 64-bit values.
std::uint32_t group_width_of(const ir::Function& function) {
  const auto is_wider = [](const ValueInfo& value) { return value.width > 2; };
  return std::ranges::any_of(function.values, is_wider) ? 4 : 2;
}

// The registers that every allocatable set must have. Passes may move or repeat an operation, or spill a value,
// anywhere.
CapRequirement minimum_requirement(const ir::Function& function) {
  CapRequirement requirement{.registers = 1};  // predicates spill through one
  for (const Block& block : function.blocks) {
    for (const Op& op : block.ops) {
      const isa::Instruction& instruction = function.instruction(op);
      const isa::Effects effects = instruction.form != nullptr ? instruction.effects : isa::Effects{};
      std::uint32_t width = effects.convergent || effects.ordered ? 0 : operand_width(function, op, File::general);
      for (const Op::ValueRefs* refs : {&op.uses, &op.defs}) {
        for (const ValueRef& ref : *refs) width = std::max(width, function.width(ref.value));
      }
      if (width > requirement.registers) requirement = {width, op.instruction};
    }
  }
  return requirement;
}

class SetPlanner {
 public:
  SetPlanner(ir::Function& function, const PinnedRegisters& pins, const RegionCaps& limits)
      : function_(function),
        pins_(pins),
        limits_(limits),
        group_(group_width_of(function)),
        minimum_(minimum_requirement(function)) {
    function.allocatable_sets.clear();
    function.cap = 0;
    for (const isa::BlockFacts<RegionCap>& block : limits) {
      function.cap = std::max(function.cap, block.at_entry.registers);
      for (const RegionCap limit : block.during) function.cap = std::max(function.cap, limit.registers);
    }
  }

  CapRequirements run() && {
    std::vector<AllocatableSetId> exits(function_.blocks.size());
    for (BlockId id = 0; id < function_.blocks.size(); ++id) {
      Block& block = function_.blocks[id];
      AllocatableSetId current = block.allocatable =
          block.predecessors.size() == 1 ? exits[block.predecessors[0]] : set_at_entry(id);
      const auto change_to = [&](AllocatableSetId allocatable) {
        if (std::exchange(current, allocatable) != allocatable)
          block.ops.push_back({.kind = Op::Kind::change_allocatable, .allocatable = allocatable});
      };
      std::vector<Op> ops = std::exchange(block.ops, {});
      block.ops.reserve(ops.size());
      for (std::size_t i = 0; i < ops.size(); ++i) {
        const CapRequirement own{operand_width(function_, ops[i], File::general), ops[i].instruction};
        change_to(set_for(pins_[id].during[i], limits_[id].during[i], own));
        block.ops.push_back(std::move(ops[i]));
      }
      if (function_.is_join_edge(block)) change_to(set_at_entry(block.successors[0]));
      exits[id] = current;
    }
    return requirements_;
  }

 private:
  AllocatableSetId set_at_entry(BlockId id) {
    const std::optional<isa::BlockId> source = function_.blocks[id].source;
    const isa::BasicBlock* input = source ? &function_.input_flow.blocks[*source] : nullptr;
    const bool has_first = input != nullptr && input->begin < input->end;
    return set_for(pins_[id].at_entry, limits_[id].at_entry,
                   {.instruction = has_first ? std::optional(input->begin) : std::nullopt});
  }

  AllocatableSetId set_for(const RegisterMask& pinned, RegionCap limit, CapRequirement requirement) {
    if (pinned.none() && requirement.registers < minimum_.registers) requirement = minimum_;
    const std::uint32_t operands = std::max(requirement.registers, minimum_.registers);
    AllocatableSet allocatable;
    for (RegisterNumber reg = 0; (pinned >> reg).any(); reg += group_) {
      const RegisterMask group = registers_between(reg, reg + group_);
      if ((pinned & group).none()) continue;
      allocatable.reserved |= group;
      allocatable.floor = reg + group_;
    }
    requirement.pinned = static_cast<std::uint32_t>(pinned.count());
    requirement.limit = limit;
    requirement.registers =
        std::max(allocatable.floor, static_cast<std::uint32_t>(allocatable.reserved.count()) + operands);
    note(requirement);

    allocatable.reserved |= registers_between(limit.registers, function_.cap);
    const auto [known, is_new] =
        ids_.try_emplace(allocatable.reserved, static_cast<AllocatableSetId>(function_.allocatable_sets.size()));
    if (is_new) function_.allocatable_sets.push_back(allocatable);
    function_.allocatable_sets[known->second].min_size =
        std::max(function_.allocatable_sets[known->second].min_size, operands);
    return known->second;
  }

  void note(const CapRequirement& requirement) {
    requirements_.least_cap = std::max(requirements_.least_cap, requirement.registers);
    // Among equal requirements, a wgmma makes the most helpful error message.
    const auto rank = [&](const CapRequirement& each) {
      return std::pair(each.registers,
                       each.instruction && isa::is_asynchronous_product(function_.ptx.body[*each.instruction]));
    };
    if (requirement.registers <= requirement.limit.registers) return;
    if (!requirements_.unmet || rank(requirement) > rank(*requirements_.unmet)) requirements_.unmet = requirement;
  }

  ir::Function& function_;
  const PinnedRegisters& pins_;
  const RegionCaps& limits_;
  std::uint32_t group_;
  CapRequirement minimum_;
  CapRequirements requirements_;
  std::unordered_map<RegisterMask, AllocatableSetId> ids_;
};

}  // namespace

CapRequirements add_allocatable_sets(ir::Function& function, const PinnedRegisters& pins, const RegionCaps& limits) {
  return SetPlanner(function, pins, limits).run();
}

std::optional<SharedBase> reserve_shared_base(const ir::Function& function) {
  // The prologue that computes the register's value uses R0 and R1.
  constexpr RegisterNumber lowest = 2;
  RegisterMask ever_reserved;
  for (const AllocatableSet& allocatable : function.allocatable_sets) ever_reserved |= allocatable.reserved;
  RegisterNumber end = function.cap;
  while (end > lowest && ever_reserved[end - 1]) --end;
  if (end <= lowest) return std::nullopt;

  SharedBase base{end - 1, function.allocatable_sets};
  const std::uint32_t width = group_width_of(function);
  const RegisterNumber group = base.reg / width * width;
  for (AllocatableSet& allocatable : base.allocatable_sets) {
    const bool is_last = (registers_between(end, function.cap) & ~allocatable.reserved).none();
    allocatable.reserved |=
        is_last ? registers_between(base.reg, end) : registers_between(group, std::min(group + width, function.cap));
    if (allocatable.reserved.count() + allocatable.min_size > function.cap) return std::nullopt;
  }
  return base;
}

}  // namespace ptxemu::allocator
