#include "workload/outcome.h"

#include <new>

#include "allocator/allocate.h"

namespace ptxemu::workload {

Failure refusal_of(const std::exception& error) {
  if (const auto* cap = dynamic_cast<const allocator::CapError*>(&error)) {
    return {.diagnostic = cap->diagnostic(), .least_maxreg = cap->least_cap()};
  }
  if (const auto* ours = dynamic_cast<const support::Error*>(&error)) return {.diagnostic = ours->diagnostic()};
  if (dynamic_cast<const std::bad_alloc*>(&error) != nullptr) {
    return {.diagnostic = {.kind = support::ErrorKind::io, .message = "the host is out of memory"}};
  }
  return {
      .diagnostic = {.kind = support::ErrorKind::internal, .message = error.what(), .hint = "this is a bug in ptxemu"}};
}

}  // namespace ptxemu::workload
