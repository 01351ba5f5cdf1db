#include "isa/used_bytes.h"

#include <algorithm>
#include <charconv>
#include <optional>
#include <set>
#include <string_view>
#include <utility>
#include <vector>

#include "isa/allocated_form.h"
#include "isa/control_flow.h"

namespace ptxemu::isa {
namespace {

using ByteMask = std::uint32_t;

constexpr ByteMask all_bytes = ~ByteMask{0};
// How many copies of a value are followed.
constexpr int deepest_copy = 4;

constexpr ByteMask low_bytes(std::uint64_t count) { return count >= 32 ? all_bytes : (ByteMask{1} << count) - 1; }

// nvcc says so itself when it widens a load.
std::optional<ByteMask> stated_by_pragma(const Instruction& load) {
  for (std::string_view pragma : load.pragmas) {
    constexpr std::string_view name = "used_bytes_mask ";
    if (!pragma.starts_with(name)) continue;
    pragma.remove_prefix(name.size());
    const bool is_hex = pragma.starts_with("0x");
    ByteMask mask = all_bytes;
    std::from_chars(pragma.begin() + (is_hex ? 2 : 0), pragma.end(), mask, is_hex ? 16 : 10);
    return mask;
  }
  return std::nullopt;
}

bool names(const Term& term, RegisterId id) {
  const auto* reference = term.as<RegisterRef>();
  return reference != nullptr && reference->id == id;
}

class Uses {
 public:
  Uses(const Module& module, const Function& function)
      : module_(module), function_(function), graph_(control_flow_of(function)) {}

  // The bytes of the instruction's results, end to end, that anything goes on to use.
  ByteMask of_results(const Instruction& instruction, int depth = 0) const {
    const Operand& results = instruction.operands.front();
    const std::uint32_t size = bytes_of(results.type);
    ByteMask used = 0;
    for (std::size_t i = 0; i < results.terms.size(); ++i) {
      const auto* reference = results.terms[i].as<RegisterRef>();
      const ByteMask bytes = reference != nullptr ? after(instruction, reference->id, depth) : 0;
      // What lies past the type in a wider register may be copies of its sign.
      const ByteMask sign = (bytes & ~low_bytes(size)) != 0 ? ByteMask{1} << (size - 1) : 0;
      used |= ((bytes & low_bytes(size)) | sign) << (i * size);
    }
    return used;
  }

 private:
  // Follows every path from `writer` until the register is overwritten.
  ByteMask after(const Instruction& writer, RegisterId id, int depth) const {
    const auto is_result = [&](const Parameter& result) { return result.space == Space::reg && result.index == id; };
    if (function_.registers[id].module_scope || std::ranges::any_of(function_.results, is_result)) return all_bytes;
    const auto position = static_cast<std::uint32_t>(&writer - function_.body.data());
    const BasicBlock* home = &*std::ranges::upper_bound(graph_.blocks, position, {}, &BasicBlock::end);
    std::vector<std::pair<const BasicBlock*, std::uint32_t>> open{{home, position + 1}};
    std::set<BlockId> seen;
    ByteMask used = 0;
    while (!open.empty() && used != all_bytes) {
      auto [block, index] = open.back();
      open.pop_back();
      bool overwritten = false;
      for (; index < block->end && !overwritten; ++index) {
        const Instruction& instruction = function_.body[index];
        for_each_register(instruction, [&](RegisterId other, Role role) {
          if (other != id) return;
          if (role != Role::write) used |= read_by(instruction, id, depth);
          overwritten |= role == Role::write && !instruction.guard;
        });
      }
      for (const BlockId next : block->successors) {
        if (!overwritten && seen.insert(next).second)
          open.emplace_back(&graph_.blocks[next], graph_.blocks[next].begin);
      }
    }
    return used;
  }

  ByteMask read_by(const Instruction& reader, RegisterId id, int depth) const {
    // What becomes of a spilled value was judged before allocation.
    if (is_spill_code(module_, function_, reader)) return 0;
    if (reader.form == nullptr || reader.operands.size() < 2) return all_bytes;
    const Operand& source = reader.operands[1];
    if (source.shape != Operand::Shape::scalar || !names(source.terms.front(), id)) return all_bytes;
    switch (reader.opcode) {
      case Opcode::mov: return depth < deepest_copy ? of_results(reader, depth + 1) : all_bytes;
      case Opcode::cvt: return reader.operands.size() == 2 ? converted_by(reader) : all_bytes;
      case Opcode::st:
        return names(reader.operands[0].terms.front(), id) ? all_bytes : low_bytes(bytes_of(source.type));
      case Opcode::and_: return masked_by(reader.operands[2].terms.front());
      default: return all_bytes;
    }
  }

  static ByteMask converted_by(const Instruction& cvt) {
    const Type to = cvt.operands[0].type;
    const Type from = cvt.operands[1].type;
    const bool truncates =
        kind_of(to) != TypeKind::floating && kind_of(from) != TypeKind::floating && !cvt.mnemonic.has("sat");
    return low_bytes(truncates ? std::min(bytes_of(to), bytes_of(from)) : bytes_of(from));
  }

  static ByteMask masked_by(const Term& mask) {
    const auto* constant = mask.as<Immediate>();
    if (constant == nullptr) return all_bytes;
    ByteMask kept = 0;
    for (std::uint32_t byte = 0; byte < 8; ++byte) kept |= (constant->bits >> 8 * byte & 0xff) != 0 ? 1U << byte : 0;
    return kept;
  }

  const Module& module_;
  const Function& function_;
  const ControlFlowGraph graph_;
};

}  // namespace

std::uint32_t used_bytes_of(const Module& module, const Function& function, const Instruction& load) {
  return stated_by_pragma(load).value_or(all_bytes) & Uses(module, function).of_results(load);
}

}  // namespace ptxemu::isa
