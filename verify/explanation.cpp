#include "verify/explanation.h"

#include <fmt/core.h>

#include "emulator/machine/access.h"
#include "emulator/machine/lanes.h"
#include "emulator/machine/observer.h"
#include "isa/dim3_text.h"
#include "isa/runnable_module.h"
#include "isa/types.h"

namespace ptxemu::verify {
namespace {

class StoreWatch : public LaunchCounter {
 public:
  StoreWatch(std::optional<std::uint64_t> address, std::uint32_t size) : address_(address), size_(size) {}

  emulator::Interests interests() const override { return {.accesses = true}; }

  void on_instruction(const emulator::WarpEvent& event) override { running_ = block_of(event); }

  void on_access(const emulator::WarpEvent& event, const emulator::AccessEvent& access) override {
    if (!address_ || access.space != isa::Space::global || access.access == emulator::Access::load) return;
    // When several lanes store to one address, the highest lane stores last.
    for (const std::uint32_t lane : emulator::SetBits(access.mask)) {
      if (access.addresses[lane] >= *address_ + size_ || access.addresses[lane] + access.size <= *address_) continue;
      store_ = {event.function, event.instruction};
      thread_ = thread_of(event, lane);
      storing_ = block_of(event);
    }
  }

  std::optional<LastStore> last_store(const isa::RunnableModule& runnable) const {
    return storing_ ? std::optional(LastStore{thread_, quote(runnable, store_)}) : std::nullopt;
  }
  std::optional<BlockName> storing_block() const { return storing_; }
  // The last block to run; after a fault, the one that faulted.
  std::optional<BlockName> last_block() const { return running_; }

 private:
  std::optional<std::uint64_t> address_;
  std::uint32_t size_;
  InstructionRef store_;
  ThreadName thread_;
  std::optional<BlockName> storing_;
  std::optional<BlockName> running_;
};

std::string spell(const ThreadName& name) {
  return fmt::format("thread {} of block {}{}", isa::index_text(name.thread), isa::index_text(name.block),
                     name.launch > 0 ? fmt::format(" in launch {}", name.launch) : "");
}

std::string line_for(const QuotedInstruction& quoted) {
  return fmt::format("    {}:{}: {}{}\n", quoted.file, quoted.line, quoted.instruction,
                     quoted.origin ? "  // " + *quoted.origin : "");
}

std::string describe(std::string_view side, const std::optional<LastStore>& store) {
  if (!store) return fmt::format("  In the {}, nothing stores to it.\n", side);
  return fmt::format("  In the {}, {} stores it:\n{}", side, spell(store->thread), line_for(store->quoted));
}

std::string describe(const Departure& departure) {
  std::string text =
      fmt::format("  The first value to depart is in {}:\n{}", spell(departure.thread), line_for(departure.reader));
  text += fmt::format("  Here {} holds {}, but the original's {} held {}.\n", departure.physical_register,
                      departure.got, departure.original_register, departure.want);
  if (!departure.writer) return text + fmt::format("  Nothing has written {}.\n", departure.physical_register);
  text += fmt::format("  The last to write {} was:\n{}", departure.physical_register, line_for(*departure.writer));
  if (!departure.reloaded) return text;
  return text + (departure.spill ? "  The last to store to that slot was:\n" + line_for(*departure.spill)
                                 : "  Nothing has stored to that slot.\n");
}

}  // namespace

Explanation explain(const Rerun& original, const Rerun& rewrite,
                    const std::optional<workload::Differences::Element>& element) {
  const auto addresses = element.value_or(workload::Differences::Element{});
  StoreWatch before(addresses.reference_address, addresses.size);
  StoreWatch after(addresses.other_address, addresses.size);
  if (element) original.run(before, 0);
  rewrite.run(after, 0);
  const auto storing = after.storing_block() ? after.storing_block() : before.storing_block();
  return {.has_element = element.has_value(),
          .original_store = before.last_store(original.runnable),
          .rewrite_store = after.last_store(rewrite.runnable),
          .departure = find_departure(original, rewrite, storing ? storing : after.last_block())};
}

std::string describe(const Explanation& explanation) {
  std::string text;
  if (explanation.has_element) {
    text = describe("original", explanation.original_store) + describe("rewrite", explanation.rewrite_store);
  }
  return explanation.departure ? text + describe(*explanation.departure) : text;
}

}  // namespace ptxemu::verify
