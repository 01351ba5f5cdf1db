#include "support/stop_token.h"

#include <utility>
#include <vector>

#include "support/progress.h"

namespace ptxemu::support {

namespace {

thread_local StopToken* innermost = nullptr;

}  // namespace

StopToken* StopToken::current() { return innermost; }
StopToken::Scope::Scope(StopToken* token) : outer_(std::exchange(innermost, token)) {}
StopToken::Scope::~Scope() { innermost = outer_; }

Diagnostic StopToken::describe_activity() const {
  const std::vector<Progress> chain = Activity::snapshot(*this);
  return {.kind = ErrorKind::interrupted,
          .message = chain.empty() ? "interrupted" : "interrupted while " + chain.back().what};
}

Diagnostic StopToken::describe_interruption() const {
  const std::scoped_lock lock(noting_);
  return first_fault_.value_or(first_activity_.value_or(describe_activity()));
}

void StopToken::unwind(std::optional<Diagnostic>& first, const Diagnostic& diagnostic) {
  const std::scoped_lock lock(noting_);
  if (!first) first = diagnostic;
  throw Interruption{};
}

const std::atomic<bool>* stop_flag() { return innermost != nullptr ? &innermost->requested_ : nullptr; }

void check_for_stop() {
  if (innermost != nullptr && innermost->requested_) {
    innermost->unwind(innermost->first_activity_, innermost->describe_activity());
  }
}

void stop_at(const Diagnostic& fault) { innermost->unwind(innermost->first_fault_, fault); }

Shield::Shield() {
  if (token_ != nullptr) ++token_->shields_;
}

Shield::~Shield() {
  if (token_ != nullptr) --token_->shields_;
}

void Shield::raise_until_return() {
  if (innermost != nullptr) ++innermost->shields_;
}

}  // namespace ptxemu::support
