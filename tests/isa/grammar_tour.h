// Modules that between them use nearly all of PTX's grammar.
#pragma once

#include <string_view>

namespace ptxemu::test {

inline constexpr std::string_view modern_tour = R"(.version 9.0
.target sm_90a, texmode_independent
.address_size 64
.file 1 "a.cu", 1339013327, 64118
.pragma "nounroll";
.global .attribute(.managed) .s32 managed = -1;
.global .attribute(.unified(19, 95)) .f32 everywhere;
.common .global .u32 merged;
.const .f32 blur[][2] = {{.05, .1}, {1e-1}};
.global .v2 .u16 pairs[2] = {{1, 2}, {3, 4}};
.global .u64 pointers[] = {blur, generic(blur) + 4};
.global .u8 bytes[] = {0xff(generic(pairs) + 2), 0xff00(pairs), 0xff00(0x1234)};
.global .texref image;
.global .samplerref sampler = {addr_mode_0 = clamp_to_border, filter_mode = nearest};
.extern .shared .align 16 .b8 dynamic[];
.func (.param .b32 r) twice(.param .b32 x);
.func (.param .b32 r) again(.param .b32 x);
.func late();
.func stop() .noreturn { trap; }
.func tuned() .abi_preserve 8 .abi_preserve_control 4 { ret; }
.func (.reg .b32 sum) add_pair(.reg .v2 .b32 v) { add.u32 sum, v.x, v.g; ret; }
.global .u64 table[2] = {twice, again};
.extern .global .u64 egg;
.global .u64 hen = egg;
.visible .global .u64 egg = hen;
.visible .entry k(.param .u64 .ptr.global.align 16 out, .param .align 8 .b8 blob[16])
.reqntid 32, 2 .minnctapersm 2 .reqnctapercluster 2 .explicitcluster .blocksareclusters .pragma "nounroll";
{
  .reg .b32 %r<8>, managed;
  .reg .b64 %rd<4>;
  .reg .pred p, q;
  .reg .v4 .b32 V;
  .reg .v2 .b32 W;
  .local .u32 slot<2>;
  .loc 1 21 3
  .loc 1 9 3, function_name name+1, inlined_at 1 21 3
  ld.param::entry.u64 %rd0, [out];
  mov.v4.u32 V, %tid;
  {.reg.b32 pairs; mov.b32 pairs, V.y; bra L; L: st.local.u32 [slot1], pairs;}
  {.reg.b16 pairs; mov.b32 {pairs, _}, V.x; bra L; L:}
  ld.global.u16 %r0, pairs[1];
  ld.const.f32 %r1, blur[%r0+1];
  setp.lt.and.u32 p|q, %r0, WARP_SZ - 1, !p;
  vmad.s32.s32.s32 %r2, -%r0.b1, %r1.h0, %r2;
  tex.2d.v4.f32.f32 V, [image, sampler, {%r0, %r1}];
  tex.1d.v4.f32.s32 V, [image, sampler, {%r0}];
  ld.global.f32 %r3, [everywhere].unified;
  mov.v2.b32 W, {%r0, %r1};
  call (%r4), add_pair, (W);
  mov.u64 %rd1, twice;
  call late;
  { .param .b32 a, b; st.param.b32 [a], %r0; any: .callprototype (.param .b32 _) _ (.param .b32 _); call (b), %rd1, (a), any; ld.param.b32 %r5, [b]; }
  { .param .b32 a, b; st.param.b32 [a], %r5; some: .calltargets twice, again; call (b), %rd1, (a), some; ld.param.b32 %r5, [b]; }
  cases: .branchtargets N<2>, done;
  @!q brx.idx %r0, cases;
N0: .pragma "nounroll";
N1: st.global.v4.b32 [%rd0+-16], {%r2, %r3, %r4, %r5};
done:
}
.func (.param .b32 r) twice(.param .b32 x) { .reg .b32 t; ld.param.b32 t, [x]; shl.b32 t, t, 1; st.param.b32 [r], t; ret; }
.func late() { call stop; }
.alias again, twice;
.section .debug_str { name: .b8 95, 102, 0 }
.section .debug_pubnames { .b32 end-begin begin: .b16 -5 .b32 .debug_str+1 .b64 done end: }
)";

inline constexpr std::string_view legacy_tour = R"(.version 1.3
.target sm_10, map_f64_to_f32
.reg .u32 %acc;
.local .u32 scratch;
.tex .u32 image;
@@DWARF .section .debug_pubnames, "", @progbits
@@DWARF .byte 0x2b, 0x00
.func (.reg .v2 .u32 r) bump (.reg .u32 by) { add.u32 %acc, %acc, by; mov.u32 r.x, %acc; mov.u32 r.y, 1; ret; }
.entry k .maxnctapersm 2
{
  .param .u32 n;
  .param .u64 out;
  .reg .u32 $r1;
  .reg .v2 .u32 w;
  mov.u32 %acc, 0;
  ld.param.u32 $r1, [n];
  call (w), bump, ($r1);
  exit;
}
)";

}  // namespace ptxemu::test
