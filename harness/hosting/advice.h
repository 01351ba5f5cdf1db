// Why a program may have got nowhere on the replacement libraries.
#pragma once

#include "harness/files.h"
#include "harness/outcome.h"

namespace ptxemu::harness {

// What its executable shows, for a program that launched no kernel. `libraries` is the directory of ours.
Warnings advice_on(const Path& program, const Path& libraries);

}  // namespace ptxemu::harness
