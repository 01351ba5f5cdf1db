#include "emulator/machine/presets.h"

#include <algorithm>
#include <cstring>

#include "emulator/machine/driver_memory.h"

namespace ptxemu::emulator {
namespace {

using isa::Special;

std::uint64_t value_of(isa::SpecialRegister special, const LaunchContext& context, const Placement& placement,
                       ThreadId thread) {
  const Launch& launch = context.launch;
  const auto axis_of = [&](isa::Dim3 vector) { return special.index < 3 ? vector[special.index] : 0; };
  const isa::Dim3 cluster = context.cluster();
  const auto within_cluster = [&](std::uint32_t axis) { return placement.coordinates[axis] % cluster[axis]; };
  const LaneMask self = lane_bit[thread.lane];
  switch (special.which) {
    case Special::tid: return axis_of(launch.block.coordinates(thread.linear()));
    case Special::ntid: return axis_of(launch.block);
    case Special::laneid: return thread.lane;
    case Special::warpid: return placement.first_warp(context) + thread.warp;
    case Special::nwarpid: return context.architecture.warps_per_sm;
    case Special::ctaid: return axis_of(placement.coordinates);
    case Special::nctaid: return axis_of(launch.grid);
    case Special::is_explicit_cluster: return launch.cluster ? all_lanes : 0;
    case Special::clusterid: return axis_of(placement.coordinates) / std::max(axis_of(cluster), 1U);
    case Special::nclusterid: return axis_of(context.clusters());
    case Special::cluster_ctaid: return axis_of({within_cluster(0), within_cluster(1), within_cluster(2)});
    case Special::cluster_nctaid: return axis_of(cluster);
    case Special::cluster_ctarank:
      return (within_cluster(2) * cluster.y + within_cluster(1)) * cluster.x + within_cluster(0);
    case Special::cluster_nctarank: return cluster.count();
    case Special::smid: return placement.sm(context);
    case Special::nsmid: return context.architecture.sm_count;
    case Special::gridid: return context.grid_id;
    case Special::lanemask_eq: return self;
    case Special::lanemask_lt: return self - 1;
    case Special::lanemask_le: return self | (self - 1);
    case Special::lanemask_ge: return ~(self - 1);
    case Special::lanemask_gt: return ~(self | (self - 1));
    case Special::dynamic_smem_size: return launch.dynamic_shared;
    case Special::total_smem_size:
    case Special::aggr_smem_size: {
      // Spills are excluded, since they must not change what a kernel computes.
      const std::uint64_t declared = context.program.static_shared_bytes - context.program.shared_spill_bytes;
      const std::uint64_t total = isa::round_up(declared + launch.dynamic_shared, context.architecture.shared_unit);
      return total + (special.which == Special::aggr_smem_size ? context.architecture.reserved_shared_per_block : 0);
    }
    case Special::reserved_smem_offset_begin:
    case Special::reserved_smem_offset: return reserved_shared_address;
    case Special::reserved_smem_offset_end: return reserved_shared_address + reserved_shared_size;
    case Special::reserved_smem_offset_cap: return reserved_shared_size;
    case Special::envreg: {
      const std::uint64_t workspace = launch.cooperative ? grid_workspace_address(context.memory.generic()) : 0;
      if (special.index == 1) return workspace >> 32;
      return special.index == 2 ? static_cast<std::uint32_t>(workspace) : 0;
    }
    // The rest read as 0, since graphs and performance counters are not emulated here.
    default: return 0;
  }
}

std::uint64_t value_of(Preset::Constant constant, const LaunchContext&, const Placement&, ThreadId) {
  return constant.bits;
}

std::uint64_t value_of(Preset::ArgumentWord word, const LaunchContext& context, const Placement&, ThreadId) {
  const std::vector<std::byte>& argument = context.launch.arguments[word.parameter];
  std::uint32_t value = 0;
  std::memcpy(&value, argument.data() + word.offset, std::min(sizeof(value), argument.size() - word.offset));
  return value;
}

// Past a bank's end, a GPU reads zeros.
std::uint64_t value_of(Preset::BankWord word, const LaunchContext& context, const Placement&, ThreadId) {
  const std::vector<std::byte>& bank = context.launch.constant_banks[word.bank];
  std::uint64_t value = 0;
  if (word.offset < bank.size())
    std::memcpy(&value, &bank[word.offset], std::min(sizeof(value), bank.size() - word.offset));
  return value;
}

// All non-uniform tags derive from the tags of %tid.
void tag_thread_index(Slot slot, std::uint32_t axis, isa::Dim3 block, RegisterFile& registers) {
  if (axis > 2 || block[axis] == 1) return registers.tag_constant(slot, {});
  if (axis < 2) registers.tag_constant(slot, {.per_x = axis == 0 ? 1U : 0U, .per_y = axis == 1 ? 1U : 0U});
}

}  // namespace

std::uint64_t value_in_launch(isa::SpecialRegister special, const LaunchContext& context) {
  return value_of(special, context, {}, {});
}

bool varies_by_thread(Special special) {
  return special == Special::tid || special == Special::laneid || special == Special::warpid ||
         (special >= Special::lanemask_eq && special <= Special::lanemask_gt);
}

bool varies_by_block(const Preset& preset) {
  const auto* special = std::get_if<isa::SpecialRegister>(&preset.value);
  // A constant in a per-warp slot is the initial value of a counter.
  if (special == nullptr) return preset.slot.kind == Slot::Kind::per_warp;
  // A BlockState keeps its rank in the cluster, so the registers that depend only on the rank do not vary.
  const Special which = special->which;
  return which == Special::ctaid || which == Special::clusterid || which == Special::smid || which == Special::warpid;
}

void apply(const Preset& preset, const LaunchContext& context, const Placement& placement, RegisterFile& registers) {
  const auto value_for = [&](ThreadId thread) {
    return std::visit([&](auto source) { return value_of(source, context, placement, thread); }, preset.value);
  };
  if (preset.slot.kind == Slot::Kind::per_warp) {
    LaneSet::first_threads(context.threads_per_block()).for_each_thread([&](ThreadId thread) {
      registers.write(thread, preset.slot, value_for(thread));
    });
    if (const auto* special = std::get_if<isa::SpecialRegister>(&preset.value);
        special != nullptr && special->which == Special::tid) {
      tag_thread_index(preset.slot, special->index, context.launch.block, registers);
    }
    return;
  }
  const std::uint64_t value = value_for({});
  for (std::uint32_t index = 0; index < std::max<std::uint32_t>(preset.slot.words, 1); ++index) {
    const auto word = static_cast<std::uint32_t>(value >> 32 * index);
    fill_row(registers.block_row(preset.slot.row + index), word);
    registers.tag_constant(preset.slot.part(index), {word});
  }
}

}  // namespace ptxemu::emulator
