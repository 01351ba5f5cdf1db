#include "sanitizer/races/access_roles.h"

#include <algorithm>
#include <boost/dynamic_bitset.hpp>
#include <optional>
#include <set>
#include <span>
#include <string_view>
#include <unordered_map>
#include <utility>

#include "isa/control_flow.h"
#include "isa/machine_code.h"
#include "isa/polling.h"

namespace ptxemu::sanitizer {
namespace {

using isa::Instruction;
using isa::Opcode;
using isa::RegisterId;
using Kind = isa::MemoryFacts::Kind;

// A value with more users than this is data, and is followed no further.
constexpr std::size_t most_users = 512;

std::optional<RegisterId> register_in(const isa::Operand& operand) {
  const auto* reference = operand.terms.empty() ? nullptr : operand.terms.front().as<isa::RegisterRef>();
  return reference != nullptr ? std::optional(reference->id) : std::nullopt;
}

std::size_t address_position(const Instruction& access) {
  if (access.machine)
    return std::ranges::find(access.operands, isa::Operand::Shape::address, &isa::Operand::shape) -
           access.operands.begin();
  return access.memory.kind == Kind::load || access.memory.kind == Kind::atomic ? 1 : 0;
}

bool have_same_address(const Instruction& a, const Instruction& b) {
  const isa::Operand& ours = a.operands[address_position(a)];
  const isa::Operand& theirs = b.operands[address_position(b)];
  return ours.offset == theirs.offset && register_in(ours) == register_in(theirs);
}

bool is_cas(const Instruction& instruction) {
  return instruction.opcode == Opcode::atom && instruction.mnemonic.has("cas");
}

// Follows values through one function's registers, without regard to the order of its instructions.
class RoleFinder {
 public:
  explicit RoleFinder(const isa::Function& function)
      : function_(function),
        graph_(isa::control_flow_of(function)),
        block_of_(function.body.size()),
        readers_(function.registers.size()),
        varying_(function.registers.size()) {
    for (isa::BlockId id = 0; id < graph_.blocks.size(); ++id)
      std::fill(block_of_.begin() + graph_.blocks[id].begin, block_of_.begin() + graph_.blocks[id].end, id);
    for (const Instruction& instruction : function.body) {
      const bool sets_constant =
          instruction.opcode == Opcode::mov && instruction.operands[1].terms.front().as<isa::Immediate>() != nullptr;
      isa::for_each_register(instruction, [&](RegisterId id, isa::Role role) {
        if (role != isa::Role::write) readers_[id].push_back(&instruction);
        if (role != isa::Role::read && !sets_constant) varying_.set(id);
      });
      if (is_cas(instruction)) swaps_.push_back(&instruction);
    }
    for (const Instruction& instruction : function.body) {
      if (!instruction.memory.is_strong_access() || !ends_own_loop(instruction)) continue;
      polls_.push_back(&instruction);
      for (const Instruction* user : users_of(instruction)) users_of_polls_.emplace(instruction.mnemonic.text(), user);
    }
  }

  AccessRole role_of(const Instruction& access) const {
    if (access.opcode == Opcode::ld && is_seed(access)) return AccessRole::seed;
    if (!access.memory.is_strong_access() || access.memory.proxy != isa::Proxy::generic) return AccessRole::other;
    if (access.memory.kind == Kind::store) return role_of_write(access.operands[1]);
    if (access.memory.kind == Kind::reduction) return AccessRole::update;
    const std::vector<const Instruction*> users = users_of(access);
    if (access.memory.kind == Kind::load) return role_of_read(access, users);
    if (access.mnemonic.has("exch")) {
      if (users.empty()) return role_of_write(access.operands[2]);
      return is_poll(access, users) ? AccessRole::ticket : AccessRole::exchange;
    }
    if (users.empty()) return AccessRole::update;
    return adds_nothing(access) ? role_of_read(access, users) : AccessRole::ticket;
  }

