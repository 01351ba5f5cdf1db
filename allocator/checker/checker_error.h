// What the checker's stages throw.
#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>

namespace ptxemu::allocator::checker {

// If there is an instruction, the message continues a sentence that begins with it: "is out of order".
struct CheckerError : std::runtime_error {
  explicit CheckerError(const std::string& message) : runtime_error(message) {}
  CheckerError(std::uint32_t at, const std::string& message) : runtime_error(message), instruction(at) {}

  std::optional<std::uint32_t> instruction;  // in the allocated body
};

}  // namespace ptxemu::allocator::checker
