// The rows for the tensor cores (the manual's 9.7.14 and 9.7.15).
#pragma once

#include "isa/table/rows/common.h"

namespace ptxemu::isa::rows {

inline constexpr auto matrix_shorthands = std::to_array<Shorthand>({
    {"f8", "e4m3|e5m2"},

    {"layout", "row|col"},
    {"wmma_k16", "m16n16k16|m8n32k16@6.1|m32n8k16@6.1"},
    {"wmma_space", "{.global|$cta_shared}"},
    {"wmma_factor", "<.$wmma_k16.u8@6.3/72|s8@6.3/72|bf16@7.0/80;.m16n16k8.tf32@7.0/80;.m8n8k4.f64@7.0/80>"},
    {"wmma_sub_byte", "<.m8n8k32.u4|s4;.m8n8k128.b1>"},
    {"wmma_sum",
     "<.$wmma_k16.f16|f32|s32@6.3/72;.m8n8k32|m8n8k128.s32@6.3/75;.m16n16k8.f32@7.0/80;.m8n8k4.f64@7.0/80>"},
    {"wmma_f16_factor", "$layout.$wmma_k16$wmma_space.f16"},
    {"wmma_f16_sum", "$layout.$wmma_k16$wmma_space.f16|f32"},
    {"wmma_f16_product", "$layout.$layout.$wmma_k16.f16|f32.f16|f32"},
    {"strided", "[a], stride:u32?"},
    {"wmma_f16_fragments", "={d}*mn, {a}:f16x2*8, {b}:f16x2*8, {c}:2*mn"},
    {"quad_factors", "{a}:f16x2*2, {b}:f16x2*2"},
    {"f16_product", "<.f16.f16.f16.f16;.f32.f16.f16.f32>"},
    {"byte_product", "{.satfinite}.s32.u8|s8.u8|s8.s32"},
    {"nibble_product", "{.satfinite}.s32.u4|s4.u4|s4.s32"},
    {"fragments", "={d}*mn, {a}:2*mk, {b}:3*kn, {c}:4*mn"},
    {"sparse", ".sp|sp::ordered_metadata@8.5.sync.aligned.row.col"},
    {"sparse_fragments", "={d}*mn, {a}:2*mk/2, {b}:3*kn, {c}:4*mn, $sparsity"},
    {"sparsity", "^metadata:b32, #selector:u32"},
    {"group_halves", ".sync{.aligned}.m64n(8..256/8)k16<.f16|f32.f16.f16;.f32.bf16.bf16>"},
    {"group_floats", ".sync{.aligned}<.m64n(8..256/8)k8.f32.tf32.tf32;.m64n(8..256/8)k32.f16|f32.$f8.$f8>"},
    {"group_integers",
     ".sync{.aligned}<.m64n(8|24|16..256/16)k32{.satfinite}.s32$group_bytes;.m64n(8|24|16..256/"
     "16)k256.s32.b1.b1.and.popc>"},
    {"sparse_group_halves", ".sp.sync{.aligned}.m64n(8..256/8)k32<.f16|f32.f16.f16;.f32.bf16.bf16>"},
    {"sparse_group_tf32", ".sp.sync{.aligned}.m64n(8..256/8)k16.f32.tf32.tf32"},
    {"sparse_group_f8", ".sp.sync{.aligned}.m64n(8..256/8)k64.f16|f32.$f8.$f8"},
    {"sparse_group_integers", ".sp.sync{.aligned}.m64n(8|24|16..256/16)k64{.satfinite}.s32$group_bytes"},
    {"group_bytes", "<.u8.u8|s8@8.4;.s8.s8|u8@8.4>"},
    {"transpose", "#transpose_b:s32(0|1)"},
    {"transposes", "#transpose_a:s32(0|1), $transpose"},
    {"from_shared", "+{d}*mn/4, a:u64, b:u64"},
    {"from_registers", "+{d}*mn/4, {a}:b32*4, b:u64"},
    {"group_scales", "scale_d:pred(0|1), #scale_a:s32(1|-1), #scale_b:s32(1|-1)"},
});

inline constexpr auto matrix = std::to_array<Form>({
    // A wmma fragment of f16 factors has eight registers whatever its shape.
    {"wmma.load.a wmma.load.b", "$warp.$wmma_f16_factor", "={d}:f16x2*8, $strided", "6.3/70", loads_together},
    {"wmma.load.a", "$warp.$layout$wmma_space$wmma_factor", "={d}*mk, $strided", "6.3/72", loads_together},
    {"wmma.load.b", "$warp.$layout$wmma_space$wmma_factor", "={d}*kn, $strided", "6.3/72", loads_together},
    {"wmma.load.a", "$warp.row$wmma_space$wmma_sub_byte", "={d}*mk, $strided", "6.3/75", loads_together},
    {"wmma.load.b", "$warp.col$wmma_space$wmma_sub_byte", "={d}*kn, $strided", "6.3/75", loads_together},
    {"wmma.load.c", "$warp.$layout$wmma_space$wmma_sum", "={d}*mn, $strided", "6.3/70", loads_together},
    {"wmma.store.d", "$warp.$layout$wmma_space$wmma_sum", "[a], {d}*mn, stride:u32?", "6.3/70", stores_together},
    {"wmma.mma", "$warp.$wmma_f16_product", "$wmma_f16_fragments", "6.3/70", collective},
    {"wmma.mma", "$warp.$wmma_f16_product.satfinite", "$wmma_f16_fragments", "6.3/70", collective, "6.5"},
    {"wmma.mma", "$warp.$layout.$layout.$wmma_k16.s32<.u8.u8;.s8.s8>.s32{.satfinite}", "$fragments", "6.3/72",
     collective},
    {"wmma.mma", "$warp.$layout.$layout.f32<.$wmma_k16.bf16.bf16;.m16n16k8.tf32.tf32>.f32", "$fragments", "7.0/80",
     collective},
    {"wmma.mma", "$warp.$layout.$layout.m8n8k4{.$rnd}.f64.f64.f64.f64", "$fragments", "7.0/80", collective},
    {"wmma.mma", "$warp.row.col.m8n8k32.s32<.u4.u4;.s4.s4>.s32{.satfinite}", "$fragments", "6.3/75", collective},
    {"wmma.mma", ".xor|and@7.1/80.popc$warp.row.col.m8n8k128.s32.b1.b1.s32", "$fragments", "6.3/75", collective},

    // These forms date from before .aligned was required.
    {"wmma.load.a wmma.load.b", ".sync.$wmma_f16_factor", "={d}:f16x2*8, $strided", "6.0/70", loads_together, "6.3"},
    {"wmma.load.c", ".sync.$wmma_f16_sum", "={d}*mn, $strided", "6.0/70", loads_together, "6.3"},
    {"wmma.store.d", ".sync.$wmma_f16_sum", "[a], {d}*mn, stride:u32?", "6.0/70", stores_together, "6.3"},
    {"wmma.mma", ".sync.$wmma_f16_product{.satfinite}", "$wmma_f16_fragments", "6.0/70", collective, "6.3"},

    // This shape is four products at once, one for each eight lanes.
    {"mma", "$warp.m8n8k4.$layout.$layout.f16.f16.f16.f16", "={d}:f16x2*4, $quad_factors, {c}:f16x2*4", "6.4/70",
     collective},
    {"mma", "$warp.m8n8k4.$layout.$layout.f32.f16.f16.f16", "={d}*8, $quad_factors, {c}:f16x2*4", "6.4/70", collective},
    {"mma", "$warp.m8n8k4.$layout.$layout.f32.f16.f16.f32", "={d}*8, $quad_factors, {c}*8", "6.4/70", collective},
    {"mma", "$warp.m16n8k8|m16n8k16@7.0/80.row.col$f16_product", "$fragments", "6.5/75", collective},
    {"mma", "$warp.m16n8k8|m16n8k16.row.col.f32.bf16.bf16.f32", "$fragments", "7.0/80", collective},
    {"mma", "$warp.m16n8k4|m16n8k8.row.col.f32.tf32.tf32.f32", "$fragments", "7.0/80", collective},
    {"mma", "$warp.m16n8k16@8.7|m16n8k32.row.col<.f32.$f8.$f8.f32;.f16@8.7.$f8.$f8.f16>", "$fragments", "8.4/89",
     collective},
    {"mma", "$warp.m8n8k4|m16n8k(4|8|16)@7.8/90.row.col{.$rnd}.f64.f64.f64.f64", "$fragments", "7.0/80", collective},
    {"mma", "$warp.m8n8k16|m16n8k(16|32)@7.0/80.row.col$byte_product", "$fragments", "6.5/75", collective},
    {"mma", "$warp.m8n8k32|m16n8k(32|64)@7.0/80.row.col$nibble_product", "$fragments", "6.5/75", collective},
    {"mma", "$warp.m8n8k128|m16n8k(128|256)@7.0/80.row.col.s32.b1.b1.s32.xor|and@7.1/80.popc", "$fragments", "7.0/75",
     collective},

    {"mma", "$sparse<.m16n8k16$f16_product;.m16n8k16.f32.bf16.bf16.f32;.m16n8k8.f32.tf32.tf32.f32>",
     "$sparse_fragments(0..3)", "7.1/80", collective},
    {"mma", "$sparse<.m16n8k32$f16_product;.m16n8k32.f32.bf16.bf16.f32;.m16n8k16.f32.tf32.tf32.f32>",
     "$sparse_fragments(0|1)", "7.1/80", collective},
    {"mma", "$sparse<.m16n8k32$byte_product;.m16n8k64$nibble_product>", "$sparse_fragments(0|1)", "7.1/80", collective},
    {"mma", "$sparse<.m16n8k64$byte_product;.m16n8k128$nibble_product>", "$sparse_fragments(0)", "7.1/80", collective},
    {"mma", "$sparse.m16n8k64.f32.$f8.$f8.f32", "$sparse_fragments(0)", "8.4/89", collective},

    {"ldmatrix", "$warp.m8n8.x1|x2|x4{.trans}{.$cta_shared}.b16", "={d}:b32, [a]", "6.5/75", meets},
    {"stmatrix", "$warp.m8n8.x1|x2|x4{.trans}{.$cta_shared}.b16", "[a], {b}:b32", "7.8/90", meets},
    {"movmatrix", "$warp.m8n8.trans.b16", "=d:b32, a:b32", "7.8/75", collective},

    {"wgmma.mma_async", "$group_halves", "$from_shared, $group_scales, $transposes", "8.0/90a", meets},
    {"wgmma.mma_async", "$group_halves", "$from_registers, $group_scales, $transpose", "8.0/90a", meets},
    {"wgmma.mma_async", "$group_floats", "$from_shared, $group_scales", "8.0/90a", meets},
    {"wgmma.mma_async", "$group_floats", "$from_registers, $group_scales", "8.0/90a", meets},
    {"wgmma.mma_async", "$group_integers", "$from_shared, scale_d:pred(0|1)", "8.0/90a", meets},
    {"wgmma.mma_async", "$group_integers", "$from_registers, scale_d:pred(0|1)", "8.0/90a", meets},
    {"wgmma.mma_async", "$sparse_group_halves", "$from_shared, $sparsity(0|1), $group_scales, $transposes", "8.2/90a",
     meets},
    {"wgmma.mma_async", "$sparse_group_halves", "$from_registers, $sparsity(0|1), $group_scales, $transpose", "8.2/90a",
     meets},
    {"wgmma.mma_async", "$sparse_group_tf32", "$from_shared, $sparsity(0|1), $group_scales", "8.2/90a", meets},
    {"wgmma.mma_async", "$sparse_group_tf32", "$from_registers, $sparsity(0|1), $group_scales", "8.2/90a", meets},
    {"wgmma.mma_async", "$sparse_group_f8", "$from_shared, $sparsity(0), $group_scales", "8.2/90a", meets},
    {"wgmma.mma_async", "$sparse_group_f8", "$from_registers, $sparsity(0), $group_scales", "8.2/90a", meets},
    {"wgmma.mma_async", "$sparse_group_integers", "$from_shared, $sparsity(0), scale_d:pred(0|1)", "8.2/90a", meets},
    {"wgmma.mma_async", "$sparse_group_integers", "$from_registers, $sparsity(0), scale_d:pred(0|1)", "8.2/90a", meets},
    {"wgmma.fence wgmma.commit_group", ".sync{.aligned}", "", "8.0/90a", meets},
    {"wgmma.wait_group", ".sync{.aligned}", "#pending:u32", "8.0/90a", meets},
});

}  // namespace ptxemu::isa::rows
