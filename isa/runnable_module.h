// A module to run, and the text that its diagnostics should point into.
#pragma once

#include <map>
#include <memory>

#include "isa/module.h"
#include "support/diagnostic.h"

namespace ptxemu::isa {

struct RunnableModule {
  Module module;
  // Set if we allocated the module: the allocator's input. Diagnostics point into this, since no user has seen the
  // allocated text.
  std::shared_ptr<const support::Source> allocated_from;
  // If we had ptxas allocate it, the cap of each kernel that had one, by its id in the input.
  std::map<FunctionId, std::uint32_t> ptxas_caps;

  // That, or the PTX behind machine code. Null if diagnostics point into the module's own text.
  const std::shared_ptr<const support::Source>& input() const {
    return allocated_from ? allocated_from : module.compiled_from;
  }
};

// Points a diagnostic about allocated code, or machine code, at the PTX that it came from.
support::Diagnostic in_users_terms(const RunnableModule& runnable, support::Diagnostic diagnostic);

}  // namespace ptxemu::isa
