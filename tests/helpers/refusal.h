// Asking why some input is refused.
#pragma once

#include <gtest/gtest.h>

#include <functional>

#include "support/diagnostic.h"

namespace ptxemu::test {

// The error that `action` must throw.
inline support::Diagnostic refusal_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const support::Error& error) {
    return error.diagnostic();
  }
  ADD_FAILURE() << "the input was accepted";
  return {};
}

}  // namespace ptxemu::test
