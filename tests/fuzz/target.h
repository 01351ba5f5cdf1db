// A reader of untrusted input, as the fuzzer and the tests drive it.
#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "support/diagnostic.h"

namespace ptxemu::fuzz {

struct Target {
  std::string_view name;
  // Throws support::Error to refuse the input.
  void (*read)(std::string_view input);
  // Valid inputs for the fuzzer to start from.
  std::vector<std::string> (*seeds)();

  // Whatever this throws is a finding.
  bool accepts(std::string_view input) const {
    try {
      read(input);
      return true;
    } catch (const support::Error& error) {
      if (error.diagnostic().kind == support::ErrorKind::internal) throw;
      support::render(error.diagnostic());
      return false;
    }
  }
};

extern const Target ptx;
extern const Target launch_file;
extern const Target npy;
extern const Target dwarf;
extern const Target fat_binary;
extern const Target cubin;
extern const Target file_kind;
extern const Target host_file;

inline constexpr std::array targets{&ptx, &launch_file, &npy, &dwarf, &fat_binary, &cubin, &file_kind, &host_file};

}  // namespace ptxemu::fuzz
