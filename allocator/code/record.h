// Taking down the code as it stands before assignment, for the checker.
#pragma once

#include "allocator/assignment_record.h"
#include "allocator/code/code.h"

namespace ptxemu::allocator {

// A record in the making: emit() adds the allocated side.
struct Recording {
  AssignmentRecord record;
  std::vector<std::vector<Alias>> ties;  // by instruction of record.before
};

// Sets each operation's `recorded`.
Recording start_recording(Code& code);

// A copy of all else. `function` is left as it was.
isa::Function without_body(isa::Function& function);

// An operation's instruction with `register_for(access)` in place of each name that it accesses, and
// `unassigned(name)` in place of any other.
template <class ForAccess, class ForOther>
isa::Instruction instantiate(const Code& code, const Op& op, ForAccess register_for, ForOther unassigned) {
  isa::Instruction instruction = code.instruction(op);
  isa::for_each_register(instruction, [&](isa::RegisterId& id, isa::Role role) {
    const Op::Accesses& accesses = role == isa::Role::read ? op.uses : op.defs;
    const auto access = std::ranges::find(accesses, id, &Access::name);
    id = access == accesses.end() ? unassigned(id) : register_for(*access);
  });
  return instruction;
}

}  // namespace ptxemu::allocator
