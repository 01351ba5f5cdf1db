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
  // Extends the message of a deadlock among all resident clusters, if others could not start. Throws support::Error if
  // the limit was the host's memory and not the GPU's capacity.
  Fault explain(Fault deadlock, std::uint64_t started_clusters) const;

 private:
  const LaunchContext& context_;
  std::uint64_t cluster_bytes_;
  std::uint64_t most_on_gpu_;
  std::uint64_t most_clusters_;
};

}  // namespace ptxemu::emulator
