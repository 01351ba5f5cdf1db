// Which values of the PTX ptxas has spilled. A cubin does not say, so the names are inferred.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "isa/module.h"

namespace ptxemu::isa::sass {

struct SpilledValue {
  // The PTX line that probably computed it, and the register which that line writes, if any.
  std::uint32_t line = 0;
  std::string name;
  // Where that line is in the PTX module, if it has an instruction.
  std::optional<std::pair<FunctionId, std::uint32_t>> definition;
};

// Puts the names in the origins of the spill code, one for each word that an instruction moves.
void name_spilled_values(Module& machine_code, const Module& ptx);

// What a function of machine code spills, each value once, in the order of the PTX.
std::vector<SpilledValue> spilled_values_of(const Function& function, const Module& ptx);

}  // namespace ptxemu::isa::sass
