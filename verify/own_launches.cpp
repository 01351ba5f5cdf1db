#include "verify/own_launches.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "emulator/loaded_module.h"
#include "isa/call_graph.h"
#include "isa/dim3_text.h"
#include "isa/mangled_names.h"
#include "support/file_line.h"
#include "workload/launch_file.h"
#include "workload/modules.h"

namespace ptxemu::verify {
namespace {

// A rewrite may fold a variable into its code.
void inherit_symbols(workload::Workload& own, const workload::Workload& workload, const isa::Module& rewrite) {
  for (const workload::SymbolData& symbol : workload.symbols) {
    if (std::ranges::count(rewrite.variables, symbol.name, &isa::Variable::name) != 0 &&
        std::ranges::count(own.symbols, symbol.name, &workload::SymbolData::name) == 0) {
      own.symbols.push_back(symbol);
    }
  }
}

// PTX does not say how much dynamic shared memory a kernel needs, and one with another block is likely to need more.
void widen_shared(workload::KernelCall& call, const isa::Module& rewrite, isa::FunctionId kernel,
                  const isa::Architecture& gpu, support::Warnings& warnings) {
  const auto is_dynamic = [](const isa::Variable& each) {
    return each.space == isa::Space::shared && each.is_unsized();
  };
  if (std::ranges::none_of(rewrite.variables, is_dynamic)) return;
  const std::uint64_t declared = emulator::static_shared_bytes(rewrite, isa::CallGraph(rewrite), kernel);
  call.dynamic_shared = gpu.max_shared_per_block - std::min<std::uint64_t>(declared, gpu.max_shared_per_block);
  warnings.push_back(
      {.kind = support::ErrorKind::invalid_launch,
       .message =
           fmt::format("the rewrite's {} has its own block, {}, so it gets all {} bytes of dynamic shared memory",
                       isa::plain_name(call.kernel), isa::flag_text(call.block), call.dynamic_shared),
       .hint = "to check the size that you launch it with, give it a launch file: --against OTHER.json"});
}

}  // namespace

bool WorkloadPair::are_launched_alike() const {
  return std::ranges::equal(original.launches, rewrite.launches,
                            [](const auto& a, const auto& b) { return a.grid == b.grid && a.block == b.block; });
}

std::optional<isa::FunctionId> counterpart_of(const isa::Function& kernel, const isa::Module& original,
                                              const isa::Module& rewrite) {
  const auto same = rewrite.find_function(kernel.name);
  if (same && rewrite.functions[*same].is_kernel && rewrite.functions[*same].is_defined) return same;
  std::vector<isa::FunctionId> candidates = workload::kernels_of(rewrite);
  if (candidates.size() == 1 && workload::kernels_of(original).size() == 1) return candidates.front();
  const std::string plain = isa::plain_name(kernel.name);
  std::erase_if(candidates, [&](isa::FunctionId id) {
    const std::string& name = rewrite.functions[id].name;
    return original.find_function(name) || isa::plain_name(name) != plain;
  });
  return candidates.size() == 1 ? std::optional(candidates.front()) : std::nullopt;
}

WorkloadPair with_same_launches(const workload::Workload& workload, const isa::Module& original,
                                const isa::Module& rewrite, const isa::Architecture& gpu,
                                const std::optional<std::string>& kernel, support::Warnings& warnings) {
  WorkloadPair pair{workload, workload};
  pair.rewrite.symbols.clear();
  inherit_symbols(pair.rewrite, workload, rewrite);
  for (std::size_t index = 0; index < workload.launches.size(); ++index) {
    workload::KernelCall& ours = pair.original.launches[index];
    workload::KernelCall& theirs = pair.rewrite.launches[index];
    support::at_line(ours.file_line, {}, [&] {
      const isa::Function& before = original.functions[workload::find_kernel(original, ours.kernel)];
      std::optional<isa::FunctionId> after = kernel ? std::nullopt : counterpart_of(before, original, rewrite);
      if (!after)
        after = workload::find_kernel(rewrite, kernel.value_or(ours.kernel.empty() ? before.name : ours.kernel));
      theirs.kernel = rewrite.functions[*after].name;
      const std::optional<isa::Dim3>& required = rewrite.functions[*after].tuning.reqntid;
      ours.block = before.tuning.reqntid.value_or(ours.block);
      if (!required || *required == theirs.block) return;
      theirs.block = *required;
      if (theirs.block != ours.block) widen_shared(theirs, rewrite, *after, gpu, warnings);
    });
  }
  return pair;
}

WorkloadPair with_own_launches(const workload::Workload& workload, workload::Workload own, const isa::Module& rewrite) {
  inherit_symbols(own, workload, rewrite);
  own.expectations.insert(own.expectations.begin(), workload.expectations.begin(), workload.expectations.end());
  return {workload, std::move(own)};
}

Rewritten::Rewritten(const support::Path& path, const workload::Workload& original) {
  if (workload::is_launch_file(path)) {
    own_ = workload::read_launch_file(path, original.buffers);
  } else {
    own_.use_module(path);
  }
}

WorkloadPair Rewritten::workloads(const workload::Workload& workload, const isa::Module& original,
                                  const isa::Module& rewrite, const isa::Architecture& gpu,
                                  const std::optional<std::string>& kernel, support::Warnings& warnings) const {
  return own_.launches.empty() ? with_same_launches(workload, original, rewrite, gpu, kernel, warnings)
                               : with_own_launches(workload, own_, rewrite);
}

}  // namespace ptxemu::verify
