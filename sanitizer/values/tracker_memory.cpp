// The tracker's handling of memory accesses.
#include "emulator/machine/call_stack.h"
#include "sanitizer/values/collectives.h"
#include "sanitizer/values/products.h"
#include "sanitizer/values/tracker.h"

namespace ptxemu::sanitizer {
namespace {

using isa::Space;
using Kind = ShadowRule::Kind;
using AccessLayout = ShadowRule::AccessLayout;

// Calls `visit(lane, address)` for each of a run's bytes that is among `bytes`, and each lane that accesses it.
template <class Visitor>
void for_each_byte(const LaneRun& run, ByteMask bytes, Visitor visit) {
  for (bytes &= run.bytes; bytes != 0; bytes &= bytes - 1) {
    const std::uint32_t byte = std::countr_zero(bytes);
    const emulator::LaneMask lanes =
        run.step == 0 ? run.mask() : emulator::lane_bit[run.first_lane + (byte - run.first_byte()) / run.step];
    for (const std::uint32_t lane : emulator::SetBits(lanes)) visit(lane, run.line * line_size + byte);
  }
}

// Whether any byte is written in the aligned word of `size` bytes around `address`.
bool shares_word_with_written(ByteShadow& memory, std::uint64_t address, std::uint32_t size) {
  return (~memory.unwritten(address / line_size) & bit_range(address % line_size / size * size, size)) != 0;
}

bool shares_word_with_written(const WordShadow& local, emulator::ThreadId thread, std::uint32_t address,
                              std::uint32_t size) {
  const ShadowRegister first = address / size * size / 4;
  return local.get(first, thread).bits != 0xffff'ffff || local.get(first + size / 4 - 1, thread).bits != 0xffff'ffff;
}

}  // namespace

// One access event, and the mapping between its bytes and those of the op's registers.
struct ValueTracker::TaintTransfer {
  const emulator::WarpEvent& warp;
  const emulator::AccessEvent& event;
  BlockShadow& block;
  WarpValues values;

  // What the driver reads for a thread, it uses.
  bool is_by_driver() const { return values.rule.op->semantics.primitive == emulator::Primitive::system_call; }
  bool loads() const { return values.rule.shadow.kind == Kind::load || is_by_driver(); }
  // The word that padding shares with a member. It has 8 bytes unless this may well be an element of an array of words.
  std::uint32_t word_size() const {
    const bool is_word = event.size == 4 && (values.rule.results.empty() || values.rule.results.front().size == 4);
    return is_word ? 4 : 8;
  }
  Warp& state() const { return block.warps[values.warp]; }
  // The lanes that store tainted data. For a matrix, the data may be in another lane's registers.
  emulator::LaneMask tainted_lanes() const {
    if (values.rule.shadow.kind != Kind::store) return 0;
    const emulator::LaneMask tainted = values.tainted(values.rule.reads);
    return (tainted != 0 && is_matrix() ? emulator::all_lanes : tainted) & event.mask;
  }

  Taint read(std::uint32_t lane, std::uint64_t address) const {
    const Where where = locate(values.rule.data, lane, address);
    return where.operand != nullptr ? values.read_byte(*where.operand, where.byte, where.lane) : Taint{};
  }
  void write(std::uint32_t lane, std::uint64_t address, const Taint& taint) const {
    const Where where = locate(values.rule.results, lane, address);
    if (where.operand != nullptr) values.write_byte(*where.operand, where.byte, where.lane, taint);
  }

  FirstRead first_read(std::uint32_t lane, std::uint64_t address) const {
    FirstRead origin = values.first_read(lane, event.space, address);
    if (event.space != Space::local) return origin;
    const emulator::Frame* frame = warp.frame;
    while (address < frame->base) frame = frame->caller;
    origin.variable = frame->routine->locals.find(address - frame->base, 1);
    if (origin.variable != nullptr) origin.where = address - frame->base - origin.variable->address;
    return origin;
  }

 private:
  struct Where {
    const ShadowOperand* operand = nullptr;
    std::uint32_t byte = 0;
    std::uint32_t lane = 0;
  };

  bool is_matrix() const { return values.rule.shadow.layout >= AccessLayout::matrix_rows; }

