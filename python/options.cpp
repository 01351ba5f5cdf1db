#include "python/options.h"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

namespace ptxemu::python {
namespace {

template <class Value>
Value value_named(const char* option, const std::string& name,
                  std::initializer_list<std::pair<std::string_view, Value>> choices) {
  std::string names;
  for (const auto& [each, value] : choices) {
    if (each == name) return value;
    names += (names.empty() ? "'" : ", '") + std::string(each) + "'";
  }
  throw nb::value_error((std::string(option) + " takes " + names + ", not '" + name + "'").c_str());
}

}  // namespace

nb::object Options::take(const char* name) {
  if (left_.empty() || !left_.contains(name)) return {};
  const nb::object value = left_[name];
  nb::del(left_[name]);
  return value.is_none() ? nb::object() : value;
}

void Options::refuse(const char* name, nb::handle value) {
  throw nb::type_error((std::string(name) + " cannot be " + nb::cast<std::string>(nb::repr(value))).c_str());
}

void Options::finish() const {
  if (!left_.empty())
    throw nb::type_error(
        ("these options do not apply to this call: " + nb::cast<std::string>(nb::repr(left_.keys()))).c_str());
}

template <class Choice>
void Options::choose(const char* name, Choice& place,
                     std::initializer_list<std::pair<std::string_view, Choice>> choices) {
  std::optional<std::string> given;
  take(name, given);
  if (given) place = value_named(name, *given, choices);
}

void Options::set_flags(const char* name, std::initializer_list<std::pair<std::string_view, bool*>> flags) {
  std::vector<std::string> given;
  take(name, given);
  for (const std::string& each : given) *value_named(name, each, flags) = true;
}

template <class Verifying>
void Options::take_criteria(Verifying& options) {
  for (const auto& [name, bound] : {std::pair{"rtol", &Tolerance::relative}, {"atol", &Tolerance::absolute}}) {
    const nb::object given = take(name);
    if (!given) continue;
    if (std::map<std::string, double> by_buffer; nb::try_cast(given, by_buffer)) {
      for (const auto& [buffer, value] : by_buffer) options.buffer_tolerances[buffer].*bound = value;
      continue;
    }
    if (!options.tolerance) options.tolerance.emplace();
    if (!nb::try_cast(given, (*options.tolerance).*bound)) refuse(name, given);
  }
  Assumptions& assume = options.assume;
  set_flags("assume", {{"no-alias", &assume.no_alias},
                       {"aligned", &assume.aligned},
                       {"small", &assume.small},
                       {"finite", &assume.finite},
                       {"zeroed-outputs", &assume.zeroed_outputs}});
  SkippedChecks& skip = options.skip;
  set_flags("skip", {{"sanitizer", &skip.sanitizer},
                     {"order", &skip.order},
                     {"rounding", &skip.rounding},
                     {"evidence", &skip.evidence},
                     {"edges", &skip.edges}});
}

Filter Options::filter() {
  Filter only;
  take("only_kernels", only.kernels).take("only_blocks", only.blocks).take("only_warps", only.warps);
  return only;
}

LoadOptions Options::load() {
  LoadOptions options;
  take("architecture", options.architecture).take("machine_code", options.machine_code);
  return options;
}

AllocateOptions Options::allocate() {
  AllocateOptions options;
  take("max_registers", options.max_registers);
  choose("allocator", options.allocator,
         {{"ssa", Allocator::ssa}, {"linear-scan", Allocator::linear_scan}, {"ptxas", Allocator::ptxas}});
  choose("spill_to", options.spill_to, {{"local", SpillSpace::local}, {"shared", SpillSpace::shared}});
  return options;
}

RunOptions Options::run(Arguments& arguments) {
  RunOptions options{.variables = arguments.variables(take("variables"))};
  take("sanitize", options.sanitize)
      .take("max_instructions", options.max_instructions)
      .take("threads", options.threads);
  return options;
}

VerifyOptions Options::verify(Arguments& arguments) {
  VerifyOptions options{.variables = arguments.variables(take("variables"))};
  take("sanitize", options.sanitize).take("max_instructions", options.max_instructions);
  take_criteria(options);
  if (const nb::object launches = take("rewrite_launches")) options.rewrite_launches = arguments.launches(launches);
  return options;
}

VerifyAutoOptions Options::verify_auto() {
  VerifyAutoOptions options;
  take("kernel", options.kernel).take("rewrite_kernel", options.rewrite_kernel).take("pins", options.pins);
  take("min_coverage", options.min_coverage).take("seed", options.seed);
  if (const nb::object grid = take("grid")) options.grid = shape_of(grid);
  if (const nb::object block = take("block")) options.block = shape_of(block);
  take_criteria(options);
  return options;
}

SweepOptions Options::sweep(Arguments& arguments) {
  if (left_.contains("max_registers")) throw nb::type_error("a sweep takes caps, not max_registers");
  SweepOptions options{.variables = arguments.variables(take("variables")), .allocation = allocate()};
  take("caps", options.caps);
  return options;
}

ProfileOptions Options::profile(Arguments& arguments) {
  ProfileOptions options{arguments.variables(take("variables")), allocate(), filter()};
  take("outputs", options.outputs);
  return options;
}

TraceOptions Options::trace(Arguments& arguments) {
  TraceOptions options{arguments.variables(take("variables")), allocate(), filter()};
  take("values", options.values).take("predicates", options.predicates).take("uniform", options.uniform);
  take("memory", options.memory);
  return options;
}

}  // namespace ptxemu::python
