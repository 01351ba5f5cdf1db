// The rows for textures and surfaces (the manual's 9.7.10 and 9.7.11).
#pragma once

#include "isa/table/rows/common.h"

namespace ptxemu::isa::rows {

inline constexpr auto images_shorthands = std::to_array<Shorthand>({
    {"texels", "<.v4.u32|s32|f32|f16@4.2/53;.v2.f16x2@4.2/53>"},
    {"flat", "1d|2d|a1d@2.3|a2d@2.3"},
    {"fetch", "=_{d}[|p], <texture>:2*point"},
    {"offset", "{offset}:s32*axes@4.3/30?"},
    {"depth", "depth:f32@4.3/30"},
    {"gradients", "{dx}:f32*axes, {dy}:f32*axes"},
    {"image_query", "width|height|depth|channel_data_type@2.1|channel_order@2.1|array_size@4.1"},
    {"surface", "1d|2d|3d@3.0/20|a1d@3.0/20|a2d@3.0/20"},
    {"surface_data", "<{.v2|v4}.b8|b16|b32;{.v2}.b64>"},
    {"out_of_range", "trap|clamp@2.0/20|zero@2.0/20"},
});

inline constexpr auto images = std::to_array<Form>({
    {"tex", "{.base@3.1/20}.$flat|3d$texels.s32|f32", "$fetch, $offset", "1.0", loads},
    {"tex", "{.base}.$flat$texels.f32", "$fetch, $offset, $depth", "4.3/30", loads},
    {"tex", "{.base@3.1}.cube|acube$texels.f32", "$fetch, $depth?", "3.0/20", loads},
    {"tex", "{.base}.2dms|a2dms$texels.s32", "$fetch, $offset", "3.2/30", loads},
    {"tex.level", ".$flat|3d$texels.s32|f32", "$fetch, level:2, $offset", "3.1/20", loads},
    {"tex.level", ".$flat$texels.f32", "$fetch, level:2, $offset, $depth", "4.3/30", loads},
    {"tex.level", ".cube|acube$texels.f32", "$fetch, level:2, $depth?", "3.1/20", loads},
    {"tex.grad", ".$flat|3d$texels.s32|f32", "$fetch, $gradients, $offset", "3.1/20", loads},
    {"tex.grad", ".$flat$texels.f32", "$fetch, $gradients, $offset, $depth", "4.3/30", loads},
    {"tex.grad", ".cube|acube$texels.f32", "$fetch, $gradients, $depth?", "4.3/20", loads},
    {"tld4", ".r|g|b|a.2d|a2d@4.3/30.v4.$int32|f32.f32", "$fetch, $offset, $depth?", "2.2/20", loads},
    {"tld4", ".r|g|b|a.cube|acube.v4.$int32|f32.f32", "$fetch, $depth?", "4.3/30", loads},
    {"txq",
     ".$image_query|normalized_coords|num_mipmap_levels@4.1/20|num_samples@4.1/30|force_unnormalized_coords@2.2|"
     "filter_mode|addr_mode_(0..2).b32",
     "=d, <texture>", "1.5", loads},
    {"txq.level", ".width|height|depth.b32", "=d, <texture>, level:s32", "4.3/30", loads},
    {"istypep", ".texref|samplerref|surfref", "=p:pred, &a:u64", "4.0/30"},
    {"suld.b", ".$surface{.ca@2.0/20|cg@2.0/20|cs@2.0/20|cv@2.0/20}$surface_data.$out_of_range",
     "=~{d}, <surface>:s32*point", "1.5", loads},
    {"sust.b", ".$surface{.$store_cache}$surface_data.$out_of_range", "<surface>:s32*point, ~{c}", "1.5", stores},
    {"sust.p", ".1d|2d|3d@3.0{.v2|v4}.b32.$out_of_range", "<surface>:s32*point, {c}", "2.0/20", stores},
    {"sured.b", ".1d|2d|3d@3.0<.add.$int32|u64;.min|max.$int32|u64@8.1/50|s64@8.1/50;.and|or.b32>.$out_of_range",
     "<surface>:s32*point, c", "2.0/20", fences},
    {"sured.p", ".1d|2d|3d@3.0<.add|and|or.b32;.min|max.b32|b64@8.1/50>.$out_of_range", "<surface>:s32*point, c",
     "2.0/20", fences},
    {"suq", ".$image_query|memory_layout@4.2.b32", "=d, <surface>", "1.5", loads},
});

}  // namespace ptxemu::isa::rows
