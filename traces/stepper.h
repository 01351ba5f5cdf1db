// Follows one thread through virtual or allocated code.
#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <unordered_map>
#include <vector>

#include "emulator/machine/observer.h"
#include "traces/register_accesses.h"
#include "traces/step.h"

namespace ptxemu::traces {

class Stepper final : public emulator::Observer {
 public:
  // It keeps the last `limit` steps, which lead up to any fault.
  Stepper(const isa::Module& module, std::uint64_t limit) : module_(module), limit_(limit) {}

  // The block and the thread are linear indices.
  void begin_launch(std::uint32_t index, std::uint64_t block, std::uint64_t thread);

  std::deque<Step>& steps() { return steps_; }
  std::uint64_t omitted() const { return omitted_; }

  emulator::Interests interests() const override { return {.instructions = true, .results = true, .accesses = true}; }
  void on_instruction(const emulator::WarpEvent& event) override;
  void on_access(const emulator::WarpEvent& event, const emulator::AccessEvent& access) override;
  void on_result(const emulator::WarpEvent& event) override;

 private:
  struct Decoded {
    std::string text;
    std::vector<RegisterMention> mentions;
  };

  bool includes_thread(const emulator::WarpEvent& event, emulator::LaneMask lanes) const;
  const Decoded& decode(const emulator::WarpEvent& event);
  // The event's step, or null if it has been dropped.
  Step* step_of(const emulator::WarpEvent& event);
  void add_value(std::vector<StepValue>& values, const emulator::WarpEvent& event,
                 const RegisterMention& mention) const;

  const isa::Module& module_;
  std::uint64_t limit_;
  std::uint32_t launch_ = 0;
  std::uint64_t block_ = 0;
  std::uint64_t warp_ = 0;  // in the block
  std::uint32_t lane_ = 0;
  std::unordered_map<const isa::Instruction*, Decoded> decoded_;
  std::deque<Step> steps_;
  std::uint64_t omitted_ = 0;
};

}  // namespace ptxemu::traces
