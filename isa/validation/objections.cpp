#include "isa/validation/objections.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <string>
#include <string_view>
#include <utility>

#include "isa/architecture.h"

namespace ptxemu::isa {
namespace {

struct KnownTarget {
  std::string_view name;
  Version since;
};

// clang-format off
constexpr auto targets = std::to_array<KnownTarget>({
    {"10", {1, 0}}, {"11", {1, 0}}, {"12", {1, 2}}, {"13", {1, 2}}, {"20", {2, 0}}, {"21", {2, 0}}, {"30", {3, 0}},
    {"32", {4, 0}}, {"35", {3, 1}}, {"37", {4, 1}}, {"50", {4, 0}}, {"52", {4, 1}}, {"53", {4, 2}}, {"60", {5, 0}},
    {"61", {5, 0}}, {"62", {5, 0}}, {"70", {5, 1}}, {"72", {6, 1}}, {"75", {6, 3}}, {"80", {7, 0}}, {"86", {7, 1}},
    {"87", {7, 4}}, {"88", {7, 3}}, {"89", {7, 8}}, {"90", {7, 8}}, {"90a", {8, 0}}, {"100", {8, 6}}, {"100a", {8, 6}},
    {"100f", {8, 8}}, {"101", {8, 6}}, {"101a", {8, 6}}, {"101f", {8, 8}}, {"103", {8, 8}}, {"103a", {8, 8}},
    {"103f", {8, 8}}, {"110", {9, 0}}, {"110a", {9, 0}}, {"110f", {9, 0}}, {"120", {8, 7}}, {"120a", {8, 7}},
    {"120f", {8, 8}}, {"121", {8, 8}}, {"121a", {8, 8}}, {"121f", {8, 8}}});
// clang-format on

class Objections {
 public:
  explicit Objections(const Module& module) : module_(module), found_(module.objections) {}

  std::vector<support::Diagnostic> find() && {
    check_target();
    check_constants();
    for (const Function& function : module_.functions) check_function(function);
    return std::move(found_);
  }

 private:
  void object(support::Span where, const std::string& what, std::string hint = {}) {
    found_.push_back(
        module_.source->diagnose(support::ErrorKind::invalid_ptx, where, "ptxas refuses " + what, std::move(hint)));
  }

  void check_target() {
    if (!module_.version || !module_.target || *module_.version > newest_known_version) return;
    const std::string name = fmt::format("{}{}", module_.sm(), module_.target->suffix);
    const auto* known = std::ranges::find(targets, name, &KnownTarget::name);
    if (known == targets.end()) return object({}, fmt::format("the target sm_{}, which is no GPU", name));
    if (*module_.version >= known->since) return;
    object({}, fmt::format("the target sm_{} in PTX {}.{}", name, module_.version->major, module_.version->minor),
           fmt::format("change .version to {}.{}", known->since.major, known->since.minor));
  }

  // A module that was linked from several may rightly have more in all.
  void check_constants() {
    for (const Variable& variable : module_.variables) {
      if (variable.space != Space::constant || variable.size() <= constant_bank_size) continue;
      object(variable.span, fmt::format("{}, whose {} bytes exceed the {} of constant memory", variable.name,
                                        variable.size(), constant_bank_size));
    }
  }

  void check_function(const Function& function) {
    const Tuning& tuning = function.tuning;
    if (tuning.maxntid && tuning.reqntid) object(function.span, ".maxntid together with .reqntid");
    if (tuning.reqnctapercluster && tuning.maxclusterrank)
      object(function.span, ".reqnctapercluster together with .maxclusterrank");
    if (tuning.minnctapersm == 0U) object(function.span, "a .minnctapersm of 0");
    if (function.is_kernel && function.no_return) object(function.span, ".noreturn on a kernel");
    const auto has_idle_result = [](const auto& callee) { return callee.no_return && !callee.results.empty(); };
    if (has_idle_result(function) || std::ranges::any_of(function.prototypes, has_idle_result))
      object(function.span, ".noreturn together with a result");
    if (function.alias_of && function.parameters.size() != module_.functions[*function.alias_of].parameters.size())
      object(function.span, "an alias with other parameters than its function");
    if (!function.is_kernel && (tuning.maxnreg || tuning.maxntid || tuning.reqntid || tuning.minnctapersm))
      object(function.span, "a kernel's directives on a .func");
    if (function.is_defined && function.linkage == Linkage::external) object(function.span, "a body for an .extern");
  }

  const Module& module_;
  std::vector<support::Diagnostic> found_;
};

}  // namespace

std::vector<support::Diagnostic> objections_to(const Module& module) { return Objections(module).find(); }

}  // namespace ptxemu::isa
