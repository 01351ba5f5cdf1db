// Each side's own launches.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "isa/architecture.h"
#include "isa/instruction.h"
#include "isa/module.h"
#include "support/diagnostic.h"
#include "support/files.h"
#include "workload/workload.h"

namespace ptxemu::verify {

// The rewrite's buffers are the original's, followed by its scratch buffers.
struct WorkloadPair {
  workload::Workload original;
  workload::Workload rewrite;

  bool are_launched_alike() const;
};

// The rewrite's kernel that stands for one of the original: the one with its mangled name, or else the only one with
// its plain name, or else the only one of two modules that have one each.
std::optional<isa::FunctionId> counterpart_of(const isa::Function& kernel, const isa::Module& original,
                                              const isa::Module& rewrite);

// These throw support::Error.

// The rewrite runs the original's launches, with its own kernels or with `kernel`. A kernel with a .reqntid gets that
// block.
WorkloadPair with_same_launches(const workload::Workload& workload, const isa::Module& original,
                                const isa::Module& rewrite, const isa::Architecture& gpu,
                                const std::optional<std::string>& kernel, support::Warnings& warnings);
// The rewrite runs `own`, which has the original's buffers already. It gets the symbols that it does not set itself.
WorkloadPair with_own_launches(const workload::Workload& workload, workload::Workload own, const isa::Module& rewrite);

// What --against names: a module, or a launch file that names one.
class Rewritten {
 public:
  Rewritten(const support::Path& path, const workload::Workload& original);

  const support::Path& module() const { return own_.module; }
  const std::vector<support::Path>& inputs() const { return own_.inputs; }
  // One of the two above, whichever applies.
  WorkloadPair workloads(const workload::Workload& workload, const isa::Module& original, const isa::Module& rewrite,
                         const isa::Architecture& gpu, const std::optional<std::string>& kernel,
                         support::Warnings& warnings) const;

 private:
  workload::Workload own_;  // it has no launches if only a module is named
};

}  // namespace ptxemu::verify
