#include "verify/inputs/pins.h"

#include <fmt/core.h>

#include <string_view>

#include "isa/instruction.h"
#include "isa/mangled_names.h"
#include "support/diagnostic.h"
#include "workload/argument_text.h"
#include "workload/modules.h"

namespace ptxemu::verify {
namespace {

// Returns the parameter that a prefix of `text` selects, and removes that prefix.
std::optional<std::uint64_t> take_choice(const isa::Function& kernel, std::string_view& text) {
  const std::size_t equals = text.find('=');
  if (equals == std::string_view::npos) return std::nullopt;
  const std::string_view head = text.substr(0, equals);
  const std::string_view tail = text.substr(equals + 1);
  // In "out=f32[8]" the name is also the buffer's.
  const bool names_a_buffer =
      tail.find('=') == std::string_view::npos && (tail.find('[') != std::string_view::npos || tail.ends_with(".npy"));
  std::optional<std::uint64_t> choice;
  if (!head.empty() && head.size() < 10 && head.find_first_not_of("0123456789") == std::string_view::npos) {
    choice = std::stoull(std::string(head));
  }
  for (std::size_t i = 0; i < kernel.parameters.size(); ++i) {
    if (kernel.variables[kernel.parameters[i].index].name == head) choice = i;
  }
  if (choice && !names_a_buffer) text = tail;
  return choice;
}

}  // namespace

std::vector<isa::FunctionId> kernels_chosen(const isa::Module& module, const Pins& pins) {
  if (pins.kernel || !pins.arguments.empty()) return {workload::find_kernel(module, pins.kernel.value_or(""))};
  return workload::kernels_of(module);
}

PinnedArguments pinned_arguments(const isa::Function& kernel, const Pins& pins) {
  std::vector<std::optional<workload::Argument>> values(kernel.parameters.size());
  workload::Workload workload{.launches = {{}}};
  std::uint64_t next = 0;
  for (const std::string& whole : pins.arguments) {
    std::string_view text = whole;
    const std::uint64_t parameter = take_choice(kernel, text).value_or(next);
    next = parameter + 1;
    if (parameter >= values.size() || values[parameter]) {
      throw support::Error(
          support::ErrorKind::usage,
          fmt::format("argument '{}' is for parameter {} of '{}', which {}", whole, parameter,
                      isa::plain_name(kernel.name), parameter < values.size() ? "has one" : "does not exist"),
          fmt::format("the kernel has {} parameters, counted from 0", values.size()));
    }
    if (text == "auto") continue;
    workload::add_argument(workload, text);
    values[parameter] = workload.launches.back().arguments.back();
  }
  return {std::move(values), std::move(workload.buffers)};
}

}  // namespace ptxemu::verify
