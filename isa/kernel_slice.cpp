#include "isa/kernel_slice.h"

#include <algorithm>
#include <iterator>

namespace ptxemu::isa {
namespace {

std::vector<bool> needed_by(const Module& module, const CallGraph& calls, FunctionId kernel) {
  std::vector<FunctionId> roots = calls.address_taken();
  roots.push_back(kernel);
  std::vector<bool> needed(module.functions.size());
  for (const FunctionId root : roots) {
    if (needed[root]) continue;
    for (const FunctionId id : calls.reachable_from(root)) needed[id] = true;
  }
  return needed;
}

Function declaration_of(const Function& function) {
  return {.name = function.name,
          .is_kernel = function.is_kernel,
          .linkage = Linkage::external,
          .results = function.results,
          .parameters = function.parameters,
          .registers = function.registers,
          .variables = function.variables};
}

}  // namespace

Module slice_for(const Module& module, const CallGraph& calls, FunctionId kernel) {
  Module slice{.source = module.source,
               .version = module.version,
               .target = module.target,
               .address_size = module.address_size,
               .variables = module.variables,
               .files = module.files,
               .pragmas = module.pragmas};
  // .debug_str is kept, since it holds the names of inlined functions.
  std::ranges::copy_if(module.sections, std::back_inserter(slice.sections),
                       [](const DebugSection& section) { return section.name == ".debug_str"; });
  const std::vector<bool> needed = needed_by(module, calls, kernel);
  for (FunctionId id = 0; id < module.functions.size(); ++id) {
    const Function& function = module.functions[id];
    slice.functions.push_back(needed[module.resolve_alias(id)] ? function : declaration_of(function));
  }
  if (!calls.address_taken().empty()) {
    slice.functions[kernel].call_targets.push_back({"$ptxemu_address_taken", calls.address_taken()});
  }
  return slice;
}

}  // namespace ptxemu::isa
