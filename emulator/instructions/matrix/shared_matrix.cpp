#include "emulator/instructions/matrix/shared_matrix.h"

#include <fmt/core.h>

#include <array>
#include <cstring>

#include "emulator/machine/fault.h"
#include "emulator/machine/observation.h"

namespace ptxemu::emulator {

SharedMatrix::SharedMatrix(BlockState& block, SetBits warps, Slot descriptor, FactorLayout layout)
    : block_(block),
      reader_{*warps, 0},
      bits_(block.registers.read(reader_, descriptor)),
      descriptor_(MatrixDescriptor::from_bits(bits_)),
      layout_(layout) {
  const auto refuse = [&](ThreadId thread, std::string_view complaint) {
    throw Fault(support::ErrorKind::trap, thread,
                fmt::format("the descriptor of {}, {:#018x}, {}", layout.name, bits_, complaint));
  };
  for (const std::uint32_t warp : warps) {
    const LaneMask others = ~block.registers.lanes_holding(warp, descriptor, bits_);
    if (others != 0) refuse({warp, *SetBits(others)}, "is not the same in all threads of the warpgroup");
  }
  if (descriptor_.swizzle == Swizzle::none) {
    if (descriptor_.pattern_offset != 0) refuse(reader_, "has a base offset but no swizzle");
  } else if (!layout.transposed && layout.line_bytes > span_of(descriptor_.swizzle)) {
    refuse(reader_, fmt::format("has a swizzle of {} bytes, but the instruction reads {} along k",
                                span_of(descriptor_.swizzle), layout.line_bytes));
  }
}

std::uint32_t SharedMatrix::address_of(std::uint32_t first_line, std::uint32_t chunk) const {
  if (layout_.transposed) return descriptor_.chunk_across_lines(first_line, chunk);
  return descriptor_.chunk_along_line(first_line + chunk % lines_per_read, chunk / lines_per_read);
}

void SharedMatrix::announce(std::uint32_t warp, std::uint32_t first_line, std::uint32_t lines) const {
  block_.count_traffic(isa::Space::shared, Access::load, std::uint64_t{lines} * layout_.line_bytes);
  if (!block_.observation || !block_.observation->wants_accesses()) return;
  FactorChunks factor{.of_a = layout_.name == 'A', .transposed = layout_.transposed};
  AccessEvent event{.access = Access::load, .space = isa::Space::shared, .size = swizzle_chunk, .factor = &factor};
  const std::uint32_t chunks = lines / lines_per_read * chunks_per_read();
  for (std::uint32_t i = 0; i < chunks; ++i) {
    const std::uint32_t lane = i % warp_size;
    event.mask = all_lanes >> (warp_size - 1 - lane);
    const std::uint32_t skipped = i / chunks_per_read() * lines_per_read;
    event.addresses[lane] = address_of(first_line + skipped, i % chunks_per_read());
    factor.first_line[lane] = skipped + (layout_.transposed ? 0 : i % lines_per_read);
    if (event.mask == all_lanes || i + 1 == chunks) block_.observation->access(warp, event);
  }
}

const std::byte* SharedMatrix::find(std::uint32_t address) {
  if (address < window_.start || address + swizzle_chunk > window_.start + window_.size) {
    try {
      window_ = block_.window_of({reader_, isa::Space::shared, address, swizzle_chunk, Access::load});
    } catch (Fault& fault) {
      fault.hint = fmt::format(
          "the descriptor of {}, {:#018x}, starts at {:#x}, with a leading offset of {} bytes and a stride of {}",
          layout_.name, bits_, descriptor_.start, descriptor_.leading_offset, descriptor_.stride_offset);
      throw;
    }
  }
  return window_.host + (address - window_.start);
}

template <class Element>
void SharedMatrix::read_as(std::uint32_t first_line, std::uint64_t* elements) {
  const std::uint32_t per_line = layout_.line_bytes / sizeof(Element);
  const std::uint32_t step = layout_.transposed ? per_line : 1;
  std::array<Element, swizzle_chunk / sizeof(Element)> values;
  for (std::uint32_t chunk = 0; chunk < chunks_per_read(); ++chunk) {
    std::memcpy(values.data(), find(address_of(first_line, chunk)), swizzle_chunk);
    const std::size_t first =
        layout_.transposed ? chunk : chunk % lines_per_read * per_line + chunk / lines_per_read * values.size();
    for (std::size_t i = 0; i < values.size(); ++i) elements[first + i * step] = values[i];
  }
}

void SharedMatrix::read(std::uint32_t first_line, std::uint64_t* elements) {
  switch (layout_.element_bytes) {
    case 1: return read_as<std::uint8_t>(first_line, elements);
    case 2: return read_as<std::uint16_t>(first_line, elements);
    default: return read_as<std::uint32_t>(first_line, elements);
  }
}

}  // namespace ptxemu::emulator
