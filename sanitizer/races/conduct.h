// What an instruction is to the memory model.
#pragma once

#include <cstdint>

#include "isa/instruction.h"

namespace ptxemu::sanitizer {

// With whom an access is strong. The host is not watched, so .sys is as .gpu.
enum class Scope : std::uint8_t { weak, block, cluster, device };

// Asynchronous accesses, by how their end is awaited.
enum class Channel : std::uint8_t {
  none,
  copies,       // cp.async: a group, or an mbarrier
  bulk_reads,   // a bulk group
  bulk_writes,  // the same, but not with .read
  products,     // wgmma
  signalled,    // an mbarrier
};

struct Conduct {
  enum class Role : std::uint8_t {
    // It does no more than access memory, if that.
    plain,
    // All of the warp's accesses before it, its own, and those after it are ordered.
    warp_access,
    warp_sync,
    mbarrier,
    store,
    // These act when they are issued.
    fence,
    commit,
    wait,
    cluster_arrive,
    cluster_wait,
  };

  Role role = Role::plain;
  Scope scope = Scope::weak;
  bool acquires = false;
  bool releases = false;
  // False for red and sured, whose read can start no acquire pattern.
  bool observes = true;
  // Of what it reads and of what it writes; or those that it commits or waits for.
  Channel reads = Channel::none;
  Channel writes = Channel::none;
  // How many groups a wait leaves in flight, after committing if `commits`.
  std::uint64_t groups_left = 0;
  bool commits = false;

  bool acts_at_issue() const { return role >= Role::fence; }
};

Conduct conduct_of(const isa::Instruction& instruction);

}  // namespace ptxemu::sanitizer
