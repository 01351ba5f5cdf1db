// The approximate forms of the instructions that can also round.
#pragma once

#include "emulator/instructions/arithmetic/float_lowering.h"

namespace ptxemu::emulator {

void finish_approximate_rcp(FloatLowering& rcp, const Lowering& lowering);
void finish_approximate_sqrt(FloatLowering& sqrt, const Lowering& lowering);
// Takes .full.
void finish_approximate_div(FloatLowering& div, Lowering& lowering);

}  // namespace ptxemu::emulator
