// Device printf.
#pragma once

#include <cstdint>
#include <limits>
#include <string>

namespace ptxemu::emulator {

class PrintfMemory {
 public:
  virtual ~PrintfMemory() = default;

  // A little-endian value of up to 8 bytes at a generic address.
  virtual std::uint64_t read(std::uint64_t address, std::uint32_t size) = 0;
  // "(null)" for a null pointer.
  std::string read_string(std::uint64_t address, std::size_t most = std::numeric_limits<std::size_t>::max());
};

struct Printed {
  std::string text;
  std::uint32_t arguments = 0;
};

// The arguments are packed in order, each aligned to its size, after C's default promotions.
Printed format_printf(PrintfMemory& memory, std::uint64_t format, std::uint64_t arguments, std::uint32_t pointer_size);

}  // namespace ptxemu::emulator
