// The rows for addresses that stand for memory on several GPUs (the manual's 9.7.9.14, 9.7.9.26 and 9.7.9.27).
#pragma once

#include "isa/table/rows/common.h"

namespace ptxemu::isa::rows {

inline constexpr auto multimem_shorthands = std::to_array<Shorthand>({
    {"multi_load", "<{.weak};.relaxed|acquire.$scope>{.global}"},
    {"multi_store", "<{.weak};.relaxed|release.$scope>{.global}"},
    {"multi_integers", "<.$bool.b32|b64;.add.$int32|u64;.min|max.$int32|u64|s64>"},
    // Each of these has from 32 to 128 bits in all.
    {"multi_floats", "<{.v2|v4}.f32;.f64>"},
    {"multi_halves", "<.v2|v4|v8.f16|bf16;{.v2|v4}.f16x2|bf16x2>"},
    {"multi_bytes", "<.v4|v8.e5m2|e4m3;.v2|v4|v8.e5m2x2|e4m3x2;{.v2|v4}.e5m2x4|e4m3x4>"},
});

inline constexpr auto multimem = std::to_array<Form>({
    {"multimem.ld_reduce", "$multi_load<$multi_integers;.add$multi_floats;<.add{.acc::f32@8.2};.min|max>$multi_halves>",
     "={d}, [a]", "8.1/90", fences},
    {"multimem.ld_reduce", "$multi_load<.add{.acc::f16};.min|max>$multi_bytes", "={d}, [a]", "8.6/100f", fences},
    {"multimem.st", "$multi_store<.b32|b64|$int32|u64|s64;$multi_floats;$multi_halves>", "[a], {b}", "8.1/90", fences},
    {"multimem.st", "$multi_store$multi_bytes", "[a], {b}", "8.6/100f", fences},
    {"multimem.red", "{.relaxed|release.$scope}{.global}<$multi_integers;.add<$multi_floats;$multi_halves>>",
     "[a], {b}", "8.1/90", fences},
    {"multimem.cp.async.bulk", ".global.shared::cta.bulk_group{.cp_mask@9.1/100}", "$bulk, bytes:b16?cp_mask", "9.1/90",
     fences},
    {"multimem.cp.reduce.async.bulk", ".global.shared::cta.bulk_group$bulk_reduction", "$bulk", "9.1/90", fences},
});

}  // namespace ptxemu::isa::rows
