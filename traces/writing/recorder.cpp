// Each list of columns stands just before the code that fills its rows, and the two must agree.
#include "traces/writing/recorder.h"

#include <algorithm>
#include <array>
#include <string>
#include <utility>

namespace ptxemu::traces {
namespace {

using emulator::LaneMask;
using emulator::Lanes;
using emulator::WarpEvent;
using Kind = Column::Kind;
using SpaceName = std::array<char32_t, std::string_view("global").size()>;

void add_lane_columns(std::vector<Column>& columns, const std::string& stem, std::uint32_t bytes) {
  for (std::uint32_t lane = 0; lane < isa::warp_size; ++lane) {
    columns.push_back({stem + std::to_string(lane), Kind::number, bytes});
  }
}

// A register's value in each lane. Lanes outside the mask, and the bits above a narrow register, are zero.
Lanes<std::uint32_t> values_of(const WarpEvent& event, const ListedAccess& access, LaneMask mask) {
  Lanes<std::uint32_t> values{};
  if (access.is_predicate) {
    for (const std::uint32_t lane : emulator::SetBits(mask & event.registers.predicate(access.id))) values[lane] = 1;
    return values;
  }
  const std::uint32_t bits = isa::bits_of(event.function->registers[access.id].type);
  const std::uint32_t own_bits = bits < 32 ? (1U << bits) - 1 : ~0U;
  const emulator::Row& row = event.registers.word(access.id, access.word);
  for (std::uint32_t lane = 0; lane < isa::warp_size; ++lane) {
    values[lane] = row[lane] & own_bits & emulator::select_lane(mask, lane);
  }
  return values;
}

char32_t letter_of(emulator::Access access) {
  if (access == emulator::Access::load) return U'R';
  return access == emulator::Access::store ? U'W' : U'A';
}

}  // namespace

TraceRecorder::TraceRecorder(Options options, Output registers, std::optional<Output> memory)
    : options_(std::move(options)),
      listing_(options_.predicates, options_.uniform),
      registers_(register_columns(), registers.format, *registers.sink) {
  if (memory) memory_.emplace(memory_columns(), memory->format, *memory->sink);
}

void TraceRecorder::begin_launch(std::uint32_t index, const isa::Module& module, BankLayout layout) {
  launch_ = index;
  module_ = &module;
  layout_ = layout;
  function_ = nullptr;
}

void TraceRecorder::finish() {
  registers_.finish();
  if (memory_) memory_->finish();
}

emulator::Interests TraceRecorder::interests() const {
  return {.instructions = true, .results = options_.values, .accesses = memory_.has_value()};
}

const ListedInstruction* TraceRecorder::admit(const WarpEvent& event) {
  if (!options_.filter.admits_warp(event.block, event.warp)) return nullptr;
  if (event.function != function_) {
    function_ = event.function;
    function_start_ = listing_.start_of(*module_, *function_);
  }
  const ListedInstruction& listed =
      listing_.instructions()[function_start_ + (event.instruction - function_->body.data())];
  return options_.filter.lines.contains(listed.line) ? &listed : nullptr;
}

void TraceRecorder::on_instruction(const WarpEvent& event) {
  const ListedInstruction* listed = admit(event);
  if (listed == nullptr) return;
  add_rows(event, *listed, false);
  if (!options_.values) add_rows(event, *listed, true);
}

void TraceRecorder::on_result(const WarpEvent& event) {
  if (const ListedInstruction* listed = admit(event)) add_rows(event, *listed, true);
}

std::vector<Column> TraceRecorder::common_columns() const {
  return {{"launch"},
          {"sm", Kind::number, 2},
          {"warp", Kind::number, 2},
          {"block", Kind::number, 8},
          {"step", Kind::number, 8},
          {"line"},
          {"opcode", Kind::index, 4, &listing_.opcodes()},
          {"access", Kind::text, sizeof(char32_t)}};
}

inline RowCursor TraceRecorder::start_row(Table& table, const WarpEvent& event, const ListedInstruction& listed,
                                          char32_t access) const {
  RowCursor row = table.add_row();
  row.put(launch_, static_cast<std::uint16_t>(event.sm), static_cast<std::uint16_t>(event.warp), event.block,
          event.step, listed.line, static_cast<std::uint32_t>(&listed - listing_.instructions().data()), access);
  return row;
}

std::vector<Column> TraceRecorder::register_columns() const {
  std::vector<Column> columns = common_columns();
  columns.insert(columns.end(), {{"register", Kind::number, 2},
                                 {"bank", Kind::number, 1},
                                 {"mask", Kind::mask},
                                 {"spill", Kind::number, 1},
                                 {"virtual", Kind::index, 4, &listing_.names()}});
  if (options_.predicates) columns.push_back({"predicate", Kind::number, 1});
  if (options_.uniform) columns.push_back({"uniform", Kind::number, 1});
  if (options_.is_machine_code) columns.insert(columns.end(), {{"offset"}, {"reuse", Kind::number, 1}});
  if (options_.values) add_lane_columns(columns, "value", sizeof(std::uint32_t));
  return columns;
}

void TraceRecorder::add_rows(const WarpEvent& event, const ListedInstruction& listed, bool writes) {
  for (const ListedAccess& access : writes ? listed.writes : listed.reads) {
    const LaneMask mask = access.is_guard ? event.reached : event.mask;
    if (mask == 0) continue;
    const auto bank = static_cast<std::uint8_t>(
        access.is_predicate || access.is_uniform ? 0 : layout_.bank_of(event.warp, access.reg));
    RowCursor row = start_row(registers_, event, listed, writes ? U'W' : U'R');
    row.put(access.reg, bank, mask, listed.spill, access.name);
    if (options_.predicates) row.put(access.is_predicate);
    if (options_.uniform) row.put(access.is_uniform);
    if (options_.is_machine_code) row.put(listed.offset.value_or(0), access.is_reused);
    if (options_.values) row.put(values_of(event, access, mask));
  }
}

std::vector<Column> TraceRecorder::memory_columns() const {
  std::vector<Column> columns = common_columns();
  columns.insert(
      columns.end(),
      {{"space", Kind::text, sizeof(SpaceName)}, {"bytes"}, {"mask", Kind::mask}, {"spill", Kind::number, 1}});
  add_lane_columns(columns, "address", sizeof(std::uint64_t));
  return columns;
}

void TraceRecorder::on_access(const WarpEvent& event, const emulator::AccessEvent& access) {
  const ListedInstruction* listed = admit(event);
  if (listed == nullptr || !memory_ || access.mask == 0) return;
  SpaceName space{};
  std::ranges::copy(isa::name_of(access.space).substr(0, space.size()), space.begin());
  Lanes<std::uint64_t> addresses{};
  for (const std::uint32_t lane : emulator::SetBits(access.mask)) addresses[lane] = access.addresses[lane];
  start_row(*memory_, event, *listed, letter_of(access.access))
      .put(space, access.size, access.mask, access.spill || listed->spill, addresses);
}

}  // namespace ptxemu::traces
