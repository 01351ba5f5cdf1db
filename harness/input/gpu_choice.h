// The GPU that a user asked for: a built-in one or the module's target, with the changes of a GPU file.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "harness/files.h"
#include "traces/register_file_model.h"

namespace ptxemu::harness {

class GpuChoice {
 public:
  // Null for the one that each module targets.
  GpuChoice(const isa::Architecture* built_in = nullptr);
  // `built_in` overrides the file's "arch". Throws isa::Error.
  GpuChoice(const isa::Architecture* built_in, const Path& file);

  // The GPU that runs code for this target. It lasts as long as any copy of the choice.
  // Throws isa::Error if the file's changes do not suit it.
  const traces::Gpu& for_target(std::uint32_t sm) const;

  const std::optional<Path>& file() const { return file_; }

 private:
  std::optional<std::uint32_t> sm_;
  std::optional<Path> file_;
  // One for each built-in architecture.
  std::shared_ptr<const std::vector<traces::Gpu>> gpus_;
};

// The keys of a GPU file that hold numbers, with this GPU's values.
std::vector<std::pair<const char*, std::uint32_t>> quantities_of(traces::Gpu gpu);

}  // namespace ptxemu::harness
