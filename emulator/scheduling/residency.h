// How many clusters may be resident at once, and so wait for one another.
#pragma once

#include <cstdint>

#include "emulator/machine/fault.h"
#include "emulator/machine/launch_context.h"

namespace ptxemu::emulator {

class Residency {
 public:
  explicit Residency(const LaunchContext& context);

  std::uint64_t most_clusters() const { return most_clusters_; }
  // For a deadlock of all that are resident. It adds that others could not start, if there are any.
  // Throws support::Error if the host, and not the GPU, kept them out.
  Fault explain(Fault deadlock, std::uint64_t started_clusters) const;

 private:
  const LaunchContext& context_;
  std::uint64_t cluster_bytes_;
  std::uint64_t most_on_gpu_;
  std::uint64_t most_clusters_;
};

}  // namespace ptxemu::emulator
