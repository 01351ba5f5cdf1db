// What several rows share: pieces of syntax, which a row names with "$", and sets of effects.
#pragma once

#include <array>
#include <string_view>

#include "isa/table/form.h"

namespace ptxemu::isa::rows {

struct Shorthand {
  std::string_view name;
  std::string_view text;
};

inline constexpr auto shorthands = std::to_array<Shorthand>({
    {"bits", "b16|b32|b64"},
    {"unsigned", "u16|u32|u64"},
    {"signed", "s16|s32|s64"},
    {"int", "$unsigned|$signed"},
    {"any_int", "u8|s8|$int"},
    {"int32", "u32|s32"},
    {"carry_int", "u32|s32|u64@4.3/20|s64@4.3/20"},
    {"scalar", "$bits|$int|f32|f64"},
    {"narrow", "b8|u8|s8|b16|u16|s16"},
    {"word", "b32|u32|s32|f32"},
    {"long", "b64|u64|s64|f64"},
    {"f16", "f16|f16x2"},
    {"bf16", "bf16|bf16x2"},
    {"f8", "e4m3|e5m2"},

    {"rnd", "rn|rz|rm|rp"},
    {"rnd_sm20", "rn|rz|rm@2.0/20|rp@2.0/20"},
    {"irnd", "rni|rzi|rmi|rpi"},
    {"ftz", "{.ftz@1.4}"},
    {"order", "eq|ne|lt|le|gt|ge"},
    {"unsigned_order", "$order|lo|ls|hi|hs"},
    {"float_order", "$order|equ|neu|ltu|leu|gtu|geu|num|nan"},
    {"bool", "and|or|xor"},
    {"combine", "c:pred?and|or|xor"},
    {"set_result", "u32|s32|f32|f16@4.2/53|bf16@7.8/90"},
    {"scaled", "{.scaled::n2::ue8m0}"},
    {"scale", "scale:b16?scaled::n2::ue8m0"},

    {"cta_shared", "shared|shared::cta@7.8"},
    {"shared", "$cta_shared|shared::cluster@7.8/90"},
    {"load_space", "global|local|const|$shared|param|param::entry@8.3|param::func@8.3"},
    {"store_space", "global|local|$shared|param|param::func@8.3"},
    {"window", "global|local|$shared|const@3.1|param@7.7/70|param::entry@8.3/70"},
    {"scope", "cta|gpu|sys|cluster@7.8/90"},
    {"weak", "{.weak@6.0/70}"},
    {"data", "<{.v2|v4}.$narrow|$word;{.v2}.$long;.b128@8.3/70>"},
    {"wide_data", "<.v8.$word;.v4.$long>"},
    {"load_cache", "ca@2.0/20|cg@2.0/20|cs@2.0/20|lu@2.0/20|cv@2.0/20"},
    {"store_cache", "wb@2.0/20|cg@2.0/20|cs@2.0/20|wt@2.0/20"},
    {"l1_eviction",
     "L1::evict_normal@7.4/70|L1::evict_unchanged@7.4/70|L1::evict_first@7.4/70|L1::evict_last@7.4/70|"
     "L1::no_allocate@7.4/70"},
    {"l2_eviction", "L2::evict_normal|L2::evict_first|L2::evict_last"},
    {"eviction", "{.$l1_eviction}{.$l2_eviction}"},
    {"priorities", ".$l2_eviction|L2::evict_unchanged{.L2::evict_first|L2::evict_unchanged}"},
    {"prefetch", "{.L2::64B@7.4/75|L2::128B@7.4/75|L2::256B@7.4/80}"},
    {"hint", "{.L2::cache_hint@7.4/80}"},
    {"policy", "policy:b64?L2::cache_hint"},
    {"loaded", "=~_{d}, [a], $policy"},
    {"stored", "[a], ~{b}, $policy"},

    {"async_copy", ".$cta_shared.global$hint$prefetch"},
    {"complete_tx", "mbarrier::complete_tx::bytes"},
    {"bulk_size", "size:u32(0..1048560/16)"},
    {"bulk", "[to], [from], $bulk_size"},
    {"remote_reduction", "<.$bool.b32;.inc|dec.u32;.add.$int32|u64;.min|max.$int32>"},

    {"atom_order", "{.relaxed@6.0/70|acquire@6.0/70|release@6.0/70|acq_rel@6.0/70}$atomic_scope"},
    {"red_order", "{.relaxed@6.0/70|release@6.0/70}$atomic_scope"},
    {"atomic_scope", "{.cta@5.0/60|gpu@5.0/60|sys@5.0/60|cluster@7.8/90}"},
    {"atomic_space", "<{.global}$hint;.shared@1.2/12|shared::cta@7.8|shared::cluster@7.8/90>"},
    {"reduction",
     "<.$bool.b32|b64@3.1/32;.inc|dec.u32;.min|max.$int32|u64@3.1/32|s64@3.1/32;"
     ".add.$int32|u64@1.2/12|f32@2.0/20|f64@5.0/60;.add.noftz.f16x2@6.2/60|f16@6.3/70|bf16@7.8/90|bf16x2@7.8/90>"},
    {"vector_reduction", "<.add.v2|v4.f32;.add|min|max.noftz.v2|v4|v8.f16|bf16;.add|min|max.noftz.v2|v4.f16x2|bf16x2>"},
    {"sync_restrict", "<.acquire.sync_restrict::shared::cluster;.release.sync_restrict::shared::cta>.cluster"},
    {"barrier", "barrier:u32(0..15)"},
    {"threads", "threads:u32(0..1024/32)"},
    {"arrival", "{.release@8.0|relaxed@8.0/90.cta|cluster@8.0/90}"},
    {"awaiting", "{.acquire@8.0|relaxed@8.0/90.cta|cluster@8.0/90}{.$cta_shared}.b64"},

    {"texels", "<.v4.u32|s32|f32|f16@4.2/53;.v2.f16x2@4.2/53>"},
    {"plain_geometry", "1d|2d|3d|a1d@2.3|a2d@2.3"},
    {"fetch", "=_{d}[|p], <texture>:2*point"},
    {"offset", "{offset}:s32*axes?"},
    {"gradients", "{dx}:f32*axes, {dy}:f32*axes"},
    {"image_query", "width|height|depth|channel_data_type@2.1|channel_order@2.1|array_size@4.1"},
    {"surface", "1d|2d|3d@3.0/20|a1d@3.0/20|a2d@3.0/20"},
    {"surface_data", "<{.v2|v4}.b8|b16|b32;{.v2}.b64>"},
    {"out_of_range", "trap|clamp@2.0/20|zero@2.0/20"},

    {"warp", ".sync.aligned"},
    {"wmma", ".sync{.aligned@6.3}"},
    {"layout", "row|col"},
    {"wmma_k16", "m16n16k16|m8n32k16@6.1|m32n8k16@6.1"},
    {"wmma_space", "{.global|$cta_shared}"},
    {"wmma_factor", "<.$wmma_k16.u8@6.3/72|s8@6.3/72|bf16@7.0/80;.m16n16k8.tf32@7.0/80;.m8n8k4.f64@7.0/80>"},
    {"wmma_sub_byte", "<.m8n8k32.u4|s4;.m8n8k128.b1>"},
    {"wmma_sum",
     "<.$wmma_k16.f16|f32|s32@6.3/72;.m8n8k32|m8n8k128.s32@6.3/75;.m16n16k8.f32@7.0/80;.m8n8k4.f64@7.0/80>"},
    {"strided", "[a], stride:u32?"},
    {"wmma_f16_fragments", "={d}*mn, {a}:f16x2*8, {b}:f16x2*8, {c}:2*mn"},
    {"quad_factors", "{a}:f16x2*2, {b}:f16x2*2"},
    {"f16_product", "<.f16.f16.f16.f16;.f32.f16.f16.f32>"},
    {"byte_product", "{.satfinite}.s32.u8|s8.u8|s8.s32"},
    {"nibble_product", "{.satfinite}.s32.u4|s4.u4|s4.s32"},
    {"fragments", "={d}*mn, {a}:2*mk, {b}:3*kn, {c}:4*mn"},
    {"sparse", ".sp|sp::ordered_metadata@8.5.sync.aligned.row.col"},
    {"sparse_fragments", "={d}*mn, {a}:2*mk/2, {b}:3*kn, {c}:4*mn, metadata:b32, #selector:u32"},
    {"group_halves", "$warp.m64n(8..256/8)k16<.f16|f32.f16.f16;.f32.bf16.bf16>"},
    {"group_floats", "$warp<.m64n(8..256/8)k8.f32.tf32.tf32;.m64n(8..256/8)k32.f16|f32.$f8.$f8>"},
    {"group_integers",
     "$warp<.m64n(8|24|16..256/16)k32{.satfinite}.s32.u8|s8.u8|s8;.m64n(8|24|16..256/16)k256.s32.b1.b1.and.popc>"},
    {"from_shared", "+{d}*mn/4, a:b64, b:b64"},
    {"from_registers", "+{d}*mn/4, {a}:b32*4, b:b64"},
    {"group_scales", "scale_d:pred, #scale_a:s32(1|-1), #scale_b:s32(1|-1)"},

    {"video_types", ".$int32.$int32.$int32"},
    {"parts", "a:2.part, b:3.part"},
});

inline constexpr Effects pure{};
inline constexpr Effects loads{.reads_memory = true};
inline constexpr Effects stores{.writes_memory = true};
inline constexpr Effects uses_carry{.reads_carry = true};
inline constexpr Effects pinned{.ordered = true};
inline constexpr Effects collective{.convergent = true};
inline constexpr Effects loads_together{.reads_memory = true, .convergent = true};
inline constexpr Effects stores_together{.writes_memory = true, .convergent = true};
// Atomics, fences and asynchronous operations: no access may pass them.
inline constexpr Effects fences{.reads_memory = true, .writes_memory = true, .ordered = true};
inline constexpr Effects meets{.reads_memory = true, .writes_memory = true, .convergent = true, .ordered = true};
inline constexpr Effects calls{
    .reads_memory = true, .writes_memory = true, .writes_carry = true, .convergent = true, .ordered = true};

}  // namespace ptxemu::isa::rows
