// The interface for the meaning of a machine instruction, which takes its modifiers and operands, and emits steps.
#pragma once

#include <fmt/format.h>

#include <initializer_list>
#include <map>
#include <span>

#include "isa/machine_code.h"
#include "isa/sass/listing.h"
#include "isa/table/signature.h"

namespace ptxemu::isa::sass {

// An operand of a step. A register has no width: the step's form decides how many it takes from there on.
struct Value {
  enum class Kind : std::uint8_t { bits, place, sink, special, symbol, list, address };

  Value() = default;
  template <std::integral T>
  Value(T constant) : bits(static_cast<std::uint64_t>(constant)) {}      // NOLINT(google-explicit-constructor)
  Value(SpecialRegister which) : kind(Kind::special), special(which) {}  // NOLINT(google-explicit-constructor)

  static Value sink();
  static Value at(PhysicalRegister place);
  static Value of(Symbol symbol);
  static Value list(std::vector<Value> elements);
  // A base of `words` words plus an offset; or an image's handle, with coordinates.
  static Value address(Value base, std::uint32_t words, std::int64_t offset = 0, std::vector<Value> coordinates = {});

  bool is_constant() const { return kind == Kind::bits; }
  bool is(std::uint64_t constant) const { return is_constant() && bits == constant; }
  bool is_sink() const { return kind == Kind::sink; }
  // The value that starts so many words further on.
  Value word(std::uint32_t index) const;
  // Of a predicate.
  Value operator!() const;

  Kind kind = Kind::bits;
  std::uint64_t bits = 0;
  PhysicalRegister place;
  bool negated = false;
  SpecialRegister special;
  Symbol symbol;
  std::vector<Value> elements;
  // The listed operand that a register comes from, and whether that is one of the instruction's results.
  std::optional<std::uint32_t> operand;
  bool is_result = false;
};

// What the instructions of one function are translated against, and what each leaves for the next.
struct FunctionContext {
  const Module& module;
  Function& function;
  const ListedSection& section;
  std::string_view code;  // the section's bytes
  // The variables and functions of the module, by name.
  const std::map<std::string_view, Symbol>& symbols;
  // The functions that an offset in this section can point to, and those that an absolute address can.
  const std::map<std::uint32_t, FunctionId>& section_functions;
  const std::vector<FunctionId>& addressed_functions;

  std::map<std::pair<PhysicalRegister, Type>, RegisterId> register_ids;
  std::map<std::uint32_t, LabelId> label_ids;  // by offset
  // Whether a WARPSYNC has left a mask in State::members for the collectives that follow it.
  bool has_members = false;

  bool has_opcode(std::string_view prefix) const;
};

// A thread's state that no operand names. Each is the number of a scratch register.
enum class State : std::uint8_t {
  members = 0,
  barrier_result = 1,
  return_address = 2,  // two words
  first_temporary = 4,
};

// Whatever a meaning does not take makes the instruction unsupported: a modifier, an operand, or a mark on one.
// Steps may come in any order, since a source that an earlier step would overwrite is saved first.
class Translation {
 public:
  Translation(FunctionContext& context, const ListedInstruction& listed);

  // Returns the instruction, which says so if it is unsupported.
  Instruction run(void (*meaning)(Translation&)) &&;

  FunctionContext& context() const { return context_; }
  const ListedInstruction& listed() const { return listed_; }
  std::uint32_t sm() const { return context_.module.sm(); }
  // One of the four words of the instruction. The second holds any immediate operand.
  std::uint32_t encoded_word(std::uint32_t index) const;
  std::uint32_t encoded_immediate() const { return encoded_word(1); }
  [[noreturn]] static void unsupported(const std::string& why);

  // Modifiers.
  bool take(std::string_view modifier);
  void take_any(std::initializer_list<std::string_view> modifiers);
  void require(std::string_view modifier);
  // Takes the first of these that is written, and returns it in lower case; otherwise returns `fallback`.
  std::string take_one(std::initializer_list<std::string_view> modifiers, std::string_view fallback = "");
  // Returns `text` if it can take the modifier, and otherwise nothing.
  std::string_view take_as(std::string_view modifier, std::string_view text) { return take(modifier) ? text : ""; }
  template <class T>
  T take_choice(std::initializer_list<std::pair<std::string_view, T>> choices, T fallback) {
    for (const auto& [name, value] : choices) {
      if (take(name)) return value;
    }
    return fallback;
  }
  const Mnemonic::Words& untaken() const { return untaken_; }

