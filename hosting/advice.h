// Why a program may have got nowhere on the replacement libraries.
#pragma once

#include "support/files.h"
#include "workload/outcome.h"

namespace ptxemu::hosting {

// What its executable shows, for a program that launched no kernel. `libraries` is the directory of ours.
support::Warnings advice_on(const support::Path& program, const support::Path& libraries);

}  // namespace ptxemu::hosting
