// The predefined, read-only registers: %tid, %clock and the rest.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "isa/types.h"

namespace ptxemu::isa {

// clang-format off
enum class Special : std::uint8_t {
  tid, ntid, laneid, warpid, nwarpid, ctaid, nctaid, smid, nsmid, gridid,
  is_explicit_cluster, clusterid, nclusterid, cluster_ctaid, cluster_nctaid, cluster_ctarank, cluster_nctarank,
  lanemask_eq, lanemask_le, lanemask_lt, lanemask_ge, lanemask_gt,
  clock, clock_hi, clock64, globaltimer, globaltimer_lo, globaltimer_hi,
  pm, pm_64, envreg,
  reserved_smem_offset_begin, reserved_smem_offset_end, reserved_smem_offset_cap, reserved_smem_offset,
  total_smem_size, aggr_smem_size, dynamic_smem_size, current_graph_exec,
};
// clang-format on

struct SpecialRegister {
  Special which = Special::tid;
  // The axis of a vector (x is 0, w is 3), or the number in a family such as %envreg7.
  std::uint8_t index = 0;

  bool operator==(const SpecialRegister&) const = default;
};

// Names are whole: "%tid.x", "%envreg7".
const std::map<std::string, SpecialRegister, std::less<>>& special_registers();
std::optional<SpecialRegister> special_register_named(std::string_view name);
std::string name_of(SpecialRegister special);
Type type_of(Special special);
// Whether a thread reads the same value each time, on a real GPU too.
bool is_invariant(Special special);

}  // namespace ptxemu::isa
