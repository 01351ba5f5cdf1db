// Hands out the rows of a program's register file.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <utility>

#include "emulator/machine/program.h"

namespace ptxemu::emulator {

class SlotAllocator {
 public:
  // The physical registers and the physical predicates take the first rows.
  SlotAllocator(Program& program, std::uint32_t physical_registers);

  static Slot physical(std::uint32_t number, std::uint8_t words);
  // With 0 words, the slot is a predicate.
  Slot fresh(std::uint8_t words);
  // Returns the first of `count` consecutive words.
  Slot fresh_words(std::uint64_t count);
  // A 64-bit value per thread, which starts as 0 in every block.
  Slot fresh_counter();

  // These are interned: the same request gets the same slot.
  Slot constant(std::uint64_t bits, std::uint8_t words);
  Slot special(isa::SpecialRegister special);
  Slot argument_word(Preset::ArgumentWord word);
  Slot bank_words(Preset::BankWord first, std::uint8_t words);
  Slot temporary(std::uint32_t number, std::uint8_t words);
  Slot staging(std::uint32_t number, std::uint8_t words);

  // Whether a word holds a constant, an argument or a special register, and so stays the same while a block runs.
  bool is_fixed(Slot word) const;

 private:
  enum class Use : std::uint8_t { constant, special, argument, bank, temporary, staging };
  struct Key {
    Use use = Use::constant;
    std::uint64_t which = 0;
    std::uint8_t words = 0;

    auto operator<=>(const Key&) const = default;
  };

  Slot take(Slot::Kind kind, std::uint8_t words);
  // The slot for a key, and whether it is new.
  std::pair<Slot, bool> intern(Key key, Slot::Kind kind);

  Program& program_;
  std::map<Key, Slot> interned_;
  std::set<std::uint32_t> special_rows_;
};

}  // namespace ptxemu::emulator
