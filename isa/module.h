// A PTX module as data.
//
// The parser resolves what the text leaves implicit, so that no later stage has to. Nested scopes are flattened, and a
// name that would then clash is made unique. A vector register becomes one scalar register for each component, in
// signatures and calls too. A function's declarations and its definition are one Function.
#pragma once

#include <compare>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "isa/debug_section.h"
#include "isa/instruction.h"
#include "isa/types.h"
#include "support/diagnostic.h"

namespace ptxemu::isa {

struct Version {
  std::uint32_t major = 0;
  std::uint32_t minor = 0;

  auto operator<=>(const Version&) const = default;
};

struct Target {
  std::uint32_t sm = 0;
  std::string suffix;                // "a" in sm_90a
  std::vector<std::string> options;  // "debug", "map_f64_to_f32", "texmode_independent"
};

enum class Linkage : std::uint8_t { internal, visible, external, weak, common };

// The directive without its dot: "extern". Internal linkage has none.
std::string_view name_of(Linkage linkage);

// An address among a variable's initial values: "table+4", "generic(table)", "0xff00(table)".
struct InitialAddress {
  Symbol symbol;
  std::int64_t offset = 0;
  bool generic = false;
  // With a mask, the value is only this byte of the address.
  std::optional<std::uint8_t> byte;
};

using InitialValue = std::variant<Immediate, InitialAddress>;

// What .attribute(...) says of a variable or a function.
struct Attributes {
  bool managed = false;
  // The two halves of a .unified identifier.
  std::optional<std::pair<std::uint64_t, std::uint64_t>> unified;
};

// What .ptr says of the memory that a kernel's parameter points to.
struct Pointee {
  Space space = Space::generic;
  std::optional<std::uint32_t> alignment;
};

// "filter_mode = nearest" in the initialiser of a texture, sampler or surface. A number is spelt in decimal.
struct OpaqueField {
  std::string name;
  std::string value;
};

struct Variable {
  std::string name;
  Space space = Space::global;
  Type type = Type::b8;
  std::uint32_t vector_size = 1;
  // Outermost first. A first dimension of 0 is "[]" with no initialiser to size it.
  std::vector<std::uint64_t> dimensions;
  std::optional<std::uint32_t> declared_alignment;
  Linkage linkage = Linkage::internal;
  // One for each scalar, in memory order. The scalars past its end are zero.
  std::vector<InitialValue> initializer;
  support::Span span;

  std::optional<std::uint32_t> bank;  // 2 in .const[2]
  Attributes attributes;
  std::optional<Pointee> pointee;
  std::vector<OpaqueField> fields;

  // The size of one element of an array, which may be a vector.
  std::uint32_t element_size() const { return bytes_of(type) * vector_size; }
  std::uint64_t size() const;
  std::uint32_t alignment() const;
  bool is_unsized() const { return !dimensions.empty() && dimensions.front() == 0; }
};

enum class RegisterClass : std::uint8_t {
  general,
  predicate,
  // Only machine code has the rest.
  uniform,
  uniform_predicate,
  // A word of a constant bank. Its number is the bank's times 2^16, plus the offset in bytes.
  constant,
  // What an instruction's steps pass to one another, and state that no operand names.
  scratch,
  scratch_predicate,
};

// A position in one of a thread's register files. A value wider than 32 bits also takes the registers after it.
struct PhysicalRegister {
  RegisterClass register_class = RegisterClass::general;
  std::uint32_t number = 0;

