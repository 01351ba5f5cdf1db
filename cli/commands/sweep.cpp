// ptxemu sweep
#include <fmt/core.h>

#include <algorithm>

#include "allocator/allocate.h"
#include "cli/command.h"
#include "cli/common_flags.h"
#include "cli/report.h"
#include "cli/terminal/text.h"
#include "isa/mangled_names.h"
#include "jobs/sweep.h"
#include "support/diagnostic.h"

namespace ptxemu::cli {
namespace {

std::vector<std::string> cells_of(const jobs::SweepRow& row) {
  const allocator::KernelReport& ours = row.allocation;
  std::vector<std::string> cells{grouped(row.cap),
                                 grouped(ours.registers),
                                 grouped(row.blocks_per_sm),
                                 fmt::format("{:.0f}%", 100 * row.occupancy),
                                 grouped(row.spill_load_bytes()),
                                 grouped(row.spill_store_bytes()),
                                 grouped(row.counters.warp_instructions)};
  if (row.ptxas) {
    cells.insert(cells.end(), {grouped(ours.static_spill_load_bytes + ours.static_spill_store_bytes),
                               grouped(row.ptxas->static_spill_load_bytes + row.ptxas->static_spill_store_bytes),
                               grouped(row.ptxas->registers)});
  }
  return cells;
}

Table heading(bool with_ptxas) {
  Table table{{"", "", "blocks", "", "spill bytes", "spill bytes", "warp"},
              {"cap", "registers", "an SM", "occupancy", "loaded", "stored", "instructions"}};
  if (with_ptxas) {
    table[0].insert(table[0].end(), {"spill bytes in", "in that of", "registers"});
    table[1].insert(table[1].end(), {"our code", "ptxas", "of ptxas"});
  }
  return table;
}

std::string describe(const jobs::SweepResult& result, bool with_ptxas) {
  std::string text;
  for (auto row = result.rows.begin(); row != result.rows.end();) {
    const std::string& kernel = row->allocation.kernel;
    Table table = heading(with_ptxas);
    for (; row != result.rows.end() && row->allocation.kernel == kernel; ++row) table.push_back(cells_of(*row));
    text += fmt::format("{}, as {} allocates it, on {}\n{}\n", isa::plain_name(kernel), result.allocator,
                        result.architecture, render(table));
  }
  if (result.failure) return text;
  return text + (with_ptxas || result.allocator == "ptxas"
                     ? "ok\n"
                     : "ok: these are ptxemu's spills; --allocator ptxas shows ptxas's\n");
}

Report execute(const Arguments& arguments, support::Warnings& warnings) {
  const jobs::SweepOptions options{.run = run_options_from(arguments, Caps::many),
                                   .caps = common_caps_from(arguments),
                                   .with_ptxas = arguments.has("ptxas")};
  jobs::SweepResult result = jobs::sweep(workload_from(arguments), options, warnings);
  return {.text = describe(result, options.with_ptxas), .failure = result.failure, .result = std::move(result)};
}

std::vector<FlagGroup> flags() {
  std::vector<FlagGroup> groups = with_running_flags(
      {{.heading = "Sweeping",
        .flags = {{"maxreg", "N,N,...", "the caps; KERNEL=N holds one kernel at N throughout", true}, ptxas_flag()}}});
  for (FlagGroup& group : std::span(groups).subspan(1)) {
    std::erase_if(group.flags, [](const Flag& flag) {
      return flag.name == "maxreg" || flag.name == "save" || flag.name == "sanitize";
    });
  }
  return groups;
}

}  // namespace

Command sweep_command() {
  return {.name = "sweep",
          .summary = "show registers, occupancy and spill traffic at each of several caps",
          .usage = "INPUT [--maxreg N,N,...]",
          .description =
              "Allocates and runs the kernels at each cap, and gives each kernel's registers, occupancy and executed\n"
              "spill traffic. Without --maxreg it tries the caps at which occupancy changes.",
          .examples = {"examples/blur/launch.json", "examples/blur/launch.json --maxreg 24,32,40 --arch sm_86"},
          .groups = flags(),
          .execute = execute};
}

}  // namespace ptxemu::cli
