// Writing a launch file, as docs/launch-file.md defines it.
//
// A Workload holds the bytes of its arrays. A LaunchDescription holds what the file says about them: a fill, or the
// name of another file.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "isa/types.h"
#include "memory/typed_array.h"
#include "support/files.h"
#include "workload/workload.h"

namespace ptxemu::workload {

struct ZeroFill {};
struct IotaFill {};
struct RandomFill {
  std::uint64_t seed = 0;
  bool both_signs = false;
};
struct IntegerFill {
  std::int64_t value = 0;
};
// Each element has these bits, whatever its type.
struct BitsFill {
  std::uint64_t bits = 0;
};
using Fill = std::variant<ZeroFill, IotaFill, RandomFill, IntegerFill, BitsFill>;

struct GeneratedData {
  isa::Type type = isa::Type::u32;
  std::uint64_t count = 0;
  std::optional<Fill> fill;  // zeros by default
};

struct FileData {
  isa::Type type = isa::Type::u32;
  support::Path file;  // relative to the launch file
};

// Bytes are written in hex, without a type.
using DataDescription = std::variant<GeneratedData, FileData, memory::Bytes>;

// A buffer, a symbol or an expectation.
struct NamedData {
  std::string name;
  DataDescription data;
  std::optional<std::uint64_t> address;  // not for an expectation
};

struct NumberArgument {
  std::string digits;             // a JSON number, as it is to be written
  std::optional<isa::Type> type;  // the parameter's by default
};

using ArgumentDescription = std::variant<NumberArgument, Pointer, memory::Bytes>;

struct CallDescription {
  std::string kernel;
  isa::Dim3 grid;
  isa::Dim3 block;
  std::optional<isa::Dim3> cluster;
  std::optional<std::uint64_t> dynamic_shared;
  std::vector<ArgumentDescription> arguments;
};

struct LaunchDescription {
  std::string note;
  support::Path module;  // relative to the launch file
  std::vector<NamedData> buffers;
  std::vector<NamedData> symbols;
  std::vector<CallDescription> launches;
  std::vector<NamedData> expectations;
};

// Each buffer, symbol, launch and expectation takes one line. An empty note or section is left out.
std::string launch_file_text(const LaunchDescription& description);

}  // namespace ptxemu::workload
