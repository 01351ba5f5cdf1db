// Small modules for the tests of the library, which use nothing but its public header.
#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <stdexcept>
#include <string>

#include "ptxemu/ptxemu.h"

namespace ptxemu::test {

// A kernel k. `declarations` are on line 4, and `body` starts on line 7.
inline std::string ptx_of(const std::string& parameters, const std::string& body,
                          const std::string& declarations = "") {
  return ".version 8.0\n.target sm_90\n.address_size 64\n" + declarations + "\n.visible .entry k(" + parameters +
         ") {\n.reg .b32 %r<8>; .reg .f32 %f<8>; .reg .b64 %rd<8>; .reg .pred %p;\n" + body + "\n}\n";
}

// In `body`, %rd1 points at this thread's word of the only argument, and %r0 is the thread's number.
inline Module kernel_on_words(const std::string& body, const std::string& declarations = "") {
  return Module::from_text(ptx_of(".param .u64 p",
                                  "ld.param.u64 %rd0, [p]; mov.u32 %r0, %tid.x; mov.u32 %r1, %ctaid.x; "
                                  "mov.u32 %r2, %ntid.x; mad.lo.u32 %r0, %r1, %r2, %r0; "
                                  "mad.wide.u32 %rd1, %r0, 4, %rd0;\n" +
                                      body,
                                  declarations),
                           "k.ptx");
}

inline Module saxpy() {
  return Module::from_text(R"(
    .version 8.0
    .target sm_80
    .address_size 64
    .visible .entry saxpy(.param .u32 n, .param .f32 a, .param .u64 x, .param .u64 y) {
      .reg .b32 %i, %n, %block, %size; .reg .f32 %a, %x, %y; .reg .b64 %px, %py; .reg .pred %p;
      mov.u32 %i, %tid.x; mov.u32 %block, %ctaid.x; mov.u32 %size, %ntid.x;
      mad.lo.u32 %i, %block, %size, %i;
      ld.param.u32 %n, [n];
      setp.ge.s32 %p, %i, %n;
      @%p ret;
      ld.param.u64 %px, [x]; mad.wide.u32 %px, %i, 4, %px; ld.global.f32 %x, [%px];
      ld.param.u64 %py, [y]; mad.wide.u32 %py, %i, 4, %py; ld.global.f32 %y, [%py];
      ld.param.f32 %a, [a];
      fma.rn.f32 %y, %a, %x, %y;
      st.global.f32 [%py], %y;
    })");
}

inline Error error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error;
  }
  throw std::logic_error("no ptxemu::Error was thrown");
}

}  // namespace ptxemu::test
