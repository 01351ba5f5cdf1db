// What one operand of one mnemonic may be: a row's operand, read from the notation.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "isa/instruction.h"
#include "isa/table/form.h"
#include "isa/table/notation.h"

namespace ptxemu::isa {

// The suffixes with which a video instruction picks pieces of a register.
enum class Selector : std::uint8_t {
  none,
  part,  // .b0 to .b3, .h0, .h1

  halves,     // .h32
  bytes,      // .b7654
  half_mask,  // .h0, .h1, .h10
  byte_mask,  // .b0 to .b3210
};

enum class Presence : std::uint8_t { never, optional, always };

struct OperandRule {
  enum class Kind : std::uint8_t { scalar, vector, address, image, label, label_table };

  std::string name;
  Kind kind = Kind::scalar;
  Role role = Role::read;
  Type type = Type::b32;
  // A vector's elements, or an image's coordinates.
  std::uint32_t count = 0;
  // The state space of an address, or of a variable whose address is taken.
  Space space = Space::generic;
  // An address of tensor memory, which is in no state space and has 32 bits.
  bool in_tensor_memory = false;

  bool takes_register = true;
  bool takes_constant = true;
  bool takes_sink = false;
  bool takes_special = false;
  bool takes_symbol = false;
  bool takes_wider = false;
  bool takes_minus = false;
  // A scalar may be written in braces.
  bool takes_braces = false;
  // An image may be given more coordinates than its geometry has.
  bool takes_padding = false;
  Selector selector = Selector::none;
  // Empty if a constant may be anything.
  std::vector<NumberRange> values;

  // The version and target that this operand needs.
  Level since;
  Presence presence = Presence::always;
  Presence predicate_result = Presence::never;
};

// The mnemonic must fit the form. Operands that its modifiers rule out are left out.
std::vector<OperandRule> operand_rules(const Form& form, const Mnemonic& mnemonic);

}  // namespace ptxemu::isa
