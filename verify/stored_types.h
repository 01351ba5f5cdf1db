// Which bytes of global memory a run leaves floats in, and of what type. Kernels store floats as untyped and as packed
// words, often after passing them through shared memory, so this follows each value from the instruction that made it.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <unordered_map>
#include <utility>
#include <vector>

#include "emulator/machine/observer.h"
#include "isa/types.h"

namespace ptxemu::verify {

class StoredTypes final : public emulator::Observer {
 public:
  // f16, bf16, f32 or f64; u32 for any computed integer; nothing for a copy of an input, a zero, or an unwritten byte.
  using Tag = std::optional<isa::Type>;
  using LaneTags = std::array<Tag, isa::warp_size>;

  Tag at(std::uint64_t address) const { return tag_at(isa::Space::global, address); }

  emulator::Interests interests() const override { return {.accesses = true}; }
  void on_instruction(const emulator::WarpEvent& event) override;
  void on_access(const emulator::WarpEvent& event, const emulator::AccessEvent& access) override;

 private:
  static constexpr std::uint64_t line_size = 256;

  std::vector<LaneTags>& registers_of(const emulator::WarpEvent& event);
  Tag tag_at(isa::Space space, std::uint64_t address) const;
  void mark(isa::Space space, std::uint64_t address, std::uint32_t size, Tag tag);

  std::map<std::pair<const isa::Function*, std::uint32_t>, std::vector<LaneTags>> registers_;  // by warp in its block
  std::unordered_map<std::uint64_t, std::array<Tag, line_size>> lines_;
  // The latest load, which a copy's store takes its bytes from.
  emulator::AccessEvent loaded_;
};

}  // namespace ptxemu::verify
