#include "jobs/verify_folder.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <memory>
#include <set>

#include "isa/instruction.h"
#include "isa/mangled_names.h"
#include "isa/module.h"
#include "jobs/json.h"
#include "support/diagnostic.h"
#include "support/files.h"
#include "support/host_threads.h"
#include "support/progress.h"
#include "support/stop_token.h"
#include "verify/inputs/search.h"
#include "workload/gpu_choice.h"
#include "workload/modules.h"
#include "workload/outcome.h"

namespace ptxemu::jobs {
namespace {

// What the folders have at one relative path.
struct FilePair {
  std::optional<support::Path> original;
  std::optional<support::Path> rewrite;
  // Where the rewrite should be, if it is not there.
  std::optional<support::Path> missing;
  std::optional<support::Diagnostic> unreadable;

  const support::Path& file() const { return original ? *original : *rewrite; }
};

// All that is kept of a pair, so that only the modules being judged take up memory.
struct PairOutcome {
  // Nothing if there is no original, or if it lacks the chosen kernel.
  std::optional<AutoResult> verdict;
  std::vector<Unpaired> unpaired;
  support::Warnings warnings;

  // Whether the host refused it, for example for lack of memory.
  bool is_refused_by_host() const {
    return verdict && verdict->failure && verdict->failure->diagnostic.kind == support::ErrorKind::io;
  }
};

void require_readable(const workload::ModuleFolder& folder) {
  if (const auto root = folder.entries.find({}); root != folder.entries.end()) throw support::Error(*root->second);
}

std::vector<FilePair> pairs_in(const workload::ModuleFolders& folders) {
  const auto& [originals, rewrites] = folders;
  require_readable(originals);
  if (originals.entries.empty()) {
    throw support::Error(support::ErrorKind::io, fmt::format("there is no .ptx file in '{}'", originals.root.string()));
  }
  std::map<support::Path, FilePair> by_path;
  for (const auto& [relative, problem] : originals.entries) {
    by_path[relative] = {.original = originals.root / relative,
                         .missing = rewrites ? std::optional(rewrites->root / relative) : std::nullopt,
                         .unreadable = problem};
  }
  if (rewrites) {
    require_readable(*rewrites);
    for (const auto& [relative, problem] : rewrites->entries) {
      FilePair& pair = by_path[relative];
      pair.rewrite = rewrites->root / relative;
      pair.missing.reset();
      if (!pair.unreadable) pair.unreadable = problem;
    }
  }
  std::vector<FilePair> pairs;
  for (auto& [relative, pair] : by_path) pairs.push_back(std::move(pair));
  return pairs;
}

bool has_kernel(const isa::Module& module, const std::string& name) {
  return std::ranges::any_of(workload::kernels_of(module), [&](isa::FunctionId kernel) {
    return isa::match_of(module.functions[kernel].name, name) != isa::NameMatch::none;
  });
}

// A misspelt name is better refused now than after hours of work.
void require_named_kernels(const std::vector<FilePair>& pairs, const AutoOptions& options) {
  std::set<std::string> sought;
  if (options.search.pins.kernel) sought.insert(*options.search.pins.kernel);
  for (const auto& [name, cap] : options.verify.run.allocation.kernel_caps) sought.insert(name);
  std::set<std::string> seen;
  std::string unread;
  for (auto pair = pairs.begin(); pair != pairs.end() && !sought.empty(); ++pair) {
    support::check_for_stop();
    if (!pair->original) continue;
    try {
      if (pair->unreadable) throw support::Error(*pair->unreadable);
      support::Warnings given_later;
      const isa::Module module = workload::read_module(*pair->original, given_later, options.verify.run.architecture);
      std::erase_if(sought, [&](const std::string& name) { return has_kernel(module, name); });
      for (const isa::FunctionId kernel : workload::kernels_of(module)) seen.insert(module.functions[kernel].name);
    } catch (const std::exception&) {
      if (unread.empty())
        unread = fmt::format(", unless it is one that is refused, such as '{}'", pair->file().string());
    }
  }
  if (sought.empty()) return;
  throw support::Error(support::ErrorKind::usage, fmt::format("no module has a kernel '{}'{}", *sought.begin(), unread),
                       isa::suggest_name(*sought.begin(), std::vector(seen.begin(), seen.end()), "kernels"));
}

AutoResult verdict_without_rewrite(isa::Module original, const support::Path& missing, const AutoOptions& options) {
  const isa::Module empty{.source = std::make_shared<support::Source>(support::Source{.file = missing.string()})};
  support::Warnings none;
  AutoResult verdict = verify_auto(std::move(original), empty, options, none);
  verdict.rewrite.reset();
  verdict.unpaired.insert(verdict.unpaired.begin(), {Side::before, verdict.file});
  verdict.failure = workload::Failure{workload::Status::inconclusive,
                                      {.kind = support::ErrorKind::inconclusive,
                                       .message = fmt::format("its rewrite '{}' is missing", missing.string())}};
  for (verify::KernelVerdict& kernel : verdict.kernels) kernel.failure = verdict.failure;
  return verdict;
}

std::optional<AutoResult> verdict_on(const FilePair& pair, AutoOptions options, support::Warnings& warnings) {
  const workload::GpuChoice& gpu = options.verify.run.architecture;
  isa::Module original = workload::read_module(*pair.original, warnings, gpu);
  if (options.search.pins.kernel && !has_kernel(original, *options.search.pins.kernel)) return std::nullopt;
  if (pair.missing) return verdict_without_rewrite(std::move(original), *pair.missing, options);
  std::erase_if(options.verify.run.allocation.kernel_caps,
                [&](const auto& named) { return !has_kernel(original, named.first); });
  std::optional<isa::Module> rewrite;
  if (pair.rewrite) rewrite = workload::read_rewrite(*pair.rewrite, original, warnings, gpu);
  return verify_auto(std::move(original), std::move(rewrite), options, warnings);
}

// A file that only the rewrites have, and its kernels.
std::vector<Unpaired> additions_in(const support::Path& file, const AutoOptions& options, support::Warnings& warnings) {
  const isa::Module module = workload::read_module(file, warnings, options.verify.run.architecture);
  std::vector<Unpaired> added = kernels_added({}, module, options.search.pins);
  if (!added.empty() || !options.search.pins.kernel) added.insert(added.begin(), {Side::after, file.string()});
  return added;
}

PairOutcome outcome_of(const FilePair& pair, const AutoOptions& options) {
  const support::Activity checking("checking " + pair.file().string());
  PairOutcome outcome;
  try {
    if (pair.unreadable) throw support::Error(*pair.unreadable);
    if (pair.original) {
      outcome.verdict = verdict_on(pair, options, outcome.warnings);
      if (outcome.verdict) outcome.unpaired = outcome.verdict->unpaired;
    } else {
      outcome.unpaired = additions_in(*pair.rewrite, options, outcome.warnings);
    }
  } catch (const std::exception& error) {
    outcome.verdict = {.file = pair.file().string(), .failure = workload::refusal_of(error)};
    if (pair.original && pair.rewrite) outcome.verdict->rewrite = pair.rewrite->string();
    if (pair.missing || !pair.original) {
      outcome.unpaired = {{pair.original ? Side::before : Side::after, pair.file().string()}};
    }
  }
  return outcome;
}

// Among many modules, every diagnostic has to say which one it is about.
void name_file_in(PairOutcome& outcome, const support::Path& file) {
  const auto name = [&](support::Diagnostic& diagnostic) {
    if (diagnostic.file.empty()) diagnostic.file = file.string();
  };
  std::ranges::for_each(outcome.warnings, name);
  if (outcome.verdict && outcome.verdict->failure) name(outcome.verdict->failure->diagnostic);
}

std::optional<workload::Failure> worst_failure_of(const std::vector<AutoResult>& modules) {
  for (const workload::Status status :
       {workload::Status::mismatch, workload::Status::error, workload::Status::inconclusive}) {
    const auto module = std::ranges::find(modules, status, &AutoResult::status);
    if (module != modules.end()) return module->failure;
  }
  return std::nullopt;
}

Json module_json(const AutoResult& module) {
  Json json{
      {"file", module.file}, {"against", or_null(module.rewrite)}, {"status", workload::name_of(module.status())}};
  if (module.failure) json["error"] = json_of(*module.failure);
  return json;
}

}  // namespace

FolderResult verify_folder(const workload::ModuleFolders& folders, const AutoOptions& options,
                           support::Warnings& warnings) {
  const std::vector<FilePair> pairs = pairs_in(folders);
  require_named_kernels(pairs, options);
  std::vector<PairOutcome> outcomes(pairs.size());
  support::with_threads(options.verify.run.threads, [&] {
    support::Activity verifying("verifying", "modules", pairs.size());
    support::run_parts(pairs.size(), [&](std::size_t i) {
      outcomes[i] = outcome_of(pairs[i], options);
      verifying.advance();
    });
    // Modules that the host refused are retried alone, since fitting in memory must not depend on what ran in parallel.
    for (std::size_t i = 0; i < pairs.size(); ++i) {
      if (outcomes[i].is_refused_by_host()) outcomes[i] = outcome_of(pairs[i], options);
    }
  });

  FolderResult result{.other_files =
                          folders.originals.other_files + (folders.rewrites ? folders.rewrites->other_files : 0)};
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    PairOutcome& outcome = outcomes[i];
    name_file_in(outcome, pairs[i].file());
    warnings.insert(warnings.end(), outcome.warnings.begin(), outcome.warnings.end());
    result.unpaired.insert(result.unpaired.end(), outcome.unpaired.begin(), outcome.unpaired.end());
    if (outcome.verdict) {
      result.modules.push_back(*std::move(outcome.verdict));
    } else if (pairs[i].original) {
      ++result.other_modules;
    }
  }
  result.failure = worst_failure_of(result.modules);
  return result;
}

Json json_of(const FolderResult& result) {
  return {{"modules", list_of(result.modules, module_json)},
          {"kernels", kernels_json(result.modules)},
          {"unpaired", json_of(result.unpaired)},
          {"other_modules", result.other_modules},
          {"other_files", result.other_files}};
}

}  // namespace ptxemu::jobs
