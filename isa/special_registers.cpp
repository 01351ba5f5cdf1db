// The table of special registers.
#include "isa/special_registers.h"

#include <fmt/core.h>

#include <array>
#include <map>

namespace ptxemu::isa {
namespace {

struct SpecialFacts {
  // A final dot stands for an axis, and "{}" for the number in a family.
  std::string_view name;
  Type type = Type::u32;
  std::uint8_t count = 1;
  bool invariant = true;
};

using enum Type;

// In the order of the enumerators. A warp's ID and its SM can change when it is preempted.
constexpr auto specials = std::to_array<SpecialFacts>({
    {"%tid.", u32, 4},
    {"%ntid.", u32, 4},
    {"%laneid"},
    {.name = "%warpid", .invariant = false},
    {"%nwarpid"},
    {"%ctaid.", u32, 4},
    {"%nctaid.", u32, 4},
    {.name = "%smid", .invariant = false},
    {"%nsmid"},
    {"%gridid", u64},
    {"%is_explicit_cluster", pred},
    {"%clusterid.", u32, 4},
    {"%nclusterid.", u32, 4},
    {"%cluster_ctaid.", u32, 4},
    {"%cluster_nctaid.", u32, 4},
    {"%cluster_ctarank"},
    {"%cluster_nctarank"},
    {"%lanemask_eq"},
    {"%lanemask_le"},
    {"%lanemask_lt"},
    {"%lanemask_ge"},
    {"%lanemask_gt"},
    {.name = "%clock", .invariant = false},
    {.name = "%clock_hi", .invariant = false},
    {.name = "%clock64", .type = u64, .invariant = false},
    {.name = "%globaltimer", .type = u64, .invariant = false},
    {.name = "%globaltimer_lo", .invariant = false},
    {.name = "%globaltimer_hi", .invariant = false},
    {.name = "%pm{}", .count = 8, .invariant = false},
    {.name = "%pm{}_64", .type = u64, .count = 8, .invariant = false},
    {"%envreg{}", b32, 32},
    {"%reserved_smem_offset_begin", b32},
    {"%reserved_smem_offset_end", b32},
    {"%reserved_smem_offset_cap", b32},
    {"%reserved_smem_offset_{}", b32, 2},
    {"%total_smem_size"},
    {"%aggr_smem_size"},
    {"%dynamic_smem_size"},
    {"%current_graph_exec", u64},
});
static_assert(specials.size() == static_cast<std::size_t>(Special::current_graph_exec) + 1);

const SpecialFacts& facts_of(Special special) { return specials[static_cast<std::size_t>(special)]; }

}  // namespace

const std::map<std::string, SpecialRegister, std::less<>>& special_registers() {
  static const auto by_name = [] {
    std::map<std::string, SpecialRegister, std::less<>> all;
    for (std::size_t row = 0; row < specials.size(); ++row) {
      for (std::uint8_t index = 0; index < specials[row].count; ++index) {
        const SpecialRegister special{static_cast<Special>(row), index};
        all.emplace(name_of(special), special);
      }
    }
    return all;
  }();
  return by_name;
}

std::optional<SpecialRegister> special_register_named(std::string_view name) {
  const auto found = special_registers().find(name);
  if (found == special_registers().end()) return std::nullopt;
  return found->second;
}

std::string name_of(SpecialRegister special) {
  const std::string_view name = facts_of(special.which).name;
  if (name.ends_with('.')) return std::string(name) + "xyzw"[special.index];
  return fmt::format(fmt::runtime(name), special.index);
}

Type type_of(Special special) { return facts_of(special).type; }
bool is_invariant(Special special) { return facts_of(special).invariant; }

}  // namespace ptxemu::isa
