#include "emulator/machine/dump.h"

#include <fmt/core.h>

#include <map>
#include <utility>
#include <variant>
#include <vector>

#include "isa/text/printer.h"

namespace ptxemu::emulator {

namespace {

class Dumper {
 public:
  explicit Dumper(const Program& program) : program_(program) {
    for (const Preset& preset : program.presets) {
      const auto* constant = std::get_if<Preset::Constant>(&preset.value);
      if (constant != nullptr && preset.slot.kind == Slot::Kind::per_block)
        constants_[preset.slot.row] = {preset.slot, constant->bits};
    }
  }

  std::string dump() const {
    // Empty jumps that the builder has bypassed are left out.
    std::vector<bool> is_target(program_.segments.size());
    for (const Routine& routine : program_.routines) is_target[routine.entry] = true;
    for (const Segment& segment : program_.segments) {
      for (const SegmentId successor : segment.successors) is_target[successor] = true;
    }
    std::string text;
    auto next_routine = program_.routines.begin();
    const isa::Function* function = nullptr;
    for (SegmentId id = 0; id < program_.segments.size(); ++id) {
      if (next_routine != program_.routines.end() && next_routine->entry == id) {
        function = next_routine++->function;
        text += fmt::format("{}:\n", function->name);
      }
      if (is_target[id]) text += fmt::format("  segment {}\n{}", id, body_of(program_.segments[id], *function));
    }
    return text;
  }

 private:
  std::string body_of(const Segment& segment, const isa::Function& function) const {
    std::string text;
    std::uint32_t op = segment.first_op;
    const auto add_ops_before = [&](std::uint32_t end) {
      for (; op < end; ++op) text += fmt::format("      {}\n", text_of(program_.ops[op]));
    };
    for (std::uint32_t index = segment.first_instruction; index < segment.end_instruction; ++index) {
      const DecodedInstruction& decoded = program_.instructions[index];
      add_ops_before(decoded.first_op);
      text += fmt::format("    {}: {}\n", decoded.instruction->span.line,
                          isa::print(*program_.module, function, *decoded.instruction));
    }
    add_ops_before(segment.end_op);
    text += "    " + std::visit([&](const auto& each) { return this->text_of(each); }, segment.exit);
    for (std::size_t i = 0; i < segment.successors.size(); ++i)
      text += fmt::format("{}{}", i == 0 ? " -> " : ", ", segment.successors[i]);
    return text + '\n';
  }

  std::string text_of(Slot slot) const {
    if (const auto found = constants_.find(slot.row); slot.kind == Slot::Kind::per_block && found != constants_.end()) {
      const auto [whole, bits] = found->second;
      if (slot.is_predicate()) return (bits != 0) != slot.negated ? "true" : "false";
      if (slot == whole) return fmt::format("{:#x}", bits);
    }
    if (slot.is_predicate()) return fmt::format("{}p{}", slot.negated ? "!" : "", slot.row);
    const std::string first = fmt::format("{}{}", slot.kind == Slot::Kind::per_warp ? 'r' : 'b', slot.row);
    return slot.words == 1 ? first : fmt::format("{}:{}", first, slot.words);
  }

  std::string text_of(const Slots& slots) const {
    std::string text;
    for (const Slot slot : slots) text += (text.empty() ? "" : ", ") + text_of(slot);
    return text;
  }

  std::string text_of(const Op& op) const {
    const Semantics& semantics = op.semantics;
    std::string text = op.guarded_ops != 0 ? fmt::format("if {} ({} op{}): ", text_of(op.guard), op.guarded_ops,
                                                         op.guarded_ops == 1 ? "" : "s")
                                           : "";
    if (!op.results.empty()) text += text_of(op.results) + " = ";
    text += name_of(semantics.primitive);
    const isa::Type type =
        semantics.function != nullptr && !semantics.packed ? semantics.function->sources.front() : semantics.element;
    if (semantics.function != nullptr || type != isa::Type::b32) text += fmt::format(".{}", isa::name_of(type));
    if (semantics.packed) text += ".packed";
    if (semantics.flushes_subnormals) text += ".ftz";
    if (semantics.directed) text += ".directed";
    return op.sources.empty() ? text : text + " " + text_of(op.sources);
  }

  static std::string text_of(const exits::Jump&) { return "jump"; }
  std::string text_of(const exits::Branch& exit) const { return "branch on " + text_of(exit.predicate); }
  std::string text_of(const exits::Switch& exit) const { return "switch on " + text_of(exit.index); }
  static std::string text_of(const exits::NextIteration&) { return "next iteration"; }
  static std::string text_of(const exits::Spin&) { return "spin"; }
  static std::string text_of(const exits::Yield&) { return "yield"; }
  static std::string text_of(const exits::Return&) { return "return"; }
  static std::string text_of(const exits::EndThread&) { return "end thread"; }
  std::string text_of(const exits::Call& exit) const {
    return fmt::format("({}) = call {} ({})", text_of(exit.results), text_of(exit.address), text_of(exit.arguments));
  }
  std::string text_of(const exits::Barrier& exit) const {
    return exit.kind == exits::Barrier::Kind::warpgroup ? "warpgroup barrier" : "barrier " + text_of(exit.id);
  }
  std::string text_of(const exits::Collective& exit) const {
    return fmt::format("collective of {}: {}", text_of(exit.members), text_of(exit.op));
  }
  static std::string text_of(const exits::ClusterArrival&) { return "cluster arrival"; }
  static std::string text_of(const exits::ClusterWait&) { return "cluster wait"; }
  static std::string text_of(const exits::RegisterCount& exit) { return fmt::format("register count {}", exit.count); }

  const Program& program_;
  std::map<std::uint32_t, std::pair<Slot, std::uint64_t>> constants_;  // by row
};

}  // namespace

std::string dump(const Program& program) { return Dumper(program).dump(); }

}  // namespace ptxemu::emulator
