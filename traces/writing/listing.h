// Numbers the instructions and the virtual registers of the functions that a trace meets, in any number of modules.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "isa/module.h"

namespace ptxemu::traces {

// A register access as a row shows it.
struct ListedAccess {
  isa::RegisterId id = 0;
  std::uint32_t word = 0;
  std::uint32_t name = 0;  // into Listing::names()
  std::uint16_t reg = 0;
  bool is_predicate = false;
  bool is_guard = false;
  bool is_uniform = false;
  bool is_reused = false;
};

struct ListedInstruction {
  std::uint32_t line = 0;               // of the input
  std::optional<std::uint32_t> offset;  // in machine code
  bool spill = false;
  std::vector<ListedAccess> reads;
  std::vector<ListedAccess> writes;
  std::string function;
  std::string text;
  std::string origin;
};

class Listing {
 public:
  Listing(bool with_predicates, bool with_uniform) : with_predicates_(with_predicates), with_uniform_(with_uniform) {}

  // The index of the function's first instruction; the others follow. The first call for a function adds it to the
  // list.
  std::uint32_t start_of(const isa::Module& module, const isa::Function& function);

  const std::vector<ListedInstruction>& instructions() const { return instructions_; }
  // One for each instruction.
  const std::vector<std::string>& opcodes() const { return opcodes_; }
  // The first is empty, and stands for an unknown name.
  const std::vector<std::string>& names() const { return names_; }

 private:
  void add(const isa::Module& module, const isa::Function& function, const isa::Instruction& instruction);
  std::uint32_t index_of(const std::string& name);

  bool with_predicates_;
  bool with_uniform_;
  // Keyed by source and name, and not by address, since a module may be freed and another take its address.
  std::map<std::pair<std::shared_ptr<const support::Source>, std::string>, std::uint32_t> starts_;
  std::vector<ListedInstruction> instructions_;
  std::vector<std::string> opcodes_;
  std::vector<std::string> names_{""};
  std::unordered_map<std::string, std::uint32_t> name_indices_{{"", 0}};
};

}  // namespace ptxemu::traces
