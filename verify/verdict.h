// What a judge finds wrong.
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "sanitizer/core/finding.h"
#include "verify/explanation.h"
#include "workload/outcome.h"

namespace ptxemu::verify {

struct ExplainedFailure {
  // A mismatch, or why it is inconclusive.
  workload::Failure failure;
  // Set if the sides differ.
  std::optional<Explanation> explanation;
  // Set if the failure is the first of these, which only the rewrite has.
  std::vector<sanitizer::Finding> findings;
  // It is inconclusive because of something that the rewrite does, and not because the original is unsteady.
  bool is_doubt = false;
};

// Nothing, if all is well.
using Verdict = std::optional<ExplainedFailure>;

inline bool is_mismatch(const Verdict& verdict) {
  return verdict && verdict->failure.status == workload::Status::mismatch;
}

// A mismatch takes precedence over a doubt, and that over other inconclusive results. Of equals, the earlier stays.
inline void keep_worse(Verdict& verdict, Verdict later) {
  const auto rank = [](const Verdict& each) { return !each ? 0 : is_mismatch(each) ? 3 : each->is_doubt ? 2 : 1; };
  if (rank(later) > rank(verdict)) verdict = std::move(later);
}

inline ExplainedFailure inconclusive(std::string message, std::string hint) {
  return {{workload::Status::inconclusive,
           {.kind = support::ErrorKind::inconclusive, .message = std::move(message), .hint = std::move(hint)}}};
}

// The sides differ, but that does not show the rewrite to be wrong.
inline ExplainedFailure inconclusive(const workload::Failure& difference, const std::string& why, std::string hint) {
  ExplainedFailure result = inconclusive(why + ": " + difference.diagnostic.message, std::move(hint));
  result.failure.element = difference.element;
  return result;
}

// The sides would differ if a GPU made some choice.
inline ExplainedFailure doubt(const workload::Failure& difference, const std::string& why, std::string hint) {
  ExplainedFailure result = inconclusive(difference, why, std::move(hint));
  result.is_doubt = true;
  return result;
}

}  // namespace ptxemu::verify
