// Stopping the jobs of this process, which is about to end. Only the command line ever asks for that.
//
// A running kernel sees the request, and its job is unwound by an Interruption. Parsers, allocators and reads never
// look: whoever asked ends the process under them, as soon as no Shield is up.
#pragma once

#include <atomic>

#include "isa/diagnostic.h"

namespace ptxemu::harness {

// It is no std::exception, so that no handler of errors can make a verdict of it.
struct Interruption {};

// It holds for good. A signal handler may call it.
void request_stop();
const std::atomic<bool>& stop_request();

// Throws Interruption if a stop is requested.
void check_for_stop();
// Throws it for a kernel that has stopped with this fault.
[[noreturn]] void stop_at(const isa::Diagnostic& fault);
// Where the first kernel stopped, or else what was going on.
isa::Diagnostic describe_interruption();

// Asks that the process be left alive, for work that soon ends by itself after a request to stop.
class Shield {
 public:
  Shield();
  Shield(const Shield&) = delete;
  Shield& operator=(const Shield&) = delete;
  ~Shield();

  // For a job that has stopped, and is on its way to report what it did until then.
  static void raise_for_good();
  static bool is_any_up();
};

}  // namespace ptxemu::harness
