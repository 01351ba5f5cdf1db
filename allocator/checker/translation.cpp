// From a record's instructions to steps.
//
// An instruction that may run again puts its results in places of their own, its recipes, which are overwritten when
// an operand changes. A rematerialisation is then a copy from there.
#include "allocator/checker/translation.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "allocator/checker/flaw.h"
#include "allocator/checker/instructions.h"
#include "allocator/checker/storage.h"
#include "isa/held_registers.h"

namespace ptxemu::allocator::checker {
namespace {

using isa::Opcode;
using Kind = Provenance::Kind;

// One mention of a register in an instruction.
struct Mention {
  isa::RegisterId reg = 0;
  bool reads = false;
  bool writes = false;
};

using Mentions = boost::container::small_vector<Mention, 6>;

// A guarded write may leave the old value, so that must be there.
Mentions mentions_of(const isa::Instruction& instruction) {
  Mentions mentions;
  const bool discards = isa::discards_accumulators(instruction);
  isa::for_each_register(instruction, [&](isa::RegisterId reg, isa::Role role) {
    if (discards && role == isa::Role::read_write) role = isa::Role::write;
    mentions.push_back({reg, role != isa::Role::write || instruction.guard, role != isa::Role::read});
  });
  return mentions;
}

class Translator {
 public:
  Translator(const isa::Module& module, const AssignmentRecord& record, const CheckedLimits& limits,
             const Footprints& footprints)
      : module_(module),
        record_(record),
        before_(record.before),
        allocated_(record.allocated),
        footprints_(footprints),
        steps_{.shared_base = static_cast<Value>(record.before.registers.size())},
        storage_(record, limits, steps_.places),
        repeatable_(record.before),
        is_repeated_(before_.body.size()) {}

  Steps run() && {
    find_recipes();
    for (const RecordedBlock& block : record_.blocks) translate_block(block);
    return std::move(steps_);
  }

 private:
  void find_recipes() {
    for (const Provenance& provenance : record_.provenance) {
      if (provenance.kind == Kind::rematerialisation) is_repeated_[provenance.before] = true;
    }
    for (std::uint32_t index = 0; index < before_.body.size(); ++index) {
      if (!is_repeated_[index]) continue;
      const Mentions mentions = mentions_of(before_.body[index]);
      for (std::size_t i = 0; i < mentions.size(); ++i) {
        if (!mentions[i].writes) continue;
        for (const Mention& source : mentions) {
          if (source.reads) recipes_reading_[source.reg].push_back(recipe(index, i));
        }
      }
    }
  }

  Place recipe(std::uint32_t index, std::size_t mention) {
    return steps_.places.at({.store = Extent::Store::recipe, .index = index, .offset = mention});
  }

  void add(const Step& step) { steps_.blocks.back().push_back(step); }

  void translate_block(const RecordedBlock& block) {
    steps_.blocks.emplace_back();
    // What is dropped takes effect as early as it can, since code that stands in for it may come next.
    std::uint32_t next = drop_until_original(block, block.before_begin, block.allocated_begin);
    for (at_ = block.allocated_begin; at_ < block.allocated_end; ++at_) {
      const Provenance& provenance = record_.provenance[at_];
      rename(provenance.aliases);
      if (provenance.kind != Kind::original) {
        translate_addition(provenance, block.allocated_end);
        continue;
      }
      if (provenance.before != next || next >= block.before_end) throw Flaw(at_, "is out of order");
      translate_original(next);
      next = drop_until_original(block, next + 1, at_ + 1);
    }
    rename(block.aliases);
  }

  // Passes over the instructions from `index` on that the text from `position` on leaves out.
  std::uint32_t drop_until_original(const RecordedBlock& block, std::uint32_t index, std::uint32_t position) {
    while (position < block.allocated_end && record_.provenance[position].kind != Kind::original) ++position;
    const std::uint32_t kept = position < block.allocated_end ? record_.provenance[position].before : block.before_end;
    for (; index < std::min(kept, block.before_end); ++index) {
      const isa::Instruction& dropped = before_.body[index];
      const Mentions mentions = mentions_of(dropped);
      if (!repeatable_.contains(dropped) || std::ranges::any_of(mentions, [&](const Mention& mention) {
            return mention.writes && storage_.is_in_signature(mention.reg);
          })) {
        throw Flaw(fmt::format("the {} of line {} is missing or late", dropped.mnemonic.text(), dropped.input_line()));
      }
      for (std::size_t i = 0; i < mentions.size(); ++i) {
        if (mentions[i].writes) add(Write{mentions[i].reg, recipe(index, i)});
      }
      spoil_recipes(mentions);
    }
    return index;
  }

  void rename(const std::vector<Alias>& aliases) {
    if (!aliases.empty()) add(Rename{aliases});
    for (const Alias& alias : aliases) spoil_recipes_reading(alias.to);
  }

