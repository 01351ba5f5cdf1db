// cp.async.bulk and cp.reduce.async.bulk with their tensor forms, st.async and red.async.
#include <fmt/core.h>

#include <cstring>
#include <optional>
#include <utility>

#include "emulator/decode/lowering.h"
#include "emulator/decode/program_builder.h"
#include "emulator/instructions/bulk/issue.h"
#include "emulator/instructions/bulk/tensor_route.h"
#include "emulator/instructions/bulk/writers.h"
#include "emulator/instructions/decoders.h"
#include "emulator/machine/fault.h"

namespace ptxemu::emulator {
namespace {

using isa::Space;

constexpr std::uint32_t bulk_alignment = 16;

// The sources that all of these ops start with. The rest are a size, coordinates, or the words of a value.
enum CopySourceIndex : std::uint8_t { to, from, barrier, ranks, rest };

struct CopySettings {
  Space to = Space::shared;
  Space from = Space::global;
  bool cluster_wide = false;
  bool multicast = false;
  std::optional<Reduction> reduction;
  Transfer::Writer writer = nullptr;
};

// For each thread, calls `plan(route, source)` to fill in the route's legs, and then issues the route.
template <class Planner>
void issue_each(const Op& op, BlockState& block, const LaneSet& lanes, Planner plan) {
  const auto& settings = op.settings.as<CopySettings>();
  lanes.for_each_thread([&](ThreadId thread) {
    const auto source = [&](std::size_t index) { return block.registers.read(thread, op.sources[index]); };
    Route route{.thread = thread,
                .to = settings.to,
                .from = settings.from,
                .cluster_wide = settings.cluster_wide,
                .writer = settings.writer,
                .reduces = settings.reduction.has_value()};
    plan(route, source);
    if (settings.to == Space::global) return issue_in_group(block, route);
    if (!settings.multicast) return issue_on_barrier(block, route, source(barrier));
    issue_multicast(block, std::move(route), source(barrier), static_cast<std::uint16_t>(source(ranks)));
  });
}

void run_copy(const Op& op, BlockState& block, const LaneSet& lanes) {
  issue_each(op, block, lanes, [](Route& route, auto source) {
    const auto size = static_cast<std::uint32_t>(source(rest));
    if (size % bulk_alignment != 0) {
      throw Fault(support::ErrorKind::misaligned, route.thread, fmt::format("a bulk copy of {} bytes", size),
                  fmt::format("the size must be a multiple of {}", bulk_alignment));
    }
    route.alignment = bulk_alignment;
    if (size != 0) route.legs.push_back({source(to), source(from), size});
  });
}

void run_tensor_copy(const Op& op, BlockState& block, const LaneSet& lanes) {
  issue_each(op, block, lanes, [&](Route& route, auto source) {
    const bool loads = route.to == Space::shared;
    TensorCopy copy{.map = source(loads ? from : to),
                    .rank = static_cast<std::uint32_t>(op.sources.size() - rest),
                    .shared = source(loads ? to : from),
                    .reduction = op.settings.as<CopySettings>().reduction};
    for (std::uint32_t i = 0; i < copy.rank; ++i) copy.corner[i] = static_cast<std::int32_t>(source(rest + i));
    add_box(route, block, copy);
  });
}

void run_store(const Op& op, BlockState& block, const LaneSet& lanes) {
  std::array<std::uint32_t, 4> value{};
  const std::size_t words = op.sources.size() - rest;
  issue_each(op, block, lanes, [&](Route& route, auto source) {
    for (std::size_t i = 0; i < words; ++i) value[i] = static_cast<std::uint32_t>(source(rest + i));
    route.own_bytes = std::as_bytes(std::span(value).first(words));
    route.alignment = static_cast<std::uint32_t>(route.own_bytes.size());
    route.legs.push_back({.to = source(to), .size = route.alignment});
  });
}

void run_commit(const Op&, BlockState& block, const LaneSet& lanes) {
  lanes.for_each_thread([&](ThreadId thread) { Transfers::of(block).commit(thread); });
}

void run_wait(const Op& op, BlockState& block, const LaneSet& lanes) {
  lanes.for_each_thread([&](ThreadId thread) {
    Transfers::of(block).wait(thread, block.registers.read(thread, op.sources[0]), op.settings.as<bool>());
  });
}

std::optional<Reduction> take_reduction(Lowering& lowering) {
  using enum Reduction;
  return lowering.take_choice<Reduction>({{"add", add},
                                          {"min", min},
                                          {"max", max},
                                          {"inc", inc},
                                          {"dec", dec},
                                          {"and", bit_and},
                                          {"or", bit_or},
                                          {"xor", bit_xor}});
}

Transfer::Writer take_reducer(Lowering& lowering, Reduction reduction) {
  using enum TensorType;
  lowering.take("noftz");
  // clang-format off
  const auto type = lowering.take_choice<TensorType>({
      {"b32", u32}, {"u32", u32}, {"s32", s32}, {"b64", u64}, {"u64", u64}, {"s64", s64},
      {"f16", f16}, {"bf16", bf16}, {"f32", f32}, {"f64", f64}});
  // clang-format on
  return reducer_for(reduction, *type);
}

// The common sources of a copy. `barrier_operand` is the index of its mbarrier, if it has one.
Slots sources_of(Lowering& lowering, const CopySettings& settings, bool tensor, std::size_t barrier_operand) {
  const auto address = [&](Space space, std::size_t index) {
    return lowering.address(index, tensor && space == Space::global ? Space::generic : space);
  };
  return {address(settings.to, 0), address(settings.from, 1),
          settings.to == Space::shared ? address(Space::shared, barrier_operand) : lowering.constant(0),
          settings.multicast ? lowering.source(barrier_operand + 1) : lowering.constant(0)};
}

void decode_tensor_copy(Lowering& lowering, const CopySettings& settings) {
  Slots sources = sources_of(lowering, settings, true, 2);
  const std::size_t index = settings.to == Space::shared ? 1 : 0;
  for (std::size_t term = 1; term < lowering.operand(index).terms.size(); ++term) {
    sources.push_back(lowering.source(lowering.operand(index).terms[term], isa::Type::s32));
  }
  lowering.emit({Primitive::tensor_copy, &run_tensor_copy}, {}, std::move(sources), Settings(settings));
}

void decode_bulk(Lowering& lowering) {
  lowering.take_any({"async", "bulk", "reduce", "L2::cache_hint"});
  if (lowering.take("commit_group")) return lowering.emit({Primitive::commit_bulk, &run_commit}, {}, {});
  if (lowering.take("wait_group")) {
    return lowering.emit({Primitive::wait_for_bulk, &run_wait}, {}, {lowering.source(0)},
                         Settings(lowering.take("read")));
  }
  const bool tensor = lowering.take("tensor");
  lowering.take_any({"1d", "2d", "3d", "4d", "5d", "tile"});
  // Prefetching does nothing, since caches are not emulated.
  if (lowering.take("prefetch")) return lowering.take_any({"L2", "global"});

  lowering.take_any({"mbarrier::complete_tx::bytes", "bulk_group"});
  CopySettings settings{.to = lowering.take_space(),
                        .from = lowering.take_space(),
                        .cluster_wide = lowering.instruction().mnemonic.has("shared::cluster"),
                        .multicast = lowering.take("multicast::cluster"),
                        .reduction = take_reduction(lowering)};
  if (!tensor && settings.reduction) settings.writer = take_reducer(lowering, *settings.reduction);
  // A mode that is not emulated may have other operands.
  if (!lowering.untaken().empty()) return;
  if (tensor) return decode_tensor_copy(lowering, settings);
  Slots sources = sources_of(lowering, settings, false, 3);
  sources.push_back(lowering.source(2));
  lowering.emit({Primitive::bulk_copy, &run_copy}, {}, std::move(sources), Settings(settings));
}

void decode_store(Lowering& lowering) {
  if (!lowering.take("mbarrier::complete_tx::bytes")) lowering.unsupported("only the form with an mbarrier is");
  lowering.take_any({"async", "weak", "relaxed", "cluster"});
  const Space space = lowering.take_space();
  CopySettings settings{.from = Space::reg, .cluster_wide = true, .reduction = take_reduction(lowering)};
  if (settings.reduction) {
    settings.writer = take_reducer(lowering, *settings.reduction);
  } else {
    lowering.take_vector_size();
    lowering.take_type();
  }
  const auto shared_address = [&](std::size_t index) {
    Address address = lowering.address_in(space, index);
    if (address.space == Space::generic) {
      address.offset -= static_cast<std::int64_t>(lowering.builder().generic().window_of(Space::shared));
    }
    return lowering.flatten(address);
  };
  Slots sources{shared_address(0), lowering.constant(0), shared_address(2), lowering.constant(0)};
  for (const Slot element : lowering.sources(1)) append_words(sources, element);
  lowering.emit({settings.reduction ? Primitive::reduce_async : Primitive::store_async, &run_store}, {},
                std::move(sources), Settings(settings));
}

bool is_bulk(const isa::Instruction& instruction) { return instruction.mnemonic.has("bulk"); }
bool is_asynchronous(const isa::Instruction& instruction) { return instruction.mnemonic.has("async"); }

constexpr auto decoders = std::to_array<Decoder>({
    {Opcode::cp, decode_bulk, is_bulk},
    {Opcode::st, decode_store, is_asynchronous},
    {Opcode::red, decode_store, is_asynchronous},
});

}  // namespace

Decoders bulk_copy_decoders() { return decoders; }

}  // namespace ptxemu::emulator
