// Decodes a wgmma descriptor into the shared addresses of a matrix's pieces.
#pragma once

#include <cstdint>

#include "emulator/semantics/swizzle.h"

namespace ptxemu::emulator {

// A line is a row of A or a column of B, so it runs along k. Memory is read in chunks of 16 bytes.
struct MatrixDescriptor {
  std::uint32_t start = 0;
  std::uint32_t leading_offset = 0;
  std::uint32_t stride_offset = 0;
  // How many bytes past its natural boundary the swizzle's pattern starts.
  std::uint32_t pattern_offset = 0;
  Swizzle swizzle = Swizzle::none;

  static constexpr MatrixDescriptor from_bits(std::uint64_t bits) {
    const auto bytes_at = [&](int first) { return static_cast<std::uint32_t>(bits >> first & 0x3fff) * swizzle_chunk; };
    return {.start = bytes_at(0),
            .leading_offset = bytes_at(16),
            .stride_offset = bytes_at(32),
            .pattern_offset = static_cast<std::uint32_t>(bits >> 49 & 7) * 128,
            .swizzle = static_cast<Swizzle>((4 - (bits >> 62)) % 4)};
  }

  // K-major: a chunk is a piece of one line.
  constexpr std::uint32_t chunk_along_line(std::uint32_t line, std::uint32_t chunk) const {
    const std::uint32_t step = swizzle == Swizzle::none ? leading_offset : swizzle_chunk;
    return at(line / 8 * stride_offset + line % 8 * span_of(swizzle) + chunk * step);
  }

  // M-major or N-major: a chunk has element k of the eight lines from `line` on.
  constexpr std::uint32_t chunk_across_lines(std::uint32_t line, std::uint32_t k) const {
    if (swizzle == Swizzle::none) return at(line / 8 * stride_offset + k / 8 * leading_offset + k % 8 * swizzle_chunk);
    const std::uint32_t span = span_of(swizzle);
    const std::uint32_t bytes = line / 8 * swizzle_chunk;
    return at(bytes / span * leading_offset + bytes % span + k / 8 * stride_offset + k % 8 * span);
  }

 private:
  constexpr std::uint32_t at(std::uint32_t offset) const {
    return swizzled(start + offset - pattern_offset, swizzle) + pattern_offset;
  }
};

}  // namespace ptxemu::emulator
