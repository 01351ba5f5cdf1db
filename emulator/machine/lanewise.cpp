#include "emulator/machine/lanewise.h"

namespace ptxemu::emulator::lifting {
namespace {

// Calls `visit(slot)` for each word of an op's sources or results. Returns whether any of them is a predicate.
template <class Visitor>
bool for_each_word(const Slots& slots, OperandWidths widths, Visitor visit) {
  bool any_predicate = false;
  for (const Slot* slot = slots.data(); widths != 1; widths >>= 2, ++slot) {
    any_predicate |= (widths & 3) == 0;
    if ((widths & 3) != 0) visit(slot->part(0));
    if ((widths & 2) != 0) visit(slot->part(1));
  }
  return any_predicate;
}

const LaneSet first_warp = LaneSet::first_threads(warp_size);

}  // namespace

void settle_tags_and_run(const Op& op, BlockState& block, const LaneSet& lanes, Body body, OperandWidths sources,
                         OperandWidths results) {
  RegisterFile& file = block.registers;
  const auto for_each_result = [&](auto visit) { return for_each_word(op.results, results, visit); };
  int flags = 0;
  const bool reads_predicate = for_each_word(op.sources, sources, [&](Slot slot) {
    file.source(slot);
    flags |= file.state_of(slot).flags;
  });
  if (!file.is_everyone(lanes)) {
    for_each_result([&](Slot slot) { file.column(slot); });
    return body(op, file, lanes);
  }

  const bool writes_predicate = for_each_result([](Slot) {});
  if (reads_predicate || writes_predicate || (flags & RegisterState::varying) != 0) {
    for_each_result([&](Slot slot) {
      bool is_read = false;
      for_each_word(op.sources, sources, [&](Slot source) { is_read |= source == slot; });
      if (is_read) {
        file.column(slot);
      } else {
        file.overwrite(slot);
      }
    });
    // The tags are resolved now, so the handler will not come back here.
    return op.slow_path(op, block, lanes);
  }
  // A result that is a source too is uniform, and so already in its shared row.
  for_each_result([&](Slot slot) { file.share_row(slot); });
  body(op, file, first_warp);
  for_each_result([&](Slot slot) { file.state_of(slot).tag.base = file.state_of(slot).values()[0][0]; });
}

}  // namespace ptxemu::emulator::lifting
