// The GPU that a user asked for: a built-in one or the module's target, with the changes of a GPU file.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "isa/architecture.h"
#include "support/files.h"
#include "traces/register_file_model.h"

namespace ptxemu::workload {

class GpuChoice {
 public:
  // With null, each module runs on the GPU that it targets.
  GpuChoice(const isa::Architecture* built_in = nullptr);
  // `built_in` overrides the file's "arch". Throws support::Error.
  GpuChoice(const isa::Architecture* built_in, const support::Path& file);

  // The GPU that runs code for this target. It lasts as long as any copy of the choice.
  // Throws support::Error if the file's changes do not suit it.
  const traces::Gpu& for_target(std::uint32_t sm) const;

  const std::optional<support::Path>& file() const { return file_; }

  // The architecture, if one was chosen.
  std::optional<std::uint32_t> sm() const { return sm_; }

  // Whether it takes a binary's machine code even where there is PTX, as a real one does.
  bool prefers_machine_code = false;

 private:
  std::optional<std::uint32_t> sm_;
  std::optional<support::Path> file_;
  // One for each built-in architecture.
  std::shared_ptr<const std::vector<traces::Gpu>> gpus_;
};

}  // namespace ptxemu::workload
