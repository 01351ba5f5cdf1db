// What to run, on which data, and what should come of it: the content of a launch file.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "emulator/semantics/tensor_map.h"
#include "isa/types.h"
#include "memory/comparison.h"
#include "memory/element.h"
#include "memory/typed_array.h"
#include "support/file_line.h"
#include "support/files.h"

namespace ptxemu::isa {
struct Module;
}

namespace ptxemu::workload {

// The map's address counts from the start of the buffer.
struct TensorMapSource {
  std::string buffer;
  emulator::TensorMap map;
};

struct Buffer {
  std::string name;
  memory::TypedArray data;
  std::optional<std::uint64_t> address;
  support::FileLine file_line;
  std::optional<TensorMapSource> tensor_map;  // written over the data
  // It starts this far past `address`, or past a multiple of 256.
  std::uint32_t skew = 0;
  // If set, kernels work on these bytes of the caller's, and the data gives only the type. With an address, they are
  // mapped there already.
  std::byte* in_place = nullptr;
};

// What one of the module's variables starts with.
struct SymbolData {
  std::string name;
  memory::TypedArray data;
  support::FileLine file_line;
  // A fixed address, in the variable's own state space.
  std::optional<std::uint64_t> address;
  std::optional<TensorMapSource> tensor_map;  // written over the data
};

struct Expectation {
  std::string buffer;
  memory::TypedArray data;
  std::optional<memory::Tolerance> tolerance;
  support::FileLine file_line;
};

struct Scalar {
  isa::Type type = isa::Type::u32;
  std::uint64_t bits = 0;
};

struct Pointer {
  std::string buffer;
  std::int64_t offset = 0;
};

// A plain number takes its parameter's type. Bytes are a struct passed by value.
using Argument = std::variant<memory::Number, Scalar, Pointer, memory::Bytes, TensorMapSource>;

struct KernelCall {
  // Mangled or plain; empty for the module's only kernel.
  std::string kernel;
  isa::Dim3 grid;
  isa::Dim3 block;
  std::uint64_t dynamic_shared = 0;
  std::vector<Argument> arguments;
  support::FileLine file_line;
  std::optional<isa::Dim3> cluster;
  // If set, only this many of the grid's last clusters run. A generated launch can then have billions of threads.
  std::optional<std::uint64_t> last_clusters;
};

// The member functions throw support::Error.
struct Workload {
  support::Path module;
  // If set, it stands for that file.
  const isa::Module* loaded = nullptr;
  std::vector<Buffer> buffers;
  std::vector<SymbolData> symbols;
  std::vector<KernelCall> launches;
  std::vector<Expectation> expectations;
  // Every file that the workload names or came from, which no output may replace.
  std::vector<support::Path> inputs;

  void use_module(const support::Path& path);
  void add_buffer(Buffer buffer);
  const Buffer& buffer_named(std::string_view name) const;
  // Reads a .npy file, or else raw bytes.
  memory::TypedArray read_array(const support::Path& path, std::optional<isa::Type> type);
};

}  // namespace ptxemu::workload
