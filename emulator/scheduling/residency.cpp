#include "emulator/scheduling/residency.h"

#include <fmt/core.h>

#include <algorithm>

#include "emulator/machine/program.h"
#include "support/host_memory.h"

namespace ptxemu::emulator {
namespace {

// Up to this much register storage is assumed to be available, since querying the host's free memory is slow.
constexpr std::uint64_t usual_bytes = std::uint64_t{1} << 30;

}  // namespace

Residency::Residency(const LaunchContext& context)
    : context_(context),
      cluster_bytes_((context.program.rows + 1) * sizeof(Row) * context.warps_per_block() * context.cluster().count()),
      most_on_gpu_(std::uint64_t{context.architecture.sm_count} * context.blocks_per_sm / context.cluster().count()),
      most_clusters_(most_on_gpu_) {
  if (std::min(most_on_gpu_, context.clusters().count()) * cluster_bytes_ <= usual_bytes) return;
  // Take only half, since `verify` may be running the other module at the same time.
  const std::uint64_t bytes = std::max(usual_bytes, support::available_host_memory() / 2);
  most_clusters_ = std::min(most_on_gpu_, bytes / cluster_bytes_);
}

Fault Residency::explain(Fault deadlock, std::uint64_t started_clusters) const {
  const std::uint64_t waiting = (context_.clusters().count() - started_clusters) * context_.cluster().count();
  if (waiting == 0) return deadlock;
  const std::uint64_t resident = std::max<std::uint64_t>(most_clusters_, 1) * context_.cluster().count();
  if (most_clusters_ < most_on_gpu_) {
    throw support::Error(
        support::ErrorKind::io,
        fmt::format("the blocks of {} wait for others, but the host has memory for the registers of only "
                    "{} at once",
                    context_.program.kernel().name, resident),
        "allocated code takes far less: try --maxreg 32");
  }
  deadlock.message += fmt::format("; {} more of the grid's blocks cannot start, since {} holds {} at once", waiting,
                                  context_.architecture.name(), resident);
  return deadlock;
}

}  // namespace ptxemu::emulator
