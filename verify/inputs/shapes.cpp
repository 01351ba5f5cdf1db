#include "verify/inputs/shapes.h"

#include <algorithm>
#include <array>

#include "emulator/loaded_module.h"
#include "isa/allocated_form.h"
#include "isa/call_graph.h"
#include "isa/module.h"
#include "isa/types.h"

namespace ptxemu::verify {
namespace {

using isa::Dim3;

// Small blocks come more often, since they cost less.
constexpr auto lines =
    std::to_array<std::uint32_t>({1, 7, 32, 32, 32, 48, 64, 64, 64, 96, 128, 128, 128, 192, 256, 256, 512});
constexpr auto planes = std::to_array<Dim3>(
    {{4, 4}, {8, 4}, {8, 8}, {8, 8}, {16, 4}, {16, 8}, {16, 16}, {32, 2}, {32, 4}, {32, 8}, {32, 32}, {5, 3}, {64, 2}});
constexpr auto boxes =
    std::to_array<Dim3>({{2, 2, 2}, {4, 4, 2}, {4, 4, 4}, {8, 4, 2}, {8, 8, 2}, {8, 8, 4}, {32, 2, 2}});
constexpr int attempts_at_a_block = 16;

}  // namespace

Shapes::Shapes(const KernelUses& uses, std::span<const KernelInModule> versions, const isa::Architecture& architecture,
               const Pins& pins)
    : uses_(uses),
      grid_(pins.grid),
      block_(pins.block),
      largest_block_(architecture.max_block()),
      most_threads_(architecture.max_threads_per_block()),
      dynamic_shared_(architecture.max_shared_per_block) {
  for (const auto& [module, id] : versions) {
    const isa::Tuning& tuning = module->functions[id].tuning;
    if (!block_) block_ = tuning.reqntid;
    if (!maxntid_) maxntid_ = tuning.maxntid;
    if (tuning.maxntid) most_threads_ = std::min<std::uint64_t>(most_threads_, tuning.maxntid->count());
    const std::uint32_t registers = isa::allocated_registers(*module, id).value_or(0);
    while (most_threads_ > isa::warp_size && isa::max_registers_for(architecture, most_threads_) < registers) {
      most_threads_ -= isa::warp_size;
    }
    const std::uint64_t declared = emulator::static_shared_bytes(*module, isa::CallGraph(*module), id);
    const std::uint64_t room =
        architecture.max_shared_per_block - std::min<std::uint64_t>(declared, architecture.max_shared_per_block);
    dynamic_shared_ = std::min(dynamic_shared_, room);

    if (tuning.reqnctapercluster) {
      cluster_ = tuning.reqnctapercluster;
      cluster_is_fixed_ = true;
    } else if (!cluster_ && (tuning.explicitcluster || uses.clusters)) {
      cluster_ = Dim3{std::clamp(tuning.maxclusterrank.value_or(2), 1U, 2U)};
    }
  }
  if (pins.dynamic_shared) dynamic_shared_ = *pins.dynamic_shared;
  if (grid_ && cluster() && grid_->x % cluster_->x != 0) cluster_ = Dim3{};
  if (pins.cluster) {
    cluster_ = pins.cluster;
    cluster_is_fixed_ = false;
  }
}

Dim3 Shapes::any_block(Rng& rng) const {
  const bool has_depth = uses_.thread_axes[2];
  const bool has_height = has_depth || uses_.thread_axes[1];
  // A kernel with a .maxntid is most often written for exactly that many threads.
  if (maxntid_ && rng.one_in(2)) {
    const bool flat = maxntid_->y == 1 && maxntid_->z == 1;
    if (!has_height || !flat || rng.one_in(4)) return *maxntid_;
    const std::uint32_t width = rng.pick({8U, 16U, 32U});
    return {width, std::max(1U, maxntid_->x / width)};
  }
  // A kernel that linearises %tid reads every axis even in a one-dimensional block, so those are tried too.
  Dim3 block{rng.pick(lines)};
  if (has_height && !rng.one_in(4)) block = has_depth && rng.one_in(2) ? rng.pick(boxes) : rng.pick(planes);
  if (rng.one_in(2)) return block;
  // A block often has a thread for each element of its tile, or for each few.
  const std::array extents{&block.x, &block.y, &block.z};
  for (std::size_t axis = 0; axis < extents.size(); ++axis) {
    if (uses_.tile_extents[axis].empty() || !uses_.thread_axes[axis]) continue;
    const std::uint32_t tile = rng.pick(uses_.tile_extents[axis]);
    const std::uint32_t each = rng.pick({1U, 1U, 1U, 1U, 2U, 4U, 8U});
    *extents[axis] = tile % each == 0 ? tile / each : tile;
  }
  return block;
}

Dim3 Shapes::block(Rng& rng) const {
  if (block_) return *block_;
  for (int attempt = 0; attempt < attempts_at_a_block; ++attempt) {
    const Dim3 block = any_block(rng);
    const bool fits = block.x <= largest_block_.x && block.y <= largest_block_.y && block.z <= largest_block_.z;
    if (fits && block.count() > 0 && block.count() <= most_threads_) return block;
  }
  return {std::clamp(most_threads_, 1U, isa::warp_size)};
}

Dim3 Shapes::grid(Rng& rng) const {
  if (grid_) return *grid_;
  const auto extent = [&](std::size_t axis) { return uses_.block_axes[axis] ? rng.pick({1U, 1U, 2U, 2U, 3U}) : 1U; };
  const Dim3 cluster = cluster_.value_or(Dim3{});
  // A kernel that never reads %ctaid may still number its blocks with an atomic counter, so wider grids are tried too.
  const std::uint32_t width = rng.one_in(12) ? rng.pick({4U, 5U, 8U, 36U}) : extent(0);
  return {width * cluster.x, extent(1) * cluster.y, extent(2) * cluster.z};
}

Dim3 Shapes::largest_block(std::uint32_t rows) const {
  return block_.value_or(Dim3{std::clamp(most_threads_ / rows, 1U, largest_block_.x), std::min(rows, most_threads_)});
}

Dim3 Shapes::grid_near(Dim3 wanted) const {
  constexpr std::uint32_t most_rows = 65535;
  const Dim3 cluster = cluster_.value_or(Dim3{});
  const auto extent = [&](std::uint32_t axis) {
    const std::uint32_t most = axis == 0 ? ~0U >> 1 : most_rows;
    const std::uint64_t whole =
        isa::round_up(axis == 0 || uses_.block_axes[axis] ? std::max(wanted[axis], 1U) : 1, cluster[axis]);
    return static_cast<std::uint32_t>(std::min<std::uint64_t>(whole, most - most % cluster[axis]));
  };
  return grid_.value_or(Dim3{extent(0), extent(1), extent(2)});
}

}  // namespace ptxemu::verify
