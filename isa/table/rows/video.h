// The rows for the video instructions (the manual's 9.7.18).
#pragma once

#include "isa/table/rows/common.h"

namespace ptxemu::isa::rows {

inline constexpr auto video_shorthands = std::to_array<Shorthand>({
    {"video_types", ".$int32.$int32.$int32"},
    {"parts", "a:2.part, b:3.part"},
});

inline constexpr auto video = std::to_array<Form>({
    {"vadd vsub vabsdiff vmin vmax", "$video_types{.sat}{.add|min|max}", "=d, $parts, c?add|min|max", "2.0/20"},
    {"vadd vsub vabsdiff vmin vmax", "$video_types{.sat}", "=d.part, $parts, c", "2.0/20"},
    {"vshl vshr", ".$int32.$int32.u32{.sat}.clamp|wrap{.add|min|max}", "=d, $parts, c?add|min|max", "2.0/20"},
    {"vshl vshr", ".$int32.$int32.u32{.sat}.clamp|wrap", "=d.part, $parts, c", "2.0/20"},
    {"vmad", "$video_types{.sat}{.shr7|shr15}", "=d, -a:2.part, -b:3.part, -c", "2.0/20"},
    {"vmad", "$video_types.po{.sat}{.shr7|shr15}", "=d, $parts, c", "2.0/20"},
    {"vset", ".$int32.$int32.$order{.add|min|max}", "=d:u32, a.part, b:2.part, c:u32?add|min|max", "2.0/20"},
    {"vset", ".$int32.$int32.$order", "=d:u32.part, a.part, b:2.part, c:u32", "2.0/20"},
    {"vadd2 vsub2 vavrg2 vabsdiff2 vmin2 vmax2", "$video_types{.sat|add}", "=d.half_mask, ^a:2.halves, ^b:3.halves, ^c",
     "3.0/30"},
    {"vset2", ".$int32.$int32.$order{.add}", "=d:u32.half_mask, ^a.halves, ^b:2.halves, ^c:u32", "3.0/30"},
    {"vadd4 vsub4 vavrg4 vabsdiff4 vmin4 vmax4", "$video_types{.sat|add}", "=d.byte_mask, ^a:2.bytes, ^b:3.bytes, ^c",
     "3.0/30"},
    {"vset4", ".$int32.$int32.$order{.add}", "=d:u32.byte_mask, ^a.bytes, ^b:2.bytes, ^c:u32", "3.0/30"},
});

}  // namespace ptxemu::isa::rows
