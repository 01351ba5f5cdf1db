// A module to run, and the text that its diagnostics should point into.
#pragma once

#include <memory>

#include "isa/module.h"
#include "support/diagnostic.h"

namespace ptxemu::isa {

struct RunnableModule {
  Module module;
  // Set if we allocated the module: the allocator's input. Diagnostics point into this, since no user has seen the
  // allocated text.
  std::shared_ptr<const support::Source> allocated_from;
};

// Points a diagnostic about code that we allocated at the allocator's input.
support::Diagnostic in_users_terms(const RunnableModule& runnable, support::Diagnostic diagnostic);

}  // namespace ptxemu::isa
