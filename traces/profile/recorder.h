// The observer that profiles the launches of one allocated kernel.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include "emulator/machine/observer.h"
#include "traces/filter.h"
#include "traces/profile/banks.h"
#include "traces/profile/lanes.h"
#include "traces/profile/listing.h"
#include "traces/profile/profile.h"
#include "traces/profile/values.h"
#include "traces/register_file_model.h"

namespace ptxemu::traces {

// While a kernel runs, the recorder only follows values and counts executions. Whatever is the same in each execution
// of an instruction, such as its bank conflicts, is multiplied by that count at the end.
class ProfileRecorder final : public emulator::Observer {
 public:
  // It keeps no pointer into the module past a launch. It uses only the filter's blocks and warps.
  ProfileRecorder(const isa::Module& module, KernelListing listing, const RegisterFileModel& model, Filter filter);

  emulator::Interests interests() const override { return {.results = true, .accesses = may_use_local_memory_}; }
  std::unique_ptr<Observer> split() const override;
  void merge(Observer& part) override;
  void on_launch(const emulator::LaunchEvent& event) override;
  void on_block_end(std::uint64_t block) override;
  void on_instruction(const emulator::WarpEvent& event) override;
  void on_access(const emulator::WarpEvent& event, const emulator::AccessEvent& access) override;
  void on_result(const emulator::WarpEvent& event) override;

  bool has_launches() const { return counted_.launches != 0; }
  // It must not be called during a launch.
  KernelProfile profile();

 private:
  // A register that an instruction reads or writes.
  struct RegisterOperand {
    std::uint32_t reg = 0;
    isa::RegisterId id = 0;
    std::uint32_t word = 0;
    std::uint32_t bits = 0;  // a mask of the bits that the value occupies
  };

  // What is counted for one instruction, besides its executions.
  struct InstructionCounts {
    std::uint32_t most_held_by_callers = 0;
    std::uint64_t in_callee = 0;   // how often it was issued in a callee
    std::uint64_t skipped = 0;     // how often it was issued with no lane to execute it
    std::uint64_t idle_lanes = 0;  // summed over the times that it was not skipped
    std::uint64_t spill_load_bytes = 0;
    std::uint64_t spill_store_bytes = 0;
    std::uint64_t own_local_bytes = 0;

    void add(const InstructionCounts& other);
  };

  // An instruction. It reads uses_[first_read, first_write), and writes uses_[first_write, end).
  struct InstructionRecord {
    std::uint32_t first_read = 0;
    std::uint32_t first_write = 0;
    std::uint32_t end = 0;
    bool is_call = false;
    std::uint32_t live = 0;
    std::uint32_t live_throughout = 0;
    Accesses uniform;
    InstructionCounts counts;
  };

  struct WarpRecord {
    WarpValues values;
    std::uint64_t* executions = nullptr;  // its slot's counts, by instruction; null if the filter leaves it out
    // By call depth, the registers that the callers keep live.
    std::vector<std::uint32_t> held_by_callers{0};
    std::uint64_t steps_with_traffic = 0;  // one past the last step that had local or spill traffic
  };
  using BlockWarps = std::vector<WarpRecord>;

  // A part of `whole` for the launch that is running. It can count, but has no listing to make a profile from.
  explicit ProfileRecorder(const ProfileRecorder* whole);

  void decode(const isa::Module& module, const FunctionListing& listing);
  std::uint32_t index_of(const emulator::WarpEvent& event);
  WarpRecord& warp_of(const emulator::WarpEvent& event);
  void enter_block(const emulator::WarpEvent& event);
  void follow_calls(const emulator::WarpEvent& event, InstructionRecord& record, WarpRecord& warp);
  void end_blocks();

  std::vector<std::uint64_t> executed_by_instruction() const;
  void add_accesses(KernelProfile& profile) const;
  std::vector<Counts> counts_by_instruction(const std::vector<std::uint64_t>& executed) const;
  void add_conflicts(KernelProfile& profile, const std::vector<std::uint64_t>& executed,
                     std::vector<Counts>& counts) const;

  KernelListing listing_;
  RegisterFileModel model_;
  Filter filter_;
  std::vector<std::uint32_t> first_records_;  // by function
  std::vector<InstructionRecord> records_;
  std::vector<InstructionOperands> operands_;  // by instruction
  std::vector<RegisterOperand> uses_;
  bool may_use_local_memory_ = false;
  CompressionTest compression_of_ = compression_test();

  // The figures that are counted as they happen, and not derived at the end.
  KernelProfile counted_;
  ValueTally tally_;
  std::vector<std::vector<std::uint64_t>> executions_;  // by warp slot, then by instruction; skipped ones are left out

  // The launch that is running.
  const isa::Function* functions_ = nullptr;
  std::uint32_t warps_per_block_ = 0;
  std::map<std::uint64_t, BlockWarps> resident_;
  std::vector<BlockWarps> spare_;
  // The block of the latest event, and its warps.
  std::uint64_t block_ = 0;
  WarpRecord* warps_ = nullptr;
};

}  // namespace ptxemu::traces
