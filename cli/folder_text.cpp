#include "cli/folder_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "cli/terminal/text.h"
#include "cli/verdict_text.h"
#include "isa/mangled_names.h"
#include "jobs/verify_auto.h"
#include "support/diagnostic.h"
#include "verify/inputs/search.h"
#include "workload/outcome.h"

namespace ptxemu::cli {
namespace {

using jobs::AutoResult;
using verify::KernelVerdict;
using workload::Status;

constexpr std::array columns{Status::ok, Status::mismatch, Status::error, Status::inconclusive};

// Gives a line for each inconclusive kernel. Kernels that the rewrite lacks are listed as unpaired instead.
std::string describe_inconclusive(const AutoResult& module) {
  if (module.kernels.empty() && module.unpaired.empty() && module.status() == Status::inconclusive) {
    return module.failure->diagnostic.message + '\n';
  }
  std::string text;
  for (const KernelVerdict& kernel : module.kernels) {
    if (kernel.status() != Status::inconclusive || kernel.lost) continue;
    // The diagnostic may point into the rewrite, so its own file is shown.
    const support::Diagnostic& why = kernel.failure->diagnostic;
    const std::string place = why.where.line != 0 ? fmt::format("{}:{}", why.file, why.where.line) : module.file;
    text += fmt::format("{}: {}: {}\n", place, isa::plain_name(kernel.kernel), why.message);
  }
  return text;
}

std::string describe_error(const AutoResult& module) {
  return module.status() == Status::error ? support::render(module.failure->diagnostic) : "";
}

std::string describe_mismatches(const AutoResult& module) {
  std::string text;
  for (const KernelVerdict& kernel : module.kernels) {
    if (kernel.status() == Status::mismatch) text += fmt::format("{}: {}", module.file, describe_kernel(kernel));
  }
  return text;
}

std::string describe_totals(const jobs::FolderResult& result) {
  Table table{{"", "in all"}, {"modules", grouped(result.modules.size())}, {"kernels"}};
  const auto count_kernels = [&](auto is_counted) {
    std::uint64_t count = 0;
    for (const AutoResult& module : result.modules) count += std::ranges::count_if(module.kernels, is_counted);
    return grouped(count);
  };
  table[2].push_back(count_kernels([](const KernelVerdict&) { return true; }));
  for (const Status status : columns) {
    table[0].emplace_back(workload::name_of(status));
    table[1].push_back(grouped(std::ranges::count(result.modules, status, &AutoResult::status)));
    const auto has_status = [&](const KernelVerdict& kernel) { return kernel.status() == status; };
    table[2].push_back(status == Status::error ? "" : count_kernels(has_status));
  }
  std::vector<std::string> others;
  if (result.other_modules > 0) others.push_back(counted(result.other_modules, "module") + " without that kernel");
  if (result.other_files > 0) others.push_back(counted(result.other_files, "file") + " not named .ptx");
  return render(table) + (others.empty() ? "" : fmt::format("  passed over: {}\n", fmt::join(others, " and "))) + '\n';
}

}  // namespace

std::string describe_folder(const jobs::FolderResult& result) {
  const auto of_all = [&](std::string (*describe)(const AutoResult&)) {
    std::string text;
    for (const AutoResult& module : result.modules) text += describe(module);
    return text;
  };
  using jobs::Side;
  return section("Inconclusive", of_all(describe_inconclusive)) + describe_unpaired(result.unpaired, Side::after) +
         describe_unpaired(result.unpaired, Side::before) + section("Errors", of_all(describe_error)) +
         section("Mismatches", of_all(describe_mismatches)) + "Totals:\n" + describe_totals(result);
}

}  // namespace ptxemu::cli