  bool is_predicate() const {
    using enum RegisterClass;
    return register_class == predicate || register_class == uniform_predicate || register_class == scratch_predicate;
  }
  bool is_uniform() const {
    return register_class == RegisterClass::uniform || register_class == RegisterClass::uniform_predicate;
  }
  auto operator<=>(const PhysicalRegister&) const = default;
};

// A scalar register. A function lists those that it mentions, however many it declares.
struct Register {
  std::string name;
  Type type = Type::b32;
  // Declared outside any function, and so the same register in every function that has this name.
  bool module_scope = false;
  // Set if it has a physical register's name and width, such as %RD4. It has that meaning only in allocated code.
  std::optional<PhysicalRegister> physical;
};

struct Parameter {
  Space space = Space::param;  // or reg
  std::uint32_t index = 0;     // into Function::variables, or Function::registers
};

struct Label {
  std::string name;
  // The instruction that follows it; the body's size for a label at the end.
  std::uint32_t position = 0;
};

struct BranchTable {
  std::string name;
  std::vector<LabelId> targets;
};

struct CallTargets {
  std::string name;
  std::vector<FunctionId> functions;
};

// The .abi_preserve and .abi_preserve_control directives.
struct PreservedRegisters {
  std::optional<std::uint32_t> data;
  std::optional<std::uint32_t> control;
};

struct Prototype {
  std::string name;
  std::vector<Variable> results;
  std::vector<Variable> parameters;
  bool no_return = false;
  PreservedRegisters preserved;
};

// The performance-tuning and cluster directives.
struct Tuning {
  std::optional<std::uint32_t> maxnreg;
  std::optional<Dim3> maxntid;
  std::optional<Dim3> reqntid;
  std::optional<std::uint32_t> minnctapersm;
  std::optional<Dim3> reqnctapercluster;
  std::optional<std::uint32_t> maxclusterrank;
  bool explicitcluster = false;
  bool blocksareclusters = false;
};

struct KernelLayout;

struct Function {
  std::string name;
  bool is_kernel = false;
  bool is_defined = false;
  Linkage linkage = Linkage::internal;
  std::vector<Parameter> results;
  std::vector<Parameter> parameters;
  Tuning tuning;
  // The function that this one is an .alias of.
  std::optional<FunctionId> alias_of;
  // N of the label $ptxemu_allocated_N, which is not among `labels`.
  std::optional<std::uint32_t> allocated_registers;
  // Set for a kernel in machine code.
  std::shared_ptr<const KernelLayout> layout;

  std::vector<Register> registers;
  std::vector<Variable> variables;
  std::vector<Label> labels;
  std::vector<BranchTable> branch_tables;
  std::vector<CallTargets> call_targets;
  std::vector<Prototype> prototypes;
  std::vector<SourceLocation> locations;
  // Control that runs off the end returns.
  std::vector<Instruction> body;
  support::Span span;

  bool no_return = false;
  PreservedRegisters preserved;
  Attributes attributes;
  std::vector<std::string> pragmas;        // between the parameters and the body
  std::vector<std::string> final_pragmas;  // after the last instruction
};

// A .file directive.
struct SourceFile {
  std::uint32_t index = 0;
  std::string path;
  // 0 where unknown.
  std::uint64_t timestamp = 0;
  std::uint64_t size = 0;
};

struct Module {
  std::shared_ptr<const support::Source> source;
  // If so, `source` is its disassembly.
  bool is_machine_code = false;
  // The PTX that the origins of machine code refer to, where it is known.
  std::shared_ptr<const support::Source> compiled_from;
  // The bytes of machine code, unless it was put together from several cubins.
  std::shared_ptr<const std::string> cubin;

  // A listing may lack any of these.
  std::optional<Version> version;
  std::optional<Target> target;
  std::optional<std::uint32_t> address_size;

  std::vector<Variable> variables;
  std::vector<Function> functions;
  std::vector<SourceFile> files;
  std::vector<support::Diagnostic> warnings;
  // Spellings that ptxas refuses. objections_to() adds the rest.
  std::vector<support::Diagnostic> objections;
  std::vector<std::string> pragmas;
  std::vector<DebugSection> sections;
  std::vector<std::string> dwarf_lines;  // PTX 1.x's "@@DWARF ..." lines, whole

  // A listing with no header is taken for PTX 1.4 and sm_13.
  Version effective_version() const { return version.value_or(Version{1, 4}); }
  std::uint32_t sm() const { return target ? target->sm : 13; }
  bool has_target_option(std::string_view option) const;

  std::optional<FunctionId> find_function(std::string_view name) const;
  // The function that a call to `id` runs: the one that it is an alias of, or else itself.
  FunctionId resolve_alias(FunctionId id) const { return functions[id].alias_of.value_or(id); }
  const std::string& name_of(const Function& function, Symbol symbol) const;
  // The variable that a symbol in `function` names; null if it names something else.
  const Variable* variable(const Function& function, Symbol symbol) const;
};

}  // namespace ptxemu::isa
