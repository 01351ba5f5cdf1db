#include "isa/containers/linker.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "isa/allocated_form.h"
#include "isa/symbol_uses.h"
#include "isa/text/parser.h"
#include "isa/text/printer.h"
#include "isa/validation/validator.h"

namespace ptxemu::isa {
namespace {

constexpr auto driver_functions = std::to_array<std::string_view>(
    {"vprintf", "malloc", "__cuda_syscall_aligned_malloc", "free", "__assertfail", "cudaGraphSetConditional"});

// Weakest first.
enum class Strength : std::uint8_t { declaration, weak, common, strong };

Strength strength_of(Linkage linkage) {
  switch (linkage) {
    case Linkage::external: return Strength::declaration;
    case Linkage::weak: return Strength::weak;
    case Linkage::common: return Strength::common;
    default: return Strength::strong;
  }
}

Strength strength_of(const Variable& variable) { return strength_of(variable.linkage); }
Strength strength_of(const Function& function) {
  return function.is_defined || function.alias_of ? strength_of(function.linkage) : Strength::declaration;
}

bool is_provided(const Function& function) { return std::ranges::count(driver_functions, function.name) != 0; }
bool is_provided(const Variable& variable) { return variable.space == Space::shared && variable.is_unsized(); }

// A function or a variable of one of the modules.
struct Entity {
  std::size_t part = 0;
  Symbol::Kind kind = Symbol::Kind::function;
  std::uint32_t index = 0;

  auto operator<=>(const Entity&) const = default;
};

// Calls `visit` with the function or the variable that a symbol names.
template <class MaybeConstModule, class Visitor>
decltype(auto) with_entity(MaybeConstModule& module, Symbol symbol, Visitor visit) {
  if (symbol.kind == Symbol::Kind::function) return visit(module.functions[symbol.index]);
  return visit(module.variables[symbol.index]);
}

class Linker {
 public:
  explicit Linker(SecondDefinition second) : second_(second) {}

  // All of a module is kept, but of a library only what is needed.
  void add(Module module, bool is_library) {
    if (!parts_.empty() && module.address_size != parts_.front().address_size) {
      throw support::Error(
          module.source->diagnose(support::ErrorKind::invalid_ptx, {}, "the modules differ in their .address_size"));
    }
    const std::size_t part = parts_.size();
    parts_.push_back(std::move(module));
    const auto add_all = [&](Symbol::Kind kind, std::size_t count) {
      for (std::uint32_t index = 0; index < count; ++index) {
        publish({part, kind, index}, is_library);
        if (!is_library) roots_.push_back({part, kind, index});
      }
    };
    add_all(Symbol::Kind::module_variable, parts_[part].variables.size());
    add_all(Symbol::Kind::function, parts_[part].functions.size());
  }

  bool lacks_a_name_in(std::string_view text) {
    return std::ranges::any_of(published_, [&](const auto& entry) {
      return strength(entry.second) == Strength::declaration &&
             !visit(entry.second, [](const auto& entity) { return is_provided(entity); }) &&
             text.find(entry.first) != std::string_view::npos;
    });
  }

  Module join() && {
    const std::map<Entity, std::uint32_t> places = place(reachable());
    Module joined = common_header();
    std::set<std::string> taken;
    for (const auto& entry : published_) taken.insert(entry.first);
    // Resolving a symbol reads its name, so the parts must stay as they are.
    for (const auto& entry : places) {
      const Entity entity = entry.first;
      const auto carry_over = [&](auto copy) {
        for_each_module_symbol(copy, [&](Symbol::Kind kind, std::uint32_t& index) {
          index = places.at(resolve({entity.part, kind, index}));
        });
        while (!is_published(entity) && !taken.insert(copy.name).second) copy.name += suffix_of(entity.part);
        return copy;
      };
      const Module& part = parts_[entity.part];
      if (entity.kind == Symbol::Kind::function) {
        adapt(joined.functions.emplace_back(carry_over(part.functions[entity.index])), entity.part);
      } else {
        joined.variables.push_back(carry_over(part.variables[entity.index]));
      }
    }
    return joined;
  }

 private:
  template <class Visitor>
  std::invoke_result_t<Visitor, Variable&> visit(Entity entity, Visitor visitor) {
    return with_entity(parts_[entity.part], {entity.kind, entity.index}, visitor);
  }
  std::string name(Entity entity) {
    return visit(entity, [](const auto& each) { return each.name; });
  }
  Strength strength(Entity entity) {
    return visit(entity, [](const auto& each) { return strength_of(each); });
  }
  bool is_published(Entity entity) {
    return visit(entity, [](const auto& each) { return each.linkage != Linkage::internal; }) ||
           strength(entity) == Strength::declaration;
  }
  Entity resolve(Entity entity) { return is_published(entity) ? published_.at(name(entity)) : entity; }
  const Variable& variable(Entity entity) const { return parts_[entity.part].variables[entity.index]; }
  static std::string suffix_of(std::size_t part) { return fmt::format("$part{}", part + 1); }

  void publish(Entity entity, bool is_library) {
    if (!is_published(entity)) return;
    const auto [holder, is_first] = published_.try_emplace(name(entity), entity);
    if (is_first) return;
    // The emulator implements the driver's functions itself, so a library's versions of them are ignored.
    if (is_library && visit(entity, [](const auto& each) { return is_provided(each); })) return;
    if (const char* const why = conflict_between(holder->second, entity)) {
      settle_conflict(holder->second, entity, why);
    } else if (rank(entity) > rank(holder->second)) {
      holder->second = entity;
    }
  }

