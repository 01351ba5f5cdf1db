#include "isa/table/classify.h"

#include <algorithm>
#include <initializer_list>
#include <string_view>

namespace ptxemu::isa {

namespace {

using Kind = MemoryFacts::Kind;

bool has_any(const Mnemonic& mnemonic, std::initializer_list<std::string_view> modifiers) {
  return std::ranges::any_of(modifiers, [&](std::string_view modifier) { return mnemonic.has(modifier); });
}

Order order_in(const Mnemonic& mnemonic, Order otherwise) {
  if (mnemonic.has("acq_rel")) return Order::acq_rel;
  if (mnemonic.has("acquire")) return Order::acquire;
  if (mnemonic.has("release")) return Order::release;
  return has_any(mnemonic, {"relaxed", "volatile", "cv"}) ? Order::relaxed : otherwise;
}

Scope scope_in(const Mnemonic& mnemonic, Scope otherwise) {
  if (mnemonic.has("cta")) return Scope::block;
  if (mnemonic.has("cluster")) return Scope::cluster;
  return has_any(mnemonic, {"gpu", "gl", "sys"}) ? Scope::device : otherwise;
}

MemoryFacts access(Kind kind, const Mnemonic& mnemonic, Proxy proxy = Proxy::generic) {
  MemoryFacts facts{.kind = kind, .proxy = proxy};
  const bool uncached = has_any(mnemonic, {"cg", "wt"});
  facts.order = order_in(mnemonic, facts.is_atomic() ? Order::relaxed : uncached ? Order::uncached : Order::weak);
  facts.non_coherent = mnemonic.has("nc") || mnemonic.opcode() == "ldu";
  // A non-coherent load promises that nobody writes, so it races with any write.
  if (facts.order != Order::weak && !facts.non_coherent) facts.scope = scope_in(mnemonic, Scope::device);
  if (mnemonic.has("mbarrier::complete_tx::bytes")) facts.writes = Channel::signalled;
  return facts;
}

MemoryFacts fence(const Mnemonic& mnemonic) {
  if (!mnemonic.has("proxy")) {
    return {
        .kind = Kind::fence, .order = order_in(mnemonic, Order::acq_rel), .scope = scope_in(mnemonic, Scope::device)};
  }
  return {.kind = Kind::proxy_fence,
          .order = order_in(mnemonic, Order::weak),
          .proxy = mnemonic.has("alias")                ? Proxy::alias
                   : mnemonic.has("tensormap::generic") ? Proxy::tensor_map
                                                        : Proxy::async};
}

MemoryFacts mbarrier(Opcode opcode, const Mnemonic& mnemonic) {
  if (mnemonic.has("pending_count")) return {};
  if (mnemonic.has("init")) return {.kind = Kind::mbarrier_update};
  const bool tests = has_any(mnemonic, {"test_wait", "try_wait"});
  const bool releases = opcode == Opcode::mbarrier && has_any(mnemonic, {"arrive", "arrive_drop"});
  return {.kind = tests ? Kind::mbarrier_test : Kind::mbarrier_update,
          .order = order_in(mnemonic, tests      ? Order::acquire
                                      : releases ? Order::release
                                                 : Order::relaxed),
          .scope = scope_in(mnemonic, Scope::block)};
}

// Changes the kind to commit or wait if the mnemonic commits or waits for a group of such accesses.
MemoryFacts or_end_of_group(MemoryFacts facts, const Mnemonic& mnemonic) {
  if (mnemonic.has("commit_group")) facts.kind = Kind::commit;
  if (mnemonic.has("wait_group")) facts.kind = Kind::wait;
  if (mnemonic.has("wait_all")) facts.kind = Kind::commit_and_wait;
  return facts;
}

MemoryFacts copy(const Mnemonic& mnemonic) {
  if (mnemonic.has("prefetch")) return {};
  if (!mnemonic.has("bulk")) {
    return or_end_of_group({.kind = Kind::copy, .reads = Channel::copies, .writes = Channel::copies}, mnemonic);
  }
  MemoryFacts facts = mnemonic.has("reduce") ? access(Kind::reduction, mnemonic, Proxy::async)
                                             : MemoryFacts{.kind = Kind::copy, .proxy = Proxy::async};
  const bool signals = mnemonic.has("mbarrier::complete_tx::bytes");
  facts.reads = signals ? Channel::signalled : Channel::bulk_reads;
  facts.writes = signals ? Channel::signalled : mnemonic.has("read") ? Channel::none : Channel::bulk_writes;
  return or_end_of_group(facts, mnemonic);
}

MemoryFacts barrier(const Mnemonic& mnemonic) {
  if (mnemonic.has("warp")) return {.kind = Kind::warp_barrier};
  if (!mnemonic.has("cluster")) return {};
  const bool arrives = mnemonic.has("arrive");
  return {.kind = arrives ? Kind::cluster_arrive : Kind::cluster_wait,
          .order = order_in(mnemonic, arrives ? Order::release : Order::acquire),
          .scope = Scope::cluster};
}

MemoryFacts all_but_space(Opcode opcode, const Mnemonic& mnemonic) {
  switch (opcode) {
    case Opcode::ld:
    case Opcode::ldu: return access(Kind::load, mnemonic);
    case Opcode::st: return access(Kind::store, mnemonic);
    case Opcode::atom: return access(Kind::atomic, mnemonic);
    case Opcode::red: return access(Kind::reduction, mnemonic);
    case Opcode::tex:
    case Opcode::tld4:
    case Opcode::suld: return access(Kind::load, mnemonic, Proxy::image);
    case Opcode::sust: return access(Kind::store, mnemonic, Proxy::image);
    case Opcode::sured: return access(Kind::reduction, mnemonic, Proxy::image);
    case Opcode::ldmatrix: return {.kind = Kind::load, .warp_wide = true};
    case Opcode::stmatrix: return {.kind = Kind::store, .warp_wide = true};
    case Opcode::wmma:
      if (mnemonic.has("mma")) return {};
      return {.kind = mnemonic.has("load") ? Kind::load : Kind::store, .warp_wide = true};
    case Opcode::wgmma:
      return or_end_of_group({.kind = mnemonic.has("fence") ? Kind::product_fence : Kind::load,
                              .proxy = Proxy::async,
                              .reads = Channel::products,
                              .writes = Channel::products},
                             mnemonic);
    case Opcode::tensormap: return {.warp_wide = mnemonic.has("cp_fenceproxy")};
    case Opcode::cp: return mnemonic.has("mbarrier") ? mbarrier(opcode, mnemonic) : copy(mnemonic);
    case Opcode::mbarrier: return mbarrier(opcode, mnemonic);
    case Opcode::fence:
    case Opcode::membar: return fence(mnemonic);
    case Opcode::bar:
    case Opcode::barrier: return barrier(mnemonic);
    default: return {};
  }
}

}  // namespace

ControlFlow control_flow_for(Opcode opcode) {
  switch (opcode) {
    case Opcode::bra: return ControlFlow::jump;
    case Opcode::brx: return ControlFlow::indirect_jump;
    case Opcode::call: return ControlFlow::call;
    case Opcode::ret: return ControlFlow::ret;
    case Opcode::exit: return ControlFlow::exit;
    case Opcode::trap: return ControlFlow::trap;
    default: return ControlFlow::next;
  }
}

MemoryFacts memory_facts_for(Opcode opcode, const Mnemonic& mnemonic) {
  MemoryFacts facts = all_but_space(opcode, mnemonic);
  facts.space = mnemonic.space();
  return facts;
}

Effects effects_for(const Form& form, const Mnemonic& mnemonic, const MemoryFacts& memory) {
  Effects effects = form.effects;
  effects.writes_carry |= mnemonic.has("cc");
  effects.aligned = mnemonic.has("aligned") || (mnemonic.opcode() == "bar" && memory.kind != Kind::warp_barrier);
  effects.ordered |= memory.order >= Order::relaxed;
  return effects;
}

}  // namespace ptxemu::isa
