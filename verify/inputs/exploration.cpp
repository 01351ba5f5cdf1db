#include "verify/inputs/exploration.h"

#include <fmt/core.h>

#include <array>
#include <bit>

#include "emulator/machine/access.h"
#include "emulator/machine/fault.h"
#include "emulator/machine/lanes.h"
#include "emulator/machine/launch.h"
#include "emulator/machine/observer.h"
#include "isa/instruction.h"
#include "isa/runnable_module.h"
#include "isa/types.h"
#include "memory/generic_addresses.h"
#include "support/diagnostic.h"
#include "verify/inputs/uses.h"
#include "workload/workload.h"

namespace ptxemu::verify {
namespace {

constexpr std::size_t most_pages = (8 << 20) / GeneratedPage::size;

// A matrix instruction has many registers, and takes as long as some dozens of others.
constexpr std::size_t registers_of_a_fragment = 2;
constexpr std::uint64_t work_for_each_register = 8;

// The uses assumed for a read that has no destination register to infer one from, such as a copy to shared memory.
const std::array<InferredUse, 1> opaque_words{InferredUse{.type = isa::Type::b32}};
const std::array<InferredUse, 1> opaque_bytes{InferredUse{.type = isa::Type::b8}};

}  // namespace

Exploration::Exploration(const workload::Workload& workload, const isa::RunnableModule& runnable,
                         memory::AddressWidth width, const KernelUses& uses, FirstContents& first)
    : uses_(uses), first_(first), device_(workload, runnable, width), memory_(first, device_.memory(), most_pages) {}

void Exploration::run(emulator::LaunchOptions options) {
  most_work_ = options.max_instructions.value_or(~std::uint64_t{0});
  options.observers.push_back(this);
  device_.run([&](std::size_t) { return options; });
}

void Exploration::charge(std::uint64_t work) {
  work_ += work;
  if (work_ <= most_work_) return;
  throw emulator::Fault(support::ErrorKind::instruction_limit, std::nullopt,
                        fmt::format("still running after the work of {} warp instructions", most_work_));
}

void Exploration::on_instruction(const emulator::WarpEvent& event) {
  coverage_.on_instruction(event);
  const std::vector<isa::Operand>& operands = event.instruction->operands;
  const std::size_t results = operands.size() > 3 ? operands.front().terms.size() : 0;
  charge(results >= registers_of_a_fragment ? results * work_for_each_register : 1);
}

void Exploration::on_access(const emulator::WarpEvent& event, const emulator::AccessEvent& access) {
  charge(1 + access.size / 64);
  if (access.space != isa::Space::global) return;
  // Generated memory is looked up lane by lane.
  charge(std::popcount(access.mask) / 2);
  const auto load = uses_.loads.find(event.instruction);
  const std::span<const InferredUse> opaque = access.size % 4 == 0 ? opaque_words : opaque_bytes;
  const std::span<const InferredUse> elements = load != uses_.loads.end() ? load->second : opaque;
  for (const std::uint32_t lane : emulator::SetBits(access.mask)) {
    const std::uint64_t address = access.addresses[lane];
    if (access.access != emulator::Access::store) read(address, access.size, elements);
    for_each_piece(address, access.size, [&](std::uint64_t piece, std::uint32_t length) {
      if (GeneratedPage* page = memory_.touch(piece)) page->mark(piece, length);
    });
  }
  if (access.access == emulator::Access::load || access.mask == 0) return;
  wrote_ = true;
  const auto store = uses_.stores.find(event.instruction);
  first_.note_store(access.addresses[*emulator::SetBits(access.mask)],
                    store != uses_.stores.end() ? store->second : isa::Type::b32);
}

void Exploration::read(std::uint64_t address, std::uint32_t size, std::span<const InferredUse> elements) {
  const std::uint64_t end = address + size;
  for (std::size_t k = 0; address < end; ++k) {
    const InferredUse& use = elements[k % elements.size()];
    const std::uint32_t bytes = use.size();
    GeneratedPage* page = address % bytes == 0 ? memory_.touch(address) : nullptr;
    if (page == nullptr) return;
    const std::uint8_t touched = page->marked(address, bytes);
    if (touched != (1U << bytes) - 1) {
      const std::uint64_t offset = address % GeneratedPage::size;
      const std::uint8_t fresh = first_.settle(address, use, touched);
      const GeneratedPage& first = first_.page_at(address - offset);
      for (const std::uint32_t byte : emulator::SetBits(fresh)) page->bytes[offset + byte] = first.bytes[offset + byte];
    }
    address += bytes;
  }
}

}  // namespace ptxemu::verify