 private:
  // The instructions that read the results of `source`, or what is computed from them by those that `passes` takes.
  template <class Predicate>
  std::vector<const Instruction*> users_of(const Instruction& source, Predicate passes) const {
    std::vector<const Instruction*> users;
    boost::dynamic_bitset<> reached(readers_.size());
    const auto follow = [&](const Instruction& instruction) {
      isa::for_each_register(instruction, [&](RegisterId id, isa::Role role) {
        if (role != isa::Role::read && !reached.test_set(id))
          users.insert(users.end(), readers_[id].begin(), readers_[id].end());
      });
    };
    follow(source);
    for (std::size_t next = 0; next < std::min(users.size(), most_users); ++next) {
      if (passes(*users[next])) follow(*users[next]);
      for (const Instruction* result : results_of_call_with(*users[next])) follow(*result);
    }
    return users;
  }

  // If the instruction stores an argument, the loads of that call's results, which may be computed from it.
  std::vector<const Instruction*> results_of_call_with(const Instruction& argument) const {
    std::vector<const Instruction*> results;
    if (argument.opcode != Opcode::st || argument.memory.space != isa::Space::param) return results;
    const Instruction* const end = function_.body.data() + block_of(argument).end;
    const Instruction* next =
        std::find_if(&argument, end, [](const Instruction& each) { return each.opcode == Opcode::call; });
    while (next != end && ++next != end && next->opcode == Opcode::ld && next->memory.space == isa::Space::param)
      results.push_back(next);
    return results;
  }

  std::vector<const Instruction*> users_of(const Instruction& source) const {
    return users_of(source, [](const Instruction& user) { return user.memory.kind == Kind::none; });
  }

  const isa::BasicBlock& block_of(const Instruction& instruction) const {
    return graph_.blocks[block_of_[&instruction - function_.body.data()]];
  }

  bool lies_in(const isa::BasicBlock& block, isa::LoopId loop) const {
    for (auto each = block.loop; each; each = graph_.loops[*each].parent) {
      if (*each == loop) return true;
    }
    return false;
  }

  bool ends_own_loop(const Instruction& access) const {
    const std::optional<isa::LoopId> loop = block_of(access).loop;
    return loop && std::ranges::any_of(users_of(access), [&](const Instruction* user) {
             if (!isa::ends_basic_block(user->control) || !lies_in(block_of(*user), *loop)) return false;
             return !isa::is_jump(user->control) ||
                    std::ranges::any_of(block_of(*user).successors,
                                        [&](isa::BlockId next) { return !lies_in(graph_.blocks[next], *loop); });
           });
  }

  // A compiler may peel a poll's first iteration off its loop.
  bool is_poll(const Instruction& access, std::span<const Instruction* const> users) const {
    if (std::ranges::none_of(users, [](const Instruction* user) { return isa::ends_basic_block(user->control); }))
      return false;
    return std::ranges::any_of(polls_, [&](const Instruction* poll) { return have_same_address(access, *poll); }) ||
           std::ranges::any_of(users, [&](const Instruction* user) {
             return users_of_polls_.contains({access.mnemonic.text(), user});
           });
  }

  bool is_seed(const Instruction& load) const {
    const auto swaps_there = [&](const Instruction* user) { return is_cas(*user) && have_same_address(load, *user); };
    const auto is_copy = [](const Instruction& user) { return is_one_of(user.opcode, {Opcode::mov, Opcode::cvt}); };
    return std::ranges::any_of(swaps_, swaps_there) && std::ranges::any_of(users_of(load, is_copy), swaps_there);
  }

  // Whether the atomic adds or ors a zero, which makes it a load.
  static bool adds_nothing(const Instruction& atomic) {
    const auto* operand = atomic.operands[2].terms.front().as<isa::Immediate>();
    return operand != nullptr && operand->bits == 0 && (atomic.mnemonic.has("add") || atomic.mnemonic.has("or"));
  }

