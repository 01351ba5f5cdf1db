// The grid barrier of NVIDIA's device runtime, which Numba calls, in PTX of our own. A linked cubin holds no PTX for
// it.
#pragma once

#include <string_view>

namespace ptxemu::isa {

// What the names of its functions start with.
inline constexpr std::string_view grid_library_prefix = "cudaCG";

// A grid's handle is its workspace, and the barrier is the word that cooperative_groups.h uses, so the two can mix:
// together the blocks add 2^31 to it, and each waits for its top bit to change.
inline constexpr std::string_view grid_library = R"(
.version 6.0
.target sm_30
.address_size 64

.weak .func (.param .b64 handle) cudaCGGetIntrinsicHandle(.param .b32 scope) {
  .reg .b32 %high, %low;
  .reg .b64 %workspace;
  mov.u32 %high, %envreg1;
  mov.u32 %low, %envreg2;
  mov.b64 %workspace, {%low, %high};
  st.param.b64 [handle], %workspace;
  ret;
}

.weak .func (.param .b32 error) cudaCGSynchronize(.param .b64 handle, .param .b32 flags) {
  .reg .b32 %x, %y, %z, %share, %before, %now;
  .reg .b64 %workspace;
  .reg .pred %p;
  ld.param.b64 %workspace, [handle];
  setp.eq.u64 %p, %workspace, 0;
  @%p trap;
  barrier.sync 0;
  mov.u32 %x, %tid.x; mov.u32 %y, %tid.y; mov.u32 %z, %tid.z;
  or.b32 %x, %x, %y; or.b32 %x, %x, %z;
  setp.ne.u32 %p, %x, 0;
  @%p bra done;

  mov.u32 %x, %nctaid.x; mov.u32 %y, %nctaid.y; mov.u32 %z, %nctaid.z;
  mul.lo.u32 %x, %x, %y; mul.lo.u32 %x, %x, %z;
  sub.u32 %share, 0x80000001, %x;
  mov.u32 %x, %ctaid.x; mov.u32 %y, %ctaid.y; mov.u32 %z, %ctaid.z;
  or.b32 %x, %x, %y; or.b32 %x, %x, %z;
  setp.eq.u32 %p, %x, 0;
  selp.u32 %share, %share, 1, %p;
  membar.gl;
  atom.add.u32 %before, [%workspace+4], %share;
wait:
  ld.volatile.u32 %now, [%workspace+4];
  xor.b32 %now, %now, %before;
  setp.ge.s32 %p, %now, 0;
  @%p bra wait;
  membar.gl;

done:
  barrier.sync 0;
  st.param.b32 [error], 0;
  ret;
}
)";

}  // namespace ptxemu::isa
