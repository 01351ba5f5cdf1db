#include "sanitizer/races/conduct.h"

#include <algorithm>
#include <initializer_list>
#include <string_view>

namespace ptxemu::sanitizer {
namespace {

using Role = Conduct::Role;

bool has_any(const isa::Mnemonic& mnemonic, std::initializer_list<std::string_view> modifiers) {
  return std::ranges::any_of(modifiers, [&](std::string_view modifier) { return mnemonic.has(modifier); });
}

Scope scope_of(const isa::Mnemonic& mnemonic) {
  return mnemonic.has("cta") ? Scope::block : mnemonic.has("cluster") ? Scope::cluster : Scope::device;
}

Conduct of_access(const isa::Mnemonic& mnemonic) {
  const std::string_view opcode = mnemonic.opcode();
  // ptxas makes strong accesses of those that bypass the L1 cache, and CUB signals through them.
  const bool strong = opcode == "atom" || opcode == "red" ||
                      has_any(mnemonic, {"volatile", "relaxed", "acquire", "release"}) ||
                      (has_any(mnemonic, {"cg", "cv", "wt"}) && !mnemonic.has("nc"));
  Conduct conduct{.role = opcode == "st" && !has_any(mnemonic, {"async", "bulk"}) ? Role::store : Role::plain,
                  .scope = strong ? scope_of(mnemonic) : Scope::weak,
                  .acquires = has_any(mnemonic, {"acquire", "acq_rel"}),
                  .releases = has_any(mnemonic, {"release", "acq_rel"}),
                  .observes = opcode != "red"};
  if (mnemonic.has("mbarrier::complete_tx::bytes")) conduct.writes = Channel::signalled;
  return conduct;
}

Conduct of_fence(const isa::Mnemonic& mnemonic) {
  if (mnemonic.has("proxy")) return {};
  return {.role = Role::fence,
          .scope = scope_of(mnemonic),
          .acquires = !mnemonic.has("release"),
          .releases = !mnemonic.has("acquire")};
}

// Libraries leave the scope at its default even between blocks, so it is not held against them.
Conduct of_mbarrier(const isa::Mnemonic& mnemonic) {
  // A cuda::pipeline's last thread, by a relaxed count, ends its mbarriers. Using one after its end is a fault anyway.
  if (mnemonic.has("inval")) return {.role = Role::mbarrier, .scope = Scope::device};
  return {.role = Role::mbarrier,
          .scope = mnemonic.has("init") ? Scope::weak : Scope::device,
          .acquires = !mnemonic.has("relaxed"),
          .releases = !mnemonic.has("relaxed") && mnemonic.opcode() != "cp"};
}

Conduct of_asynchronous(const isa::Instruction& instruction) {
  const isa::Mnemonic& mnemonic = instruction.mnemonic;
  if (mnemonic.has("mbarrier")) return of_mbarrier(mnemonic);
  Conduct conduct{.reads = Channel::copies, .writes = Channel::copies};
  if (mnemonic.opcode() == "wgmma") {
    conduct.reads = conduct.writes = Channel::products;
  } else if (mnemonic.has("mbarrier::complete_tx::bytes")) {
    conduct.reads = conduct.writes = Channel::signalled;
  } else if (mnemonic.has("bulk")) {
    conduct.reads = Channel::bulk_reads;
    conduct.writes = mnemonic.has("read") ? Channel::none : Channel::bulk_writes;
  }
  if (mnemonic.has("commit_group")) conduct.role = Role::commit;
  if (has_any(mnemonic, {"wait_group", "wait_all"})) conduct.role = Role::wait;
  conduct.commits = has_any(mnemonic, {"commit_group", "wait_all"});
  if (mnemonic.has("wait_group")) conduct.groups_left = instruction.operands[0].terms[0].as<isa::Immediate>()->bits;
  return conduct;
}

Conduct of_barrier(const isa::Mnemonic& mnemonic) {
  if (mnemonic.has("warp")) return {.role = Role::warp_sync};
  if (!mnemonic.has("cluster")) return {};
  return {.role = mnemonic.has("arrive") ? Role::cluster_arrive : Role::cluster_wait,
          .releases = !mnemonic.has("relaxed")};
}

}  // namespace

Conduct conduct_of(const isa::Instruction& instruction) {
  const isa::Mnemonic& mnemonic = instruction.mnemonic;
  const std::string_view opcode = mnemonic.opcode();
  if (opcode == "ld" || opcode == "st" || opcode == "atom" || opcode == "red") return of_access(mnemonic);
  if (opcode == "sured") return {.scope = Scope::device, .observes = false};
  if (opcode == "fence" || opcode == "membar") return of_fence(mnemonic);
  if (opcode == "mbarrier") return of_mbarrier(mnemonic);
  if (opcode == "cp" || opcode == "wgmma") return of_asynchronous(instruction);
  if (opcode == "bar" || opcode == "barrier") return of_barrier(mnemonic);
  if (opcode == "ldmatrix" || opcode == "stmatrix" || (opcode == "wmma" && !mnemonic.has("mma"))) {
    return {.role = Role::warp_access};
  }
  return {};
}

}  // namespace ptxemu::sanitizer
