// The DWARF data that a module carries in .section directives.
#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

namespace ptxemu::isa {

// A number, "label+4" or "end-begin". A name is as written: a label of any function or section, a variable, or a
// section such as ".debug_loc".
struct DebugValue {
  std::uint8_t bytes = 1;
  // Without a label, the number is cut to `bytes`. With a label, it is an offset in two's complement.
  std::uint64_t number = 0;
  std::string label;
  std::string subtracted_label;

  bool operator==(const DebugValue&) const = default;
};

// Labels the offset of the value after it.
struct DebugLabel {
  std::string name;

  bool operator==(const DebugLabel&) const = default;
};

struct DebugSection {
  std::string name;  // ".debug_info"; several sections may have one name, and then continue each other
  std::vector<std::variant<DebugValue, DebugLabel>> items;

  bool operator==(const DebugSection&) const = default;
};

}  // namespace ptxemu::isa
