// The decoded form of a kernel and every function that it can call. It is immutable, so host threads share it.
#pragma once

#include <algorithm>
#include <boost/container/small_vector.hpp>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <variant>
#include <vector>

#include "emulator/machine/host_target.h"
#include "emulator/machine/op.h"
#include "isa/module.h"
#include "memory/address_space.h"

namespace ptxemu::emulator {

// Within a function, the segment with the lower number runs first.
using SegmentId = std::uint32_t;

// A block counts the threads that pass certain points, in BlockState::tallies. Nothing reads the first count.
inline constexpr std::uint32_t no_tally = 0;

// The ways in which lanes leave a segment. Unless noted otherwise, they continue at the first successor.
namespace exits {

struct Jump {};
// Lanes whose predicate is false go to the second successor.
struct Branch {
  Slot predicate;
  std::uint32_t tally = no_tally;  // of the threads for which it is true
};
struct Switch {
  Slot index;
  // If there are any, `index` holds the key of a successor, and not its number.
  std::vector<std::uint32_t> keys;
};
// A loop's back edge, placed after its last block. Lanes that have been polling yield here.
struct NextIteration {
  // The rest of their warps may not go on meanwhile. In machine code, only YIELD lets lanes pass those that they await.
  bool holds_warps = false;
};
// The back edge of a loop that cannot end once it has been taken. See isa::is_spin.
struct Spin {};
// The lanes wait for their block's next turn.
struct Yield {
  bool sometimes = false;
};
struct Return {
  // In machine code, the offset to return to.
  std::optional<Slot> address;
};
struct EndThread {};

struct Call {
  Slot address;
  // A slot for each word or predicate.
  std::vector<Slot> arguments;
  std::vector<Slot> results;
};

struct Barrier {
  enum class Kind : std::uint8_t {
    sync,
    arrive,
    // The four warps of each warpgroup wait for one another. This kind has no operands.
    warpgroup,
    count,
    all,
    any,
  };

  Kind kind = Kind::sync;
  Slot id;
  Slot threads;  // 0 for all
  // Only the reducing kinds use these two.
  Slot vote;
  Slot result;

  bool reduces() const { return kind >= Kind::count; }
};

struct ClusterArrival {};
struct ClusterWait {};
// setmaxnreg.
struct RegisterCount {
  std::uint32_t count = 0;
};

// An op that a warp's member lanes run together.
struct Collective {
  Op op;
  Slot members;
  // The same op on staging slots. Instructions of one kind share those, so that lanes at different instructions can
  // join in one collective.
  Op staged_op;
  Slot staged_members;
};

}  // namespace exits

using Exit = std::variant<exits::Jump, exits::Branch, exits::Switch, exits::NextIteration, exits::Spin, exits::Yield,
                          exits::Return, exits::EndThread, exits::Call, exits::Barrier, exits::Collective,
                          exits::ClusterArrival, exits::ClusterWait, exits::RegisterCount>;

// A register that a GPU would read, and that no op needs.
struct IgnoredOperand {
  Slot slot;
  bool is_address = false;
};

struct DecodedInstruction {
  const isa::Instruction* instruction = nullptr;
  std::optional<Slot> guard;
  std::uint32_t first_op = 0;
  // When the lanes have the instruction's results.
  enum class Completion : std::uint8_t { at_once, on_resuming, never } completion = Completion::at_once;
  std::vector<IgnoredOperand> ignored;
  std::uint32_t tally = no_tally;  // of the threads that run it
};

// A run of ops that lanes execute without interruption: a basic block, or a piece of one.
struct Segment {
  std::uint32_t first_op = 0;
  std::uint32_t end_op = 0;
  std::uint32_t first_instruction = 0;
  std::uint32_t end_instruction = 0;
  std::uint32_t tally = no_tally;
  boost::container::small_vector<SegmentId, 2> successors;
  // The instruction that ends the segment, or else the last one before it. Null in an empty function.
  const isa::Instruction* instruction = nullptr;
  Exit exit;
};

// A word of a parameter whose address is taken, and its offset in the frame.
struct HomedWord {
  Slot slot;
  std::uint32_t offset = 0;
};

// A decoded function.
struct Routine {
  const isa::Function* function = nullptr;
  SegmentId entry = 0;
  std::vector<Slot> registers;  // by RegisterId
  // For each of Function::variables, its first word if it lives only in rows.
  std::vector<std::optional<Slot>> variables;
  // A slot for each word or predicate.
  std::vector<Slot> parameters;
  std::vector<Slot> results;
  std::vector<HomedWord> homed_parameters;
  std::vector<HomedWord> homed_results;
  // The slots that a call saves and restores: all of a recursive function's own slots, and otherwise none.
  std::vector<Slot> saved;

