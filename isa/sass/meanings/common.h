// Modifiers, operands and short runs of steps that several meanings share.
#pragma once

#include <string>

#include "isa/sass/translation.h"

namespace ptxemu::isa::sass {

// Each of these returns PTX's spelling.
std::string take_rounding(Translation& t);
std::string take_comparison(Translation& t);
std::string take_connective(Translation& t);
// ".ftz" and ".sat", or nothing.
inline std::string_view take_flush(Translation& t) { return t.take_as("FTZ", ".ftz"); }
inline std::string_view take_saturation(Translation& t) { return t.take_as("SAT", ".sat"); }

// An f32 or f64 source, with its "-" and "|..|" applied.
Value float_source(Translation& t, Type type);
// Takes .B1 or .H1 and their like from the next operand, and returns the first bit of the part that they pick.
std::uint32_t take_part(Translation& t);
Value shifted_down(Translation& t, const Value& value, std::uint32_t bits);

// "and", "or" or "xor" of two predicates, which takes no step if one is a constant.
Value connected(Translation& t, std::string_view connective, const Value& a, const Value& b);
// Copies a predicate, unless the target is a sink.
void set_predicate(Translation& t, const Value& target, const Value& value);

// The two predicates that a comparison writes, and the one that it combines each outcome with.
struct Outcomes {
  std::string connective;
  Value first;
  Value second;
  Value with;

  // Takes the connective and the results, which are the first operands.
  explicit Outcomes(Translation& t) : connective(take_connective(t)), first(t.result()), second(t.result()) {}
  void write(Translation& t, const Value& of_first, const Value& of_second) const;
  // The second outcome is the negation of the first.
  void compare(Translation& t, const std::string& setp, const Value& a, const Value& b) const;
};

// A lane-by-lane choice between two steps, of which `minimum` picks the first.
void emit_extreme(Translation& t, std::string_view modifiers, const Value& result, std::vector<Value> sources,
                  const Value& minimum, bool wide = false);

// Addresses, from the next operand.
Value global_address(Translation& t);
// Of shared or local memory.
Value offset_address(Translation& t);
// The first of the registers that an operand such as [UR8] stands for.
Value register_group(Translation& t);

// An arrival at one of sm_80's mbarriers.
void emit_arrival(Translation& t, const Value& state, const Value& barrier);

// Lets only one of the lanes whose guard is true run an instruction, as one on the uniform datapath does. Returns the
// guard for its step.
Value one_lane(Translation& t);

}  // namespace ptxemu::isa::sass
