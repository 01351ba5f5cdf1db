// ptxemu init
#include "jobs/init.h"

#include <fmt/core.h>

#include "cli/command.h"
#include "cli/common_flags.h"
#include "cli/report.h"
#include "cli/terminal/text.h"
#include "isa/mangled_names.h"
#include "support/diagnostic.h"

namespace ptxemu::cli {
namespace {

Report execute(const Arguments& arguments, support::Warnings& warnings) {
  const jobs::InitOptions options{
      .output = arguments.value("output"), .replace = arguments.has("force"), .pins = pins_from(arguments)};
  jobs::InitResult result = jobs::init(module_from(arguments), options, warnings);
  std::string text;
  for (const jobs::InitLaunch& launch : result.launches) {
    text +=
        fmt::format("{}: {}\n", isa::plain_name(launch.kernel),
                    launch.problem ? "its launch needs your help"
                                   : fmt::format("its launch runs {}% of it", static_cast<int>(100 * launch.coverage)));
  }
  text += fmt::format("ok: wrote {0}. Its sizes and data are guesses; edit them, and try\n  ptxemu run {1}\n",
                      result.file.string(), shell_word(result.file.string()));
  return {.text = std::move(text), .result = std::move(result)};
}

}  // namespace

Command init_command() {
  return {.name = "init",
          .summary = "write a launch file to start from",
          .usage = "FILE.ptx [-o LAUNCH.json]",
          .description =
              "Writes a launch file with a launch of each kernel, and a buffer for each pointer. It tries several\n"
              "shapes, arguments and fills, and keeps those that run the most of the kernel.",
          .examples = {"examples/saxpy/saxpy.ptx -o saxpy.json --block 256"},
          .groups = {{.heading = "The file",
                      .flags = {{.name = "output",
                                 .value = "LAUNCH.json",
                                 .help = "where it goes (default: FILE.json in the current directory)",
                                 .letter = 'o'},
                                {.name = "force", .help = "replace it if it exists"}}},
                     {.heading = "What you know",
                      .flags = {{"kernel", "NAME", "only this one (default: all)"},
                                {"grid", "X[,Y[,Z]]", "blocks"},
                                {"block", "X[,Y[,Z]]", "threads in a block"},
                                {"shared", "BYTES", "dynamic shared memory"}}}},
          .execute = execute};
}

}  // namespace ptxemu::cli
