// A kernel in the shape that nvcc -G gives, with its DWARF written out by hand.
#pragma once

#include <string>

namespace ptxemu::test {

//  2  kernel(int n) {
//  3    int h[4], t, s;      the three objects of the frame
//  4    int a = load();      in %r1, computed in %r9
//  5    int b = load();      in %r2, and later in %r3
//  6    ...
inline const std::string debug_module = R"(.version 8.0
.target sm_80
.address_size 64
.global .u32 g;
.global .u64 kept;
.entry kernel(.param .u32 kernel_param_0) {
  .local .align 4 .b8 __local_depot0[24];
  .reg .b64 %SP, %SPL, %rd<4>; .reg .b32 %r<10>;
begin:
  .loc 1 2 0
  mov.u64 %SPL, __local_depot0; cvta.local.u64 %SP, %SPL; ld.param.u32 %r4, [kernel_param_0];
  .loc 1 4 3
  ld.volatile.global.u32 %r9, [g]; mov.b32 %r1, %r9;
  .loc 1 5 3
  ld.volatile.global.u32 %r2, [g];
  .loc 1 6 3
  add.u64 %rd0, %SP, 0; mad.wide.u32 %rd1, %r4, 4, %rd0; st.u32 [%rd1], 0;
  .loc 1 7 3
  st.u32 [%SP+16], %r4;
  .loc 1 8 3
  add.u64 %rd2, %SP, 20; st.global.u64 [kept], %rd2;
  .loc 1 9 3
  mov.b32 %r3, %r2; st.volatile.global.u32 [g], %r3; st.volatile.global.u32 [g], %r1;
end:
  ret;
}
.file 1 "/src/k.cu"
.section .debug_abbrev {
  .b8 1, 17, 1, 0, 0                            // the unit
  .b8 2, 46, 1, 17, 1, 0, 0                     // a function: its first address
  .b8 3, 52, 0, 3, 8, 58, 11, 59, 11, 2, 10, 0, 0  // a variable: name, file, line, location
  .b8 4, 52, 0, 2, 6, 3, 14, 0, 0               // a variable: location list, name in .debug_str
  .b8 5, 5, 0, 3, 8, 2, 10, 0, 0                // a parameter: name, location
  .b8 0
}
.section .debug_info {
  .b32 101 .b8 2, 0 .b32 .debug_abbrev .b8 8
  .b8 1
  .b8 2 .b64 begin
  .b8 5, 110, 0, 9, 3 .b64 kernel_param_0
  .b8 3, 104, 0, 1, 3, 9, 3 .b64 __local_depot0
  .b8 3, 116, 0, 1, 3, 11, 3 .b64 __local_depot0 .b8 35, 16
  .b8 3, 115, 0, 1, 3, 11, 3 .b64 __local_depot0 .b8 35, 20
  .b8 3, 97, 0, 1, 4, 5, 144, 177, 228, 149, 1
  .b8 4 .b32 .debug_loc+1 .b32 name_of_b
  .b8 0, 0
}
.section .debug_loc {
  .b8 99
  .b64 begin, end .b8 5, 0, 144, 178, 228, 149, 1
  .b64 begin, end .b8 5, 0, 144, 179, 228, 149, 1
  .b64 0, 0
}
.section .debug_str { .b8 120, 0 name_of_b: .b8 98, 0 }
)";

}  // namespace ptxemu::test
