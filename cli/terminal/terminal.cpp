#include "cli/terminal/terminal.h"

#include <unistd.h>

#include <cstdlib>
#include <string_view>

namespace ptxemu::cli {

Terminal terminal_at(int descriptor) {
  const auto variable = [](const char* name) -> std::string_view {
    const char* const value = std::getenv(name);
    return value != nullptr ? value : "";
  };
  if (isatty(descriptor) == 0 || variable("TERM") == "dumb") return {};
  return {.can_redraw = true, .has_colour = variable("NO_COLOR").empty()};
}

}  // namespace ptxemu::cli
