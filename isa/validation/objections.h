// What ptxas refuses in a module whose meaning is plain all the same.
#pragma once

#include <vector>

#include "isa/module.h"
#include "support/diagnostic.h"

namespace ptxemu::isa {

// The newest version whose instructions and targets are all known here.
inline constexpr Version newest_known_version{9, 0};

// The tools warn of these, and the replacement CUDA driver refuses the module.
std::vector<support::Diagnostic> objections_to(const Module& module);

}  // namespace ptxemu::isa
