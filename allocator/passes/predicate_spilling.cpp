// Spilling predicates to 32-bit registers when they do not fit in the predicate file.
#include "allocator/passes/predicate_spilling.h"

#include <unordered_map>
#include <utility>

#include "allocator/analysis/liveness.h"
#include "allocator/ir/instructions.h"

namespace ptxemu::allocator {
namespace {

constexpr std::uint32_t word_bits = 32;

struct Carrier {
  Value word = no_value;
  std::optional<std::uint32_t> mask;  // none if the whole word is the predicate's
};

using Carriers = std::unordered_map<Value, Carrier>;

Value add_word(ir::Function& function, Value predicate) {
  return function.add_value(function.name(predicate), isa::Type::b32, function.values[predicate].definition);
}

void restore(OpWriter& writer, ir::Function& function, const ValueRef& predicate, const Carrier& carrier) {
  Value word = carrier.word;
  if (carrier.mask) {
    word = add_word(function, predicate.value);
    writer.add(make_instruction(
        "and.b32", {register_operand(word), register_operand(carrier.word), integer_operand(*carrier.mask)}));
  }
  writer.add(make_predicate_restore(predicate.value, word)).defs[0].reg = predicate.reg;
}

void save(OpWriter& writer, const ValueRef& predicate, const Carrier& carrier) {
  if (!carrier.mask) {
    writer.add(make_predicate_save(carrier.word, predicate.value)).uses[0].reg = predicate.reg;
    return;
  }
  const isa::Operand word = register_operand(carrier.word);
  writer.add(make_instruction("and.b32", {word, word, integer_operand(~*carrier.mask)}));
  isa::Instruction set = make_instruction("or.b32", {word, word, integer_operand(*carrier.mask)});
  set.guard = {.predicate = predicate.value};
  writer.add(std::move(set)).uses[0].reg = predicate.reg;
}

void carry(const isa::Module& module, ir::Function& function, const Carriers& carriers) {
  for (Block& block : function.blocks) {
    OpWriter writer(module, function, block.ops);
    for (const Op& op : std::exchange(block.ops, {})) {
      if (op.kind == Op::Kind::undefined) {
        const auto found = carriers.find(op.defs[0].value);
        if (found == carriers.end()) {
          block.ops.push_back(op);
        } else if (!found->second.mask) {
          block.ops.push_back(Op::undefined(found->second.word));
        }
        continue;
      }
      for (const ValueRef& use : op.uses) {
        if (!carriers.contains(use.value)) continue;
        restore(writer.for_value(op.instruction, isa::Origin::Kind::reload, use.value), function, use,
                carriers.at(use.value));
      }
      block.ops.push_back(op);
      for (const ValueRef& def : op.defs) {
        if (!carriers.contains(def.value)) continue;
        save(writer.for_value(op.instruction, isa::Origin::Kind::spill, def.value), def, carriers.at(def.value));
      }
    }
  }
}

}  // namespace

void spill_predicates_to_words(const isa::Module& module, ir::Function& function,
                               const std::vector<Value>& predicates) {
  Carriers carriers;
  for (const Value predicate : predicates) carriers[predicate] = {.word = add_word(function, predicate)};
  carry(module, function, carriers);
}

void spill_predicates_to_bits(const isa::Module& module, ir::Function& function, const std::vector<Value>& predicates) {
  const std::vector<Interval> intervals = intervals_of(function, File::predicate);
  std::vector<Value> in_order = predicates;
  std::ranges::sort(in_order, {}, [&](Value predicate) { return std::pair(intervals[predicate].first, predicate); });

  Carriers carriers;
  std::vector<Value> words;
  std::vector<std::uint32_t> taken_until;  // by bit
  for (const Value predicate : in_order) {
    const Interval interval = intervals[predicate];
    const auto bit = static_cast<std::size_t>(
        std::ranges::find_if(taken_until, [&](std::uint32_t last) { return last < interval.first; }) -
        taken_until.begin());
    if (bit == taken_until.size()) taken_until.emplace_back();
    if (bit / word_bits == words.size()) words.push_back(add_word(function, predicate));
    taken_until[bit] = interval.last;
    carriers[predicate] = {.word = words[bit / word_bits], .mask = 1U << (bit % word_bits)};
  }
  carry(module, function, carriers);

  std::vector<Op> clears;
  for (const Value word : words) {
    OpWriter(module, function, clears)
        .for_value(std::nullopt, isa::Origin::Kind::spill, word)
        .add(make_copy(isa::Type::b32, register_operand(word), integer_operand(0)));
  }
  std::vector<Op>& entry = function.blocks.front().ops;
  entry.insert(entry.begin(), clears.begin(), clears.end());
}

}  // namespace ptxemu::allocator
