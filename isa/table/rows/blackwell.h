// The rows for Blackwell's tensor cores, tensor copies and launch control (the manual's 9.7.16, and parts of 9.7.9,
// 9.7.13 and 9.7.14).
#pragma once

#include "isa/table/rows/common.h"

namespace ptxemu::isa::rows {

inline constexpr auto blackwell_shorthands = std::to_array<Shorthand>({
    {"cta_group", "cta_group::1|cta_group::2"},
    {"up_to_32", "x(1|2|4|8|16|32)"},
    {"up_to_128", "$up_to_32|x64|x128"},
    {"packed_formats", ".b8x16.b6x16_p32|b4x16_p64"},
    {"reducing_load", "$warp.x(2|4|8|16|32|64|128).min|max<{.abs}{.NaN}.f32;.$int32>"},
    {"collector_a", "{.collector::a::fill|collector::a::use|collector::a::lastuse|collector::a::discard}"},
    {"collector_b",
     "{.collector::b(0..3)::fill|collector::b(0..3)::use|collector::b(0..3)::lastuse|collector::b(0..3)::discard}"},
    {"shifted_a", "<$collector_a;.ashift{.collector::a::lastuse|collector::a::discard}>"},
    {"wide_kind", "kind::f16|kind::tf32"},
    {"narrow_kind", "kind::f8f6f4|kind::i8"},
    {"scaled_kind",
     ".block_scale<.kind::mxf8f6f4{.scale_vec::1X|block32@8.8};.kind::mxf4{.scale_vec::2X|block32@8.8};"
     ".kind::mxf4nvf4@8.7.scale_vec::2X|scale_vec::4X|block16@8.8|block32@8.8>"},
    {"a_described", "[d]:tmem, a:u64, b:u64, [metadata]:tmem?sp, descriptor:u32"},
    {"a_in_tmem", "[d]:tmem, [a]:tmem, b:u64, [metadata]:tmem?sp, descriptor:u32"},
    {"lanes_off", "{lanes_off}:b32*group?"},
    {"scaled_d", "$lanes_off, add_d:pred, #scale_d:u32(0..15)?"},
    {"block_scales", "[scale_a]:tmem, [scale_b]:tmem, add_d:pred"},

    {"f8f6f4", "$f8|e3m2|e2m3|e2m1"},
    {"small_product", ".kind::f8f6f4<.f32.$f8f6f4.$f8f6f4.f32;.f16.$f8f6f4.$f8f6f4.f16>"},
    {"scaled_bytes", ".kind::mxf8f6f4.block_scale{.scale_vec::1X}.f32.$f8f6f4.$f8f6f4.f32.ue8m0"},
    {"scaled_nibbles",
     ".block_scale.f32.e2m1.e2m1.f32<.kind::mxf4{.scale_vec::2X}.ue8m0;"
     ".kind::mxf4nvf4<.scale_vec::2X|scale_vec::4X@9.1.ue8m0;.scale_vec::4X.ue4m3>>"},
    {"ordered_sparse", ".sp::ordered_metadata$warp.row.col"},
    {"small_fragments", "={d}*mn, {a}:b32*4, {b}:b32*2, {c}*mn"},
    {"small_sparse_fragments", "={d}*mn, {a}:b32*4, {b}:b32*4, {c}*mn, $sparsity(0)"},
    {"fragment_scales", "scale_a:b32, {pick_a}:u16*2, scale_b:b32, {pick_b}:u16*2"},

    {"paired_load",
     "<.shared::cluster@8.6/100f.global{.multicast::cluster};.shared::cta.global>.$complete_tx"
     "{.cta_group::1@8.6/100f|cta_group::2@8.6/100f}$hint"},
    {"wide_im2col", "im2col::w|im2col::w::128@8.6/100f"},
    {"four_rows", "&<map>:s32*5"},
});

// The results of tcgen05.ld arrive late, but unlike wgmma's they are waited for by whatever reads them.
inline constexpr auto blackwell = std::to_array<Form>({
    {"tcgen05.alloc", ".$cta_group$warp{.shared::cta}.b32", "[a], columns:u32(32..512/32)", "8.6/100f", meets},
    {"tcgen05.dealloc", ".$cta_group$warp.b32", "address, columns:u32(32..512/32)", "8.6/100f", meets},
    {"tcgen05.relinquish_alloc_permit", ".$cta_group$warp", "", "8.6/100f", meets},

    {"tcgen05.ld", "$warp.16x64b|32x32b|16x32bx2.$up_to_128{.pack::16b}.b32", "={d}, [a]:tmem, #half:u32?16x32bx2",
     "8.6/100f", meets},
    {"tcgen05.ld", "$warp.16x128b.$up_to_32|x64{.pack::16b}.b32", "={d}*x2, [a]:tmem", "8.6/100f", meets},
    {"tcgen05.ld", "$warp.16x256b.$up_to_32{.pack::16b}.b32", "={d}*x4, [a]:tmem", "8.6/100f", meets},
    {"tcgen05.ld.red", ".32x32b|16x32bx2$reducing_load", "={d}, =reduced, [a]:tmem, #half:u32?16x32bx2", "8.8/101f",
     meets},
    {"tcgen05.st", "$warp.16x64b|32x32b|16x32bx2.$up_to_128{.unpack::16b}.b32", "[a]:tmem, #half:u32?16x32bx2, {b}",
     "8.6/100f", meets},
    {"tcgen05.st", "$warp.16x128b.$up_to_32|x64{.unpack::16b}.b32", "[a]:tmem, {b}*x2", "8.6/100f", meets},
    {"tcgen05.st", "$warp.16x256b.$up_to_32{.unpack::16b}.b32", "[a]:tmem, {b}*x4", "8.6/100f", meets},
    {"tcgen05.wait::ld tcgen05.wait::st", "$warp", "", "8.6/100f", meets},
    {"tcgen05.cp",
     ".$cta_group<.128x256b|4x256b|128x128b;.64x128b.warpx2::02_13|warpx2::01_23;.32x128b.warpx4>{$packed_formats}",
     "[a]:tmem, descriptor:u64", "8.6/100f", fences},
    {"tcgen05.shift", ".$cta_group.down", "[a]:tmem", "8.6/100f", fences},

    {"tcgen05.mma", "{.sp}.$cta_group.$wide_kind$collector_a", "$a_described, $scaled_d", "8.6/100f", fences},
    {"tcgen05.mma", "{.sp}.$cta_group.$wide_kind$shifted_a", "$a_in_tmem, $scaled_d", "8.6/100f", fences},
    {"tcgen05.mma", "{.sp}.$cta_group.$narrow_kind$collector_a", "$a_described, $lanes_off, add_d:pred", "8.6/100f",
     fences},
    {"tcgen05.mma", "{.sp}.$cta_group.$narrow_kind$shifted_a", "$a_in_tmem, $lanes_off, add_d:pred", "8.6/100f",
     fences},
    {"tcgen05.mma", "{.sp}.$cta_group$scaled_kind$collector_a", "$a_described, $block_scales", "8.6/100f", fences},
    {"tcgen05.mma", "{.sp}.$cta_group$scaled_kind$collector_a", "$a_in_tmem, $block_scales", "8.6/100f", fences},
    {"tcgen05.mma", ".ws{.sp}.cta_group::1.$wide_kind|$narrow_kind$collector_b",
     "$a_described, add_d:pred, zero_columns:u64?", "8.6/100f", fences},
    {"tcgen05.mma", ".ws{.sp}.cta_group::1.$wide_kind|$narrow_kind$collector_b",
     "$a_in_tmem, add_d:pred, zero_columns:u64?", "8.6/100f", fences},
    {"tcgen05.fence::before_thread_sync tcgen05.fence::after_thread_sync", "", "", "8.6/100f", fences},
    {"tcgen05.commit", ".$cta_group.mbarrier::arrive::one{.shared::cluster}{.multicast::cluster}.b64",
     "[barrier], $multicast", "8.6/100f", fences},

    // Factors of six and four bits take a byte each, but for those of the .mxf4 kinds.
    {"mma", "$warp.m16n8k32.row.col$small_product", "$small_fragments", "8.7/120f", collective},
    {"mma", "$warp.row.col<.m16n8k32$scaled_bytes;.m16n8k64$scaled_nibbles>", "$small_fragments, $fragment_scales",
     "8.7/120f", collective},
    {"mma", "$ordered_sparse.m16n8k64$small_product", "$small_sparse_fragments", "8.7/120f", collective},
    {"mma", "$ordered_sparse<.m16n8k64$scaled_bytes;.m16n8k128$scaled_nibbles>",
     "$small_sparse_fragments, $fragment_scales", "8.7/120f", collective},
    {"ldmatrix", "$warp.m16n16.x1|x2.trans{.$cta_shared}<.b8;$packed_formats>", "={d}:b32*x2, [a]", "8.6/100f", meets},
    {"ldmatrix", "$warp.m8n16.x1|x2|x4{.$cta_shared}$packed_formats", "={d}:b32, [a]", "8.6/100f", meets},
    {"stmatrix", "$warp.m16n8.x1|x2|x4.trans{.$cta_shared}.b8", "[a], {b}:b32", "8.6/100f", meets},

    {"cp.async.bulk.tensor", ".(1..5)d$tensor_load{.tile}.$cta_group$hint",
     "[to], $tensor, [barrier], $multicast, $policy", "8.6/100f", fences},
    {"cp.async.bulk.tensor", ".(3..5)d$tensor_load.im2col.$cta_group$hint",
     "[to], $tensor, [barrier], {offset}:u16*rank-2, $multicast, $policy", "8.6/100f", fences},
    {"cp.async.bulk.tensor", ".2d.tile::gather4$paired_load", "[to], $four_rows, [barrier], $multicast, $policy",
     "8.6/100", fences},
    {"cp.async.bulk.tensor", ".(3..5)d.$wide_im2col$paired_load",
     "[to], $tensor, [barrier], {halo}:u16*2, $multicast, $policy", "8.6/100", fences},
    {"cp.async.bulk.tensor", ".2d.global.shared::cta.tile::scatter4.bulk_group$hint", "$four_rows, [from], $policy",
     "8.6/100f", fences},
    {"cp.async.bulk.prefetch.tensor", ".2d.L2.global.tile::gather4$hint", "$four_rows, $policy", "8.6/100f", loads},
    {"cp.async.bulk.prefetch.tensor", ".(3..5)d.L2.global.$wide_im2col$hint", "$tensor, {halo}:u16*2, $policy",
     "8.6/100f", loads},

    {"clusterlaunchcontrol.try_cancel", ".async{.shared::cta}.$complete_tx{.multicast::cluster::all@8.6/100f}.b128",
     "[response], [barrier]", "8.6/100", fences},
    {"clusterlaunchcontrol.query_cancel", ".is_canceled.pred.b128", "=p, ^response:2", "8.6/100"},
    {"clusterlaunchcontrol.query_cancel", ".get_first_ctaid.v4.b32.b128", "=_{d}, ^response:2", "8.6/100"},
    {"clusterlaunchcontrol.query_cancel", ".get_first_ctaid::x|get_first_ctaid::y|get_first_ctaid::z.b32.b128",
     "=d, ^response:2", "8.6/100"},
});

}  // namespace ptxemu::isa::rows