  Where locate(const std::vector<ShadowOperand>& operands, std::uint32_t lane, std::uint64_t address) const {
    auto byte = static_cast<std::uint32_t>(address - event.addresses[lane]);
    if (is_matrix()) {
      const MatrixByte place = place_in_matrix(lane, byte, values.rule.shadow.layout == AccessLayout::matrix_columns);
      return {&operands[lane / 8], place.byte, place.lane};
    }
    if (values.rule.shadow.layout == AccessLayout::pieces) byte += state().accessed[lane];
    for (const ShadowOperand& operand : operands) {
      if (byte < operand.size) return {&operand, byte, lane};
      byte -= operand.size;
    }
    return {};
  }
};

void ValueTracker::access(const emulator::WarpEvent& warp, const emulator::AccessEvent& event,
                          std::span<const LaneRun> runs) {
  BlockShadow& block = blocks_[warp.block];
  const TaintRule& rule = *running_;
  const TaintTransfer transfer{warp, event, block, {block.registers, warp.warp_in_block, rule}};
  if (event.space == Space::local) {
    if (transfer.loads() || rule.shadow.kind == Kind::store) access_local(transfer, runs);
  } else {
    ByteShadow& memory = event.space == Space::shared ? blocks_[event.owner.value_or(warp.block)].shared : global_;
    if (event.copied) {
      copy(transfer, memory, runs);
    } else if (rule.shadow.kind == Kind::atomic || rule.shadow.kind == Kind::exchange) {
      update(transfer, memory, runs);
    } else if (event.access != emulator::Access::load) {
      store(transfer, memory, runs);
    } else if (event.factor != nullptr) {
      load_factor(transfer, memory, runs);
    } else if (transfer.loads()) {
      load(transfer, memory, runs);
    } else if (rule.shadow.kind == Kind::memory_copy) {
      copy_source_ = {&memory, event.space, event.addresses[*emulator::SetBits(event.mask)]};
    }
  }
  if (rule.shadow.layout != AccessLayout::pieces) return;
  for (const std::uint32_t lane : emulator::SetBits(event.mask)) transfer.state().accessed[lane] += event.size;
}

void ValueTracker::access_local(const TaintTransfer& transfer, std::span<const LaneRun> runs) {
  WordShadow& local = transfer.block.local;
  const std::uint32_t warp = transfer.values.warp;
  const bool stores = transfer.event.access == emulator::Access::store;
  const emulator::LaneMask storing_taint = transfer.tainted_lanes();
  const auto visit = [&](std::uint64_t address, std::uint32_t size, emulator::LaneMask lanes) {
    if (address >= emulator::stack_limit) return;
    const auto first = static_cast<ShadowRegister>(address / 4);
    const auto end = static_cast<ShadowRegister>((address + size + 3) / 4);
    local.grow(end);
    emulator::LaneMask slow = storing_taint & lanes;
    for (ShadowRegister reg = first; reg < end; ++reg) {
      if (stores && size >= 4) local.clean(reg, warp, lanes);
      slow |= local.tainted(reg, warp) & lanes;
    }
    for (const std::uint32_t lane : emulator::SetBits(slow)) {
      for (auto byte = static_cast<std::uint32_t>(address); byte < address + size; ++byte) {
        if (stores) {
          local.set_byte(0, byte, {warp, lane}, transfer.read(lane, byte));
        } else if (const Taint taint = local.get_byte(0, byte, {warp, lane}); taint.bits != 0) {
          FirstRead read = transfer.first_read(lane, byte);
          read.may_be_padding = shares_word_with_written(local, {warp, lane}, byte, transfer.word_size());
          receive(transfer, lane, byte, {taint.bits, taint.origin.or_first(read)});
        }
      }
    }
  };
  for (const LaneRun& run : runs) run.for_each_place(visit);
}

void ValueTracker::load(const TaintTransfer& transfer, ByteShadow& memory, std::span<const LaneRun> runs) {
  if (memory.all_written()) return;
  for (const LaneRun& run : runs) {
    for_each_byte(run, memory.unwritten(run.line), [&](std::uint32_t lane, std::uint64_t address) {
      // A word keeps only the origin of the byte that is set last, so every byte names the start of the unwritten part.
      const bool continues = address != transfer.event.addresses[lane] && memory.get(address - 1).has_value();
      const std::uint64_t start = continues ? address - address % std::min(4U, transfer.event.size) : address;
      FirstRead read = transfer.first_read(lane, start);
      read.may_be_padding = shares_word_with_written(memory, address, transfer.word_size());
      receive(transfer, lane, address, {0xff, memory.get(address)->or_first(read)});
    });
  }
}

void ValueTracker::load_factor(const TaintTransfer& transfer, ByteShadow& memory, std::span<const LaneRun> runs) {
  constexpr std::size_t most_columns = 256;
  const emulator::FactorChunks& factor = *transfer.event.factor;
  std::vector<Taint> lines;
  for (const LaneRun& run : runs) {
    for_each_byte(run, memory.unwritten(run.line), [&](std::uint32_t lane, std::uint64_t address) {
      lines.resize(most_columns);
      const std::uint64_t across = factor.transposed ? (address - transfer.event.addresses[lane]) / 2 : 0;
      lines[factor.first_line[lane] + across].add(0xff,
                                                  memory.get(address)->or_first(transfer.first_read(lane, address)));
    });
  }
  if (!lines.empty()) taint_accumulators(transfer.values, factor.of_a, lines);
}

void ValueTracker::receive(const TaintTransfer& transfer, std::uint32_t lane, std::uint64_t address,
                           const Taint& taint) {
  if (!transfer.is_by_driver()) return transfer.write(lane, address, taint);
  const std::uint32_t thread = emulator::ThreadId{transfer.values.warp, lane}.linear();
  report({transfer.values.rule.site, transfer.warp.block, thread, "a call of the driver"}, taint.origin);
}

// Writes a tainted byte. Shared memory keeps the taint. Global memory keeps that of padding, and any other is reported.
void ValueTracker::deliver(const TaintTransfer& transfer, ByteShadow& memory, std::uint32_t lane, std::uint64_t address,
                           const FirstRead& origin) {
  if (transfer.event.space == Space::shared) return memory.taint_byte(address, origin);
  if (origin.may_be_padding) return memory.mark_padding(address / line_size, bit_range(address % line_size, 1));
  const std::uint32_t thread = emulator::ThreadId{transfer.values.warp, lane}.linear();
  report({transfer.values.rule.site, transfer.warp.block, thread, "global memory"}, origin);
}

void ValueTracker::store(const TaintTransfer& transfer, ByteShadow& memory, std::span<const LaneRun> runs) {
  if (!memory.all_written()) {
    for (const LaneRun& run : runs) memory.write(run.line, run.bytes);
  }
  // The update of a st.async's mbarrier carries none of the stored data.
  if (transfer.event.access != emulator::Access::store) return;
  for (const std::uint32_t lane : emulator::SetBits(transfer.tainted_lanes())) {
    const std::uint64_t start = transfer.event.addresses[lane];
    for (std::uint64_t address = start; address - start < transfer.event.size; ++address) {
      const Taint taint = transfer.read(lane, address);
      if (taint.bits != 0) deliver(transfer, memory, lane, address, taint.origin);
    }
  }
}

void ValueTracker::update(const TaintTransfer& transfer, ByteShadow& memory, std::span<const LaneRun> runs) {
  const bool replaces = transfer.values.rule.shadow.kind == Kind::exchange;
  for (const LaneRun& run : memory.all_written() ? std::span<const LaneRun>() : runs) {
    const ByteMask unwritten = memory.unwritten(run.line) & run.bytes;
    if (unwritten == 0) continue;
    for_each_byte(run, unwritten, [&](std::uint32_t lane, std::uint64_t address) {
      FirstRead origin = memory.get(address)->or_first(transfer.first_read(lane, transfer.event.addresses[lane]));
      origin.may_be_padding &= replaces;
      // After an exchange, later lanes at the same address read the value that it wrote.
      if (!replaces || run.step != 0 || lane == run.first_lane) transfer.write(lane, address, {0xff, origin});
      if (!replaces) deliver(transfer, memory, lane, address, origin);
    });
    if (replaces || transfer.event.space == Space::global) memory.write(run.line, run.bytes);
  }
  Warp& warp = transfer.state();
  for (const std::uint32_t lane : emulator::SetBits(warp.tainted_operands & transfer.event.mask)) {
    for (std::uint32_t i = 0; i < transfer.event.size; ++i) {
      deliver(transfer, memory, lane, transfer.event.addresses[lane] + i, warp.operand_origins[lane]);
    }
  }
  warp.tainted_operands &= ~transfer.event.mask;
}

void ValueTracker::copy(const TaintTransfer& transfer, ByteShadow& memory, std::span<const LaneRun> runs) {
  transfer.event.access == emulator::Access::atomic ? update(transfer, memory, runs) : store(transfer, memory, runs);
  const CopySource from = copy_source_;
  if (from.shadow == nullptr || from.shadow->all_written()) return;
  const std::uint32_t lane = *emulator::SetBits(transfer.event.mask);
  for_each_line(from.address, transfer.event.size, [&](std::uint64_t line, ByteMask bytes) {
    for_each_byte({line, bytes, lane}, from.shadow->unwritten(line), [&](std::uint32_t, std::uint64_t address) {
      FirstRead read = transfer.values.first_read(lane, from.space, address);
      read.may_be_padding = shares_word_with_written(*from.shadow, address, 4);
      FirstRead origin = from.shadow->get(address)->or_first(read);
      origin.may_be_padding &= transfer.event.access != emulator::Access::atomic;
      deliver(transfer, memory, lane, transfer.event.addresses[lane] + (address - from.address), origin);
    });
  });
}

}  // namespace ptxemu::sanitizer