  // Returns why the two conflict, or null if they can be merged.
  const char* conflict_between(Entity a, Entity b) {
    const auto [weaker, stronger] = std::minmax({strength(a), strength(b)});
    if (weaker == Strength::strong) return "is already defined";
    if (a.kind != b.kind) return "is something else";
    if (a.kind == Symbol::Kind::function) return nullptr;
    if (variable(a).space != variable(b).space) return "has another state space";
    const bool may_differ = variable(a).is_unsized() || variable(b).is_unsized() || weaker == Strength::common ||
                            stronger == Strength::common;
    return may_differ || variable(a).size() == variable(b).size() ? nullptr : "has another size";
  }

  void settle_conflict(Entity first, Entity second, const char* why) {
    if (second_ == SecondDefinition::rename && strength(second) != Strength::declaration) {
      visit(second, [](auto& each) { each.linkage = Linkage::internal; });
      return;
    }
    throw support::Error(parts_[second.part].source->diagnose(
        support::ErrorKind::invalid_ptx, visit(second, [](const auto& each) { return each.span; }),
        fmt::format("{} {} in {}", name(second), why, parts_[first.part].source->file)));
  }

  std::tuple<Strength, std::uint64_t, std::uint32_t> rank(Entity entity) {
    if (entity.kind == Symbol::Kind::function || strength(entity) == Strength::weak) return {strength(entity), 0, 0};
    return {strength(entity), variable(entity).size(), variable(entity).alignment()};
  }

  std::set<Entity> reachable() {
    std::set<Entity> reached;
    for (std::vector<Entity> pending = roots_; !pending.empty();) {
      const Entity entity = resolve(pending.back());
      pending.pop_back();
      if (!reached.insert(entity).second) continue;
      visit(entity, [&](const auto& each) {
        for_each_module_symbol(
            each, [&](Symbol::Kind kind, std::uint32_t index) { pending.push_back({entity.part, kind, index}); });
      });
    }
    return reached;
  }

  // The index of each entity in the joined module.
  static std::map<Entity, std::uint32_t> place(const std::set<Entity>& entities) {
    std::map<Entity, std::uint32_t> places;
    std::map<Symbol::Kind, std::uint32_t> counts;
    for (const Entity entity : entities) places[entity] = counts[entity.kind]++;
    return places;
  }

  Module common_header() {
    Module joined{.target = parts_.front().target, .address_size = parts_.front().address_size};
    for (std::size_t index = 0; index < parts_.size(); ++index) {
      const Module& part = parts_[index];
      joined.version = std::max(joined.version, part.version);
      if (part.target && (!joined.target || std::tie(part.target->sm, part.target->suffix) >
                                                std::tie(joined.target->sm, joined.target->suffix))) {
        joined.target = part.target;
      }
      for (SourceFile file : part.files) {
        const auto renumbered = static_cast<std::uint32_t>(joined.files.size() + 1);
        file_indices_[{index, std::exchange(file.index, renumbered)}] = renumbered;
        joined.files.push_back(std::move(file));
      }
    }
    if (joined.target) std::erase(joined.target->options, "debug");
    return joined;
  }

  // Updates what is local to a function's module: file numbers, and the names of module-scope registers.
  void adapt(Function& function, std::size_t part) {
    for (SourceLocation& location : function.locations) {
      location = {.position = location.position};
      location.position.file = file_indices_[{part, location.position.file}];
    }
    for (Register& reg : function.registers) {
      if (!reg.module_scope) continue;
      reg.name += suffix_of(part);
      reg.physical = parse_physical_name(reg.name, reg.type);
    }
  }

  SecondDefinition second_;
  std::vector<Module> parts_;
  std::vector<Entity> roots_;
  // The strongest definition or declaration so far of each name that modules share.
  std::map<std::string, Entity> published_;
  std::map<std::pair<std::size_t, std::uint32_t>, std::uint32_t> file_indices_;
};

}  // namespace

Module link(std::string file, std::vector<support::Source> sources, std::vector<support::Source> libraries,
            SecondDefinition second) {
  if (sources.size() == 1) {
    Module alone = load({file, sources.front().text});
    if (libraries.empty() || undefined_names(alone).empty()) return alone;
  }
  Linker linker(second);
  for (support::Source& source : sources) linker.add(load(std::move(source)), false);
  for (support::Source& library : libraries) {
    if (linker.lacks_a_name_in(library.text)) linker.add(parse(std::move(library)), true);
  }
  return load({std::move(file), print(std::move(linker).join())});
}

std::vector<std::string> undefined_names(const Module& module) {
  std::set<std::string> names;
  const auto inspect = [&](const auto& user) {
    for_each_module_symbol(user, [&](Symbol::Kind kind, std::uint32_t index) {
      with_entity(module, {kind, index}, [&](const auto& used) {
        if (strength_of(used) == Strength::declaration && !is_provided(used)) names.insert(used.name);
      });
    });
  };
  std::ranges::for_each(module.variables, inspect);
  std::ranges::for_each(module.functions, inspect);
  return {names.begin(), names.end()};
}

}  // namespace ptxemu::isa
