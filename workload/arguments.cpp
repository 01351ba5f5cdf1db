#include "workload/arguments.h"

#include <fmt/core.h>

#include "emulator/semantics/tensor_map.h"
#include "isa/mangled_names.h"
#include "isa/types.h"
#include "memory/element.h"
#include "memory/typed_array.h"
#include "support/diagnostic.h"
#include "support/file_line.h"
#include "workload/modules.h"

namespace ptxemu::workload {
namespace {

using isa::Type;
using isa::TypeKind;
using memory::Bytes;
using memory::Number;

[[noreturn]] void fail(std::string message, std::string hint = {}) {
  throw support::Error(support::ErrorKind::invalid_launch, std::move(message), std::move(hint));
}

bool is_float(Type type) { return isa::kind_of(type) == TypeKind::floating; }

// The type that a plain number takes for a parameter declared so; nothing if there is no telling.
std::optional<Type> type_for(Number number, Type declared) {
  const auto sized = [&](char letter) { return isa::type_named(fmt::format("{}{}", letter, isa::bits_of(declared))); };
  switch (isa::kind_of(declared)) {
    case TypeKind::bits:
      if (number.form == Number::Form::real) return sized('f');
      [[fallthrough]];
    // Compilers declare an int as .u32.
    case TypeKind::unsigned_integer: return sized(number.value < 0 ? 's' : 'u');
    case TypeKind::signed_integer: return declared;
    case TypeKind::floating:
      return declared == Type::bf16 || declared == sized('f') ? std::optional(declared) : std::nullopt;
    default: return std::nullopt;
  }
}

// Turns each kind of argument into one parameter's bytes.
struct Binder {
  const isa::Variable& parameter;
  const BufferMap& buffers;

  Bytes operator()(Number number) const {
    const auto type = type_for(number, parameter.type);
    if (!type || isa::bytes_of(*type) != parameter.size()) {
      fail("a plain number does not say what its bytes are", "give a typed scalar, or a struct's bytes as hex");
    }
    return bytes_of(memory::encode(*type, number), parameter.size());
  }

  Bytes operator()(Scalar scalar) const { return (*this)(bytes_of(scalar.bits, isa::bytes_of(scalar.type))); }

  Bytes operator()(const Pointer& pointer) const {
    const std::uint64_t address = buffers.at(pointer.buffer).address + pointer.offset;
    const bool fits = parameter.size() == 8 || (parameter.size() == 4 && address >> 32 == 0);
    if (!fits || is_float(parameter.type)) {
      fail(fmt::format("it cannot hold the address of the buffer '{}'", pointer.buffer),
           "check the order of the arguments");
    }
    return bytes_of(address, parameter.size());
  }

  Bytes operator()(const Bytes& bytes) const {
    if (bytes.size() != parameter.size()) {
      fail(fmt::format("it takes {} bytes, but the argument has {}", parameter.size(), bytes.size()));
    }
    return bytes;
  }

  Bytes operator()(const TensorMapSource& source) const {
    if (parameter.size() != emulator::tensor_map_size) {
      fail(fmt::format("it cannot hold a tensor map, which has {} bytes", emulator::tensor_map_size),
           "for a pointer to one, make the map a buffer of its own");
    }
    return bind_tensor_map(source, buffers);
  }

  static Bytes bytes_of(std::uint64_t bits, std::size_t size) {
    Bytes bytes;
    memory::append_bits(bytes, bits, size);
    return bytes;
  }
};

std::string signature_of(const isa::Function& kernel) {
  std::string types;
  for (const isa::Parameter& parameter : kernel.parameters) {
    types += (types.empty() ? "" : ", ") + type_text(kernel.variables[parameter.index]);
  }
  return fmt::format("{}({})", isa::plain_name(kernel.name), types);
}

}  // namespace

Bytes bind_tensor_map(const TensorMapSource& source, const BufferMap& buffers) {
  emulator::TensorMap map = source.map;
  map.address += buffers.at(source.buffer).address;
  const emulator::TensorMapBytes bytes = emulator::pack(map);
  return {bytes.begin(), bytes.end()};
}

std::vector<Bytes> bind_arguments(const isa::Function& kernel, const KernelCall& call, const BufferMap& buffers,
                                  support::Warnings& warnings) {
  const std::size_t count = kernel.parameters.size();
  if (call.arguments.size() != count) {
    fail(fmt::format("kernel '{}' takes {} argument{}, but the launch gives {}", isa::plain_name(kernel.name), count,
                     count == 1 ? "" : "s", call.arguments.size()),
         "it is declared as " + signature_of(kernel));
  }
  std::vector<Bytes> bound;
  for (std::size_t i = 0; i < count; ++i) {
    const isa::Variable& parameter = kernel.variables[kernel.parameters[i].index];
    const std::string subject =
        fmt::format("parameter {} of '{}' is .{}", i + 1, isa::plain_name(kernel.name), type_text(parameter));
    bound.push_back(
        support::at_line({}, subject, [&] { return std::visit(Binder{parameter, buffers}, call.arguments[i]); }));

    const auto* scalar = std::get_if<Scalar>(&call.arguments[i]);
    if (scalar && isa::kind_of(parameter.type) != TypeKind::bits &&
        is_float(scalar->type) != is_float(parameter.type)) {
      warnings.push_back({.kind = support::ErrorKind::invalid_launch,
                          .message = fmt::format("{}, but gets the bits of {}", subject, isa::name_of(scalar->type)),
                          .hint = "a plain number would be converted",
                          .file = call.file_line.file,
                          .where = {.line = call.file_line.line}});
    }
  }
  return bound;
}

}  // namespace ptxemu::workload
