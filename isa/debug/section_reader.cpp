// Reading a debug section as bytes, some of which stand for labels.
#include "isa/debug/section_reader.h"

#include <utility>

namespace ptxemu::isa {

ReadingAllowance::ReadingAllowance(std::span<const DebugSection> sections) {
  constexpr std::uint64_t readings = 64;
  for (const DebugSection& section : sections) {
    for (const auto& item : section.items) {
      if (const auto* value = std::get_if<DebugValue>(&item)) left_ += readings * (value->bytes + value->label.size());
    }
  }
}

void ReadingAllowance::spend(std::uint64_t bytes) {
  if (bytes > left_) throw MalformedDebugSection();
  left_ -= bytes;
}

SectionBytes::SectionBytes(std::span<const DebugSection> sections, std::string_view name, ReadingAllowance& allowance)
    : name_(name), allowance_(allowance) {
  for (const DebugSection& section : sections) {
    if (section.name != name) continue;
    for (const auto& item : section.items) {
      if (const auto* label = std::get_if<DebugLabel>(&item)) {
        labels_[label->name] = bytes_.size();
        continue;
      }
      const auto& value = std::get<DebugValue>(item);
      if (!value.label.empty()) references_[bytes_.size()] = value.label;
      for (std::uint8_t i = 0; i < value.bytes; ++i) bytes_.push_back(static_cast<std::uint8_t>(value.number >> 8 * i));
    }
  }
}

std::uint64_t SectionBytes::offset_of(const DebugValue& reference) const {
  if (reference.label.empty() || reference.label == name_) return reference.number;
  const auto label = labels_.find(reference.label);
  if (label == labels_.end()) throw MalformedDebugSection();
  return label->second + reference.number;
}

SectionReader::SectionReader(const SectionBytes& section, std::uint64_t offset)
    : section_(&section), offset_(offset), end_(section.bytes_.size()) {
  if (offset > end_) throw MalformedDebugSection();
}

DebugValue SectionReader::value(std::uint8_t bytes) {
  if (bytes > sizeof(std::uint64_t)) throw MalformedDebugSection();
  const std::uint64_t start = part(bytes).offset_;
  DebugValue value{.bytes = bytes};
  for (std::uint8_t i = 0; i < bytes; ++i) value.number |= std::uint64_t{section_->bytes_[start + i]} << 8 * i;
  if (const auto reference = section_->references_.find(start); reference != section_->references_.end()) {
    value.label = reference->second;
  }
  section_->allowance_.spend(bytes + value.label.size());
  return value;
}

std::uint64_t SectionReader::leb128() {
  std::uint64_t result = 0;
  for (std::uint64_t shift = 0;; shift += 7) {
    const std::uint64_t byte = number(1);
    if (shift < 64) result |= (byte & 0x7f) << shift;
    if (byte < 0x80) return result;
  }
}

std::string SectionReader::string() {
  std::string text;
  while (const std::uint64_t byte = number(1)) text += static_cast<char>(byte);
  return text;
}

SectionReader SectionReader::part(std::uint64_t bytes) {
  if (bytes > end_ - offset_) throw MalformedDebugSection();
  SectionReader part = *this;
  offset_ += bytes;
  part.end_ = offset_;
  return part;
}

}  // namespace ptxemu::isa
