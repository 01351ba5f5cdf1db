// The rows for control flow, barriers, atomics and votes (the manual's 9.7.12, 9.7.13, 9.7.17 and 9.7.19).
#pragma once

#include "isa/table/rows/common.h"

namespace ptxemu::isa::rows {

inline constexpr auto synchronization_shorthands = std::to_array<Shorthand>({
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
    {"arrival", "{.release@8.0|relaxed@8.6/90.cta|cluster@8.0/90}"},
    {"awaiting", "{.acquire@8.0|relaxed@8.6/90.cta|cluster@8.0/90}{.$cta_shared}.b64"},
});

inline constexpr auto control = std::to_array<Form>({
    {"bra", "{.uni}", "target:label", "1.0", pinned},
    {"brx.idx", "{.uni}", "index:u32, targets:labels", "6.0/30", pinned},
    // A call's operands are checked against its callee's signature, not against this row.
    {"call", "{.uni}", "", "1.0", calls},
    {"ret", "{.uni}", "", "1.0", pinned},
    {"exit trap", "", "", "1.0", pinned},
    {"brkpt", "", "", "1.0/11", pinned},
    {"nanosleep", ".u32", "time", "6.3/70", pinned},
    {"pmevent", "", "#event:u32(0..15)", "1.4", pinned},
    {"pmevent", ".mask", "#events:u32(0..65535)", "3.0/20", pinned},
    {"setmaxnreg.inc setmaxnreg.dec", "$warp.u32", "#registers(24..256/8)", "8.0/90f", meets},
    {"stacksave", ".u32|u64", "=d", "7.3/52", fences},
    {"stackrestore", ".u32|u64", "^a", "7.3/52", fences},
    {"alloca", ".u32|u64", "=pointer, size, #alignment:u32?", "7.3/52", fences},
});

inline constexpr auto synchronization = std::to_array<Form>({

    {"bar", "{.cta@7.8}.sync", "$barrier, $threads?", "1.0", meets},
    {"bar", "{.cta@7.8}.arrive", "$barrier, $threads", "2.0/20", meets},
    {"bar", "{.cta@7.8}.red<.popc.u32;.and|or.pred>", "=d, $barrier, $threads?, c:pred", "2.0/20", meets},
    {"barrier", "{.cta@7.8}.sync{.aligned}", "$barrier, $threads?", "6.0/30", meets},
    {"barrier", "{.cta@7.8}.arrive{.aligned}", "$barrier, $threads", "6.0/30", meets},
    {"barrier", "{.cta@7.8}.red{.aligned}<.popc.u32;.and|or.pred>", "=d, $barrier, $threads?, c:pred", "6.0/30", meets},
    {"bar.warp", ".sync", "mask:u32", "6.0/30", meets},
    {"barrier.cluster.arrive", "{.release@8.0|relaxed@8.0}{.aligned}", "", "7.8/90", meets},
    {"barrier.cluster.wait", "{.acquire@8.0}{.aligned}", "", "7.8/90", meets},

    {"membar", ".cta|gl|sys@2.0/20", "", "1.4", fences},
    {"membar.proxy", ".alias", "", "7.5/60", fences},
    {"fence", "{.sc|acq_rel|acquire|release}.$scope", "", "6.0/70", fences},
    {"fence", ".mbarrier_init.release.cluster", "", "8.0/90", fences},
    {"fence", "$sync_restrict", "", "8.6/90", fences},
    {"fence.proxy", ".alias", "", "7.5/70", fences},
    {"fence.proxy", ".async{.global|shared::cta|shared::cluster}", "", "8.0/90", fences},
    {"fence.proxy", ".async::generic$sync_restrict", "", "8.6/90", fences},
    {"fence.proxy", ".tensormap::generic.release.$scope", "", "8.3/90", fences},
    {"fence.proxy", ".tensormap::generic.acquire.$scope", "[a], #size(128)", "8.3/90", fences},
    {"griddepcontrol", ".launch_dependents|wait", "", "7.8/90", fences},

    {"atom", "$atom_order$atomic_space$reduction", "=_d, [a], b, $policy", "1.1/11", fences},
    {"atom", "$atom_order$atomic_space.exch.b32|b64@1.2/12|b128@8.3/90", "=_d, [a], b, $policy", "1.1/11", fences},
    {"atom", "$atom_order{.global|$shared}.cas.b16@6.3/70|b32|b64@1.2/12|b128@8.3/90", "=_d, [a], b, c", "1.1/11",
     fences},
    {"atom", "$atom_order{.global}$hint$vector_reduction", "=_{d}, [a], {b}, $policy", "8.1/90", fences},
    {"red", "$red_order$atomic_space$reduction", "[a], b, $policy", "1.2/11", fences},
    {"red", "$red_order{.global}$hint$vector_reduction", "[a], {b}, $policy", "8.1/90", fences},

    {"vote", ".sync<.all|any|uni.pred;.ballot.b32>", "=d, a:pred, mask:u32", "6.0/30", collective},
    {"vote", "<.all|any|uni.pred;.ballot@2.0/20.b32>", "=d, a:pred", "1.2/12", collective, "6.4/70"},
    {"match", ".any.sync.b32|b64", "=d:u32, a, mask:u32", "6.0/70", collective},
    {"match", ".all.sync.b32|b64", "=_d:u32[|p], a, mask:u32", "6.0/70", collective},
    {"activemask", ".b32", "=d", "6.2/30", collective},
    {"redux", ".sync<.add|min|max.$int32;.$bool.b32>", "=d, a, mask:u32", "7.0/80", collective},
    {"redux", ".sync.min|max{.abs}{.NaN}.f32", "=d, a, mask:u32", "8.6/100f", collective},
    {"elect", ".sync", "=_d|p, mask:u32", "8.0/90", collective},

    {"mbarrier.init", "{.$cta_shared}.b64", "[a], count:u32", "7.0/80", fences},
    {"mbarrier.inval", "{.$cta_shared}.b64", "[a]", "7.0/80", fences},
    {"mbarrier.expect_tx mbarrier.complete_tx", "{.relaxed.cta|cluster}{.$shared}.b64", "[a], bytes:u32", "8.0/90",
     fences},
    {"mbarrier.arrive mbarrier.arrive_drop", "$arrival{.$cta_shared}.b64", "=_state:u64, [a]", "7.0/80", fences},
    {"mbarrier.arrive mbarrier.arrive_drop", "{.expect_tx@8.0}$arrival{.$cta_shared}.b64",
     "=_state:u64, [a], count:u32", "7.8/90", fences},
    {"mbarrier.arrive mbarrier.arrive_drop", "$arrival.shared::cluster.b64", "=_, [a], count:u32?", "8.0/90", fences},
    {"mbarrier.arrive mbarrier.arrive_drop", ".expect_tx$arrival.shared::cluster.b64", "=_, [a], bytes:u32", "8.0/90",
     fences},
    {"mbarrier.arrive mbarrier.arrive_drop", ".noComplete{.release@8.0.cta}{.$cta_shared}.b64",
     "=_state:u64, [a], count:u32", "7.0/80", fences},
    {"mbarrier.test_wait", "$awaiting", "=p:pred, [a], state:u64", "7.0/80", fences},
    {"mbarrier.test_wait", ".parity$awaiting", "=p:pred, [a], parity:u32(0|1)", "7.1/80", fences},
    {"mbarrier.try_wait", "$awaiting", "=p:pred, [a], state:u64, time:u32?", "7.8/90", fences},
    {"mbarrier.try_wait", ".parity$awaiting", "=p:pred, [a], parity:u32(0|1), time:u32?", "7.8/90", fences},
    {"mbarrier.pending_count", ".b64", "=count:u32, state:u64", "7.0/80"},
});

}  // namespace ptxemu::isa::rows
