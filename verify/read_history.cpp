#include "verify/read_history.h"

#include "emulator/machine/lanes.h"
#include "emulator/machine/observer.h"
#include "isa/instruction.h"
#include "isa/types.h"

namespace ptxemu::verify {
namespace {

using emulator::Row;

// The budget for the favourite block. All other blocks share a second one of this size.
constexpr std::size_t most_rows = (64 << 20) / sizeof(Row);
// The memory that a turn takes besides its values, in rows.
constexpr std::size_t rows_of_overhead = 2;

// Operands that a false guard leaves unread count as zero, as do the bits above a narrow register's width.
std::vector<Row> values_read(const emulator::WarpEvent& event) {
  std::vector<Row> rows;
  for (const auto [id, word] : words_read_by({event.function, event.instruction})) {
    const isa::Type type = event.function->registers[id].type;
    const std::uint32_t bits = isa::bits_of(type) < 32 ? (1U << isa::bits_of(type)) - 1 : ~0U;
    const bool is_guard = rows.empty() && event.instruction->guard;
    Row& row = rows.emplace_back();
    for (const std::uint32_t lane : emulator::SetBits(is_guard ? event.reached : event.mask)) {
      row[lane] = type == isa::Type::pred ? event.registers.predicate(id) >> lane & 1
                                          : event.registers.word(id, word)[lane] & bits;
    }
  }
  return rows;
}

// An allocator may run such an instruction more often than the original does, or less.
bool is_movable(const isa::Instruction& instruction) {
  const isa::Space space = instruction.memory.space;
  return instruction.effects.is_pure() || space == isa::Space::param || space == isa::Space::constant;
}

}  // namespace

WordsRead words_read_by(InstructionRef ref) {
  WordsRead words;
  isa::for_each_register(*ref.instruction, [&](isa::RegisterId id, isa::Role role) {
    if (role == isa::Role::write) return;
    std::uint32_t word = 0;
    do {
      words.push_back({id, word});
    } while (++word < isa::words_of(ref.function->registers[id].type));
  });
  return words;
}

void ReadHistory::on_instruction(const emulator::WarpEvent& event) {
  const BlockName block = block_of(event);
  std::size_t& used = block == favourite_ ? favourite_rows_ : other_rows_;
  if (used >= most_rows) {
    if (const auto started = complete_.find(block); started != complete_.end()) started->second = false;
    return;
  }
  complete_.try_emplace(block, true);
  const std::vector<Row> rows = values_read(event);
  if (rows.empty()) return;
  tracks_[{block, event.warp_in_block, event.instruction}].turns.push_back({event.reached, rows_.size()});
  rows_.insert(rows_.end(), rows.begin(), rows.end());
  used += rows.size() + rows_of_overhead;
}

void ReadHistory::rewind() {
  for (auto& [key, track] : tracks_) track.next = {};
}

std::optional<ReadHistory::Novelty> ReadHistory::follow(BlockName block, const emulator::WarpEvent& event,
                                                        const isa::Instruction& origin,
                                                        const std::function<bool(std::size_t)>& ignored) {
  const auto found = tracks_.find({block, event.warp_in_block, &origin});
  if (found == tracks_.end()) return std::nullopt;
  auto& [turns, next] = found->second;
  const std::vector<Row> rows = values_read(event);
  const bool movable = is_movable(origin);

  std::optional<Novelty> first;
  for (const std::uint32_t lane : emulator::SetBits(event.reached)) {
    const auto own_turn_from = [&](std::size_t turn) {
      while (turn < turns.size() && (turns[turn].reached >> lane & 1) == 0) ++turn;
      return turn;
    };
    const auto first_difference = [&](std::size_t turn) {
      std::size_t position = 0;
      while (position < rows.size() &&
             (rows[position][lane] == rows_[turns[turn].first_row + position][lane] || ignored(position))) {
        ++position;
      }
      return position;
    };
    const auto matches = [&](std::size_t turn) { return first_difference(turn) == rows.size(); };

    const std::size_t due = own_turn_from(next[lane]);
    const bool repeatable = movable && next[lane] > 0;
    if (repeatable && matches(next[lane] - 1)) continue;
    std::size_t turn = due;
    while (movable && turn < turns.size() && !matches(turn)) turn = own_turn_from(turn + 1);
    if (turn < turns.size() && matches(turn)) {
      next[lane] = static_cast<std::uint32_t>(turn + 1);
      continue;
    }
    // The turn that it repeats may be one that was not recorded.
    if ((movable && !complete_.at(block)) || (due == turns.size() && !repeatable)) continue;
    const std::size_t expected = due < turns.size() ? due : next[lane] - 1;
    next[lane] = static_cast<std::uint32_t>(expected + 1);
    if (first) continue;
    first = {.lane = lane, .position = first_difference(expected)};
    for (std::size_t position = 0; position < rows.size(); ++position) {
      first->got.push_back(rows[position][lane]);
      first->want.push_back(rows_[turns[expected].first_row + position][lane]);
    }
  }
  return first;
}

}  // namespace ptxemu::verify
