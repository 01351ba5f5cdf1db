// Reading a debug section as bytes, some of which stand for labels.
#pragma once

#include <cstdint>
#include <exception>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "isa/debug_section.h"

namespace ptxemu::isa {

struct MalformedDebugSection : std::exception {};

// Entries may share a list or a name, so a small section could ask for any amount of time and memory. A reading may
// therefore take only some multiple of the sections' size, and throws MalformedDebugSection past that.
class ReadingAllowance {
 public:
  explicit ReadingAllowance(std::span<const DebugSection> sections);

  void spend(std::uint64_t bytes);

 private:
  std::uint64_t left_ = 0;
};

// All the sections of one name. Whatever would go past their end throws MalformedDebugSection.
class SectionBytes {
 public:
  SectionBytes(std::span<const DebugSection> sections, std::string_view name, ReadingAllowance& allowance);

  // The offset that a number, or a label of this section with its offset, stands for.
  std::uint64_t offset_of(const DebugValue& reference) const;

 private:
  friend class SectionReader;

  std::string name_;
  ReadingAllowance& allowance_;
  std::vector<std::uint8_t> bytes_;
  std::map<std::uint64_t, std::string> references_;  // the label that the value at an offset counts from
  std::map<std::string, std::uint64_t> labels_;
};

class SectionReader {
 public:
  SectionReader(const SectionBytes& section, std::uint64_t offset);

  std::uint64_t offset() const { return offset_; }
  bool at_end() const { return offset_ == end_; }

  DebugValue value(std::uint8_t bytes);
  std::uint64_t number(std::uint8_t bytes) { return value(bytes).number; }
  std::uint64_t leb128();
  std::string string();
  // A reader of the next bytes alone, which this one skips.
  SectionReader part(std::uint64_t bytes);

 private:
  const SectionBytes* section_;
  std::uint64_t offset_;
  std::uint64_t end_;
};

}  // namespace ptxemu::isa
