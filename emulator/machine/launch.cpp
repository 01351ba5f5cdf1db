#include "emulator/machine/launch.h"

namespace ptxemu::emulator {

Traffic& Traffic::operator+=(const Traffic& other) {
  load_bytes += other.load_bytes;
  store_bytes += other.store_bytes;
  spill_load_bytes += other.spill_load_bytes;
  spill_store_bytes += other.spill_store_bytes;
  return *this;
}

Counters& Counters::operator+=(const Counters& other) {
  warp_instructions += other.warp_instructions;
  thread_instructions += other.thread_instructions;
  local += other.local;
  shared += other.shared;
  generic_local += other.generic_local;
  return *this;
}

}  // namespace ptxemu::emulator