  void spoil_recipes(const Mentions& mentions) {
    for (const Mention& mention : mentions) {
      if (mention.writes) spoil_recipes_reading(mention.reg);
    }
  }

  void spoil_recipes_reading(Value value) {
    const auto readers = recipes_reading_.find(value);
    if (readers == recipes_reading_.end()) return;
    for (const Place place : readers->second) add(Overwrite{place});
  }

  // The code before assignment, with physical registers.

  struct Result {
    Value value = 0;
    Place place = 0;
    std::size_t mention = 0;
  };
  using Results = boost::container::small_vector<Result, 4>;

  // Matches the instruction at hand with the one that it stands for, and reads its sources.
  Results read_operands(std::uint32_t index) {
    if (!same_but_for_registers(before_.body[index], text())) throw Flaw(at_, "is not the instruction that it was");
    const Mentions values = mentions_of(before_.body[index]);
    const Mentions registers = mentions_of(text());
    Results results;
    for (std::size_t i = 0; i < values.size(); ++i) {
      const auto [value, reads, writes] = values[i];
      const isa::RegisterId reg = registers[i].reg;
      if (storage_.signature_register(reg) == value) continue;
      const Place place = storage_.register_place(at_, reg);
      if (isa::bits_of(type_of(reg)) != isa::bits_of(before_.registers[value].type) ||
          storage_.is_in_signature(value)) {
        throw Flaw(at_,
                   fmt::format("cannot keep {} in {}", before_.registers[value].name, allocated_.registers[reg].name));
      }
      if (reads) add(Read{value, place, at_, reg});
      if (!writes) continue;
      for (const Result& other : results) {
        if (other.value != value && steps_.places.overlap(other.place, place))
          throw Flaw(at_, "has results that overlap");
      }
      results.push_back({value, place, i});
    }
    return results;
  }

  void translate_original(std::uint32_t index) {
    const Results results = read_operands(index);
    if (text().control == isa::ControlFlow::call) add(Call{overwritten_by_call()});
    if (const auto count = isa::register_count_set_by(text())) {
      const Footprint given_up{.registers = ~Footprint().registers << *count};
      for (const Place place : storage_.registers_in(given_up)) add(Overwrite{place});
    }
    for (const Result& result : results) {
      add(Write{result.value, result.place});
      if (is_repeated_[index]) add(Copy{.to = recipe(index, result.mention), .from = result.place});
    }
    spoil_recipes(mentions_of(before_.body[index]));
  }

  void translate_rematerialisation(std::uint32_t index) {
    if (!repeatable_.contains(before_.body[index])) throw Flaw(at_, "cannot be run again");
    for (const Result& result : read_operands(index)) {
      add(Read{result.value, recipe(index, result.mention), at_, std::nullopt});
      add(Copy{.to = result.place, .from = recipe(index, result.mention)});
    }
  }

  const std::vector<Place>& overwritten_by_call() {
    const std::optional<isa::FunctionId> callee = callee_of(module_, text());
    const auto [entry, is_new] = steps_.overwritten.try_emplace(callee);
    if (is_new) entry->second = storage_.registers_in(footprints_.of_call(callee));
    return entry->second;
  }

  // What the allocator added.

  void translate_addition(const Provenance& provenance, std::uint32_t block_end) {
    if (text().guard) throw Flaw(at_, "has a guard");
    switch (provenance.kind) {
      case Kind::rematerialisation: translate_rematerialisation(provenance.before); break;
      case Kind::copy: translate_copy(); break;
      case Kind::swap: translate_swap(block_end); break;
      case Kind::spill:
      case Kind::reload: translate_slot_access(provenance.kind == Kind::spill); break;
      case Kind::repack: translate_repack(); break;
      case Kind::spill_address: translate_spill_address(block_end); break;
      case Kind::original:
      case Kind::jump: require(at_ + 1 == block_end, "jump at the end of a block"); break;
    }
  }

  void translate_copy() {
    require(text().operands.size() == 2, "copy");
    const Copy copy{.to = place_of(text().operands[0]), .from = place_of(text().operands[1])};
    const isa::Type type = type_of(text().operands[0]);
    const bool moves = type == isa::Type::b8 ? is_exactly(text(), Opcode::cvt, {isa::Type::u8, isa::Type::u8})
                                             : is_exactly(text(), Opcode::mov, {type});
    require(moves && type == type_of(text().operands[1]), "copy");
    add(copy);
  }

