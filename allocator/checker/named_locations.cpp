// The locations that an allocated function names: its registers and its spill slots.
#include "allocator/checker/named_locations.h"

#include <fmt/core.h>

#include "allocator/checker/checker_error.h"
#include "isa/allocated_form.h"
#include "isa/architecture.h"

namespace ptxemu::allocator::checker {
namespace {

constexpr std::uint32_t word_bytes = 4;

}  // namespace

NamedLocations::NamedLocations(const AssignmentRecord& record, const CheckedLimits& limits, LocationTable& locations)
    : record_(record),
      limits_(limits),
      locations_(locations),
      in_signature_(record.before.registers.size()),
      signature_(record.allocated.registers.size()),
      registers_(record.allocated.registers.size()) {
  pair_up(record.before.parameters, record.allocated.parameters);
  pair_up(record.before.results, record.allocated.results);
  for (isa::RegisterId id = 0; id < registers_.size(); ++id) {
    if (!signature_[id]) registers_[id] = locations.at(range_of(record.allocated.registers[id]));
  }
}

void NamedLocations::pair_up(const std::vector<isa::Parameter>& before, const std::vector<isa::Parameter>& allocated) {
  if (before.size() != allocated.size()) throw CheckerError("its signature has changed");
  for (std::size_t i = 0; i < before.size(); ++i) {
    if (allocated[i].space != isa::Space::reg) continue;
    signature_[allocated[i].index] = before[i].index;
    in_signature_[before[i].index] = true;
  }
}

ByteRange NamedLocations::range_of(const isa::Register& reg) const {
  if (!reg.physical) throw CheckerError(fmt::format("{} is not a physical register", reg.name));
  const std::uint32_t number = reg.physical->number;
  if (reg.physical->is_predicate()) {
    if (number >= isa::physical_predicates) throw CheckerError(fmt::format("there is no {}", reg.name));
    return {.area = ByteRange::Area::predicates, .offset = number};
  }
  const std::uint32_t words = isa::words_of(reg.type);
  if (number % words != 0) throw CheckerError(fmt::format("{} is not aligned", reg.name));
  if (number + words > limits_.registers) {
    throw CheckerError(fmt::format("{} is past the cap of {}", reg.name, limits_.registers));
  }
  return {.offset = number * word_bytes, .bytes = isa::bytes_of(reg.type)};
}

LocationId NamedLocations::register_location(std::uint32_t at, std::optional<isa::RegisterId> reg) const {
  if (!reg || !registers_[*reg]) throw CheckerError(at, "has an operand that is not a physical register");
  return *registers_[*reg];
}

LocationId NamedLocations::slot_location(std::uint32_t at, isa::Space space, const isa::Symbol* array,
                                         std::int64_t offset, isa::Type type) {
  // No original instruction can name an array that was added after it.
  if (array == nullptr || array->kind != isa::Symbol::Kind::function_variable ||
      array->index < record_.before.variables.size() || record_.allocated.variables[array->index].space != space) {
    throw CheckerError(at, "does not reach a spill array");
  }
  const isa::Variable& variable = record_.allocated.variables[array->index];
  const std::uint32_t bytes = isa::bytes_of(type);
  // A shared slot is a row with a word for each thread.
  const bool is_shared = space == isa::Space::shared;
  const std::uint64_t span = is_shared ? isa::round_up(limits_.threads, isa::warp_size) * word_bytes : bytes;
  const auto start = static_cast<std::uint64_t>(offset);
  if (offset < 0 || span == 0 || start + span > variable.size()) throw CheckerError(at, "is out of bounds");
  if (is_shared && (start % span != 0 || bytes > word_bytes)) throw CheckerError(at, "reaches another thread's slot");
  if (start % bytes != 0 || variable.alignment() < bytes) throw CheckerError(at, "is misaligned");
  return locations_.at({ByteRange::Area::array, array->index, start, bytes});
}

std::vector<LocationId> NamedLocations::registers_in(const PhysicalSet& set) const {
  std::vector<LocationId> locations;
  for (isa::RegisterId id = 0; id < registers_.size(); ++id) {
    if (registers_[id] && set.covers(record_.allocated.registers[id])) locations.push_back(*registers_[id]);
  }
  return locations;
}

}  // namespace ptxemu::allocator::checker
