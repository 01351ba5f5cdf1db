// The rows for cvt (the manual's 9.7.9.21 and 9.7.9.22). The first type is the result's.
#pragma once

#include "isa/table/rows/common.h"

namespace ptxemu::isa::rows {

inline constexpr auto conversion_shorthands = std::to_array<Shorthand>({
    {"any_int", "u8|s8|$int"},
    {"irnd", "rni|rzi|rmi|rpi"},
    {"scaled", "{.scaled::n2::ue8m0}"},
    {"scale", "scale:b16?scaled::n2::ue8m0"},
});

inline constexpr auto conversion = std::to_array<Form>({
    // Between integers. Only a conversion that can overflow takes .sat.
    {"cvt", ".$any_int.$any_int", "=~d, ~%a:2"},
    {"cvt", ".sat.u8.s8|$int", "=~d, ~%a:2"},
    {"cvt", ".sat.s8.u8|$int", "=~d, ~%a:2"},
    {"cvt", ".sat.u16.s8|$signed|u32|u64", "=~d, ~%a:2"},
    {"cvt", ".sat.s16.$unsigned|s32|s64", "=~d, ~%a:2"},
    {"cvt", ".sat.u32.s8|$signed|u64", "=~d, ~%a:2"},
    {"cvt", ".sat.s32.u32|u64|s64", "=~d, ~%a:2"},
    {"cvt", ".sat.u64.s8|$signed", "=~d, ~%a:2"},
    {"cvt", ".sat.s64.u64", "=~d, ~%a:2"},

    // Between integers and floats.
    {"cvt", ".$irnd$ftz{.sat}.$any_int.f32", "=~d, ~a:2"},
    {"cvt", ".$irnd{.sat}.$any_int.f16|f64", "=~d, ~a:2"},
    {"cvt", ".$irnd.$any_int.bf16", "=d, a:2", "7.8/90"},
    {"cvt", ".$rnd$ftz{.sat}.f32.$any_int", "=~d, ~a:2"},
    {"cvt", ".$rnd{.sat}.f16|f64.$any_int", "=~d, ~a:2"},
    {"cvt", ".$rnd.bf16.$any_int", "=d, a:2", "7.8/90"},

    // Between floats: of one type, widening, narrowing.
    {"cvt", "{.$irnd}{.sat}.f16.f16", "=~d, ~a:2"},
    {"cvt", "{.$irnd}$ftz{.sat}.f32.f32", "=~d, ~a:2"},
    {"cvt", "{.$irnd}{.sat}.f64.f64", "=~d, ~a:2"},
    {"cvt", "{.$irnd}.bf16.bf16", "=d, a:2", "7.8/90"},
    {"cvt", "$ftz{.sat}.f32.f16", "=~d, ~a:2"},
    {"cvt", "$ftz{.sat}.f64.f32", "=~d, ~a:2"},
    {"cvt", "{.sat}.f64.f16", "=~d, ~a:2"},
    {"cvt", "{.$rnd}{.ftz@7.8/90}.f32.bf16", "=d, a:2", "7.1/80"},
    {"cvt", "{.$rnd}.f64.bf16", "=d, a:2", "7.8/90"},
    {"cvt", ".$rnd$ftz{.sat}.f16.f32", "=~d, ~a:2"},
    {"cvt", ".$rnd$ftz{.sat}.f32.f64", "=~d, ~a:2"},
    {"cvt", ".$rnd{.sat}.f16.f64", "=~d, ~a:2"},
    {"cvt", "{.$rnd}.f16.bf16", "=d, a:2", "7.8/90"},
    {"cvt", "{.$rnd}.bf16.f16", "=d, a:2", "7.8/90"},
    {"cvt", ".$rnd.bf16.f64", "=d, a:2", "7.8/90"},
    {"cvt", ".rn|rz<.relu@7.0/80{.satfinite@8.1};.satfinite@8.1>.f16.f32", "=~d, ~a:2"},
    {"cvt", ".rn|rz<.relu{.satfinite@8.1};.satfinite@8.1>.bf16.f32", "=d, a:2", "7.0/80"},
    {"cvt", ".$rnd{.ftz}.bf16.f32", "=d, a:2", "7.0/80"},
    {"cvt", ".rna{.satfinite@8.1}.tf32.f32", "=d, a:2", "7.0/80"},
    {"cvt", ".rn|rz{.relu}{.satfinite@8.6/100}.tf32.f32", "=d, a:2", "7.8/90"},

    // To and from packed values.
    {"cvt", ".rn|rz{.relu}{.satfinite@8.1}.f16x2.f32", "=~d, ~a:2, ~b:2", "7.0/80"},
    {"cvt", ".rn|rz{.relu}{.satfinite@8.1}.bf16x2.f32", "=d, a:2, b:2", "7.0/80"},
    {"cvt", ".rn.satfinite{.relu}.e4m3x2|e5m2x2.f32", "=d, a:2, b:2", "7.8/89"},
    {"cvt", ".rn.satfinite{.relu}.e4m3x2|e5m2x2.f16x2|bf16x2@9.1/100f", "=d, a:2", "7.8/89"},
    {"cvt", ".rn{.relu}.f16x2.e4m3x2|e5m2x2", "=d, a:2", "7.8/89"},
    {"cvt", ".rn.satfinite{.relu}.e2m1x2|e2m3x2|e3m2x2.f32", "=d, a:2, b:2", "8.6/100f"},
    {"cvt", ".rn.satfinite{.relu}.e2m1x2|e2m3x2|e3m2x2.f16x2|bf16x2", "=d, a:2", "9.1/100f"},
    {"cvt", ".rn{.relu}.f16x2.e2m1x2|e2m3x2|e3m2x2", "=d, a:2", "8.6/100f"},
    {"cvt", ".rz|rp{.satfinite}.ue8m0x2.f32", "=d, a:2, b:2", "8.6/100f"},
    {"cvt", ".rz|rp{.satfinite}.ue8m0x2.bf16x2", "=d, a:2", "8.6/100f"},
    {"cvt", ".rn.bf16x2.ue8m0x2", "=d, a:2", "8.6/100f"},
    {"cvt", ".rs{.relu}{.satfinite}.f16x2|bf16x2.f32", "=d, a:2, b:2, random:b32", "8.7/100a"},
    {"cvt", ".rs{.relu}.satfinite.e4m3x4|e5m2x4|e2m1x4|e2m3x4|e3m2x4.f32", "=d, {a}:2*4, random:b32", "8.7/100a"},
    {"cvt", ".rn.satfinite{.relu}$scaled.s2f6x2.f32", "=d, a:2, b:2, $scale", "9.1/100f"},
    {"cvt", ".rn.satfinite{.relu}$scaled.s2f6x2.bf16x2", "=d, a:2, $scale", "9.1/100f"},
    {"cvt", ".rn{.satfinite}{.relu}$scaled.bf16x2.s2f6x2", "=d, a:2, $scale", "9.1/100f"},
    {"cvt.pack", ".sat.u16|s16.s32", "=d:u32, a:2, b:2", "6.5/72"},
    {"cvt.pack", ".sat.u8|s8.s32.b32", "=d:u32, a:2, b:2, c:3", "6.5/72"},
    {"cvt.pack", ".sat.u2|s2|u4|s4.s32.b32", "=d:u32, a:2, b:2, c:3", "6.5/75"},
});

}  // namespace ptxemu::isa::rows
