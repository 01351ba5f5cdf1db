// An instruction that one thread reached, with the values that it read and wrote.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "isa/types.h"

namespace ptxemu::traces {

struct StepValue {
  std::string reg;
  std::string virtual_name;  // in allocated code, if it is known
  isa::Type type = isa::Type::b32;
  std::string text;  // as the type suggests: "-7", "1.5", "{1, 2}", "true"
  std::string bits;  // of the whole register: "0x3fc00000"
};

struct StepAccess {
  std::string kind;  // "load", "store" or "atomic"
  isa::Space space = isa::Space::global;
  std::uint64_t address = 0;
  std::uint32_t bytes = 0;
};

struct Step {
  std::uint32_t launch = 0;
  std::uint64_t step = 0;  // the warp's step number, as in a trace
  std::string function;
  std::uint32_t call_depth = 0;
  std::uint32_t line = 0;  // of the input
  std::string instruction;
  bool executed = true;  // false if its guard was
  std::vector<StepValue> reads;
  std::vector<StepValue> writes;
  std::vector<StepAccess> accesses;
};

}  // namespace ptxemu::traces
