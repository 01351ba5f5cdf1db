// Stopping one call of a job from another thread, or from a signal handler.
//
// A running kernel sees the request, and an Interruption unwinds its job. Parsers, allocators and reads never check, so
// the command line exits the process without waiting for them, as soon as no Shield exists.
#pragma once

#include <atomic>
#include <mutex>
#include <optional>

#include "support/diagnostic.h"

namespace ptxemu::support {

// It does not derive from std::exception, so that no error handler can catch it and report it as a result.
struct Interruption {};

// Jobs call these, which act on the current token.

// The flag that a running kernel polls; null if there is no token.
const std::atomic<bool>* stop_flag();
// Throws Interruption if a stop is requested.
void check_for_stop();
// Throws Interruption for a kernel that the flag has stopped with this fault.
[[noreturn]] void stop_at(const Diagnostic& fault);

// A caller makes one for each call that it may want to stop, and opens a Scope around the call.
class StopToken {
 public:
  // Safe in a signal handler. A request is never withdrawn.
  void request_stop() { requested_ = true; }
  bool is_stop_requested() const { return requested_; }
  bool is_shielded() const { return shields_ > 0; }
  // Says where the first kernel stopped, or else what the call was doing.
  Diagnostic describe_interruption() const;

  // The token of this thread's call; null if the call cannot be stopped.
  static StopToken* current();

  // Makes a token current on this thread. The functions of host_threads.h pass it on to the threads that help.
  class Scope {
   public:
    explicit Scope(StopToken* token);
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

   private:
    StopToken* outer_;
  };

 private:
  friend class Shield;
  friend const std::atomic<bool>* stop_flag();
  friend void check_for_stop();
  friend void stop_at(const Diagnostic& fault);

  Diagnostic describe_activity() const;
  [[noreturn]] void unwind(std::optional<Diagnostic>& first, const Diagnostic& diagnostic);

  std::atomic<bool> requested_ = false;
  std::atomic<int> shields_ = 0;
  // Where the call was when it stopped, which is recorded here before unwinding loses it.
  mutable std::mutex noting_;
  std::optional<Diagnostic> first_fault_;
  std::optional<Diagnostic> first_activity_;
};

// While a Shield exists, the caller should wait rather than exit, since the work ends soon after a request to stop.
class Shield {
 public:
  Shield();
  Shield(const Shield&) = delete;
  Shield& operator=(const Shield&) = delete;
  ~Shield();

  // Shields the rest of the call. A job that has stopped uses this while it reports what it did until then.
  static void raise_until_return();

 private:
  StopToken* token_ = StopToken::current();
};

}  // namespace ptxemu::support
