// ptxemu alloc
#include "harness/alloc.h"

#include <fmt/core.h>

#include "cli/common_flags.h"
#include "cli/text.h"
#include "harness/input/modules.h"

namespace ptxemu::cli {
namespace {

constexpr std::size_t most_listed = 24;
constexpr std::size_t listed_in_a_line = 4;

std::string describe_spills(const allocator::KernelReport& kernel) {
  if (kernel.spilled.empty()) return "  nothing spilled\n";
  std::string text = fmt::format("  {} spilled:", counted(kernel.spilled.size(), "value"));
  for (std::size_t i = 0; i < std::min(kernel.spilled.size(), most_listed); ++i) {
    const allocator::SpilledValue& value = kernel.spilled[i];
    text += fmt::format("{}{}{} (line {})", i == 0 ? "" : ",", i % listed_in_a_line == 0 ? "\n    " : " ",
                        value.register_name, value.line);
  }
  if (kernel.spilled.size() <= most_listed) return text + '\n';
  return fmt::format("{}\n    and {} more, which --json lists\n", text, kernel.spilled.size() - most_listed);
}

std::string describe(const allocator::KernelReport& kernel) {
  const Table table{{"register cap", grouped(kernel.cap)},
                    {"registers used", grouped(kernel.registers)},
                    {"most live at once in the input", grouped(kernel.max_live)},
                    {"bytes of stack frame", grouped(kernel.frame_bytes)},
                    {"bytes of spill stores in the code", grouped(kernel.static_spill_store_bytes)},
                    {"bytes of spill loads in the code", grouped(kernel.static_spill_load_bytes)}};
  return fmt::format("{}\n{}{}\n", harness::plain_name(kernel.kernel), render(table), describe_spills(kernel));
}

Report execute(const Arguments& arguments, harness::Warnings& warnings) {
  const harness::AllocOptions options{.output = arguments.value("output"),
                                      .architecture = architecture_from(arguments),
                                      .block = dimensions_from(arguments, "block"),
                                      .allocation = allocation_options_from(arguments)};
  harness::AllocResult result = harness::alloc(module_from(arguments), options, warnings);
  std::string text;
  for (const allocator::KernelReport& kernel : result.kernels) text += describe(kernel);
  text += options.output ? fmt::format("ok: wrote {}\n", options.output->string()) : "ok: -o OUT.ptx writes the code\n";
  return {.text = std::move(text), .result = std::move(result)};
}

}  // namespace

Command alloc_command() {
  return {.name = "alloc",
          .summary = "allocate registers, write the PTX, and say what spilled",
          .usage = "FILE.ptx [--maxreg N] -o OUT.ptx",
          .description =
              "Allocates every function's registers, writes the result as ordinary PTX, and says what spilled.\n"
              "Without --maxreg, a kernel may use the most that the architecture and its block size allow.",
          .examples = {"examples/blur/blur.ptx --maxreg 32 -o blur-32.ptx"},
          .groups = {{.heading = "Allocating",
                      .flags = {{.name = "output", .value = "OUT.ptx", .help = "where the code goes", .letter = 'o'},
                                {"block", "X[,Y[,Z]]", "the largest block (default: .reqntid or .maxntid)"}}},
                     allocation_flags()},
          .execute = execute};
}

}  // namespace ptxemu::cli
