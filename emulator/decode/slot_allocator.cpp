#include "emulator/decode/slot_allocator.h"

#include <fmt/core.h>

#include <algorithm>

#include "emulator/machine/presets.h"
#include "isa/allocated_form.h"

namespace ptxemu::emulator {
namespace {

using Kind = Slot::Kind;

// At 128 bytes a row, a block of 32 warps would take 2 GiB.
constexpr std::uint64_t most_rows = 1 << 19;

}  // namespace

SlotAllocator::SlotAllocator(Program& program, std::uint32_t physical_registers) : program_(program) {
  program_.physical_registers = physical_registers;
  program_.block_rows = isa::physical_predicates;
  fresh_words(physical_registers);
}

Slot SlotAllocator::physical(std::uint32_t number, std::uint8_t words) {
  return {number, words == 0 ? Kind::per_block : Kind::per_warp, words};
}

Slot SlotAllocator::take(Kind kind, std::uint8_t words) {
  if (kind == Kind::per_warp && words != 0) return fresh_words(words).part(0, words);
  const Slot slot{program_.block_rows, Kind::per_block, words};
  program_.block_rows += std::max<std::uint32_t>(words, 1);
  return slot;
}

Slot SlotAllocator::fresh(std::uint8_t words) { return take(Kind::per_warp, words); }

Slot SlotAllocator::fresh_words(std::uint64_t count) {
  if (count > most_rows - program_.rows) {
    throw support::Error(support::ErrorKind::unsupported,
                         fmt::format("a kernel's registers, call parameters and spills may take {} words a thread, "
                                     "and this one needs more",
                                     most_rows));
  }
  return {std::exchange(program_.rows, program_.rows + count)};
}

Slot SlotAllocator::fresh_counter() {
  const Slot slot = fresh(2);
  program_.presets.push_back({slot, Preset::Constant{0}});
  return slot;
}

std::pair<Slot, bool> SlotAllocator::intern(Key key, Kind kind) {
  const auto [entry, added] = interned_.try_emplace(key);
  if (added) entry->second = take(kind, key.words);
  return {entry->second, added};
}

Slot SlotAllocator::constant(std::uint64_t bits, std::uint8_t words) {
  if (words == 0) bits = bits != 0 ? all_lanes : 0;
  if (words == 1) bits = static_cast<std::uint32_t>(bits);
  const auto [slot, added] = intern({Use::constant, bits, words}, Kind::per_block);
  if (added) program_.presets.push_back({slot, Preset::Constant{bits}});
  return slot;
}

Slot SlotAllocator::special(isa::SpecialRegister special) {
  const auto words = static_cast<std::uint8_t>(isa::words_of(isa::type_of(special.which)));
  const auto [slot, added] =
      intern({Use::special, static_cast<std::uint64_t>(special.which) << 8 | special.index, words},
             varies_by_thread(special.which) ? Kind::per_warp : Kind::per_block);
  if (added) program_.presets.push_back({slot, special});
  if (slot.kind == Kind::per_warp) special_rows_.insert(slot.row);
  return slot;
}

bool SlotAllocator::is_fixed(Slot word) const {
  return word.kind == Kind::per_block ? !word.is_predicate() : special_rows_.contains(word.row);
}

Slot SlotAllocator::argument_word(Preset::ArgumentWord word) {
  const auto [slot, added] =
      intern({Use::argument, std::uint64_t{word.parameter} << 32 | word.offset, 1}, Kind::per_block);
  if (added) program_.presets.push_back({slot, word});
  return slot;
}

Slot SlotAllocator::bank_words(Preset::BankWord first, std::uint8_t words) {
  const auto [slot, added] =
      intern({Use::bank, std::uint64_t{first.bank} << 32 | first.offset, words}, Kind::per_block);
  // A preset has at most two words.
  for (std::uint32_t word = 0; added && word < words; word += 2) {
    program_.presets.push_back(
        {slot.part(word, std::min<std::uint8_t>(words, 2)), Preset::BankWord{first.bank, first.offset + 4 * word}});
  }
  return slot;
}

Slot SlotAllocator::temporary(std::uint32_t number, std::uint8_t words) {
  return intern({Use::temporary, number, words}, Kind::per_warp).first;
}

Slot SlotAllocator::staging(std::uint32_t number, std::uint8_t words) {
  return intern({Use::staging, number, words}, Kind::per_warp).first;
}

}  // namespace ptxemu::emulator
