#include "verify/departure.h"

#include <fmt/core.h>

#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "emulator/machine/lanes.h"
#include "emulator/machine/observer.h"
#include "isa/allocated_form.h"
#include "isa/instruction.h"
#include "isa/module.h"
#include "isa/opcode.h"
#include "isa/types.h"
#include "memory/element.h"
#include "verify/origins.h"
#include "verify/read_history.h"

namespace ptxemu::verify {
namespace {

using emulator::WarpEvent;

// An instruction of the original, and a position among the words that it reads.
using Reads = std::set<std::pair<const isa::Instruction*, std::size_t>>;

// Watches a rerun of the original with another garbage seed. A read that changes depends on garbage, and so says
// nothing about the allocation.
class GarbageFinder : public LaunchCounter {
 public:
  explicit GarbageFinder(ReadHistory& history) : history_(history) {}

  void on_instruction(const WarpEvent& event) override {
    const auto known = [&](std::size_t position) { return garbage.contains({event.instruction, position}); };
    const auto novelty = history_.follow(block_of(event), event, *event.instruction, known);
    for (std::size_t position = 0; novelty && position < novelty->got.size(); ++position) {
      if (novelty->got[position] != novelty->want[position]) garbage.emplace(event.instruction, position);
    }
  }

  Reads garbage;

 private:
  ReadHistory& history_;
};

// What last wrote each word of one warp's registers and spill slots.
class Writers {
 public:
  struct Writer {
    InstructionRef ref;
    bool reloaded = false;
    InstructionRef spill;
  };

  const Writer& of(const Rerun& side, const WarpEvent& event, WordRead read, std::uint32_t lane) {
    return registers_[key_of(side, event, read)][lane];
  }

  void note(const Rerun& side, const WarpEvent& event) {
    const InstructionRef ref{event.function, event.instruction};
    const isa::Opcode opcode = ref.instruction->opcode;
    const bool spill_code = isa::is_spill_code(side.runnable.module, *ref.function, *ref.instruction);
    if (spill_code && opcode == isa::Opcode::st) {
      const isa::Operand& data = ref.instruction->operands[1];
      for (std::uint32_t word = 0; word < data.terms.size() * isa::words_of(data.type); ++word) {
        emulator::Lanes<InstructionRef>& stores = slot_of(event, ref.instruction->operands[0], word);
        for (const std::uint32_t lane : emulator::SetBits(event.mask)) stores[lane] = ref;
      }
    }
    const bool reloads = spill_code && opcode == isa::Opcode::ld;
    std::uint32_t words_written = 0;
    isa::for_each_register(*ref.instruction, [&](isa::RegisterId id, isa::Role role) {
      if (role == isa::Role::read) return;
      for (std::uint32_t word = 0; word < std::max(1U, isa::words_of(ref.function->registers[id].type)); ++word) {
        const auto* stores = reloads ? &slot_of(event, ref.instruction->operands[1], words_written++) : nullptr;
        emulator::Lanes<Writer>& writers = registers_[key_of(side, event, {id, word})];
        for (const std::uint32_t lane : emulator::SetBits(event.mask)) {
          writers[lane] = {ref, reloads, reloads ? (*stores)[lane] : InstructionRef{}};
        }
      }
    });
  }

 private:
  // Identifies a word of a register. For a physical register the function is null, and a predicate's number is
  // negative.
  using RegisterKey = std::tuple<const isa::Function*, std::int64_t, std::uint32_t>;

  static RegisterKey key_of(const Rerun& side, const WarpEvent& event, WordRead read) {
    const isa::Register& reg = event.function->registers[read.id];
    if (!side.physical || !event.function->allocated_registers || !reg.physical)
      return {event.function, read.id, read.word};
    const std::int64_t number = reg.physical->number;
    return {nullptr, reg.physical->is_predicate() ? -1 - number : number + read.word, 0};
  }

  emulator::Lanes<InstructionRef>& slot_of(const WarpEvent& event, const isa::Operand& address, std::uint32_t word) {
    return slots_[{event.call_depth, event.instruction->memory.space, address.offset + std::int64_t{4} * word}];
  }