  AccessRole role_of_read(const Instruction& access, std::span<const Instruction* const> users) const {
    if (is_poll(access, users)) return AccessRole::poll;
    const bool escapes = std::ranges::any_of(users, [&](const Instruction* user) {
      // A test may guard an atomic of its own place, as in `if (v > *p) atomicMax(p, v)`.
      if (user->memory.is_atomic() && have_same_address(access, *user)) return false;
      return user->memory.kind != Kind::none || user->control == isa::ControlFlow::call;
    });
    return escapes || users.size() > most_users ? AccessRole::read : AccessRole::test;
  }

  AccessRole role_of_write(const isa::Operand& data) const {
    const std::optional<RegisterId> source = register_in(data);
    return source && varying_[*source] ? AccessRole::overwrite : AccessRole::flag;
  }

  const isa::Function& function_;
  isa::ControlFlowGraph graph_;
  std::vector<isa::BlockId> block_of_;  // by instruction
  // By register: the instructions that read it, and whether any gives it other than a constant.
  std::vector<std::vector<const Instruction*>> readers_;
  boost::dynamic_bitset<> varying_;
  std::vector<const Instruction*> swaps_;
  std::vector<const Instruction*> polls_;
  std::set<std::pair<std::string_view, const Instruction*>> users_of_polls_;  // with the poll's mnemonic
};

// The loads in a loop that does nothing but wait for what they read.
std::vector<const Instruction*> polls_in_machine_code(const isa::Function& function) {
  const isa::ControlFlowGraph graph = isa::control_flow_of(function);
  std::vector<const Instruction*> polls;
  for (const isa::Loop& loop : graph.loops) {
    std::vector<const Instruction*> accesses;
    for (const isa::BlockId id : std::span(graph.order).subspan(loop.begin, loop.end - loop.begin)) {
      for (std::uint32_t index = graph.blocks[id].begin; index < graph.blocks[id].end; ++index) {
        const Kind kind = function.body[index].memory.kind;
        if (kind != Kind::none && kind < Kind::fence) accesses.push_back(&function.body[index]);
      }
    }
    const bool only_loads = std::ranges::all_of(accesses, [](const Instruction* each) {
      return each->memory.kind == Kind::load && isa::as_ptx(*each).opcode == Opcode::ld;
    });
    if (only_loads && (isa::gives_way(function, graph, loop) || isa::is_spin(function, graph, loop)))
      polls.insert(polls.end(), accesses.begin(), accesses.end());
  }
  return polls;
}

// Machine code reuses its registers too much for values to be followed, so a load is known by its address.
void add_roles_in_machine_code(const isa::Function& function,
                               std::unordered_map<const Instruction*, AccessRole>& roles) {
  const std::vector<const Instruction*> polls = polls_in_machine_code(function);
  std::vector<const Instruction*> swaps;
  for (const Instruction& each : function.body) {
    if (is_cas(isa::as_ptx(each))) swaps.push_back(&each);
  }
  for (const Instruction& load : function.body) {
    if (load.memory.kind != Kind::load || isa::as_ptx(load).opcode != Opcode::ld) continue;
    const auto is_there = [&](const Instruction* other) { return have_same_address(load, *other); };
    if (std::ranges::any_of(polls, is_there)) roles.emplace(&load, AccessRole::poll);
    if (std::ranges::any_of(swaps, is_there)) roles.emplace(&load, AccessRole::seed);
  }
}

}  // namespace

AccessRoles::AccessRoles(const emulator::Program& program) {
  std::unordered_map<const Instruction*, AccessRole> found;
  for (const emulator::Routine& routine : program.routines) {
    const std::vector<Instruction>& body = routine.function->body;
    if (program.is_machine_code() && !body.empty()) add_roles_in_machine_code(*routine.function, found);
    if (program.is_machine_code() ||
        std::ranges::none_of(body, [](const Instruction& each) { return each.memory.is_strong_access(); }))
      continue;
    const RoleFinder finder(*routine.function);
    for (const Instruction& instruction : body) {
      if (instruction.memory.kind != Kind::none) found.emplace(&instruction, finder.role_of(instruction));
    }
  }
  if (found.empty()) return;
  for (const emulator::DecodedInstruction& decoded : program.instructions) roles_.push_back(found[decoded.instruction]);
}

}  // namespace ptxemu::sanitizer
