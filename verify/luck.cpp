#include "verify/luck.h"

#include <algorithm>
#include <map>
#include <utility>
#include <variant>

#include "emulator/machine/launch_context.h"
#include "memory/device_memory.h"

namespace ptxemu::verify {
namespace {

using sanitizer::AccessRole;
using workload::Buffer;
using workload::Workload;

// Seeds are taken from here on, far from those that people write.
constexpr std::uint64_t first_fresh_seed = 0x5eed'0000'0000;

memory::TypedArray filled_with_bits(const memory::TypedArray& array, std::uint64_t bits) {
  return memory::TypedArray::filled(array.type(), array.count(),
                                    {memory::Number::Form::bits, static_cast<long double>(bits)});
}

memory::TypedArray leftovers_like(const memory::TypedArray& array) {
  const isa::Type type = array.type();
  const bool is_float = isa::kind_of(type) == isa::TypeKind::floating;
  return filled_with_bits(array, is_float ? memory::round_to_float(type, 1000)
                                          : std::uint64_t{0x7b6b'5b4b'3b2b'1b0b} >> (64 - isa::bits_of(type)));
}

void repeat_launches(Workload& workload) {
  const std::string suffix = " in a second round";
  const std::vector<Buffer> buffers = workload.buffers;
  std::set<std::string> copied;
  for (const Buffer& buffer : buffers) {
    // Other data may point into these.
    if (buffer.address || buffer.tensor_map) continue;
    copied.insert(buffer.name);
    const auto seed = buffer.data.seed();
    workload.buffers.push_back(
        {buffer.name + suffix, seed ? buffer.data.with_seed(*seed + first_fresh_seed) : buffer.data});
  }
  for (workload::KernelCall call : std::vector(workload.launches)) {
    for (workload::Argument& argument : call.arguments) {
      if (auto* pointer = std::get_if<workload::Pointer>(&argument);
          pointer != nullptr && copied.contains(pointer->buffer))
        pointer->buffer += suffix;
      if (auto* map = std::get_if<workload::TensorMapSource>(&argument); map != nullptr && copied.contains(map->buffer))
        map->buffer += suffix;
    }
    workload.launches.push_back(std::move(call));
  }
}

}  // namespace

void BufferUses::on_launch(const emulator::LaunchEvent& event) {
  global_ = &event.memory.global();
  roles_.emplace(event.context->program);
  latest_.assign(event.context->program.instructions.size(), nullptr);
}

void BufferUses::on_access(const emulator::WarpEvent& event, const emulator::AccessEvent& access) {
  if (access.space != isa::Space::global) return;
  const memory::Allocation*& buffer = latest_[event.decoded];
  for (const std::uint32_t lane : emulator::SetBits(access.mask)) {
    if (buffer != nullptr && buffer->contains(access.addresses[lane], 1)) continue;
    buffer = global_->find(access.addresses[lane], 1);
    if (buffer == nullptr) continue;
    const AccessRole role = (*roles_)[event.decoded];
    if (access.access != emulator::Access::store) read_.insert(buffer->name);
    if (access.access != emulator::Access::load) written_.insert(buffer->name);
    if (role == AccessRole::poll || role == AccessRole::ticket || role == AccessRole::exchange)
      signals_.insert(buffer->name);
    if (role == AccessRole::seed) accumulators_.insert(buffer->name);
  }
}

std::vector<std::string> replaceable_buffers(const WorkloadPair& workloads, const BufferUses& before,
                                             const BufferUses& after, Replaceable which) {
  std::vector<std::string> names;
  for (std::size_t index = 0; index < workloads.rewrite.buffers.size(); ++index) {
    const Buffer& buffer = workloads.rewrite.buffers[index];
    const std::string& name = buffer.name;
    const BufferUses& uses = index < workloads.original.buffers.size() && before.is_touched(name) ? before : after;
    const bool counts = which == Replaceable::all
                            ? uses.is_touched(name) && (!uses.is_read(name) || buffer.data.is_all_zeros())
                            : uses.is_written(name) && buffer.data.is_all_zeros();
    if (counts && !uses.is_signal(name) && !buffer.tensor_map) names.push_back(name);
  }
  return names;
}

WorkloadPair with_leftovers_in(WorkloadPair workloads, const std::vector<std::string>& buffers) {
  for (Workload* workload : {&workloads.original, &workloads.rewrite}) {
    for (Buffer& buffer : workload->buffers) {
      if (std::ranges::count(buffers, buffer.name) != 0) buffer.data = leftovers_like(buffer.data);
    }
  }
  return workloads;
}

std::optional<WorkloadPair> with_own_seeds(WorkloadPair workloads) {
  std::map<std::string, std::uint64_t> seeds;
  const auto reseed = [&](auto& arrays) {
    for (auto& array : arrays) {
      if (array.data.seed() == 0U)
        array.data = array.data.with_seed(seeds.try_emplace(array.name, first_fresh_seed + seeds.size()).first->second);
    }
  };
  for (Workload* workload : {&workloads.original, &workloads.rewrite}) {
    reseed(workload->buffers);
    reseed(workload->symbols);
  }
  return seeds.size() > 1 ? std::optional(std::move(workloads)) : std::nullopt;
}

std::optional<WorkloadPair> with_equal_integers(WorkloadPair workloads) {
  bool any = false;
  for (Workload* workload : {&workloads.original, &workloads.rewrite}) {
    for (Buffer& buffer : workload->buffers) {
      const isa::Type type = buffer.data.type();
      if (!buffer.data.seed() || isa::kind_of(type) == isa::TypeKind::floating) continue;
      const std::uint64_t first =
          memory::ArrayView{type, memory::TypedArray::random(type, 1, *buffer.data.seed()).bytes()}[0];
      buffer.data = filled_with_bits(buffer.data, first);
      any = true;
    }
  }
  return any ? std::optional(std::move(workloads)) : std::nullopt;
}

bool has_own_state(const isa::Module& rewrite, const isa::Module& original) {
  const auto is_own = [&](const isa::Variable& variable) {
    return variable.space == isa::Space::global &&
           std::ranges::count(original.variables, variable.name, &isa::Variable::name) == 0;
  };
  // A function's own variables are not compared.
  return std::ranges::any_of(rewrite.variables, is_own) ||
         std::ranges::any_of(rewrite.functions, [&](const isa::Function& function) {
           return std::ranges::any_of(function.variables, is_own);
         });
}

WorkloadPair with_second_round(WorkloadPair workloads) {
  repeat_launches(workloads.original);
  repeat_launches(workloads.rewrite);
  return workloads;
}

}  // namespace ptxemu::verify
