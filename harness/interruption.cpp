#include "harness/interruption.h"

#include <mutex>
#include <optional>

#include "harness/progress.h"

namespace ptxemu::harness {
namespace {

std::atomic<bool> stop_requested = false;
std::atomic<int> shields = 0;

// Noted before unwinding loses them.
std::mutex noting;
std::optional<isa::Diagnostic> first_fault;
std::optional<isa::Diagnostic> first_activity;

isa::Diagnostic describe_activity() {
  const std::vector<Progress> chain = Activity::snapshot();
  return {.kind = isa::ErrorKind::interrupted,
          .message = chain.empty() ? "interrupted" : "interrupted while " + chain.back().what};
}

[[noreturn]] void unwind(std::optional<isa::Diagnostic>& first, const isa::Diagnostic& diagnostic) {
  const std::scoped_lock lock(noting);
  if (!first) first = diagnostic;
  throw Interruption{};
}

}  // namespace

void request_stop() { stop_requested = true; }
const std::atomic<bool>& stop_request() { return stop_requested; }

void check_for_stop() {
  if (stop_requested) unwind(first_activity, describe_activity());
}

void stop_at(const isa::Diagnostic& fault) { unwind(first_fault, fault); }

isa::Diagnostic describe_interruption() {
  const std::scoped_lock lock(noting);
  return first_fault.value_or(first_activity.value_or(describe_activity()));
}

Shield::Shield() { ++shields; }
Shield::~Shield() { --shields; }
void Shield::raise_for_good() { ++shields; }
bool Shield::is_any_up() { return shields > 0; }

}  // namespace ptxemu::harness
