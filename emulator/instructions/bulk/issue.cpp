#include "emulator/instructions/bulk/issue.h"

#include <fmt/core.h>

#include <utility>

#include "emulator/machine/cluster_addresses.h"
#include "emulator/machine/fault.h"
#include "emulator/machine/mbarrier_site.h"
#include "emulator/machine/observation.h"

namespace ptxemu::emulator {
namespace {

Request destination_of(const Route& route, const Route::Leg& leg) {
  return {route.thread, route.to, leg.to, leg.size, route.reduces ? Access::atomic : Access::store, route.cluster_wide};
}

Transfer transfer_along(BlockState& block, const Route& route) {
  Transfer transfer{.writer = route.writer};
  transfer.pieces.reserve(route.legs.size());
  for (const Route::Leg& leg : route.legs) {
    const Request destination = destination_of(route, leg);
    const Request source{route.thread, route.from, leg.from.value_or(0), leg.size, Access::load};
    if (block.observation) {
      leg.from ? block.observation->copy(destination, source) : block.observation->access(destination);
    }
    std::byte* const to = block.bytes_of(destination, route.alignment);
    const std::byte* const from = leg.from ? block.bytes_of(source, route.alignment) : route.own_bytes.data();
    if (leg.from) block.count_traffic(route.from, Access::load, leg.size);
    block.count_traffic(route.to, destination.access, leg.size);
    transfer.pieces.push_back({to, from, leg.size});
  }
  return transfer;
}

}  // namespace

void issue_in_group(BlockState& block, const Route& route) {
  Transfers::of(block).issue_in_group(route.thread, transfer_along(block, route));
}

void issue_on_barrier(BlockState& block, const Route& route, std::uint64_t barrier) {
  const auto trap = [&](std::string message) {
    throw Fault(support::ErrorKind::trap, route.thread, std::move(message));
  };
  Transfer transfer = transfer_along(block, route);
  // Data from registers is read at issue.
  if (route.from == isa::Space::reg) transfer.hold_source();
  const Request request{route.thread,     isa::Space::shared, barrier,
                        sizeof(Mbarrier), Access::atomic,     route.cluster_wide};
  const MbarrierSite site = MbarrierSite::find(block, request);
  if (!site.state().is_valid()) trap("the mbarrier is not initialised");
  if (!route.legs.empty() && &block.owner_of(destination_of(route, route.legs.front())) != site.owner) {
    trap("the mbarrier is in another block than the destination");
  }
  site.announce(block, route.thread, MbarrierEvent::Kind::attach);
  Transfers::of(*site.owner).issue_on_barrier(site, std::move(transfer));
}

void issue_multicast(BlockState& block, Route route, std::uint64_t barrier, std::uint32_t ranks) {
  if (ranks >> block.cluster.size() != 0) {
    throw Fault(support::ErrorKind::out_of_bounds, route.thread,
                fmt::format("multicast to the blocks {:#06x} of a cluster of {}", ranks, block.cluster.size()));
  }
  for (const std::uint32_t rank : SetBits(ranks)) {
    for (Route::Leg& leg : route.legs) leg.to = block.memory.address_in(rank, leg.to);
    issue_on_barrier(block, route, block.memory.address_in(rank, barrier));
  }
}

}  // namespace ptxemu::emulator