  std::map<RegisterKey, emulator::Lanes<Writer>> registers_;
  std::map<std::tuple<std::uint32_t, isa::Space, std::int64_t>, emulator::Lanes<InstructionRef>> slots_;
};

// Formats the value of the register whose words begin `words`.
std::string describe_value(isa::Type type, std::span<const std::uint32_t> words) {
  if (type == isa::Type::pred) return words[0] != 0 ? "true" : "false";
  if (isa::bits_of(type) > 64) return fmt::format("0x{:08x}{:08x}{:08x}{:08x}", words[3], words[2], words[1], words[0]);
  const std::uint64_t bits = isa::bits_of(type) == 64 ? std::uint64_t{words[1]} << 32 | words[0] : words[0];
  if (type == isa::Type::f32 || type == isa::Type::f64) return memory::describe_element(type, bits);
  return fmt::format("{:#x}", bits);
}

class DepartureFinder : public LaunchCounter {
 public:
  DepartureFinder(const Rerun& rewrite, const Origins& origins, ReadHistory& history, const Reads& garbage)
      : rewrite_(rewrite), origins_(origins), history_(history), garbage_(garbage) {}

  void on_instruction(const WarpEvent& event) override {
    if (departure || !history_.has(block_of(event))) return;
    Writers& writers = writers_[event.block][event.warp_in_block];
    if (const auto found = origins_.find(event.instruction); found != origins_.end()) {
      const InstructionRef origin = found->second;
      const auto ignored = [&](std::size_t position) { return garbage_.contains({origin.instruction, position}); };
      if (const auto novelty = history_.follow(block_of(event), event, *origin.instruction, ignored)) {
        departure = describe(event, origin, *novelty, writers);
      }
    }
    writers.note(rewrite_, event);
  }

  void on_block_end(std::uint64_t block) override { writers_.erase(block); }

  std::optional<Departure> departure;

 private:
  Departure describe(const WarpEvent& event, InstructionRef origin, const ReadHistory::Novelty& novelty,
                     Writers& writers) const {
    const InstructionRef reader{event.function, event.instruction};
    const WordRead read = words_read_by(reader)[novelty.position];
    const isa::Register& value = origin.function->registers[words_read_by(origin)[novelty.position].id];
    const Writers::Writer& writer = writers.of(rewrite_, event, read, novelty.lane);
    const auto quoted = [&](InstructionRef ref) {
      return ref.instruction != nullptr ? std::optional(quote(rewrite_.runnable, ref)) : std::nullopt;
    };
    const std::size_t low_word = novelty.position - read.word;
    return {.thread = thread_of(event, novelty.lane),
            .reader = quote(rewrite_.runnable, reader),
            .physical_register = event.function->registers[read.id].name,
            .original_register = value.name,
            .got = describe_value(value.type, std::span(novelty.got).subspan(low_word)),
            .want = describe_value(value.type, std::span(novelty.want).subspan(low_word)),
            .writer = quoted(writer.ref),
            .reloaded = writer.reloaded,
            .spill = quoted(writer.spill)};
  }

  const Rerun& rewrite_;
  const Origins& origins_;
  ReadHistory& history_;
  const Reads& garbage_;
  std::map<std::uint64_t, std::map<std::uint32_t, Writers>> writers_;  // by resident block, and warp
};

}  // namespace

std::optional<Departure> find_departure(const Rerun& original, const Rerun& rewrite, std::optional<BlockName> suspect) {
  const Origins origins = match_origins(original.runnable.module, rewrite.runnable.module);
  if (origins.empty()) return std::nullopt;
  ReadHistory history(suspect);
  original.run(history, 0);
  GarbageFinder garbage_finder(history);
  original.run(garbage_finder, 1);
  history.rewind();
  DepartureFinder finder(rewrite, origins, history, garbage_finder.garbage);
  rewrite.run(finder, 0);
  return finder.departure;
}

}  // namespace ptxemu::verify
