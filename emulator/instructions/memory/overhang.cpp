#include "emulator/instructions/memory/overhang.h"

#include <algorithm>

#include "emulator/instructions/memory/warp_access.h"
#include "isa/machine_code.h"
#include "isa/used_bytes.h"

namespace ptxemu::emulator {
namespace {

// A word's first value is loaded for the compare-and-swap that follows, which is then checked in its turn.
bool may_seed_a_swap(const Request& request, const Program& program) {
  return request.size == 4 && std::ranges::any_of(program.instructions, [](const DecodedInstruction& decoded) {
           const isa::Instruction& instruction = isa::as_ptx(*decoded.instruction);
           return instruction.opcode == isa::Opcode::atom && instruction.mnemonic.has("cas");
         });
}

std::uint32_t needed_bytes(const Op& op, BlockState& block, const Request& request) {
  std::optional<std::uint32_t>& known = block.inline_caches[op.settings.as<AccessSettings>().cache].needed_bytes;
  const Program& program = block.context.program;
  if (!known) {
    known = may_seed_a_swap(request, program) ? 0
            : program.is_machine_code()
                ? ~0U
                : isa::used_bytes_of(*program.module, *block.frame->routine->function, *op.instruction);
  }
  return *known;
}

}  // namespace

void Overlap::read(std::span<std::byte> bytes) const {
  std::ranges::fill(bytes, std::byte{0xa5});
  std::copy_n(host, size, &bytes[first]);
}

std::optional<Overlap> overlap_of(BlockState& block, const Request& request) {
  if (block.is_in_latest_window(request) || request.address % request.size != 0 ||
      block.memory.window_around(request, *block.frame, block.registers, false)) {
    return std::nullopt;
  }
  for (std::uint32_t first = 0; first < request.size; ++first) {
    Request byte = request;
    byte.address += first;
    byte.size = 1;
    const std::optional<Window> window = block.memory.window_around(byte, *block.frame, block.registers, false);
    if (!window || window->space == isa::Space::local) continue;
    const auto offset = static_cast<std::uint32_t>(byte.address - window->start);
    return Overlap{*window, window->host + offset, first, std::min(window->size - offset, request.size - first)};
  }
  return std::nullopt;
}

void load_despite_overhang(const Op& op, BlockState& block, const Request& request, std::span<std::byte> bytes) {
  const std::optional<Overlap> overlap = overlap_of(block, request);
  const auto lacks_bytes = [&] {
    const std::uint64_t inside = ((std::uint64_t{1} << overlap->size) - 1) << overlap->first;
    return (needed_bytes(op, block, request) & ~inside & ((std::uint64_t{1} << request.size) - 1)) != 0;
  };
  if (!overlap || lacks_bytes()) return block.read(request, bytes.data(), op.settings.as<AccessSettings>().spill);
  overlap->read(bytes);
  block.count_traffic(overlap->window.space, Access::load, request.size);
}

}  // namespace ptxemu::emulator
