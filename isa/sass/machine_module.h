// Makes a module of a cubin and its listing.
#pragma once

#include <span>

#include "isa/module.h"
#include "isa/sass/cubin.h"

namespace ptxemu::isa::sass {

struct ListedCubin {
  Cubin cubin;
  std::string listing;
};

// The cubins must be for one architecture. The module has all their variables and kernels, but only the functions in
// the listings have bodies. Throws support::Error.
Module load_machine_code(const std::string& name, std::span<const ListedCubin> parts);

}  // namespace ptxemu::isa::sass