  // The function's variables in local memory, by their offsets in the frame.
  memory::AddressSpace locals;
  std::uint64_t frame_size = 0;
  std::uint32_t frame_alignment = 1;
  // In a function that uses alloca, this slot holds the current end of each thread's frame.
  std::optional<Slot> stack_top;
};

// A slot that is filled before a block starts.
struct Preset {
  struct Constant {
    std::uint64_t bits = 0;
  };
  struct ArgumentWord {
    std::uint32_t parameter = 0;
    std::uint32_t offset = 0;
  };
  struct BankWord {
    std::uint32_t bank = 0;
    std::uint32_t offset = 0;
  };

  Slot slot;
  std::variant<Constant, ArgumentWord, BankWord, isa::SpecialRegister> value;
};

// A constant bank of machine code, but for the values of its variables, which a launch copies in at their offsets.
struct BankImage {
  std::vector<std::byte> bytes;
  std::vector<std::pair<std::uint32_t, memory::Allocation>> variables;
};

// The kernel's parameters lie above any stack address, which tells them apart from a device function's parameters.
inline constexpr std::uint64_t first_kernel_parameter = 1 << 23;

struct Program {
  const isa::Module* module = nullptr;
  HostTarget host = HostTarget::portable;
  // As in Stress.
  bool interleaved = false;

  std::vector<Op> ops;
  std::vector<DecodedInstruction> instructions;
  std::vector<Segment> segments;
  // The kernel comes first.
  std::vector<Routine> routines;
  // By FunctionId.
  std::vector<std::optional<std::uint32_t>> routine_index;

  // The first `physical_registers` of a warp's `rows` are the physical register file. It is 0 if no function is
  // allocated.
  std::uint32_t physical_registers = 0;
  std::uint32_t rows = 0;
  std::uint32_t block_rows = 0;
  std::uint32_t memory_ops = 0;
  std::uint32_t tallies = no_tally + 1;
  std::map<std::string_view, std::vector<std::uint32_t>> tallies_by_opcode;
  std::vector<Preset> presets;
  std::optional<Slot> carry;  // if any instruction uses the flag

  // Layouts, without host pointers.
  std::vector<memory::Allocation> parameters;
  std::vector<memory::Allocation> shared;
  // The launch sets its size. It is unnamed if there is no unsized array. In machine code it starts with the static
  // variables, which have no bounds of their own.
  memory::Allocation dynamic_shared;
  std::vector<BankImage> banks;
  // The size of the static shared variables, packed as on a GPU.
  std::uint64_t static_shared_bytes = 0;
  std::uint64_t shared_spill_bytes = 0;  // included in static_shared_bytes
  // The size of the module's .const variables that the program names.
  std::uint64_t constant_bytes = 0;

  bool is_machine_code() const { return module->is_machine_code; }
  const isa::Function& kernel() const { return *routines.front().function; }
  const Routine& routine_holding(const isa::Instruction& instruction) const {
    return *std::ranges::find_if(routines, [&](const Routine& routine) {
      const std::vector<isa::Instruction>& body = routine.function->body;
      return !std::less()(&instruction, body.data()) && std::less()(&instruction, body.data() + body.size());
    });
  }
};

inline std::uint64_t words_in(std::uint64_t bytes) { return (bytes + 3) / 4; }

}  // namespace ptxemu::emulator
