#include "cli/replay.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <string_view>

#include "cli/terminal/text.h"
#include "verify/inputs/search.h"

namespace ptxemu::cli {
namespace {

// A replay has values of its own for these flags, or has no use for them.
constexpr std::array<std::string_view, 6> not_copied{"against", "kernel", "trial", "trials", "threads", "junit"};

std::string spell(const std::string& flag, const std::string& value) {
  return fmt::format(" --{}{}{}", flag, value.starts_with('-') ? '=' : ' ', shell_word(value));
}

std::string command_for(const jobs::AutoResult& module, const Arguments& arguments) {
  const std::string& file = module.file;
  std::string command = fmt::format("ptxemu verify {} --auto", shell_word(file.starts_with('-') ? "./" + file : file));
  if (module.rewrite) command += spell("against", *module.rewrite);
  for (const FlagGroup& group : verify_command().groups) {
    for (const Flag& flag : group.flags) {
      if (std::ranges::count(not_copied, flag.name) != 0) continue;
      if (flag.name == "machine-code" && arguments.has(flag.name)) command += " --machine-code";
      if (flag.value.empty()) continue;
      for (const std::string& value : arguments.values(flag.name)) {
        // With a folder, a cap may name another module's kernel, so this module's own are added below.
        const bool caps_a_kernel = flag.name == "maxreg" && value.find('=') != std::string::npos;
        if (!caps_a_kernel) command += spell(flag.name, value);
      }
    }
  }
  for (const auto& [kernel, cap] : module.kernel_caps) command += spell("maxreg", fmt::format("{}={}", kernel, cap));
  return command;
}

}  // namespace

void add_replays(jobs::AutoResult& result, const Arguments& arguments) {
  for (verify::KernelVerdict& kernel : result.kernels) {
    if (auto& trial = kernel.failing_trial) {
      trial->replay = command_for(result, arguments) + spell("kernel", kernel.kernel) + spell("trial", trial->name);
    }
  }
}

}  // namespace ptxemu::cli
