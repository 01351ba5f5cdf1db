// The original's run of a trial, which generates memory as the kernel touches it.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "emulator/machine/launch.h"
#include "emulator/machine/observer.h"
#include "isa/runnable_module.h"
#include "memory/generic_addresses.h"
#include "verify/coverage.h"
#include "verify/inputs/generated_memory.h"
#include "verify/inputs/uses.h"
#include "workload/device.h"
#include "workload/workload.h"

namespace ptxemu::verify {

class Exploration : private emulator::Observer {
 public:
  // The arguments must outlive the exploration. Throws support::Error.
  Exploration(const workload::Workload& workload, const isa::RunnableModule& runnable, memory::AddressWidth width,
              const KernelUses& uses, FirstContents& first);

  // The instruction limit in `options` applies to work(). Throws support::Error.
  void run(emulator::LaunchOptions options);

  const workload::Device& device() const { return device_; }
  const GeneratedMemory& memory() const { return memory_; }
  const Coverage& coverage() const { return coverage_; }
  bool wrote_global_memory() const { return wrote_; }
  // The cost so far: warp instructions, with extra weight for those that are slow to emulate. Unlike time, it is
  // repeatable.
  std::uint64_t work() const { return work_; }

 private:
  emulator::Interests interests() const override { return {.accesses = true}; }
  void on_instruction(const emulator::WarpEvent& event) override;
  void on_access(const emulator::WarpEvent& event, const emulator::AccessEvent& access) override;

  void charge(std::uint64_t work);
  void read(std::uint64_t address, std::uint32_t size, std::span<const InferredUse> elements);

  const KernelUses& uses_;
  FirstContents& first_;
  workload::Device device_;
  GeneratedMemory memory_;
  Coverage coverage_;
  bool wrote_ = false;
  std::uint64_t work_ = 0;
  std::uint64_t most_work_ = 0;
};

// Calls `visit(address, length)` for each piece of an access, in the sizes that GeneratedPage can mark. A misaligned
// access, which is about to fault, has none.
template <class Visitor>
void for_each_piece(std::uint64_t address, std::uint32_t size, Visitor visit) {
  const std::uint32_t length = std::min(size & -size, 8U);
  if (length == 0 || address % length != 0) return;
  for (std::uint32_t done = 0; done < size; done += length) visit(address + done, length);
}

}  // namespace ptxemu::verify
