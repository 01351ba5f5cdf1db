// The rows for arithmetic, comparison and logic (the manual's 9.7.1 to 9.7.8).
#pragma once

#include "isa/table/rows/common.h"

namespace ptxemu::isa::rows {

inline constexpr auto arithmetic_shorthands = std::to_array<Shorthand>({
    {"carry_out", ".cc.$int32|u64@4.3/20|s64@4.3/20"},
    {"carry_in", "<$carry_out;.$int32|u64|s64>"},
    {"f16", "f16|f16x2"},
    {"bf16", "bf16|bf16x2"},
    {"rnd_sm13", "rn|rz|rm@1.0/13|rp@1.0/13"},
    {"rn_or_sm20", "rn|rz@2.0/20|rm@2.0/20|rp@2.0/20"},
    {"rnd_sm20", "rn|rz|rm@2.0/20|rp@2.0/20"},
    {"unsigned_order", "$order|lo|ls|hi|hs"},
    {"float_order", "$order|equ|neu|ltu|leu|gtu|geu|num|nan"},
    {"combine", "c:pred?and|or|xor"},
    {"set_result", "u32|s32|f32|f16@4.2/53|bf16@7.8/90"},
});

inline constexpr auto integer = std::to_array<Form>({
    {"add sub div rem min max", ".$int", "=d, a, b"},
    {"add sub", ".sat.s32", "=d, a, b"},
    {"add min max", ".u16x2|s16x2", "=d, a, b", "8.0/90"},
    {"min max", ".relu.s32|s16x2", "=d, a, b", "8.0/90"},
    {"mul.lo mul.hi", ".$int", "=d, a, b"},
    {"mul.wide", ".u16|s16|$int32", "=d:wide, a, b"},
    {"mad.lo mad.hi sad", ".$int", "=d, a, b, c"},
    {"mad.wide", ".u16|s16|$int32", "=d:wide, a, b, c:wide"},
    {"mul24.lo mul24.hi", ".$int32", "=d, a, b"},
    {"mad24.lo mad24.hi", ".$int32", "=d, a, b, c"},
    {"mad.hi mad24.hi", ".sat.s32", "=d, a, b, c"},
    {"abs neg", ".$signed", "=d, a"},
    {"popc clz", ".b32|b64", "=d:u32, a", "2.0/20"},
    {"bfind", "{.shiftamt}.$int32|u64|s64", "=d:u32, a", "2.0/20"},
    {"fns", ".b32", "=d, mask, base, offset:s32", "6.0/30"},
    {"brev", ".b32|b64", "=d, a", "2.0/20"},
    {"bfe", ".$int32|u64|s64", "=d, a, position:u32(0..255), length:u32(0..255)", "2.0/20"},
    {"bfi", ".b32|b64", "=d, a, b, position:u32(0..255), length:u32(0..255)", "2.0/20"},
    {"szext", ".clamp|wrap.$int32", "=d, a, b:u32", "7.6/70"},
    {"bmsk", ".clamp|wrap.b32", "=d, a, b", "7.6/70"},
    {"dp4a dp2a.lo dp2a.hi", ".u32.u32", "=d, a, b, c", "5.0/61"},
    {"dp4a dp2a.lo dp2a.hi", ".u32.s32", "=d:s32, a, b:2, c:s32", "5.0/61"},
    {"dp4a dp2a.lo dp2a.hi", ".s32.$int32", "=d, a, b:2, c", "5.0/61"},
    {"add sub", "$carry_out", "=d, a, b", "1.2"},
    {"addc subc", "$carry_in", "=d, a, b", "1.2", uses_carry},
    {"mad.lo mad.hi", "$carry_out", "=d, a, b, c", "3.0/20"},
    {"madc.lo madc.hi", "$carry_in", "=d, a, b, c", "3.0/20", uses_carry},
});

inline constexpr auto floating = std::to_array<Form>({
    {"testp", ".finite|infinite|number|notanumber|normal|subnormal.f32|f64", "=p:pred, a", "2.0/20"},
    {"copysign", ".f32|f64", "=d, a, b", "2.0/20"},
    {"add sub mul", "{.$rnd_sm20}$ftz{.sat}.f32", "=d, a, b"},
    {"add sub mul", "{.$rnd}{.ftz}.f32x2", "=d, a, b", "8.6/100"},
    {"add sub mul", "{.$rnd_sm13}.f64", "=d, a, b"},
    {"fma mad", ".$rnd{.ftz}{.sat}.f32", "=d, a, b, c", "2.0/20"},
    {"fma", ".$rnd{.ftz}.f32x2", "=d, a, b, c", "8.6/100"},
    {"fma", ".$rnd_sm13.f64", "=d, a, b, c", "1.4"},
    {"mad", ".$rnd_sm13.f64", "=d, a, b, c"},
    {"div", ".approx|full{.ftz}.f32", "=d, a, b", "1.4"},
    {"div", ".$rnd{.ftz}.f32", "=d, a, b", "1.4/20"},
    {"div", ".$rn_or_sm20.f64", "=d, a, b"},
    {"abs neg", "$ftz.f32", "=d, a"},
    {"abs neg", ".f64", "=d, a"},
    {"min max", "$ftz{.NaN@7.0/80}{.xorsign@7.2/86.abs}.f32", "=d, a, b"},
    {"min max", "{.ftz}{.NaN}{.abs}.f32", "=d, a, b, c", "8.8/100"},
    {"min max", ".f64", "=d, a, b"},
    {"rcp sqrt rsqrt sin cos lg2 ex2", ".approx{.ftz}.f32", "=d, a", "1.4"},
    {"rcp sqrt", ".$rnd{.ftz}.f32", "=d, a", "2.0/20"},
    {"rcp sqrt", ".$rn_or_sm20.f64", "=d, a"},
    {"rcp", ".approx.ftz.f64", "=d, a", "2.1/20"},
    {"rsqrt", ".approx{.ftz@4.0/20}.f64", "=d, a", "1.4"},
    {"tanh", ".approx.f32", "=d, a", "7.0/75"},
    // These forms date from before a rounding mode was required.
    {"mad", "$ftz{.sat}.f32", "=d, a, b, c", "1.0", pure, "3.2/20"},
    {"mad", ".f64", "=d, a, b, c", "1.0", pure, "1.4"},
    {"div", ".f32|f64", "=d, a, b", "1.0", pure, "1.4"},
    {"rcp sqrt rsqrt", ".f32|f64", "=d, a", "1.0", pure, "1.4"},
    {"sin cos lg2 ex2", ".f32", "=d, a", "1.0", pure, "1.4"},
});

inline constexpr auto half = std::to_array<Form>({
    {"add sub mul", "{.rn}{.ftz}{.sat}.$f16", "=d, a, b", "4.2/53"},
    {"add sub mul", "{.rn}.$bf16", "=d, a, b", "7.8/90"},
    {"fma", ".rn{.ftz}{.sat|relu@7.0/80}.$f16", "=d, a, b, c", "4.2/53"},
    {"fma", ".rn{.relu}.$bf16", "=d, a, b, c", "7.0/80"},
    {"fma", ".rn.oob{.relu}.$f16|$bf16", "=d, a, b, c", "8.1/90"},
    {"neg", "{.ftz}.$f16", "=d, a", "6.0/53"},
    {"abs", "{.ftz}.$f16", "=d, a", "6.5/53"},
    {"abs neg", ".$bf16", "=d, a", "7.0/80"},
    {"min max", "{.ftz}{.NaN}{.xorsign@7.2/86.abs}.$f16", "=d, a, b", "7.0/80"},
    {"min max", "{.NaN}{.xorsign@7.2/86.abs}.$bf16", "=d, a, b", "7.0/80"},
    {"tanh ex2", ".approx.$f16", "=d, a", "7.0/75"},
    {"tanh", ".approx.$bf16", "=d, a", "7.8/90"},
    {"ex2", ".approx.ftz.$bf16", "=d, a", "7.8/90"},
    {"add sub", "{.$rnd}{.sat}.f32.f16|bf16", "=d, a:2, c", "8.6/100"},
    {"fma", ".$rnd{.sat}.f32.f16|bf16", "=d, a:2, b:2, c", "8.6/100"},
});

inline constexpr auto comparison = std::to_array<Form>({
    {"set", ".eq|ne{.$bool}.$set_result.$bits", "=d, a:2, b:2, $combine"},
    {"set", ".$unsigned_order{.$bool}.$set_result.$unsigned", "=d, a:2, b:2, $combine"},
    {"set", ".$order{.$bool}.$set_result.$signed", "=d, a:2, b:2, $combine"},
    {"set", ".$float_order{.$bool}<$ftz.$int32|f32|f16@4.2/53;.bf16@7.8/90>.f32", "=d, a:2, b:2, $combine"},
    {"set", ".$float_order{.$bool}.$set_result.f64", "=d, a:2, b:2, $combine"},
    {"set", ".$float_order{.$bool}{.ftz}.u16|s16|$int32.f16", "=d, a:2, b:2, $combine", "6.5/53"},
    {"set", ".$float_order{.$bool}{.ftz}.f16.f16", "=d, a:2, b:2, $combine", "4.2/53"},
    {"set", ".$float_order{.$bool}{.ftz}.f16x2|u32@6.5|s32@6.5.f16x2", "=d, a:2, b:2, $combine", "4.2/53"},
    {"set", ".$float_order{.$bool}.bf16.f16|bf16", "=d, a:2, b:2, $combine", "7.8/90"},
    {"set", ".$float_order{.$bool}.u16|s16|$int32.bf16", "=d, a:2, b:2, $combine", "7.8/90"},
    {"set", ".$float_order{.$bool}.bf16x2|$int32.bf16x2", "=d, a:2, b:2, $combine", "7.8/90"},
    {"setp", ".eq|ne{.$bool}.$bits", "=_p:pred[|p], a, b, $combine"},
    {"setp", ".$unsigned_order{.$bool}.$unsigned", "=_p:pred[|p], a, b, $combine"},
    {"setp", ".$order{.$bool}.$signed", "=_p:pred[|p], a, b, $combine"},
    {"setp", ".$float_order{.$bool}$ftz.f32", "=_p:pred[|p], a, b, $combine"},
    {"setp", ".$float_order{.$bool}.f64", "=_p:pred[|p], a, b, $combine"},
    {"setp", ".$float_order{.$bool}{.ftz}.f16", "=_p:pred, a, b, $combine", "4.2/53"},
    {"setp", ".$float_order{.$bool}{.ftz}.f16x2", "=_p:pred[|p], a, b, $combine", "4.2/53"},
    {"setp", ".$float_order{.$bool}.bf16", "=_p:pred, a, b, $combine", "7.8/90"},
    {"setp", ".$float_order{.$bool}.bf16x2", "=_p:pred[|p], a, b, $combine", "7.8/90"},
    {"selp", ".$scalar", "=d, a, b, c:pred"},
    {"slct", ".$scalar.s32", "=d, a, b, c:2"},
    {"slct", "$ftz.$scalar.f32", "=d, a, b, c:2"},
});

inline constexpr auto logic = std::to_array<Form>({
    {"and or xor", ".pred|$bits", "=d, a, b"},
    {"not", ".pred|$bits", "=d, a"},
    {"cnot", ".$bits", "=d, a"},
    {"lop3", ".b32", "=d, a, b, c, #table", "4.3/50"},
    {"lop3", ".and|or.b32", "=_d|p, a, b, c, #table, q:pred", "8.2/70"},
    {"shf.l shf.r", ".clamp|wrap.b32", "=d, a, b, count:u32", "3.1/32"},
    {"shl", ".$bits", "=d, a, count:u32"},
    {"shr", ".$bits|$int", "=d, a, count:u32"},
});

}  // namespace ptxemu::isa::rows
