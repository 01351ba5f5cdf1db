// The rows for moves, loads, stores and copies (the manual's 9.7.9).
#pragma once

#include "isa/table/rows/common.h"

namespace ptxemu::isa::rows {

inline constexpr auto data_movement_shorthands = std::to_array<Shorthand>({
    {"narrow", "b8|u8|s8|b16|u16|s16"},
    {"word", "b32|u32|s32|f32"},
    {"long", "b64|u64|s64|f64"},
    {"load_space", "global|local|const|$shared|param|param::entry@8.3|param::func@8.3"},
    {"store_space", "global|local|$shared|param|param::func@8.3"},
    {"window", "global|local|$shared|const@3.1|param@7.7/70|param::entry@8.3/70"},
    {"weak", "{.weak@6.0/70}"},
    // Vectors and types of up to 128 bits in all, and of 256.
    {"data", "<{.v2|v4|v8}.$narrow;{.v2|v4}.$word;{.v2}.$long;.b128@8.3/70>"},
    {"wide_data", "{.$l2_eviction}<.v8.$word;.v4.$long>"},
    {"load_cache", "ca@2.0/20|cg@2.0/20|cs@2.0/20|lu@2.0/20|cv@2.0/20"},
    {"l1_eviction",
     "L1::evict_normal@7.4/70|L1::evict_unchanged@7.4/70|L1::evict_first@7.4/70|L1::evict_last@7.4/70|"
     "L1::no_allocate@7.4/70"},
    {"l2_eviction", "L2::evict_normal|L2::evict_first|L2::evict_last"},

    {"priorities", ".$l2_eviction|L2::evict_unchanged{.L2::evict_first|L2::evict_unchanged}"},
    {"prefetch", "{.L2::64B@7.4/75|L2::128B@7.4/75|L2::256B@7.4/80}"},
    {"loaded", "=~_{d}, [a], $policy"},
    {"stored", "[a], ~{b}, $policy"},
    {"async_copy", ".shared|shared::cta.global$hint$prefetch"},
    {"tensor", "&<map>:s32*rank"},
    {"tensor_load", "<.shared::cluster.global.$complete_tx{.multicast::cluster};.shared::cta@8.6.global.$complete_tx>"},
    {"tensor_store", "<.(1..5)d.global.shared::cta{.tile};.(3..5)d.global.shared::cta.im2col_no_offs>"},
    {"multicast", "blocks:u16?multicast::cluster"},
    {"complete_tx", "mbarrier::complete_tx::bytes"},
    {"bulk_size", "size:u32(0..1048560/16)"},
    {"bulk", "[to], [from], $bulk_size"},
    {"bulk_reduction",
     "<.$bool.b32|b64;.inc|dec.u32;.add.$int32|u64|f32|f64;.add.noftz.f16|bf16;"
     ".min|max.$int32|u64|s64|f16|bf16>"},
    {"remote_reduction", "<.$bool.b32;.inc|dec.u32;.add.$int32|u64;.min|max.$int32>"},
});

inline constexpr auto data_movement = std::to_array<Form>({
    {"mov", ".pred|$int|f32|f64", "=d, %&a"},
    {"mov", ".$bits|b128@8.3/70", "={d}, %&{a}"},
    {"mov", ".v2.$scalar", "=_{d}, %{a}"},
    {"mov", ".v4.b16|u16|s16|$word", "=_{d}, %{a}"},
    {"mov", ".$bits|b128@8.3/70", "=d, {a}:half*2"},
    {"mov", ".$bits|b128@8.3/70", "=_{d}:half*2, a"},
    {"mov", ".b32|b64|b128@8.3/70", "=d, {a}:quarter*4"},
    {"mov", ".b32|b64|b128@8.3/70", "=_{d}:quarter*4, a"},
    {"shfl", ".sync.up|down|bfly|idx.b32", "=d[|p], a, b, c, mask:u32", "6.0/30", collective},
    {"shfl", ".up|down|bfly|idx.b32", "=d[|p], a, b, c", "3.0/30", collective, "6.4/70"},
    {"prmt", ".b32{.f4e|b4e|rc8|ecl|ecr|rc16}", "=d, a, b, c", "2.0/20"},

    {"ld", "$weak{.$load_space}{.$load_cache}$data", "$loaded", "1.0", loads},
    {"ld", "$weak{.global}{.$load_cache|$l1_eviction}$hint$prefetch$data", "$loaded", "2.0/20", loads},
    {"ld", ".volatile{.$shared|local@9.1}$data", "$loaded", "1.1", loads},
    {"ld", ".volatile{.global}$prefetch$data", "$loaded", "1.1", loads},
    {"ld", ".relaxed|acquire.$scope.$shared$data", "$loaded", "6.0/70", loads},
    {"ld", ".relaxed|acquire.$scope{.global}{.$l1_eviction}$hint$prefetch$data", "$loaded", "6.0/70", loads},
    {"ld", ".mmio.relaxed.sys{.global}.$narrow|$word|$long|b128@8.4", "$loaded", "8.2/70", loads},
    {"ld", ".global.nc{.ca|cg|cs|$l1_eviction}$hint$prefetch$data", "$loaded", "3.1/32", loads},

    {"ld", "{.weak}{.global}{.$load_cache|$l1_eviction}$hint$prefetch$wide_data", "$loaded", "8.8/100", loads},
    {"ld", ".volatile{.global}$prefetch$wide_data", "$loaded", "8.8/100", loads},
    {"ld", ".relaxed|acquire.$scope{.global}{.$l1_eviction}$hint$prefetch$wide_data", "$loaded", "8.8/100", loads},

    {"ld", ".global.nc{.ca|cg|cs|$l1_eviction}$hint$prefetch$wide_data", "$loaded", "8.8/100", loads},
    {"ld", ".const[0]|const[(1..10)]@1.5$data", "$loaded", "1.0", loads, "2.2"},
    {"ldu", "{.global}<{.v2|v4}.$narrow|$word;{.v2}.$long;.b128@8.3/70>", "$loaded", "2.0", loads},

    {"st", "$weak{.$store_space}{.$store_cache}$data", "$stored", "1.0", stores},
    {"st", "$weak{.global}{.$store_cache|$l1_eviction}$hint$data", "$stored", "2.0/20", stores},
    {"st", ".volatile{.global|$shared|local@9.1}$data", "$stored", "1.1", stores},
    {"st", ".relaxed|release.$scope.$shared$data", "$stored", "6.0/70", stores},
    {"st", ".relaxed|release.$scope{.global}{.$l1_eviction}$hint$data", "$stored", "6.0/70", stores},
    {"st", ".mmio.relaxed.sys{.global}.$narrow|$word|$long|b128@8.4", "$stored", "8.2/70", stores},

    {"st", "{.weak}{.global}{.$store_cache|$l1_eviction}$hint$wide_data", "$stored", "8.8/100", stores},
    {"st", ".volatile{.global}$wide_data", "$stored", "8.8/100", stores},
    {"st", ".relaxed|release.$scope{.global}{.$l1_eviction}$hint$wide_data", "$stored", "8.8/100", stores},
    {"st.bulk", "{.weak}{.shared::cta}", "[a], size:u64(8..16777216/8), #value:u64(0)", "8.6/100", stores},
    {"st.bulk", "{.weak}{.shared::cta}", "[a], ^size:u32, #value:u64(0)", "8.6/100", stores},

    {"prefetch", "{.global|local}.L1|L2", "[a]", "2.0/20", loads},
    {"prefetch", "{.global}.L2::evict_last|L2::evict_normal", "[a]", "7.4/80", loads},
    {"prefetch", "{.const|param}.tensormap", "[a]", "8.0/90", loads},
    {"prefetchu", ".L1", "[a]", "2.0/20", loads},
    {"applypriority", "{.global}.L2::evict_normal", "[a], #size(128)", "7.4/80", loads},
    {"discard", "{.global}.L2", "[a], #size(128)", "7.4/80", stores},
    {"createpolicy.range", "{.global}$priorities.b64", "=policy, [a], primary:u32, total:u32", "7.4/80"},
    {"createpolicy.fractional", "$priorities.b64", "=policy, fraction:f32?", "7.4/80"},
    {"createpolicy.cvt", ".L2.b64", "=policy, property", "7.4/80"},

    {"isspacep", ".$window", "=p:pred, a:u64", "2.0/20"},
    {"isspacep", ".$window", "=p:pred, ^a:u32", "2.0/20"},
    {"cvta", ".$window.u32|u64", "=p, &a", "2.0/20"},
    {"cvta.to", ".$window.u32|u64", "=p, a", "2.0/20"},
    {"mapa", ".shared::cluster.u32|u64", "=d, &a, rank:u32", "7.8/90"},
    {"mapa", ".u32|u64", "=d, a, rank:u32", "7.8/90"},
    {"getctarank", ".shared::cluster.u32|u64", "=d:u32, &a", "7.8/90"},
    {"getctarank", ".u32|u64", "=d:u32, a", "7.8/90"},
});

inline constexpr auto asynchronous = std::to_array<Form>({
    {"cp.async", ".ca$async_copy", "[to], [from], #size(4|8|16), read:u32(0..16)?, $policy", "7.0/80", fences},
    {"cp.async", ".cg$async_copy", "[to], [from], #size(16), read:u32(0..16)?, $policy", "7.0/80", fences},
    {"cp.async", ".ca$async_copy", "[to], [from], #size(4|8|16), ^ignore:pred, $policy", "7.5/80", fences},
    {"cp.async", ".cg$async_copy", "[to], [from], #size(16), ^ignore:pred, $policy", "7.5/80", fences},
    {"cp.async.commit_group cp.async.wait_all", "", "", "7.0/80", fences},
    {"cp.async.wait_group", "", "#pending:u32", "7.0/80", fences},
    {"cp.async.mbarrier.arrive", "{.noinc}{.$cta_shared}.b64", "[barrier]", "7.0/80", fences},

    {"cp.async.bulk", ".shared::cta.global.$complete_tx$hint", "$bulk, [barrier], $policy", "8.6/90", fences},
    {"cp.async.bulk", ".shared::cluster.global.$complete_tx{.multicast::cluster}$hint",
     "$bulk, [barrier], $multicast, $policy", "8.0/90", fences},
    {"cp.async.bulk", ".shared::cluster.shared::cta.$complete_tx", "$bulk, [barrier]", "8.0/90", fences},
    {"cp.async.bulk", ".global.shared::cta.bulk_group$hint{.cp_mask@8.6/100}", "$bulk, $policy, bytes:b16?cp_mask",
     "8.0/90", fences},
    {"cp.async.bulk.prefetch", ".L2.global$hint", "[from], $bulk_size, $policy", "8.0/90", loads},
    {"cp.async.bulk.commit_group", "", "", "8.0/90", fences},
    {"cp.async.bulk.wait_group", "{.read}", "#pending:u32", "8.0/90", fences},
    {"cp.reduce.async.bulk", ".shared::cluster.shared::cta.$complete_tx$remote_reduction", "$bulk, [barrier]", "8.0/90",
     fences},
    {"cp.reduce.async.bulk", ".global.shared::cta.bulk_group$hint$bulk_reduction", "$bulk, $policy", "8.0/90", fences},

    {"cp.async.bulk.tensor", ".(1..5)d$tensor_load{.tile}$hint", "[to], $tensor, [barrier], $multicast, $policy",
     "8.0/90", fences},
    {"cp.async.bulk.tensor", ".(3..5)d$tensor_load.im2col$hint",
     "[to], $tensor, [barrier], {offset}:u16*rank-2, $multicast, $policy", "8.0/90", fences},
    {"cp.async.bulk.tensor", "$tensor_store.bulk_group$hint", "$tensor, [from], $policy", "8.0/90", fences},
    {"cp.reduce.async.bulk.tensor", "$tensor_store.add|min|max|inc|dec|$bool.bulk_group$hint",
     "$tensor, [from], $policy", "8.0/90", fences},
    {"cp.async.bulk.prefetch.tensor", ".(1..5)d.L2.global{.tile}$hint", "$tensor, $policy", "8.0/90", loads},
    {"cp.async.bulk.prefetch.tensor", ".(3..5)d.L2.global.im2col$hint", "$tensor, {offset}:u16*rank-2, $policy",
     "8.0/90", loads},

    {"st.async", "{.weak}{.shared::cluster}.$complete_tx<{.v2|v4}.$word;{.v2}.$long>", "[a], {b}, [barrier]", "8.1/90",
     fences},
    {"st.async", "{.mmio}.release.gpu|sys{.global}.$narrow|$word|$long", "[a], b", "8.7/100", fences},
    {"red.async", ".relaxed.cluster{.shared::cluster}.$complete_tx$remote_reduction", "[a], b, [barrier]", "8.1/90",
     fences},
    {"red.async", "{.mmio}.release.gpu|sys{.global}.add.$int32|u64|s64", "[a], b", "8.7/100", fences},
});

}  // namespace ptxemu::isa::rows
