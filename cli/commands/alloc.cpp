// ptxemu alloc
#include <fmt/core.h>

#include "allocator/allocate.h"
#include "cli/command.h"
#include "cli/common_flags.h"
#include "cli/report.h"
#include "cli/spill_text.h"
#include "jobs/alloc.h"
#include "support/diagnostic.h"

namespace ptxemu::cli {
namespace {

Report execute(const Arguments& arguments, support::Warnings& warnings) {
  const jobs::AllocOptions options{.output = arguments.value("output"),
                                   .architecture = architecture_from(arguments),
                                   .block = dimensions_from(arguments, "block"),
                                   .dynamic_shared_bytes = dynamic_shared_from(arguments),
                                   .allocation = allocation_options_from(arguments),
                                   .with_ptxas = arguments.has("ptxas")};
  jobs::AllocResult result = jobs::alloc(module_from(arguments), options, warnings);
  std::string text;
  bool spills = false;
  for (const allocator::KernelReport& kernel : result.kernels) {
    text +=
        describe_allocation(kernel, result.ptxas.contains(kernel.kernel) ? &result.ptxas.at(kernel.kernel) : nullptr);
    spills |= !kernel.is_by_ptxas && !kernel.spilled.empty();
  }
  if (spills) text += "These are ptxemu's spills. ptxas may spill other values, which --allocator ptxas shows.\n";
  const bool is_by_ptxas = std::ranges::any_of(result.kernels, &allocator::KernelReport::is_by_ptxas);
  text += options.output                ? fmt::format("ok: wrote {}\n", options.output->string())
          : options.allocation.by_ptxas ? "ok: -o OUT.cubin writes the code\n"
          : is_by_ptxas                 ? "ok\n"
                                        : "ok: -o OUT.ptx writes the code\n";
  return {.text = std::move(text), .result = std::move(result)};
}

}  // namespace

Command alloc_command() {
  return {.name = "alloc",
          .summary = "allocate registers, write the PTX, and say what spilled",
          .usage = "FILE.ptx [--maxreg N] -o OUT.ptx",
          .description =
              "Allocates every function's registers, writes the result as ordinary PTX, and says what spilled.\n"
              "Without --maxreg, a kernel may use the most that the architecture and its block size allow.\n"
              "With --allocator ptxas it writes a cubin. Given machine code, it reports on that.",
          .examples = {"examples/blur/blur.ptx --maxreg 32 -o blur-32.ptx",
                       "examples/blur/blur.ptx --allocator ptxas --maxreg 32"},
          .groups = {{.heading = "Allocating",
                      .flags = {{.name = "output", .value = "OUT.ptx", .help = "where the code goes", .letter = 'o'},
                                {"block", "X[,Y[,Z]]", "the largest block (default: .reqntid or .maxntid)"},
                                {"shared", "BYTES", "dynamic shared memory that spills must leave room for"},
                                ptxas_flag()}},
                     allocation_flags()},
          .execute = execute};
}

}  // namespace ptxemu::cli
