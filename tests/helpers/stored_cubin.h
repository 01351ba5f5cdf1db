// A small cubin and its listing, for tests that need none of NVIDIA's tools.
//
// In tests/isa/stored/: ptxas -arch=sm_80 -lineinfo sums.ptx -o sums.cubin; nvdisasm -c -gi -gp sums.cubin > sums.sass
#pragma once

#include <string>

#include "isa/sass/machine_module.h"
#include "support/files.h"

namespace ptxemu::test {

inline std::string stored_file(const std::string& name) {
  return support::read_file(PTXEMU_SOURCE_DIR "/tests/isa/stored/" + name, 1 << 20);
}

inline isa::Module load_listed(std::string_view cubin, std::string listing) {
  const isa::sass::ListedCubin part{isa::sass::Cubin(cubin), std::move(listing)};
  return isa::sass::load_machine_code("sums.cubin", {&part, 1});
}

}  // namespace ptxemu::test
