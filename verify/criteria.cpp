#include "verify/criteria.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <span>
#include <vector>

#include "support/diagnostic.h"
#include "support/spelling.h"

namespace ptxemu::verify {
namespace {

constexpr auto promise_names =
    std::to_array<std::string_view>({"no-alias", "aligned", "small", "finite", "zeroed-outputs"});
constexpr auto check_names = std::to_array<std::string_view>({"sanitizer", "order", "rounding", "evidence", "edges"});

std::size_t index_of(std::string_view name, std::span<const std::string_view> names, std::string_view noun) {
  if (const auto found = std::ranges::find(names, name); found != names.end()) return found - names.begin();
  throw support::Error(
      support::ErrorKind::usage, fmt::format("unknown {} '{}'", noun, name),
      support::suggest(name, std::vector<std::string>(names.begin(), names.end()), fmt::format("{}s", noun)));
}

}  // namespace

const memory::Tolerance* Tolerances::named_for(std::string_view array) const {
  auto found = named.find(array);
  if (found == named.end())
    found = named.find(array.substr(0, std::min(array.rfind("_plus_"), array.rfind("_minus_"))));
  return found != named.end() ? &found->second : nullptr;
}

std::string_view name_of(Promise promise) { return promise_names[static_cast<std::size_t>(promise)]; }
Promise promise_named(std::string_view name) {
  return static_cast<Promise>(index_of(name, promise_names, "assumption"));
}
Check check_named(std::string_view name) { return static_cast<Check>(index_of(name, check_names, "check")); }

std::string accepted_by(Promise promise) {
  constexpr auto inputs =
      std::to_array<std::string_view>({"pointers that alias", "a pointer that is aligned only as the original needs",
                                       "a size or an offset that is negative or reaches 2^31", "an infinity or a NaN",
                                       "an output that does not start as zeros"});
  return fmt::format("; this needs {}, so --assume {} accepts it", inputs[static_cast<std::size_t>(promise)],
                     name_of(promise));
}

}  // namespace ptxemu::verify
