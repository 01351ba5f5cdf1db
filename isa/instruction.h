// An instruction and its operands, with every name resolved.
#pragma once

#include <boost/container/small_vector.hpp>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "isa/facts.h"
#include "isa/mnemonic.h"
#include "isa/opcode.h"
#include "isa/origin.h"
#include "isa/special_registers.h"
#include "isa/types.h"
#include "support/diagnostic.h"

namespace ptxemu::isa {

using RegisterId = std::uint32_t;  // into Function::registers
using LabelId = std::uint32_t;     // into Function::labels
using FunctionId = std::uint32_t;  // into Module::functions

struct RegisterRef {
  RegisterId id = 0;
  // "!p" on a predicate, "-a" in vmad.
  bool negated = false;
  // A video instruction's bytes or halves: "b0", "h10", "b3210".
  std::string selector;
};

// A folded constant expression.
struct Immediate {
  enum class Kind : std::uint8_t { signed_integer, unsigned_integer, f32, f64 };

  Kind kind = Kind::signed_integer;
  std::uint64_t bits = 0;

  bool is_integer() const { return kind == Kind::signed_integer || kind == Kind::unsigned_integer; }
  // The bits of this constant as an operand, or an initial value, of that type; those past its width are zero.
  std::uint64_t bits_as(Type type) const;
};

// A name other than a register's. The kind says which list `index` is into.
struct Symbol {
  enum class Kind : std::uint8_t {
    module_variable,    // Module::variables
    function_variable,  // Function::variables, parameters included
    function,           // Module::functions
    label,              // Function::labels
    branch_table,       // Function::branch_tables
    call_targets,       // Function::call_targets
    prototype,          // Function::prototypes
  };

  Kind kind = Kind::module_variable;
  std::uint32_t index = 0;

  bool operator==(const Symbol&) const = default;
};

// "_": a result that is thrown away.
struct Sink {};

struct Term {
  std::variant<RegisterRef, Immediate, SpecialRegister, Symbol, Sink> value;
  support::Span span;

  // Null unless the term is a T.
  template <class T>
  const T* as() const {
    return std::get_if<T>(&value);
  }
  template <class T>
  T* as() {
    return std::get_if<T>(&value);
  }
};

// What an instruction does to the registers of an operand. Those inside an address are read.
enum class Role : std::uint8_t { read, write, read_write };

struct Operand {  // NOLINT(bugprone-exception-escape): moving a small_vector does not allocate
  enum class Shape : std::uint8_t {
    scalar,   // a, or a+4
    vector,   // {a, b}; a whole vector register becomes this too
    address,  // [a+4], or a handle with coordinates: [texture, sampler, {x, y}]
    element,  // array[i+4]: the terms are the array and the index register, and both count scalars, not bytes
    list,     // (a, b), in a call
  };

  Shape shape = Shape::scalar;
  boost::container::small_vector<Term, 1> terms;
  std::int64_t offset = 0;
  // How many of an address's last terms are coordinates.
  std::uint8_t coordinates = 0;
  support::Span span;

  // Set by the validator, from the instruction table. `type` is that of each term (of the data, for an address).
  Role role = Role::read;
  Type type = Type::b32;

  bool unified = false;  // [a].unified
};

struct Guard {
  RegisterId predicate = 0;
  bool negated = false;
};

// The .loc in force at an instruction.
struct SourceLocation {
  struct Position {
    std::uint32_t file = 0;
    std::uint32_t line = 0;
    std::uint32_t column = 0;

    bool operator==(const Position&) const = default;
  };

  Position position;
  // For inlined code: a label in .debug_str, with any "+offset", and the call site.
  std::string function_name;
  std::optional<Position> inlined_at;

  bool operator==(const SourceLocation&) const = default;
};

struct Form;
struct MachineInstruction;

struct Instruction {
  Mnemonic mnemonic;
  std::optional<Guard> guard;
  std::vector<Operand> operands;
  // The "|p" after the first operand of setp, shfl and others. It is written.
  std::optional<Term> predicate_result;

  support::Span span;                     // of the mnemonic
  std::optional<std::uint32_t> location;  // into Function::locations
  std::shared_ptr<const Origin> origin;   // null except in allocated code
  std::vector<std::string> pragmas;       // those that stand just before it

  // Null except in machine code, where `form` is null and `opcode` unknown. Its steps have those.
  std::shared_ptr<const MachineInstruction> machine;

  // The validator sets the rest. `form` is its row of the instruction table. If no row understands the mnemonic, that
  // is null, and only `opcode` and `control` are known.
  const Form* form = nullptr;
  Opcode opcode = Opcode::unknown;
  ControlFlow control = ControlFlow::next;
  Effects effects;
  MemoryFacts memory;

  // The line of the module that the user wrote, even after allocation.
  std::uint32_t input_line() const { return origin ? origin->line : span.line; }
};

// Calls `visit(id, role)` for each mention of a register: the guard, the operands in order, then "|p".
// Given a mutable instruction, `visit` may take the id by reference and change it.
template <class MaybeConstInstruction, class Visitor>
void for_each_register(MaybeConstInstruction& instruction, Visitor visit) {
  const auto visit_term = [&](auto& term, Role role) {
    if (auto* reference = term.template as<RegisterRef>()) visit(reference->id, role);
  };
  if (instruction.guard) visit(instruction.guard->predicate, Role::read);
  for (auto& operand : instruction.operands) {
    for (auto& term : operand.terms) visit_term(term, operand.role);
  }
  if (instruction.predicate_result) visit_term(*instruction.predicate_result, Role::write);
}

// The operands of "call (results), callee, (arguments), targets" by name. Absent parts are null.
struct CallOperands {
  const Operand* results = nullptr;
  const Term* callee = nullptr;  // a function, or a register
  const Operand* arguments = nullptr;
  const Term* targets = nullptr;  // a prototype, a .calltargets list or a table of functions
};

CallOperands call_operands(const Instruction& call);

// How many groups of asynchronous accesses a wait leaves in flight.
std::uint64_t groups_left_by(const Instruction& wait);

}  // namespace ptxemu::isa
