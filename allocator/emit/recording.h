// Recording the function as it is before assignment, for the checker.
#pragma once

#include "allocator/ir/assignment_record.h"
#include "allocator/ir/function.h"

namespace ptxemu::allocator {

// An unfinished record: emit() adds the allocated side.
struct Recording {
  AssignmentRecord record;
  std::vector<std::vector<Alias>> ties;  // by instruction of record.before
};

// Sets each operation's `recorded`.
Recording start_recording(ir::Function& function);

// Returns a copy of everything but the body. `function` is left as it was.
isa::Function without_body(isa::Function& function);

// An operation's instruction, with `register_for(ref)` in place of each name that it uses or defines, and
// `unassigned(name)` in place of any other.
template <class ForRef, class ForOther>
isa::Instruction instantiate(const ir::Function& function, const Op& op, ForRef register_for, ForOther unassigned) {
  isa::Instruction instruction = function.instruction(op);
  isa::for_each_register(instruction, [&](isa::RegisterId& id, isa::Role role) {
    const Op::ValueRefs& refs = role == isa::Role::read ? op.uses : op.defs;
    const auto ref = std::ranges::find(refs, id, &ValueRef::name);
    id = ref == refs.end() ? unassigned(id) : register_for(*ref);
  });
  return instruction;
}

}  // namespace ptxemu::allocator
