// Variations of what a user's launches leave to luck.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "emulator/machine/observer.h"
#include "memory/address_space.h"
#include "sanitizer/races/access_roles.h"
#include "verify/own_launches.h"

namespace ptxemu::verify {

// Notes how a run uses each buffer.
class BufferUses final : public emulator::Observer {
 public:
  bool is_touched(const std::string& name) const { return is_read(name) || is_written(name); }
  bool is_read(const std::string& name) const { return read_.contains(name); }
  bool is_written(const std::string& name) const { return written_.contains(name); }
  // Whether it holds a lock, a flag or a ticket counter. Its first value is then part of the algorithm.
  bool is_signal(const std::string& name) const { return signals_.contains(name) && !accumulators_.contains(name); }

  emulator::Interests interests() const override { return {.instructions = false, .accesses = true}; }
  void on_launch(const emulator::LaunchEvent& event) override;
  void on_access(const emulator::WarpEvent& event, const emulator::AccessEvent& access) override;

 private:
  const memory::AddressSpace* global_ = nullptr;
  std::optional<sanitizer::AccessRoles> roles_;
  // For each instruction, the allocation that it accessed last.
  std::vector<const memory::Allocation*> latest_;
  std::set<std::string> read_;
  std::set<std::string> written_;
  std::set<std::string> signals_;
  std::set<std::string> accumulators_;  // of a compare-and-swap loop
};

// The buffers that may as well start otherwise: the outputs that start as zeros, or else all zeros that are used and
// all that are only written. A scratch buffer goes by the rewrite's use of it.
enum class Replaceable : std::uint8_t { zeroed_outputs, all };
std::vector<std::string> replaceable_buffers(const WorkloadPair& workloads, const BufferUses& before,
                                             const BufferUses& after, Replaceable which);
// These buffers start with large positive numbers.
WorkloadPair with_leftovers_in(WorkloadPair workloads, const std::vector<std::string>& buffers);

// Each random array without a seed gets its own. Returns nothing unless there are several.
std::optional<WorkloadPair> with_own_seeds(WorkloadPair workloads);

// Each random buffer of integers repeats one value, since random ones have no ties and no hot spots. Returns nothing if
// there is no such buffer.
std::optional<WorkloadPair> with_equal_integers(WorkloadPair workloads);

// Whether the rewrite has a .global variable that the original lacks, where it could keep state between launches.
bool has_own_state(const isa::Module& rewrite, const isa::Module& original);

// The launches run again, on copies of the buffers with other random data.
WorkloadPair with_second_round(WorkloadPair workloads);

}  // namespace ptxemu::verify
