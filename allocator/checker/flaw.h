// What the checker's stages throw.
#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>

namespace ptxemu::allocator::checker {

// With an instruction, the message is a sentence that lacks it as its subject.
struct Flaw : std::runtime_error {
  explicit Flaw(const std::string& message) : runtime_error(message) {}
  Flaw(std::uint32_t at, const std::string& message) : runtime_error(message), instruction(at) {}

  std::optional<std::uint32_t> instruction;  // in the allocated body
};

}  // namespace ptxemu::allocator::checker
