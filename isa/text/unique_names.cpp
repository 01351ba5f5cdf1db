// Renames what would clash in a single scope.
#include "isa/text/unique_names.h"

#include <fmt/core.h>

#include <unordered_map>

namespace ptxemu::isa::text {
namespace {

bool hides_special_register(const std::string& name) {
  return name.starts_with('%') && (special_register_named(name) || special_register_named(name + ".x"));
}

}  // namespace

void make_names_unique(Function& function, std::span<const std::string_view> module_names) {
  // Each name in use, with the last suffix that was tried on it.
  std::unordered_map<std::string, std::uint32_t> taken;
  taken.reserve(module_names.size() + function.registers.size() + function.labels.size());
  for (const std::string_view name : module_names) taken.emplace(name, 0);
  for (const Register& reg : function.registers) {
    if (reg.module_scope) taken.emplace(reg.name, 0);
  }

  std::vector<std::string*> clashing;
  const auto claim = [&](std::string& name) {
    if (!taken.emplace(name, 0).second || hides_special_register(name)) clashing.push_back(&name);
  };
  for (Variable& variable : function.variables) claim(variable.name);
  for (Register& reg : function.registers) {
    if (!reg.module_scope) claim(reg.name);
  }
  for (Label& label : function.labels) claim(label.name);
  for (BranchTable& table : function.branch_tables) claim(table.name);
  for (CallTargets& targets : function.call_targets) claim(targets.name);
  for (Prototype& prototype : function.prototypes) claim(prototype.name);

  for (std::string* name : clashing) {
    std::uint32_t& suffix = taken[*name];
    std::string fresh;
    do {
      fresh = fmt::format("{}${}", *name, ++suffix);
    } while (!taken.emplace(fresh, 0).second);
    *name = std::move(fresh);
  }
}

}  // namespace ptxemu::isa::text
