#include "emulator/instructions/memory/variables_in_rows.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "emulator/decode/program_builder.h"
#include "emulator/machine/fault.h"
#include "emulator/machine/observation.h"

namespace ptxemu::emulator {
namespace {

// Some of the bits of a word.
struct BitField {
  std::uint32_t shift = 0;
  std::uint32_t width = 0;
};

template <class Word>
Word extract(const BitField& field, Word word) {
  return static_cast<Word>(static_cast<std::uint32_t>(word) << (32 - field.shift - field.width)) >> (32 - field.width);
}

std::uint32_t insert(const BitField& field, std::uint32_t value, std::uint32_t word) {
  const std::uint32_t mask = ((1U << field.width) - 1) << field.shift;
  return (word & ~mask) | (value << field.shift & mask);
}

struct NamedAccess {
  const isa::Variable* variable = nullptr;
  std::uint64_t offset = 0;
  std::uint32_t size = 0;
  Access access = Access::load;
  std::uint32_t first_row = 0;  // of the variable

  bool is_aligned() const { return offset % size == 0; }
  bool is_inside() const { return size <= variable->size() && offset <= variable->size() - size; }
};

void refuse(const Op& op, BlockState&, const LaneSet& lanes) {
  const auto& named = op.settings.as<NamedAccess>();
  throw Fault(named.is_inside() ? support::ErrorKind::misaligned : support::ErrorKind::out_of_bounds, lanes.first(),
              fmt::format("{} {} {} of {} bytes at offset {} of '{}' ({} bytes)",
                          named.is_inside() ? "misaligned" : "out-of-bounds", isa::name_of(named.variable->space),
                          named.access == Access::load ? "load" : "store", named.size,
                          static_cast<std::int64_t>(named.offset), named.variable->name, named.variable->size()));
}

void count_spill(const Op& op, BlockState& block, const LaneSet& lanes) {
  const auto& named = op.settings.as<NamedAccess>();
  block.count_traffic(isa::Space::local, named.access, std::uint64_t{named.size} * lanes.thread_count(), true);
  if (!block.observation || !block.observation->wants_accesses()) return;
  // The array has no address, so observers are given one beyond the stack, where it overlaps nothing.
  AccessEvent event{.access = named.access, .space = isa::Space::local, .size = named.size, .spill = true};
  event.addresses.fill(stack_limit + 16 * std::uint64_t{named.first_row} + named.offset);
  for (const std::uint32_t warp : lanes.warps()) {
    event.mask = lanes[warp];
    block.observation->access(warp, event);
  }
}

// The part of a variable that an instruction accesses.
class VariableRows {
 public:
  VariableRows(Lowering& lowering, const isa::Operand& address, isa::Type type, std::size_t count, Access access)
      : lowering_(lowering), element_size_(std::min(isa::bytes_of(type), 4U)) {
    if (address.shape != isa::Operand::Shape::address || address.terms.empty()) return;
    named_ = {lowering.variable_of(address.terms.front()), static_cast<std::uint64_t>(address.offset),
              static_cast<std::uint32_t>(count * element_size_), access};
    if (named_.variable == nullptr) return;
    const VariableLocation& location = lowering.location_of(*named_.variable);
    if (location.rows) named_.first_row = location.rows->row;
    if (!location.addressable || (location.argument && access == Access::load)) location_ = &location;
  }

  bool exist() const { return location_ != nullptr; }
  // Emits an op that faults if the access is invalid, or that counts a spill. Returns whether the access is valid.
  bool emit_checks() const {
    const bool legal = named_.is_inside() && named_.is_aligned();
    if (!legal) {
      lowering_.emit({Primitive::refuse_access, &refuse}, {}, {}, Settings(named_));
    } else if (named_.variable->space == isa::Space::local) {
      lowering_.emit({Primitive::count_spill, compiled_for<&count_spill>(lowering_.host())}, {}, {}, Settings(named_));
    }
    return legal;
  }

  bool are_whole_words() const { return element_size_ == 4; }
  Slot word_of(std::size_t element) const {
    const std::uint32_t word = offset_of(element) / 4;
    if (location_->argument) return lowering_.builder().slots().argument_word({*location_->argument, 4 * word});
    return location_->rows->part(word);
  }
  Slots words() const {
    Slots slots;
    for (std::size_t element = 0; element < named_.size / 4; ++element) slots.push_back(word_of(element));
    return slots;
  }
  Settings field_of(std::size_t element) const {
    return Settings(BitField{offset_of(element) % 4 * 8, element_size_ * 8});
  }

 private:
  std::uint32_t offset_of(std::size_t element) const {
    return static_cast<std::uint32_t>(named_.offset + element * element_size_);
  }

  Lowering& lowering_;
  std::uint32_t element_size_;
  NamedAccess named_;
  const VariableLocation* location_ = nullptr;
};

}  // namespace

bool emit_load_from_rows(Lowering& lowering, const isa::Operand& address, isa::Type type, const Slots& words) {
  const VariableRows rows(lowering, address, type, words.size(), Access::load);
  if (!rows.exist() || !rows.emit_checks()) return rows.exist();
  if (rows.are_whole_words()) {
    lowering.emit_copies(words, rows.words());
    return true;
  }
  const Operation extraction = isa::kind_of(type) == isa::TypeKind::signed_integer
                                   ? lowering.vectorized<extract<std::int32_t>>(Primitive::extract_field)
                                   : lowering.vectorized<extract<std::uint32_t>>(Primitive::extract_field);
  for (std::size_t i = 0; i < words.size(); ++i)
    lowering.emit(extraction, {words[i]}, {rows.word_of(i)}, rows.field_of(i));
  return true;
}

bool emit_store_to_rows(Lowering& lowering, const isa::Operand& address, isa::Type type, const Slots& words) {
  const VariableRows rows(lowering, address, type, words.size(), Access::store);
  if (!rows.exist() || !rows.emit_checks()) return rows.exist();
  if (rows.are_whole_words()) {
    lowering.emit_copies(rows.words(), words);
    return true;
  }
  for (std::size_t i = 0; i < words.size(); ++i) {
    lowering.emit(lowering.vectorized<insert>(Primitive::insert_field), {rows.word_of(i)}, {words[i], rows.word_of(i)},
                  rows.field_of(i));
  }
  return true;
}

}  // namespace ptxemu::emulator
