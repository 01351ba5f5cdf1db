// Running ptxas, and reading its -v output.
#include "workload/ptxas.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <charconv>
#include <vector>

#include "isa/call_graph.h"
#include "isa/instruction.h"
#include "isa/module.h"
#include "support/diagnostic.h"
#include "support/files.h"
#include "support/process.h"
#include "support/progress.h"
#include "workload/tools.h"

namespace ptxemu::workload {
namespace {

constexpr std::uint32_t oldest_target = 75;  // of CUDA 13

struct Assembly : ToolRun {
  std::string cubin;
};

Assembly assemble(std::string_view ptx, const std::string& target, std::vector<std::string> words) {
  constexpr std::uint64_t largest_cubin = 1 << 30;
  const support::Activity waiting("waiting for ptxas");
  const support::TemporaryDirectory directory;
  // The text is written to a file, since it may have come out of a binary.
  write_for_tool(directory / "module.ptx", ptx);
  words.insert(words.begin(), {"ptxas", "-arch=" + target, "-o", directory / "out.cubin", directory / "module.ptx"});
  Assembly assembly{run_tool(std::move(words)), {}};
  if (exists(directory / "out.cubin")) assembly.cubin = support::read_file(directory / "out.cubin", largest_cubin);
  // Its messages name the file.
  boost::replace_all(assembly.output, (directory / "module.ptx").string() + ", ", "");
  return assembly;
}

// `flag` is the user's that asks for ptxas.
Assembly assemble_or_throw(const support::Source& source, std::string_view ptx, const std::string& target,
                           std::vector<std::string> words, std::string_view flag) {
  if (!support::find_program("ptxas")) {
    throw support::Error(support::ErrorKind::io, "cannot run ptxas",
                         fmt::format("{} needs the CUDA toolkit's bin directory on the PATH", flag));
  }
  Assembly assembly = assemble(ptx, target, std::move(words));
  if (assembly.succeeded) return assembly;
  throw support::Error(support::ErrorKind::unsupported,
                       fmt::format("ptxas refuses '{}' for {}: {}", source.file, target, assembly.complaint()),
                       fmt::format("leave out {}", flag));
}

std::string log_under_cap(const support::Source& source, const std::string& target, std::uint32_t cap) {
  std::vector<std::string> flags = flags_for_cap(cap);
  flags.emplace_back("-v");
  return assemble_or_throw(source, source.text, target, std::move(flags), "--ptxas").output;
}

// What follows the first `mark`; empty if there is none.
std::string_view after(std::string_view text, std::string_view mark) {
  const std::size_t found = text.find(mark);
  return found == std::string_view::npos ? "" : text.substr(found + mark.size());
}

std::uint64_t leading_number(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  std::uint64_t number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

// A callee is listed after each kernel that it was compiled for, or once before them all, or not at all if inlined.
PtxasFigures read_figures(std::string_view log, const isa::Module& module,
                          const std::vector<isa::FunctionId>& reached) {
  constexpr std::string_view entry = "Compiling entry function '";
  const std::string& kernel = module.functions[reached.front()].name;
  std::string_view own = after(log, fmt::format("{}{}'", entry, kernel));
  own = own.substr(0, own.find(entry));
  const std::string_view used = after(own, ": Used ");
  if (used.empty())
    throw support::Error(support::ErrorKind::unsupported, fmt::format("ptxas gives no figures for {}", kernel));

  PtxasFigures figures{.registers = static_cast<std::uint32_t>(leading_number(used))};
  for (const isa::FunctionId id : reached) {
    const std::string heading = fmt::format("Function properties for {}\n", module.functions[id].name);
    std::string_view properties = after(own, heading);
    if (properties.empty()) properties = after(log.substr(0, log.find(entry)), heading);
    if (id == reached.front()) figures.frame_bytes = leading_number(properties);
    figures.static_spill_store_bytes += leading_number(after(properties, "stack frame,"));
    figures.static_spill_load_bytes += leading_number(after(properties, "spill stores,"));
  }
  return figures;
}

std::string target_for(const isa::Module& module, const isa::Architecture& architecture) {
  // Code for sm_90a assembles for nothing else.
  if (module.target && !module.target->suffix.empty())
    return fmt::format("sm_{}{}", module.sm(), module.target->suffix);
  return fmt::format("sm_{}", std::max({architecture.sm, module.sm(), oldest_target}));
}

}  // namespace

// Launch bounds would otherwise make it ignore the cap.
std::vector<std::string> flags_for_cap(std::uint32_t cap) {
  return {fmt::format("-maxrregcount={}", cap), "--override-directive-values"};
}

std::string cubin_by_ptxas(const isa::Module& module, std::string_view text, const isa::Architecture& architecture,
                           std::vector<std::string> flags) {
  return assemble_or_throw(*module.source, text, target_for(module, architecture), std::move(flags),
                           "--allocator ptxas")
      .cubin;
}

PtxasReport ask_ptxas(const isa::Module& module, const isa::Architecture& architecture,
                      std::span<const allocator::KernelReport> kernels) {
  const std::string target = target_for(module, architecture);
  const isa::CallGraph graph(module);
  std::map<std::uint32_t, std::string> logs;  // by cap
  PtxasReport report;
  for (const allocator::KernelReport& kernel : kernels) {
    if (!logs.contains(kernel.cap)) logs[kernel.cap] = log_under_cap(*module.source, target, kernel.cap);
    PtxasFigures& figures = report[kernel.kernel] =
        read_figures(logs[kernel.cap], module, graph.reachable_from(*module.find_function(kernel.kernel)));
    figures.architecture = target;
  }
  return report;
}

std::optional<std::uint32_t> registers_by_ptxas(const isa::Module& module, const isa::Architecture& architecture,
                                                isa::FunctionId kernel, std::optional<std::uint32_t> cap) {
  if (!support::find_program("ptxas")) return std::nullopt;
  std::vector<std::string> flags{"-v", "--entry=" + module.functions[kernel].name};
  if (cap) flags.push_back(flags_for_cap(*cap).front());
  const Assembly assembly = assemble(module.source->text, target_for(module, architecture), std::move(flags));
  const std::string_view used = after(assembly.output, ": Used ");
  if (!assembly.succeeded || used.empty()) return std::nullopt;
  return static_cast<std::uint32_t>(leading_number(used));
}

std::optional<std::string> complaint_of_ptxas(const isa::Module& module, const isa::Architecture& architecture) {
  if (!support::find_program("ptxas")) return std::nullopt;
  const Assembly assembly = assemble(module.source->text, target_for(module, architecture), {"--compile-only", "-O0"});
  const std::string complaint = assembly.complaint();
  const std::size_t line = complaint.find("line ");
  // It may be older than the module.
  if (assembly.succeeded || line == std::string::npos || assembly.output.find("Unsupported .") != std::string::npos)
    return std::nullopt;
  return complaint.substr(line);
}

}  // namespace ptxemu::workload