  // Operands, from left to right. The marks on one are taken before it is.
  std::size_t operands_left() const { return operands_.size() - next_; }
  ListedOperand& peek(std::size_t ahead = 0);
  bool next_is(ListedOperand::Kind kind) { return operands_left() != 0 && peek().kind == kind; }
  bool next_is_predicate();
  bool take_minus() { return std::exchange(peek().minus, false); }
  bool take_inversion() { return std::exchange(peek().inverted, false); }
  bool take_absolute() { return std::exchange(peek().absolute, false); }
  bool take_suffix(std::string_view suffix) { return take_word(peek().suffixes, suffix); }
  static bool take_word(Mnemonic::Words& words, std::string_view word);

  // A register, or a sink for RZ and PT.
  Value result();
  // These stand in for a predicate that the listing may leave out.
  Value optional_predicate_result() { return next_is_predicate() ? result() : Value::sink(); }
  Value optional_predicate(bool otherwise) { return next_is_predicate() ? predicate() : Value(otherwise); }
  Value predicate();
  // A register, a word of a constant bank, an integer or a relocation.
  Value source();
  std::uint64_t integer();
  // The same as source(), but takes a real number as one of this type.
  Value real_source(Type type);
  // Takes an operand, whose meaning is up to the caller. Its marks must have been taken.
  ListedOperand& take_operand(ListedOperand::Kind kind);
  std::uint32_t last_operand() const { return static_cast<std::uint32_t>(next_ - 1); }
  void writes_operands_so_far() { results_ = next_; }
  // A register within the operand that was taken last.
  Value value_of(const ListedRegister& reg);
  // The word of a bank that the operand names, without any register.
  Value bank_word(const ListedOperand& constant) const;
  // Takes the next operand if it is this name.
  bool take_name(std::string_view name);

  std::uint32_t offset_of(std::string_view label) const;
  Value label(std::string_view name);

  // From now on the steps run for lanes whose guard is false too. Returns the guard, or true if there is none.
  Value take_guard();
  bool has_guard() const { return listed_.guard.has_value(); }

  // Steps.
  Value temporary(std::uint32_t words = 1);
  Value temporary_predicate();
  // A stand-in for a sink, where a later step reads the result.
  Value readable(const Value& result, std::uint32_t words = 1);
  static Value state(State which);

  // The step stays valid until the next is emitted.
  Instruction& emit(std::string mnemonic, std::vector<Value> operands,
                    const std::optional<Value>& predicate_result = {});
  // Emits a step whose first operand is a new temporary, and returns that.
  Value compute(std::string mnemonic, std::vector<Value> sources);
  // Guards the last step. The instruction's own guard must have been taken.
  void guard_step(const Value& predicate);
  // Notes that the instruction reads, or writes, registers that no step needs.
  void mention(const Value& value, std::uint32_t words);
  // Gives the instruction a last operand that lists where it may go.
  void goes_to(ControlFlow control, const std::vector<Symbol>& targets);

 private:
  struct Mention {
    Value value;
    std::uint32_t words = 0;
    Type type = Type::b32;
    Role role = Role::read;
    // Where it is among the steps.
    std::optional<std::size_t> step;
    std::size_t operand = 0;
    std::size_t term = 0;
    Type used_as = Type::b32;
  };

  RegisterId register_for(PhysicalRegister place, Type type);
  Term term_for(const Value& value, Type type, Role role, std::size_t operand, std::size_t term);
  Operand operand_for(const Value& value, const OperandRule& rule, std::size_t index);
  Value relocated(const ListedOperand& operand);

  void save_overwritten_sources();
  void list_operands();
  void take_facts();

  FunctionContext& context_;
  const ListedInstruction& listed_;
  Instruction instruction_;
  MachineInstruction machine_;
  Mnemonic::Words untaken_;
  std::vector<ListedOperand> operands_;
  std::size_t next_ = 0;
  std::size_t results_ = 0;  // the operands that it writes come first
  std::vector<Mention> mentions_;
  std::vector<Value> taken_registers_;
  std::optional<Operand> targets_;
  std::uint32_t temporaries_ = static_cast<std::uint32_t>(State::first_temporary);
  std::uint32_t temporary_predicates_ = 0;
};

}  // namespace ptxemu::isa::sass
