// A row of the instruction table, and the notation that rows are written in.
//
//   {"add sub", "{.$rnd}{.ftz}{.sat}.f32", "=d, a, b"}
//   {"shfl", ".sync.up|down|bfly|idx.b32", "=d[|p], a, b, c, mask:u32", "6.0/30", collective}
//
// Modifiers may stand in any order, except that types keep theirs, as do state spaces and layouts.
//   .a|b        one of these words             {.a}  optional            {.a.b}  both or neither
//   .a@7.0/80   needs PTX 7.0 and sm_80        $rnd  a shorthand         n(8..32/8)  n8, n16, n24 or n32
//   <.a.b;.c>   either .a.b or .c
//
// An operand is read, has the mnemonic's first type, and is a register or a constant, unless it is marked.
//   =d   written                   +d   read and written              _d   may be a sink
//   #a   must be a constant        ^a   must be a register            ~a   its register may be wider than its type
//   %a   may be a special register &a   may be a variable's address   -a   may be negated
//   [a]  an address; the nth is in the nth state space named, or else the first
//   <a>  a texture, a surface or a tensor map, followed by any coordinates
//   {a}  a vector as long as the modifier .vN or .xN says; without one, a scalar
//   :2 :u32 :wide :half :quarter   the second type named; that type; the first at another width
//   :label :labels                 a branch target; a table of them
//   :tmem                          an address of tensor memory
//   *4                             so many elements
//   *x2 *group                     twice as many as .xN says; four for each block of the .cta_group
//   *point *axes                   as many as the geometry has coordinates; as it has without an array's index
//   *rank *rank-2                  as many as the tensor has dimensions; two fewer
//   *mk *kn *mn *mk/2              a lane's share of a matrix of the mnemonic's shape, packed into registers
//   .part .half_mask ...           takes such a video selector (operand_rule.h)
//   (4|8|16) (0..15) (0..96/32)    the values that a constant may have
//   |p [|p]                        is, or may be, followed by a predicate result
//   @4.3/30                        needs that version and target
//   ? ?a|b                         optional; present exactly if the modifier .a or .b is
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "isa/facts.h"
#include "isa/module.h"

namespace ptxemu::isa {

// A PTX version and a target, written "7.0/80", "8.0/90a" or "1.4".
struct Level {
  Version version;
  std::uint32_t sm = 0;
  // 'a': only that generation's "a" targets. 'f': any "a" or "f" target from that one on.
  char suffix = 0;

  constexpr Level() = default;
  constexpr Level(const char* text) : Level(std::string_view(text)) {}
  constexpr explicit Level(std::string_view text) {
    std::uint32_t* number = &version.major;
    for (const char c : text) {
      if (c == '.') {
        number = &version.minor;
      } else if (c == '/') {
        number = &sm;
      } else if (c >= 'a') {
        suffix = c;
      } else {
        *number = *number * 10 + static_cast<std::uint32_t>(c - '0');
      }
    }
  }
};

struct Form {
  // The instruction names, separated by spaces. A mnemonic starts with one of them: "add", "cp.async.wait_group".
  std::string_view names;
  std::string_view modifiers;
  std::string_view operands;
  Level since = "1.0";
  // The effects that it has whatever its modifiers and operands.
  Effects effects;
  // The form is gone from a module that has reached both this version and this target.
  Level removed = "99.0";
};

struct Chapter {
  std::string_view title;
  std::span<const Form> forms;
};

// The whole table, in the manual's order.
std::span<const Chapter> chapters();
// What "$name" stands for.
std::string_view shorthand(std::string_view name);

}  // namespace ptxemu::isa