  // a = a ^ b; b = a ^ b; a = a ^ b.
  void translate_swap(std::uint32_t block_end) {
    require(text().operands.size() == 3 && at_ + 3 <= block_end, "swap");
    const Swap swap{place_of(text().operands[1]), place_of(text().operands[2])};
    const isa::Type type = type_of(text().operands[1]);
    require(swap.a != swap.b && type == type_of(text().operands[2]), "swap");
    --at_;
    for (const Place result : {swap.a, swap.b, swap.a}) {
      const Provenance& provenance = record_.provenance[++at_];
      require(provenance.kind == Kind::swap && !text().guard && is_exactly(text(), Opcode::xor_, {type}), "swap");
      const std::vector<isa::Operand>& operands = text().operands;
      require(place_of(operands[0]) == result && place_of(operands[1]) == swap.a && place_of(operands[2]) == swap.b,
              "swap");
    }
    add(swap);
  }

  void translate_slot_access(bool stores) {
    const std::string_view what = stores ? "spill" : "reload";
    require(text().operands.size() == 2, what);
    const isa::Operand& data = text().operands[stores ? 1 : 0];
    const Place reg = place_of(data);
    const isa::Type type = type_of(data);
    const isa::Space space = text().memory.space;
    require(is_exactly(text(), stores ? Opcode::st : Opcode::ld, {type}, isa::name_of(space)), what);

    const isa::Operand& operand = text().operands[stores ? 0 : 1];
    const isa::Symbol* array = operand.terms.front().as<isa::Symbol>();
    if (space == isa::Space::shared) {
      const std::optional<isa::RegisterId> base = plain_register(operand.terms.front());
      add(Read{steps_.shared_base, storage_.register_place(at_, base), at_, base});
      array = shared_array_ ? &*shared_array_ : nullptr;
    }
    require(
        operand.shape == isa::Operand::Shape::address && (space == isa::Space::shared || space == isa::Space::local),
        what);
    const Place slot = storage_.slot_place(at_, space, array, operand.offset, type);
    add(stores ? Copy{.to = slot, .from = reg} : Copy{.to = reg, .from = slot});
  }

  void translate_repack() {
    require(is_exactly(text(), Opcode::mov, {isa::Type::b64}), "repacking");
    const bool splits = text().operands[0].shape == isa::Operand::Shape::vector;
    const isa::Operand& halves = text().operands[splits ? 0 : 1];
    const isa::Operand& pair = text().operands[splits ? 1 : 0];
    require(halves.terms.size() == 2, "repacking");
    const Repack repack{place_of(pair), storage_.register_place(at_, plain_register(halves.terms[0])),
                        storage_.register_place(at_, plain_register(halves.terms[1])), splits};
    const auto number = [&](const isa::Term& term) {
      return allocated_.registers[*plain_register(term)].physical->number;
    };
    const std::uint32_t first = number(pair.terms.front());
    require(number(halves.terms[0]) == first && number(halves.terms[1]) == first + 1, "repacking of a pair in place");
    add(repack);
  }

  void translate_spill_address(std::uint32_t block_end) {
    const std::uint32_t first = at_;
    while (at_ + 1 < block_end && record_.provenance[at_ + 1].kind == Kind::spill_address) ++at_;
    const auto instructions = std::span(allocated_.body).subspan(first, at_ + 1 - first);
    const std::optional<isa::Symbol> array = array_indexed_by_thread(allocated_, instructions);
    require(array && shared_array_.value_or(*array) == *array, "computation of the thread's own shared slots");
    if (footprints_.is_recursive(record_.function)) throw Flaw(at_, "gives all depths of a recursion the same slots");
    shared_array_ = array;
    for (const isa::Instruction& instruction : instructions) add(Overwrite{place_of(instruction.operands[0])});
    add(Write{steps_.shared_base, place_of(text().operands[0])});
  }

  const isa::Instruction& text() const { return allocated_.body[at_]; }
  Place place_of(const isa::Operand& operand) const { return storage_.register_place(at_, plain_register(operand)); }
  isa::Type type_of(isa::RegisterId reg) const { return allocated_.registers[reg].type; }
  isa::Type type_of(const isa::Operand& operand) const { return type_of(*plain_register(operand)); }

  void require(bool holds, std::string_view what) const {
    if (!holds) throw Flaw(at_, fmt::format("is not a {}", what));
  }

  const isa::Module& module_;
  const AssignmentRecord& record_;
  const isa::Function& before_;
  const isa::Function& allocated_;
  const Footprints& footprints_;
  Steps steps_;
  Storage storage_;
  Repeatable repeatable_;
  std::vector<bool> is_repeated_;  // by instruction of the code before assignment
  std::unordered_map<Value, std::vector<Place>> recipes_reading_;
  std::optional<isa::Symbol> shared_array_;
  std::uint32_t at_ = 0;  // the allocated instruction at hand
};

}  // namespace

Steps translate(const isa::Module& module, const AssignmentRecord& record, const CheckedLimits& limits,
                const Footprints& footprints) {
  return Translator(module, record, limits, footprints).run();
}

}  // namespace ptxemu::allocator::checker
