// The exception that the engine throws when a thread fails. The block's scheduler adds the faulting instruction.
#pragma once

#include <exception>
#include <optional>
#include <string>
#include <utility>

#include "emulator/machine/lanes.h"
#include "support/diagnostic.h"

namespace ptxemu::isa {
struct Instruction;
}

namespace ptxemu::emulator {

struct Fault : std::exception {
  Fault(support::ErrorKind fault_kind, std::optional<ThreadId> culprit, std::string text, std::string advice = {})
      : kind(fault_kind), thread(culprit), message(std::move(text)), hint(std::move(advice)) {}

  const char* what() const noexcept override { return message.c_str(); }

  support::ErrorKind kind;
  std::optional<ThreadId> thread;  // none if the whole block is at fault
  std::string message;
  std::string hint;
  const isa::Instruction* instruction = nullptr;
};

}  // namespace ptxemu::emulator
