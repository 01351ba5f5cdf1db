// Working out the part of the register file that each operation has.
//
// Registers are reserved in aligned groups as wide as the widest value, and only a room's last group may be cut short.
// So a room is as good as a whole file of its size: what fits by count fits by alignment too.
#include "allocator/code/rooms.h"

#include <unordered_map>
#include <utility>

#include "allocator/code/occupancy.h"

namespace ptxemu::allocator {
namespace {

RegisterMask registers_between(Place first, Place end) {
  return first >= end ? RegisterMask() : ~RegisterMask() >> (RegisterMask().size() - (end - first)) << first;
}

// Passes make pairs of their own.
std::uint32_t group_width_of(const Code& code) {
  const auto is_wider = [](const ValueInfo& value) { return value.width > 2; };
  return std::ranges::any_of(code.values, is_wider) ? 4 : 2;
}

// What every room must hold, since passes move and repeat such operations, and spill values, anywhere.
Need roaming_need(const Code& code) {
  Need need{.registers = 1};  // predicates spill through one
  for (const Block& block : code.blocks) {
    for (const Op& op : block.ops) {
      const isa::Instruction& instruction = code.instruction(op);
      const isa::Effects effects = instruction.form != nullptr ? instruction.effects : isa::Effects{};
      std::uint32_t width = effects.convergent || effects.ordered ? 0 : operand_width(code, op, File::general);
      for (const Op::Accesses* accesses : {&op.uses, &op.defs}) {
        for (const Access& access : *accesses) width = std::max(width, code.width(access.value));
      }
      if (width > need.registers) need = {width, op.instruction};
    }
  }
  return need;
}

class Planner {
 public:
  Planner(Code& code, const Pins& pins, const Limits& limits)
      : code_(code), pins_(pins), limits_(limits), group_(group_width_of(code)), roaming_(roaming_need(code)) {
    code.rooms.clear();
    code.cap = 0;
    for (const isa::Along<Limit>& block : limits) {
      code.cap = std::max(code.cap, block.at_entry.registers);
      for (const Limit limit : block.during) code.cap = std::max(code.cap, limit.registers);
    }
  }

  Needs run() && {
    std::vector<RoomId> exits(code_.blocks.size());
    for (BlockId id = 0; id < code_.blocks.size(); ++id) {
      Block& block = code_.blocks[id];
      RoomId current = block.room = block.predecessors.size() == 1 ? exits[block.predecessors[0]] : entry_room(id);
      const auto change_to = [&](RoomId room) {
        if (std::exchange(current, room) != room) block.ops.push_back({.kind = Op::Kind::resize, .room = room});
      };
      std::vector<Op> ops = std::exchange(block.ops, {});
      block.ops.reserve(ops.size());
      for (std::size_t i = 0; i < ops.size(); ++i) {
        const Need own{operand_width(code_, ops[i], File::general), ops[i].instruction};
        change_to(room_for(pins_[id].during[i], limits_[id].during[i], own));
        block.ops.push_back(std::move(ops[i]));
      }
      if (code_.is_join_edge(block)) change_to(entry_room(block.successors[0]));
      exits[id] = current;
    }
    return needs_;
  }

 private:
  RoomId entry_room(BlockId id) {
    const std::optional<isa::BlockId> source = code_.blocks[id].source;
    const isa::BasicBlock* input = source ? &code_.input_flow.blocks[*source] : nullptr;
    const bool has_first = input != nullptr && input->begin < input->end;
    return room_for(pins_[id].at_entry, limits_[id].at_entry,
                    {.instruction = has_first ? std::optional(input->begin) : std::nullopt});
  }

  RoomId room_for(const RegisterMask& pinned, Limit limit, Need need) {
    if (pinned.none() && need.registers < roaming_.registers) need = roaming_;
    const std::uint32_t operands = std::max(need.registers, roaming_.registers);
    Room room;
    for (Place place = 0; (pinned >> place).any(); place += group_) {
      const RegisterMask group = registers_between(place, place + group_);
      if ((pinned & group).none()) continue;
      room.reserved |= group;
      room.floor = place + group_;
    }
    need.pinned = static_cast<std::uint32_t>(pinned.count());
    need.limit = limit;
    need.registers = std::max(room.floor, static_cast<std::uint32_t>(room.reserved.count()) + operands);
    note(need);

    room.reserved |= registers_between(limit.registers, code_.cap);
    const auto [known, is_new] = ids_.try_emplace(room.reserved, static_cast<RoomId>(code_.rooms.size()));
    if (is_new) code_.rooms.push_back(room);
    code_.rooms[known->second].need = std::max(code_.rooms[known->second].need, operands);
    return known->second;
  }

  void note(const Need& need) {
    needs_.least_cap = std::max(needs_.least_cap, need.registers);
    // Among equals, a product explains most.
    const auto rank = [&](const Need& each) {
      return std::pair(each.registers,
                       each.instruction && isa::is_asynchronous_product(code_.function.body[*each.instruction]));
    };
    if (need.registers <= need.limit.registers) return;
    if (!needs_.unmet || rank(need) > rank(*needs_.unmet)) needs_.unmet = need;
  }

  Code& code_;
  const Pins& pins_;
  const Limits& limits_;
  std::uint32_t group_;
  Need roaming_;
  Needs needs_;
  std::unordered_map<RegisterMask, RoomId> ids_;
};

}  // namespace

Needs add_rooms(Code& code, const Pins& pins, const Limits& limits) { return Planner(code, pins, limits).run(); }

std::optional<SetAside> set_a_register_aside(const Code& code) {
  // The code that fills it works in R0 and R1.
  constexpr Place lowest = 2;
  RegisterMask ever_reserved;
  for (const Room& room : code.rooms) ever_reserved |= room.reserved;
  Place end = code.cap;
  while (end > lowest && ever_reserved[end - 1]) --end;
  if (end <= lowest) return std::nullopt;

  SetAside aside{end - 1, code.rooms};
  const std::uint32_t width = group_width_of(code);
  const Place group = aside.place / width * width;
  for (Room& room : aside.rooms) {
    const bool is_last = (registers_between(end, code.cap) & ~room.reserved).none();
    room.reserved |=
        is_last ? registers_between(aside.place, end) : registers_between(group, std::min(group + width, code.cap));
    if (room.reserved.count() + room.need > code.cap) return std::nullopt;
  }
  return aside;
}

}  // namespace ptxemu::allocator
