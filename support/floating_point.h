// Emulating inside someone else's program, which may flush subnormals (-ffast-math does) or round another way.
#pragma once

#include <cfenv>

namespace ptxemu::support {

// While it lasts, this thread has the default environment, and so do the threads that it starts.
class DefaultFloatingPoint {
 public:
  DefaultFloatingPoint() {
    std::fegetenv(&callers_);
    std::fesetenv(FE_DFL_ENV);
  }
  DefaultFloatingPoint(const DefaultFloatingPoint&) = delete;
  DefaultFloatingPoint& operator=(const DefaultFloatingPoint&) = delete;
  ~DefaultFloatingPoint() { std::fesetenv(&callers_); }

 private:
  std::fenv_t callers_;
};

}  // namespace ptxemu::support
