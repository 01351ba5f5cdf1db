// The rows for changing a tensor map in a kernel (the manual's 9.7.9.28 and 9.7.13.16).
#pragma once

#include "isa/table/rows/common.h"

namespace ptxemu::isa::rows {

inline constexpr auto tensor_map_shorthands = std::to_array<Shorthand>({
    {"map", ".tile{.global|shared::cta}.b1024"},
    {"ordinal", "#ordinal:u32(0..4)"},
});

inline constexpr auto tensor_maps = std::to_array<Form>({
    {"tensormap.replace", "$map<.global_address.b64;.rank.b32>", "[map], value", "8.3/90f", fences},
    {"tensormap.replace", "$map<.global_stride.b64;.box_dim|global_dim|element_stride.b32>", "[map], $ordinal, value",
     "8.3/90f", fences},
    {"tensormap.replace", "$map.elemtype.b32", "[map], #value(0..12)", "8.3/90f", fences},
    {"tensormap.replace", "$map.elemtype.b32", "[map], #value(13..15)", "8.7/100f", fences},
    {"tensormap.replace", "$map.interleave_layout.b32", "[map], #value(0..2)", "8.3/90f", fences},
    {"tensormap.replace", "$map.swizzle_mode.b32", "[map], #value(0..3)", "8.3/90f", fences},
    {"tensormap.replace", "$map.swizzle_mode.b32", "[map], #value(4)", "8.8/103a", fences},
    {"tensormap.replace", "$map.fill_mode.b32", "[map], #value(0..1)", "8.3/90f", fences},
    {"tensormap.replace", "$map.swizzle_atomicity.b32", "[map], #value(0..3)", "8.6/100f", fences},
    {"tensormap.cp_fenceproxy", ".global.shared::cta.tensormap::generic.release.$scope$warp",
     "[to], [from], #size:u32(128)", "8.3/90", meets},
});

}  // namespace ptxemu::isa::rows
