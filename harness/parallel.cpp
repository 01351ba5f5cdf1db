#include "harness/parallel.h"

#include "emulator/host_threads.h"
#include "harness/interruption.h"
#include "harness/progress.h"

namespace ptxemu::harness {

void run_parts(std::size_t parts, const std::function<void(std::size_t)>& part) {
  const Activity* const whole = Activity::current();
  emulator::run_in_parallel(parts, [&](std::size_t index) {
    const Activity::Scope scope(whole);
    check_for_stop();
    part(index);
  });
}

}  // namespace ptxemu::harness
