#include "verify/stored_types.h"

#include <algorithm>
#include <span>

#include "emulator/machine/lanes.h"
#include "isa/instruction.h"
#include "isa/opcode.h"

namespace ptxemu::verify {
namespace {

using isa::Opcode;
using isa::Type;
using Tag = StoredTypes::Tag;

constexpr Tag integer = Type::u32;

// The tags of one lane's registers.
struct Registers {
  std::span<const StoredTypes::LaneTags> all;
  std::uint32_t lane = 0;

  Tag operator[](isa::RegisterId id) const { return all[id][lane]; }
};

bool is_half(Tag tag) { return tag == Type::f16 || tag == Type::bf16; }

Tag tag_of(const isa::Term& term, Registers registers) {
  if (const auto* reference = term.as<isa::RegisterRef>()) return registers[reference->id];
  const auto* constant = term.as<isa::Immediate>();
  if (constant == nullptr) return integer;
  if (constant->is_integer()) return constant->bits != 0 ? integer : std::nullopt;
  return constant->kind == isa::Immediate::Kind::f32 ? Type::f32 : Type::f64;
}

std::optional<std::uint64_t> constant_in(const isa::Operand& operand) {
  const auto* constant = operand.terms.front().as<isa::Immediate>();
  return constant != nullptr ? std::optional(constant->bits_as(operand.type)) : std::nullopt;
}

// The tag of a value that is put together from the terms of some operands. A constant beside a float is its bits.
Tag merged(std::span<const isa::Operand> operands, Registers registers) {
  Tag result;
  Tag of_constants;
  for (const isa::Operand& operand : operands) {
    for (const isa::Term& term : operand.terms) {
      const Tag tag = tag_of(term, registers);
      Tag& into = term.as<isa::Immediate>() != nullptr ? of_constants : result;
      if (tag) into = !into || into == tag ? tag : integer;
    }
  }
  return result ? result : of_constants;
}

// A bf16 in the upper half of a word, above zeros, is the f32 of the same value.
Tag widened(Tag tag) { return tag == Type::bf16 ? Type::f32 : is_half(tag) ? tag : integer; }

Tag tag_of_result(const isa::Instruction& instruction, Registers registers) {
  const std::span<const isa::Operand> sources = std::span(instruction.operands).subspan(1);
  const Tag made = isa::float_in(instruction.operands.front().type);
  if (sources.empty()) return integer;
  const Tag first = merged(sources.first(1), registers);
  switch (instruction.opcode) {
    case Opcode::mov:
      if (sources[0].terms.size() == 2 && constant_in(sources[0]) == 0U && is_half(first)) return widened(first);
      [[fallthrough]];
    case Opcode::shfl:
    case Opcode::movmatrix: return first;
    case Opcode::selp: return made && merged(sources.first(2), registers) ? made : merged(sources.first(2), registers);
    case Opcode::prmt:
    case Opcode::bfi:
      return is_half(merged(sources.first(2), registers)) ? merged(sources.first(2), registers) : integer;
    case Opcode::shl: return constant_in(sources[1]) == 16U ? widened(first) : integer;
    case Opcode::shr: return constant_in(sources[1]) == 16U && is_half(first) ? first : integer;
    case Opcode::and_:
      if (constant_in(sources[1]) == 0xffff0000U) return first == Type::f32 ? first : widened(first);
      return constant_in(sources[1]) == 0xffffU && is_half(first) ? first : integer;
    case Opcode::or_: {
      const Tag second = merged(sources.subspan(1), registers);
      if (first == second || std::minmax(first, second) == std::minmax<Tag>(Type::f32, Type::bf16))
        return is_half(first) ? first : is_half(second) ? second : integer;
      return integer;
    }
    case Opcode::cvt: return made ? made : is_half(first) && !isa::float_in(sources[0].type) ? first : integer;
    default: return made ? made : integer;
  }
}

// The type that an access gives its data, if that is a float's.
Tag type_named_by(const isa::Instruction& access) {
  const auto types = access.mnemonic.types();
  return types.empty() ? std::nullopt : isa::float_in(types.back());
}

}  // namespace

std::vector<StoredTypes::LaneTags>& StoredTypes::registers_of(const emulator::WarpEvent& event) {
  return registers_.try_emplace({event.function, event.warp_in_block}, event.function->registers.size()).first->second;
}

void StoredTypes::on_instruction(const emulator::WarpEvent& event) {
  const isa::Instruction& instruction = *event.instruction;
  if (event.mask == 0 || instruction.operands.empty() || instruction.operands.front().role == isa::Role::read) return;
  std::vector<LaneTags>& registers = registers_of(event);
  bool lanes_differ = false;
  isa::for_each_register(instruction, [&](isa::RegisterId id, isa::Role role) {
    lanes_differ |= role != isa::Role::write && std::ranges::count(registers[id], registers[id][0]) != isa::warp_size;
  });
  std::optional<Tag> tag;
  for (const std::uint32_t lane : emulator::SetBits(event.mask)) {
    // A load that causes an access gets its tag there.
    if (!tag || lanes_differ)
      tag = instruction.opcode == Opcode::ld ? Tag() : tag_of_result(instruction, {registers, lane});
    for (const isa::Term& term : instruction.operands.front().terms) {
      if (const auto* reference = term.as<isa::RegisterRef>()) registers[reference->id][lane] = *tag;
    }
  }
}

void StoredTypes::on_access(const emulator::WarpEvent& event, const emulator::AccessEvent& access) {
  const isa::Instruction& instruction = *event.instruction;
  if (access.mask == 0 || instruction.memory.uses_mbarrier()) return;
  std::vector<LaneTags>& registers = registers_of(event);
  const Tag named = type_named_by(instruction);
  const std::uint64_t first_address = access.addresses[*emulator::SetBits(access.mask)];
  if (access.access == emulator::Access::load) {
    loaded_ = access;
    if (!is_one_of(instruction.opcode, {Opcode::ld, Opcode::ldmatrix})) return;
    const auto& terms = instruction.operands.front().terms;
    for (std::size_t k = 0; k < terms.size(); ++k) {
      const auto* reference = terms[k].as<isa::RegisterRef>();
      if (reference == nullptr) continue;
      if (instruction.opcode == Opcode::ldmatrix) {
        registers[reference->id].fill(tag_at(access.space, first_address));
        continue;
      }
      for (const std::uint32_t lane : emulator::SetBits(access.mask))
        registers[reference->id][lane] =
            tag_at(access.space, access.addresses[lane] + k * (access.size / terms.size()));
    }
  } else if (access.copied && !named) {
    const std::uint64_t source = loaded_.addresses[*emulator::SetBits(loaded_.mask)];
    for (std::uint32_t byte = 0; byte < access.size; ++byte)
      mark(access.space, first_address + byte, 1, tag_at(loaded_.space, source + byte));
  } else if (is_one_of(instruction.opcode, {Opcode::st, Opcode::stmatrix})) {
    const auto& terms = instruction.operands[1].terms;
    const std::uint32_t parts = instruction.opcode == Opcode::st ? terms.size() : 1;
    const std::uint32_t size = access.size / parts;
    for (std::uint32_t k = 0; k < parts; ++k) {
      for (const std::uint32_t lane : emulator::SetBits(access.mask)) {
        Tag tag = tag_of(terms[k], {registers, lane});
        if (tag && tag != integer && isa::bytes_of(*tag) > size) tag = tag == Type::f32 && size == 2 ? Tag() : integer;
        mark(access.space, access.addresses[lane] + std::uint64_t{k} * size, size, tag);
      }
    }
  } else {
    // A compare-and-swap or an exchange stores its last operand.
    const bool swaps = instruction.mnemonic.has("cas") || instruction.mnemonic.has("exch");
    const isa::Term& last = instruction.operands.back().terms.front();
    for (const std::uint32_t lane : emulator::SetBits(access.mask))
      mark(access.space, access.addresses[lane], access.size,
           swaps   ? tag_of(last, {registers, lane})
           : named ? named
                   : integer);
  }
}

Tag StoredTypes::tag_at(isa::Space space, std::uint64_t address) const {
  const auto line = lines_.find(address / line_size << 4 | static_cast<std::uint64_t>(space));
  return line != lines_.end() ? line->second[address % line_size] : std::nullopt;
}

void StoredTypes::mark(isa::Space space, std::uint64_t address, std::uint32_t size, Tag tag) {
  for (const std::uint64_t end = address + size; address < end;) {
    auto& line = lines_[address / line_size << 4 | static_cast<std::uint64_t>(space)];
    const std::uint64_t count = std::min(end - address, line_size - address % line_size);
    std::fill_n(line.begin() + static_cast<std::ptrdiff_t>(address % line_size), count, tag);
    address += count;
  }
}

}  // namespace ptxemu::verify
