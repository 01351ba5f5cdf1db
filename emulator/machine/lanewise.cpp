#include "emulator/machine/lanewise.h"

namespace ptxemu::emulator::lifting {
namespace {

// Calls `visit(slot)` for each word of an op's sources or results. Returns whether any of them is a predicate.
template <class Visitor>
bool for_each_word(const Slots& slots, Widths widths, Visitor visit) {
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

void settle_tags_and_run(const Op& op, Machine& machine, const LaneSet& lanes, Body body, Widths sources,
                         Widths results) {
  RegisterFile& file = machine.registers;
  const auto for_each_result = [&](auto visit) { return for_each_word(op.results, results, visit); };
  int flags = 0;
  const bool reads_predicate = for_each_word(op.sources, sources, [&](Slot slot) {
    file.source(slot);
    flags |= file.word(slot).flags;
  });
  if (!file.is_everyone(lanes)) {
    for_each_result([&](Slot slot) { file.column(slot); });
    return body(op, file, lanes);
  }

  // A result that is a source too is still read from where it was. The handler now finds nothing in its way.
  const bool writes_predicate = for_each_result([&](Slot slot) { file.word(slot).flags = Word::plain; });
  if (reads_predicate || writes_predicate || (flags & Word::varying) != 0) {
    op.general(op, machine, lanes);
    for_each_result([&](Slot slot) { file.overwrite(slot); });
    return;
  }
  file.write_shared_rows(true);
  body(op, file, first_warp);
  file.write_shared_rows(false);
  for_each_result([&](Slot slot) {
    const std::uint32_t value = file.share_row(slot)[0];
    file.word(slot).tag.base = value;
  });
}

}  // namespace ptxemu::emulator::lifting
