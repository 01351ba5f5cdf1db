// What the chapters of the table share: pieces of syntax, and sets of effects.
#pragma once

#include <array>
#include <string_view>

#include "isa/table/form.h"

namespace ptxemu::isa::rows {

// A row writes "$name" for the text.
struct Shorthand {
  std::string_view name;
  std::string_view text;
};

inline constexpr auto common_shorthands = std::to_array<Shorthand>({
    {"bits", "b16|b32|b64"},
    {"unsigned", "u16|u32|u64"},
    {"signed", "s16|s32|s64"},
    {"int", "$unsigned|$signed"},
    {"int32", "u32|s32"},
    {"scalar", "$bits|$int|f32|f64"},
    {"rnd", "rn|rz|rm|rp"},
    {"ftz", "{.ftz@1.4}"},
    {"order", "eq|ne|lt|le|gt|ge"},
    {"bool", "and|or|xor"},
    {"cta_shared", "shared|shared::cta@7.8"},
    {"shared", "$cta_shared|shared::cluster@7.8/90"},
    {"scope", "cta|gpu|sys|cluster@7.8/90"},
    {"store_cache", "wb@2.0/20|cg@2.0/20|cs@2.0/20|wt@2.0/20"},
    {"hint", "{.L2::cache_hint@7.4/80}"},
    {"policy", "policy:u64?L2::cache_hint"},
    {"warp", ".sync.aligned"},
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
