// Translating a record's instructions into checker operations.
//
// An instruction that is rematerialized somewhere also puts its results in imaginary locations, which are overwritten
// when one of its operands changes. A rematerialization is then a copy from such a location.
#include "allocator/checker/translation.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "allocator/checker/checker_error.h"
#include "allocator/checker/instructions.h"
#include "allocator/checker/named_locations.h"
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

// A guarded write may keep the old value, so it counts as a read too.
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
             const CalleeWrites& callee_writes)
      : module_(module),
        record_(record),
        before_(record.before),
        allocated_(record.allocated),
        callee_writes_(callee_writes),
        program_{.shared_base = static_cast<Value>(record.before.registers.size())},
        named_(record, limits, program_.locations),
        repeatable_(record.before),
        is_repeated_(before_.body.size()) {}

  CheckerProgram run() && {
    find_remat_results();
    for (const RecordedBlock& block : record_.blocks) translate_block(block);
    return std::move(program_);
  }

 private:
  void find_remat_results() {
    for (const Provenance& provenance : record_.provenance) {
      if (provenance.kind == Kind::rematerialization) is_repeated_[provenance.before] = true;
    }
    for (std::uint32_t index = 0; index < before_.body.size(); ++index) {
      if (!is_repeated_[index]) continue;
      const Mentions mentions = mentions_of(before_.body[index]);
      for (std::size_t i = 0; i < mentions.size(); ++i) {
        if (!mentions[i].writes) continue;
        for (const Mention& source : mentions) {
          if (source.reads) remat_results_reading_[source.reg].push_back(remat_result(index, i));
        }
      }
    }
  }

  LocationId remat_result(std::uint32_t index, std::size_t mention) {
    return program_.locations.at({.area = ByteRange::Area::remat_result, .index = index, .offset = mention});
  }

  void add(const CheckerOp& op) { program_.blocks.back().push_back(op); }

  void translate_block(const RecordedBlock& block) {
    program_.blocks.emplace_back();
    // A dropped instruction takes effect as early as it can, since its rematerialization may come next.
    std::uint32_t next = drop_until_original(block, block.before_begin, block.allocated_begin);
    for (at_ = block.allocated_begin; at_ < block.allocated_end; ++at_) {
      const Provenance& provenance = record_.provenance[at_];
      rename(provenance.aliases);
      if (provenance.kind != Kind::original) {
        translate_addition(provenance, block.allocated_end);
        continue;
      }
      if (provenance.before != next || next >= block.before_end) throw CheckerError(at_, "is out of order");
      translate_original(next);
      next = drop_until_original(block, next + 1, at_ + 1);
    }
    rename(block.aliases);
  }

  // Translates the instructions from `index` on that the allocated text from `position` on leaves out. Returns the
  // index of the next one that it keeps.
  std::uint32_t drop_until_original(const RecordedBlock& block, std::uint32_t index, std::uint32_t position) {
    while (position < block.allocated_end && record_.provenance[position].kind != Kind::original) ++position;
    const std::uint32_t kept = position < block.allocated_end ? record_.provenance[position].before : block.before_end;
    for (; index < std::min(kept, block.before_end); ++index) {
      const isa::Instruction& dropped = before_.body[index];
      const Mentions mentions = mentions_of(dropped);
      if (!repeatable_.contains(dropped) || std::ranges::any_of(mentions, [&](const Mention& mention) {
            return mention.writes && named_.is_in_signature(mention.reg);
          })) {
        throw CheckerError(
            fmt::format("the {} of line {} is missing or late", dropped.mnemonic.text(), dropped.input_line()));
      }
      for (std::size_t i = 0; i < mentions.size(); ++i) {
        if (mentions[i].writes) add(Write{mentions[i].reg, remat_result(index, i)});
      }
      invalidate_remats(mentions);
    }
    return index;
  }

  void rename(const std::vector<Alias>& aliases) {
    if (!aliases.empty()) add(Rename{aliases});
    for (const Alias& alias : aliases) invalidate_remats_reading(alias.to);
  }

  void invalidate_remats(const Mentions& mentions) {
    for (const Mention& mention : mentions) {
      if (mention.writes) invalidate_remats_reading(mention.reg);
    }
  }

  void invalidate_remats_reading(Value value) {
    const auto readers = remat_results_reading_.find(value);
    if (readers == remat_results_reading_.end()) return;
    for (const LocationId location : readers->second) add(Overwrite{location});
  }

  // The code before assignment, with physical registers.

  struct Result {
    Value value = 0;
    LocationId location = 0;
    std::size_t mention = 0;
  };
  using Results = boost::container::small_vector<Result, 4>;

  // Matches the current instruction with its original, and reads its sources.
  Results read_operands(std::uint32_t index) {
    if (!same_but_for_registers(before_.body[index], text()))
      throw CheckerError(at_, "is not the instruction that it was");
    const Mentions values = mentions_of(before_.body[index]);
    const Mentions registers = mentions_of(text());
    Results results;
    for (std::size_t i = 0; i < values.size(); ++i) {
      const auto [value, reads, writes] = values[i];
      const isa::RegisterId reg = registers[i].reg;
      if (named_.signature_register(reg) == value) continue;
      const LocationId location = named_.register_location(at_, reg);
      if (isa::bits_of(type_of(reg)) != isa::bits_of(before_.registers[value].type) || named_.is_in_signature(value)) {
        throw CheckerError(
            at_, fmt::format("cannot keep {} in {}", before_.registers[value].name, allocated_.registers[reg].name));
      }
      if (reads) add(Read{value, location, at_, reg});
      if (!writes) continue;
      for (const Result& other : results) {
        if (other.value != value && program_.locations.overlap(other.location, location))
          throw CheckerError(at_, "has results that overlap");
      }
      results.push_back({value, location, i});
    }
    return results;
  }

  void translate_original(std::uint32_t index) {
    const Results results = read_operands(index);
    if (text().control == isa::ControlFlow::call) add(Clobber{overwritten_by_call()});
    if (const auto count = isa::register_count_set_by(text())) {
      const PhysicalSet given_up{.registers = ~PhysicalSet().registers << *count};
      for (const LocationId location : named_.registers_in(given_up)) add(Overwrite{location});
    }
    for (const Result& result : results) {
      add(Write{result.value, result.location});
      if (is_repeated_[index]) add(CopyLocation{.to = remat_result(index, result.mention), .from = result.location});
    }
    invalidate_remats(mentions_of(before_.body[index]));
  }

  void translate_rematerialization(std::uint32_t index) {
    if (!repeatable_.contains(before_.body[index])) throw CheckerError(at_, "cannot be run again");
    for (const Result& result : read_operands(index)) {
      add(Read{result.value, remat_result(index, result.mention), at_, std::nullopt});
      add(CopyLocation{.to = result.location, .from = remat_result(index, result.mention)});
    }
  }

  const std::vector<LocationId>& overwritten_by_call() {
    const std::optional<isa::FunctionId> callee = callee_of(module_, text());
    const auto [entry, is_new] = program_.overwritten.try_emplace(callee);
    if (is_new) entry->second = named_.registers_in(callee_writes_.of_call(callee));
    return entry->second;
  }

  // What the allocator added.

  void translate_addition(const Provenance& provenance, std::uint32_t block_end) {
    if (text().guard) throw CheckerError(at_, "has a guard");
    switch (provenance.kind) {
      case Kind::rematerialization: translate_rematerialization(provenance.before); break;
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
    const CopyLocation copy{.to = location_of(text().operands[0]), .from = location_of(text().operands[1])};
    const isa::Type type = type_of(text().operands[0]);
    const bool moves = type == isa::Type::b8 ? is_exactly(text(), Opcode::cvt, {isa::Type::u8, isa::Type::u8})
                                             : is_exactly(text(), Opcode::mov, {type});
    require(moves && type == type_of(text().operands[1]), "copy");
    add(copy);
  }

  // a = a ^ b; b = a ^ b; a = a ^ b.
  void translate_swap(std::uint32_t block_end) {
    require(text().operands.size() == 3 && at_ + 3 <= block_end, "swap");
    const Swap swap{location_of(text().operands[1]), location_of(text().operands[2])};
    const isa::Type type = type_of(text().operands[1]);
    require(swap.a != swap.b && type == type_of(text().operands[2]), "swap");
    --at_;
    for (const LocationId result : {swap.a, swap.b, swap.a}) {
      const Provenance& provenance = record_.provenance[++at_];
      require(provenance.kind == Kind::swap && !text().guard && is_exactly(text(), Opcode::xor_, {type}), "swap");
      const std::vector<isa::Operand>& operands = text().operands;
      require(location_of(operands[0]) == result && location_of(operands[1]) == swap.a &&
                  location_of(operands[2]) == swap.b,
              "swap");
    }
    add(swap);
  }

  void translate_slot_access(bool stores) {
    const std::string_view what = stores ? "spill" : "reload";
    require(text().operands.size() == 2, what);
    const isa::Operand& data = text().operands[stores ? 1 : 0];
    const LocationId reg = location_of(data);
    const isa::Type type = type_of(data);
    const isa::Space space = text().memory.space;
    require(is_exactly(text(), stores ? Opcode::st : Opcode::ld, {type}, isa::name_of(space)), what);

    const isa::Operand& operand = text().operands[stores ? 0 : 1];
    const isa::Symbol* array = operand.terms.front().as<isa::Symbol>();
    if (space == isa::Space::shared) {
      const std::optional<isa::RegisterId> base = plain_register(operand.terms.front());
      add(Read{program_.shared_base, named_.register_location(at_, base), at_, base});
      array = shared_array_ ? &*shared_array_ : nullptr;
    }
    require(
        operand.shape == isa::Operand::Shape::address && (space == isa::Space::shared || space == isa::Space::local),
        what);
    const LocationId slot = named_.slot_location(at_, space, array, operand.offset, type);
    add(stores ? CopyLocation{.to = slot, .from = reg} : CopyLocation{.to = reg, .from = slot});
  }

  void translate_repack() {
    require(is_exactly(text(), Opcode::mov, {isa::Type::b64}), "repacking");
    const bool splits = text().operands[0].shape == isa::Operand::Shape::vector;
    const isa::Operand& halves = text().operands[splits ? 0 : 1];
    const isa::Operand& pair = text().operands[splits ? 1 : 0];
    require(halves.terms.size() == 2, "repacking");
    const Repack repack{location_of(pair), named_.register_location(at_, plain_register(halves.terms[0])),
                        named_.register_location(at_, plain_register(halves.terms[1])), splits};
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
    if (callee_writes_.is_recursive(record_.function))
      throw CheckerError(at_, "gives all depths of a recursion the same slots");
    shared_array_ = array;
    for (const isa::Instruction& instruction : instructions) add(Overwrite{location_of(instruction.operands[0])});
    add(Write{program_.shared_base, location_of(text().operands[0])});
  }

  const isa::Instruction& text() const { return allocated_.body[at_]; }
  LocationId location_of(const isa::Operand& operand) const {
    return named_.register_location(at_, plain_register(operand));
  }
  isa::Type type_of(isa::RegisterId reg) const { return allocated_.registers[reg].type; }
  isa::Type type_of(const isa::Operand& operand) const { return type_of(*plain_register(operand)); }

  void require(bool holds, std::string_view what) const {
    if (!holds) throw CheckerError(at_, fmt::format("is not a {}", what));
  }

  const isa::Module& module_;
  const AssignmentRecord& record_;
  const isa::Function& before_;
  const isa::Function& allocated_;
  const CalleeWrites& callee_writes_;
  CheckerProgram program_;
  NamedLocations named_;
  Repeatable repeatable_;
  std::vector<bool> is_repeated_;  // by instruction of the code before assignment
  std::unordered_map<Value, std::vector<LocationId>> remat_results_reading_;
  std::optional<isa::Symbol> shared_array_;
  std::uint32_t at_ = 0;  // the current allocated instruction
};

}  // namespace

CheckerProgram translate(const isa::Module& module, const AssignmentRecord& record, const CheckedLimits& limits,
                         const CalleeWrites& callee_writes) {
  return Translator(module, record, limits, callee_writes).run();
}

}  // namespace ptxemu::allocator::checker
