// ptxemu info
#include <fmt/core.h>

#include <array>

#include "allocator/local_variables.h"
#include "cli/command.h"
#include "cli/common_flags.h"
#include "cli/report.h"
#include "cli/spill_text.h"
#include "cli/terminal/text.h"
#include "isa/mangled_names.h"
#include "jobs/info.h"
#include "support/diagnostic.h"
#include "workload/register_use.h"

namespace ptxemu::cli {
namespace {

std::string describe_header(const jobs::InfoResult& result) {
  if (result.is_machine_code)
    return fmt::format("machine code for {}, as ptxas allocated it; runs on {}\n", *result.target, result.architecture);
  return fmt::format("{}, {}, {}; runs on {}\n", result.version ? "PTX " + *result.version : "no .version",
                     result.target ? "target " + *result.target : "no .target",
                     result.address_size ? fmt::format("{}-bit addresses", *result.address_size) : "no .address_size",
                     result.architecture);
}

std::string describe(const workload::RegisterUse& use) {
  if (use.allocated) return fmt::format("{} allocated", *use.allocated);
  return use.max_live ? fmt::format("at most {} live at once", *use.max_live) : "not known";
}

std::string describe(const jobs::KernelInfo& kernel) {
  const std::string name = isa::plain_name(kernel.kernel);
  std::string text = fmt::format("\nkernel {} (line {})\n", name, kernel.line);
  const auto add_line = [&](std::string_view label, std::string_view value) {
    text += fmt::format("  {:15}{}\n", label, value);
  };
  if (name != kernel.kernel) add_line("mangled name", kernel.kernel);
  for (std::size_t i = 0; i < kernel.parameters.size(); ++i) {
    const jobs::ParameterInfo& parameter = kernel.parameters[i];
    add_line(fmt::format("parameter {}", i + 1), fmt::format("{:4} {}", parameter.type, parameter.name));
  }
  add_line("registers", describe(kernel.registers));
  add_line("static shared", counted(kernel.static_shared_bytes, "byte"));
  return text;
}

std::string describe(const allocator::LocalVariable& local) {
  constexpr std::array causes{"needless, since it is accessed at constant offsets only",
                              "accessed out of bounds, as volatile or in uneven pieces", "indexed at run time",
                              "its address escapes"};
  const std::string place = local.offset == 0 ? local.array : fmt::format("{}+{}", local.array, local.offset);
  return fmt::format("  {}, {}, {}: {}{}\n", local.variable ? fmt::format("{} ({})", *local.variable, place) : place,
                     counted(local.bytes, "byte"), describe_line(local.line, local.source),
                     causes[static_cast<std::size_t>(local.use)],
                     local.cause_line ? ", at " + describe_line(*local.cause_line, local.cause_source) : "");
}

std::string describe(const std::vector<allocator::LocalVariable>& locals) {
  std::string text;
  for (std::size_t i = 0; i < locals.size(); ++i) {
    if (i == 0 || locals[i].function != locals[i - 1].function) {
      text += fmt::format("\nlocal arrays of {}, which are not spills:\n", isa::plain_name(locals[i].function));
    }
    text += describe(locals[i]);
  }
  return text;
}

std::string describe(const std::vector<jobs::UnsupportedInfo>& unsupported) {
  if (unsupported.empty()) return "\nevery instruction is supported\n";
  std::string text = fmt::format("\n{}:\n", counted(unsupported.size(), "unsupported instruction"));
  for (const jobs::UnsupportedInfo& each : unsupported) {
    text += fmt::format("  line {}, in {}: {}\n", each.line, isa::plain_name(each.function), each.reason);
  }
  return text;
}

Report execute(const Arguments& arguments, support::Warnings& warnings) {
  const jobs::InfoOptions options{architecture_from(arguments), arguments.value("save-ptx"), arguments.value("ops")};
  jobs::InfoResult result = jobs::info(module_from(arguments), warnings, options);
  std::string text = fmt::format("{}: {}", arguments.input(), describe_header(result));
  for (const jobs::KernelInfo& kernel : result.kernels) text += describe(kernel);
  if (result.kernels.empty()) text += "\nthere are no kernels\n";
  text += describe(result.local_variables) + describe(result.unsupported);
  if (result.ops) text += '\n' + *result.ops;
  return {.text = std::move(text), .result = std::move(result)};
}

}  // namespace

Command info_command() {
  return {
      .name = "info",
      .summary = "list a module's kernels, register pressure and unsupported instructions",
      .usage = "FILE.ptx",
      .description =
          "Parses and validates a module. Lists its kernels with their parameters, register pressure and static\n"
          "shared memory; its own local arrays, with the reason for each; and every instruction that does not run.\n"
          "In place of FILE.ptx, any command takes a program, a library, a fat binary or a cubin.",
      .examples = {"examples/blur/blur.ptx", "./app --save-ptx app.ptx"},
      .groups = {{.heading = "For a binary",
                  .flags = {{"arch", "sm_XX", "take the code that suits this GPU best (default: sm_80)"},
                            {"machine-code", "", "take its machine code even if it has PTX too"},
                            {"save-ptx", "FILE.ptx", "write its PTX, which line numbers refer to"}}},
                 {.heading = "For work on the emulator",
                  .flags = {{"ops", "KERNEL", "also list the ops that this kernel is decoded into"}}}},
      .execute = execute};
}

}  // namespace ptxemu::cli
