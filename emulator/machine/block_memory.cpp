#include "emulator/machine/block_memory.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "emulator/machine/cluster_addresses.h"
#include "emulator/machine/driver_memory.h"
#include "emulator/machine/fault.h"
#include "emulator/machine/presets.h"
#include "isa/sass/driver_constants.h"

namespace ptxemu::emulator {
namespace {

using isa::Space;

// A window's offsets fit 32 bits, so a larger buffer is split into several windows.
constexpr std::uint64_t largest_window = 1 << 30;

bool permits(Space space, Access access) {
  if (space == Space::constant || space == Space::param) return access == Access::load;
  return space != Space::local || access != Access::atomic;
}

bool may_be_remote(const Request& request) { return request.cluster_wide || request.space == Space::generic; }

std::string_view name_of(Access access) {
  return access == Access::load ? "load" : access == Access::store ? "store" : "atomic access";
}

// The innermost frame that starts at or below the address, and the start of the one above it.
std::pair<const Frame*, std::optional<std::uint64_t>> frame_holding(const Frame& innermost, std::uint64_t address) {
  const Frame* frame = &innermost;
  std::optional<std::uint64_t> next_base;
  for (; address < frame->base; frame = frame->caller) next_base = frame->base;
  return {frame, next_base};
}

// Finds the variable, or the memory from alloca, that holds a local access. The result has no name or host pointer.
std::optional<memory::Allocation> find_local(std::uint64_t address, const Request& request, const Frame& innermost,
                                             RegisterFile& registers, bool every_thread) {
  const auto [frame, next_base] = frame_holding(innermost, address);
  if (const auto* variable = frame->routine->locals.find(address - frame->base, request.size)) {
    return memory::Allocation{.address = frame->base + variable->address, .size = variable->size};
  }
  const auto stack_top = frame->routine->stack_top;
  if (!stack_top || every_thread) return std::nullopt;
  // Recursion has overwritten an outer frame's stack-top slot, so the base of the next frame bounds it instead.
  const bool reused = next_base && !frame->routine->saved.empty();
  const std::uint64_t top = reused ? *next_base : registers.read(request.thread, *stack_top);
  const memory::Allocation dynamic{.address = frame->end(), .size = top - frame->end()};
  return dynamic.contains(address, request.size) ? std::optional(dynamic) : std::nullopt;
}

// The kernel's frame is always at 0.
bool is_kernels_variable(const memory::Allocation& variable, const Frame& innermost) {
  const Frame& holder = *frame_holding(innermost, variable.address).first;
  return holder.caller == nullptr && variable.address < holder.end();
}

// Machine code finds it from the total size, unless it comes first.
bool may_use_reserved_shared(const Program& program) {
  using enum isa::Special;
  if (!program.is_machine_code()) return reads_any(program, reserved_smem_offset_begin, reserved_smem_offset);
  return program.dynamic_shared.address != 0 || reads_any(program, aggr_smem_size, aggr_smem_size);
}

}  // namespace

std::vector<memory::Allocation> shared_variables_of(const LaunchContext& context) {
  std::vector<memory::Allocation> variables = context.program.shared;
  memory::Allocation dynamic = context.program.dynamic_shared;
  dynamic.size = context.launch.dynamic_shared;
  // ptxas widens the loads at a variable's end.
  if (context.program.is_machine_code())
    dynamic.size = isa::round_up(dynamic.size + context.program.static_shared_bytes, 16);
  // Without dynamic shared memory, the report of an overrun should name the last static variable.
  if (dynamic.name.empty() && dynamic.size == 0 && !variables.empty()) return variables;
  if (dynamic.name.empty()) dynamic.name = "dynamic shared memory";
  variables.push_back(std::move(dynamic));
  return variables;
}

std::uint64_t reserved_shared_address_of(const LaunchContext& context) {
  if (!context.program.is_machine_code()) return reserved_shared_address;
  return context.program.dynamic_shared.address != 0 ? 0 : value_in_launch({isa::Special::total_smem_size}, context);
}

BlockMemory::BlockMemory(const LaunchContext& context)
    : local(context.warps_per_block(), Garbage(context.options.garbage_seed, Garbage::Stream::local)),
      device_(context.memory),
      is_machine_code_(context.program.is_machine_code()),
      has_reserved_shared_(may_use_reserved_shared(context.program)) {
  std::vector<memory::Allocation> variables = shared_variables_of(context);

  const auto rows_for = [](const memory::Allocation& variable) {
    return (variable.size + sizeof(Row) - 1) / sizeof(Row);
  };
  // Spill arrays go last, so that they do not change the garbage that the kernel's own variables start with.
  std::ranges::sort(variables, {}, &memory::Allocation::address);
  std::size_t rows = reserved_shared_rows;
  for (const memory::Allocation& variable : variables) rows += rows_for(variable);
  shared_storage_.resize(rows);
  // Reserved memory comes first in the storage. Only a kernel that reads its address may access it.
  if (has_reserved_shared_) {
    shared_.add({.name = "reserved shared memory",
                 .address = reserved_shared_address_of(context),
                 .size = reserved_shared_size,
                 .host = reinterpret_cast<std::byte*>(shared_storage_.data())});
  }
  Row* next = shared_storage_.data() + reserved_shared_rows;
  for (memory::Allocation& variable : variables) {
    variable.host = reinterpret_cast<std::byte*>(next);
    next += rows_for(variable);
    shared_.add(variable);
  }

  for (std::uint32_t bank = 0; bank < context.launch.constant_banks.size(); ++bank) {
    const std::vector<std::byte>& bytes = context.launch.constant_banks[bank];
    parameters_.add({.name = fmt::format("constant bank {}", bank),
                     .address = isa::sass::bank_address(bank),
                     .size = bytes.size(),
                     .host = const_cast<std::byte*>(bytes.data())});
  }
  for (std::size_t i = 0; !is_machine_code_ && i < context.program.parameters.size(); ++i) {
    memory::Allocation parameter = context.program.parameters[i];
    parameter.host = const_cast<std::byte*>(context.launch.arguments[i].data());  // only loads are permitted
    parameters_.add(std::move(parameter));
  }
}

// Returns a generic address that lies in no window of machine code's unchanged.
memory::SpaceAddress BlockMemory::resolve_for_machine_code(const Request& request) const {
  const auto is_in = [&](Space space, std::uint64_t window) {
    return request.space == space || (request.space == Space::generic && request.address >> 32 == window >> 32);
  };
  const std::uint64_t offset = request.address % (1 << isa::sass::offset_bits);
  if (is_in(Space::local, isa::sass::local_window_base)) return {Space::local, offset};
  if (!is_in(Space::shared, isa::sass::shared_window_base)) return {request.space, request.address};
  // No block has shared memory where the other blocks' windows are.
  if (offset >= remote_window_size) return {Space::shared, offset | 1 << isa::sass::offset_bits};
  const auto owner = static_cast<std::uint8_t>(request.address >> isa::sass::offset_bits);
  return {Space::shared, may_be_remote(request) ? address_in_rank(offset, owner, rank) : offset};
}

std::uint64_t BlockMemory::address_in(std::uint32_t other_rank, std::uint64_t address) const {
  if (!is_machine_code_) return address_in_rank(address, other_rank, rank);
  return other_rank << isa::sass::offset_bits | address % (1 << isa::sass::offset_bits);
}

memory::SpaceAddress BlockMemory::resolve(const Request& request) const {
  if (is_machine_code_) {
    const memory::SpaceAddress where = resolve_for_machine_code(request);
    if (where.space == Space::local || where.space == Space::shared) return where;
  }
  const memory::SpaceAddress where = request.space == Space::generic
                                         ? device_.generic().resolve(request.address)
                                         : memory::SpaceAddress{request.space, request.address};
  // A device function's parameter is in its frame.
  if (where.space == Space::param && where.address < stack_limit) return {Space::local, where.address};
  // The windows of parameters and constants are parts of the global one.
  if (where.space == Space::global) {
    const memory::SpaceAddress generic = device_.generic().resolve(where.address);
    if (generic.space == Space::param || generic.space == Space::constant) return generic;
  }
  return where;
}

const memory::AddressSpace& BlockMemory::space_of(Space space) const {
  switch (space) {
    case Space::shared: return shared_;
    case Space::constant: return device_.constant();
    case Space::param: return parameters_;
    default: return device_.global();
  }
}

std::optional<memory::Allocation> BlockMemory::find_remote(const Request& request, std::uint64_t address) const {
  const std::uint32_t owner = *remote_rank_of(address);
  if (!may_be_remote(request) || owner >= cluster.size() || cluster[owner]->exited) return std::nullopt;
  const memory::Allocation* variable = cluster[owner]->shared_.find(owners_address(address), request.size);
  if (variable == nullptr) return std::nullopt;
  return memory::Allocation{.address = address - (owners_address(address) - variable->address),
                            .size = variable->size,
                            .host = variable->host};
}

std::optional<Window> BlockMemory::window_around(const Request& request, const Frame& frame, RegisterFile& registers,
                                                 bool every_thread) const {
  const auto [space, address] = resolve(request);
  if (!permits(space, request.access)) return std::nullopt;

  std::optional<memory::Allocation> changing;
  const memory::Allocation* holder = nullptr;
  if (space == Space::local) {
    changing = find_local(address, request, frame, registers, every_thread);
  } else if (space == Space::global && device_.heap().spans(address)) {
    changing = device_.heap().find(address, request.size);
  } else if (space == Space::shared && remote_rank_of(address)) {
    changing = find_remote(request, address);
  } else {
    holder = space_of(space).find(address, request.size);
    if (holder == nullptr && space == Space::global) changing = device_.find_unmapped(address, request.size);
  }
  if (changing) holder = &*changing;
  if (holder == nullptr) return std::nullopt;

  const std::uint64_t skipped = (address - holder->address) / largest_window * largest_window;
  const std::uint64_t first = holder->address + skipped;
  return Window{.start = request.address - (address - first),
                .size = static_cast<std::uint32_t>(std::min(holder->size - skipped, largest_window)),
                .space = space,
                .lasting = !changing || (space == Space::local && is_kernels_variable(*changing, frame)),
                .host = space == Space::local ? nullptr : holder->host + skipped,
                .local = static_cast<std::uint32_t>(first)};
}

std::string BlockMemory::locate(memory::SpaceAddress where, std::uint32_t size, const Frame& frame) const {
  if (where.space == Space::global && device_.heap().spans(where.address)) {
    return device_.heap().locate(where.address, size);
  }
  if (where.space == Space::shared && remote_rank_of(where.address) && cluster.size() > 1) {
    return locate_remote(where.address, size);
  }
  if (where.space != Space::local) return space_of(where.space).locate(where.address, size);
  memory::AddressSpace live;
  const Frame& holder = *frame_holding(frame, where.address).first;
  for (memory::Allocation variable : holder.routine->locals.allocations()) {
    variable.address += holder.base;
    live.add(std::move(variable));
  }
  return live.allocations().empty() ? "outside the thread's stack" : live.locate(where.address, size);
}

std::string BlockMemory::locate_remote(std::uint64_t address, std::uint32_t size) const {
  const std::uint32_t owner = *remote_rank_of(address);
  if (owner >= cluster.size()) return fmt::format("in a block that a cluster of {} does not have", cluster.size());
  return fmt::format("{} in the block of rank {}{}", cluster[owner]->shared_.locate(owners_address(address), size),
                     owner, cluster[owner]->exited ? ", which has exited" : "");
}

void BlockMemory::refuse(const Request& request, const Frame& frame, std::uint32_t alignment) const {
  const memory::SpaceAddress where = resolve(request);
  const std::string what =
      fmt::format("{} {} of {} byte{} at {:#x}, {}", isa::name_of(where.space), name_of(request.access), request.size,
                  request.size == 1 ? "" : "s", where.address, locate(where, request.size, frame));
  if (request.address % alignment != 0) {
    throw Fault(support::ErrorKind::misaligned, request.thread, "misaligned " + what,
                fmt::format("the address must be a multiple of {}", alignment));
  }
  if (!permits(where.space, request.access)) {
    throw Fault(support::ErrorKind::out_of_bounds, request.thread, "forbidden " + what,
                where.space == Space::local ? "atomics work on global and shared memory" : "this memory is read-only");
  }
  // The stack grows downward, and its pointer has passed 0.
  if (is_machine_code_ && where.space == Space::local && where.address > (1 << isa::sass::offset_bits) - stack_limit) {
    throw Fault(support::ErrorKind::stack_overflow, request.thread, "stack overflow in a " + what,
                "does the recursion end?");
  }
  std::string hint;
  if (const auto owner = where.space == Space::shared ? remote_rank_of(where.address) : std::nullopt) {
    if (cluster.size() == 1) {
      hint = "if mapa gave this address, the launch lacks its clusters";
    } else if (!may_be_remote(request)) {
      hint = "only .shared::cluster and generic addresses reach another block";
    } else if (*owner < cluster.size() && cluster[*owner]->exited) {
      hint = "a block must stay until the others are done with its shared memory: end with barrier.cluster";
    }
  }
  throw Fault(support::ErrorKind::out_of_bounds, request.thread, "out-of-bounds " + what, std::move(hint));
}

}  // namespace ptxemu::emulator
