#include "sanitizer/streams/use_recorder.h"

#include <algorithm>
#include <vector>

#include "isa/machine_code.h"

namespace ptxemu::sanitizer {

void UseRecorder::note_control(const emulator::BlockEvent& event, const emulator::DecodedInstruction& decoded) {
  if (decoded.guard && event.registers.lanes_where(event.lanes, *decoded.guard).empty()) return;
  Block& block = blocks_[event.block];
  (isa::as_ptx(*decoded.instruction).mnemonic.has("wait") ? block.has_waited : block.has_triggered) = true;
  triggers_ |= block.has_triggered;
}

void UseRecorder::access(const emulator::WarpEvent& warp, const emulator::AccessEvent& event,
                         std::span<const LaneRun> runs) {
  // The heap hands memory from one launch to another by itself.
  if (runs.empty() || context_.memory.heap().spans(runs.front().line * line_size)) return;
  const std::uint32_t source = warp.instruction->input_line();
  const auto note = [&](Use use) {
    Lines& lines = used_[static_cast<std::size_t>(use)];
    for (const LaneRun& run : runs) {
      Line& line = lines[run.line / lines_per_page][run.line % lines_per_page];
      if (line.bytes == 0) line.source = source;
      line.bytes |= run.bytes;
    }
  };
  const bool writes = event.access != emulator::Access::load;
  if (event.access == emulator::Access::atomic) {
    note(Use::strong_read);
    note(Use::strong_write);
  } else if (warp.instruction->memory.scope == isa::Scope::device) {
    note(writes ? Use::strong_write : Use::strong_read);
  } else {
    note(writes ? Use::write : Use::read);
  }
  const Block& block = blocks_[warp.block];
  if (!block.has_waited) note(writes ? Use::early_write : Use::early_read);
  if (block.has_triggered && !writes) note(Use::late_read);
}

MemoryUse UseRecorder::result() const {
  MemoryUse use{.triggers = triggers_};
  for (std::size_t kind = 0; kind < kinds_of_use; ++kind) {
    const auto& pages = used_[kind].pages();
    std::vector<std::uint64_t> numbers;
    numbers.reserve(pages.size());
    for (const auto& entry : pages) numbers.push_back(entry.first);
    std::ranges::sort(numbers);
    for (const std::uint64_t number : numbers) {
      std::uint64_t index = number * lines_per_page;
      for (const Line& line : pages.at(number)) {
        if (line.bytes != 0) use.sets[kind].add_lines(index, 1, line.bytes, line.source);
        ++index;
      }
    }
  }
  return use;
}

}  // namespace ptxemu::sanitizer
