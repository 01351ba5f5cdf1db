// What an instruction does, in terms that are not those of any one instruction set. The validator works it out once.
#pragma once

#include <cstdint>

#include "isa/types.h"

namespace ptxemu::isa {

// Where control goes next, if the guard holds.
enum class ControlFlow : std::uint8_t {
  next,
  call,  // and then the next instruction
  jump,
  indirect_jump,
  ret,
  exit,
  trap,
};

constexpr bool is_jump(ControlFlow control) {
  return control == ControlFlow::jump || control == ControlFlow::indirect_jump;
}
constexpr bool ends_basic_block(ControlFlow control) { return control >= ControlFlow::jump; }

// What an instruction does besides reading and writing the registers that it names.
struct Effects {
  bool reads_memory = false;
  bool writes_memory = false;
  bool reads_carry = false;
  bool writes_carry = false;
  // Its result depends on which lanes execute it together.
  bool convergent = false;
  // All the threads that take part must execute this very instruction, and not another of its kind.
  bool aligned = false;
  // It must run exactly where it stands: control flow, barriers, fences, strong accesses, reads of a clock.
  bool ordered = false;

  // A pure instruction computes its results from its operands alone, so it may be moved, repeated or dropped.
  bool is_pure() const {
    return !(reads_memory || writes_memory || reads_carry || writes_carry || convergent || ordered);
  }
};

enum class Order : std::uint8_t {
  weak,
  // It bypasses the L1 cache. The manual calls that weak, but ptxas emits a strong access, and CUB signals through it.
  uncached,
  relaxed,  // volatile too
  acquire,
  release,
  acq_rel,  // sequential consistency too
};

// The threads with which an operation is strong. No host is modelled, so `device` stands for the system too.
enum class Scope : std::uint8_t { none, block, cluster, device };

// The route by which memory is reached. Only a proxy fence orders accesses that take different ones.
enum class Proxy : std::uint8_t { generic, async, alias, tensor_map, image };

// How the end of an asynchronous access is awaited.
enum class Channel : std::uint8_t {
  none,         // it is not asynchronous
  copies,       // a group of cp.async, or an mbarrier
  bulk_reads,   // a bulk group
  bulk_writes,  // the same, but not with .read
  products,     // a group of wgmma
  signalled,    // an mbarrier
};

// An instruction's role in the memory model.
struct MemoryFacts {
  enum class Kind : std::uint8_t {
    none,
    load,
    store,
    atomic,
    reduction,  // an atomic that returns nothing, and so acquires nothing
    copy,
    mbarrier_update,
    mbarrier_test,
    // From here on they only order other accesses.
    fence,
    proxy_fence,
    product_fence,  // between registers and the asynchronous products that use them
    // These act on groups of asynchronous accesses.
    commit,
    wait,
    commit_and_wait,
    warp_barrier,
    cluster_arrive,
    cluster_wait,
  };

  Kind kind = Kind::none;
  Order order = Order::weak;
  Scope scope = Scope::none;
  // The proxy of an access, or the one that a proxy fence orders with the generic proxy.
  Proxy proxy = Proxy::generic;
  // The state space of the first address.
  Space space = Space::generic;
  // The channels on which its reads and its writes complete; or those that it commits or waits for.
  Channel reads = Channel::none;
  Channel writes = Channel::none;
  // It reads through a cache that writes do not update.
  bool non_coherent = false;
  // The warp's lanes make the access together, so it orders their other accesses.
  bool warp_wide = false;

  bool is_atomic() const { return kind == Kind::atomic || kind == Kind::reduction; }
  // It may see another thread's write, or be seen by another thread, at any time.
  bool is_strong_access() const {
    return order != Order::weak && (kind == Kind::load || kind == Kind::store || is_atomic());
  }
  bool uses_mbarrier() const { return kind == Kind::mbarrier_update || kind == Kind::mbarrier_test; }
  bool acquires() const { return order == Order::acquire || order == Order::acq_rel; }
  bool releases() const { return order == Order::release || order == Order::acq_rel; }
  bool commits() const { return kind == Kind::commit || kind == Kind::commit_and_wait; }
  bool waits() const { return kind == Kind::wait || kind == Kind::commit_and_wait; }
};

}  // namespace ptxemu::isa
