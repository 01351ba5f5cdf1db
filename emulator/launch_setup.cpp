#include "emulator/launch_setup.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <string>
#include <vector>

#include "emulator/machine/driver_memory.h"

namespace ptxemu::emulator {
namespace {

// Returns what an earlier launch allocated under this name, or else calls `allocate`.
template <class Allocator>
memory::Allocation reuse(const memory::AddressSpace& space, const std::string& name, Allocator allocate) {
  const auto found = std::ranges::find(space.allocations(), name, &memory::Allocation::name);
  return found != space.allocations().end() ? *found : allocate();
}

void clear_grid_workspace(memory::DeviceMemory& memory) {
  const std::string name = "grid workspace";
  const memory::Allocation workspace = reuse(memory.global(), name, [&] {
    return memory.allocate_at(name, grid_workspace_size, grid_workspace_address(memory.generic()));
  });
  std::memset(workspace.host, 0, workspace.size);
}

// Copies the buffer that `pointer` refers to into constant memory, and returns a pointer into the copy. A pointer to no
// buffer is returned unchanged.
std::uint64_t bind_constant(std::uint64_t pointer, memory::DeviceMemory& memory) {
  const memory::Allocation* buffer = memory.global().find(pointer, 1);
  if (buffer == nullptr) return pointer;
  const std::string name = fmt::format("{} from {:#x}", buffer->name, buffer->address);
  const memory::Allocation copy =
      reuse(memory.constant(), name, [&] { return memory.allocate_constant(name, buffer->size, 256); });
  std::memcpy(copy.host, buffer->host, buffer->size);
  return copy.address + (pointer - buffer->address);
}

// OpenCL passes its `constant` and `local` pointers this way.
void bind_pointer(isa::Space pointee, std::vector<std::byte>& argument, const Program& program,
                  memory::DeviceMemory& memory) {
  std::uint64_t pointer = 0;
  const std::size_t size = std::min(argument.size(), sizeof(pointer));
  std::copy_n(argument.begin(), size, reinterpret_cast<std::byte*>(&pointer));
  if (pointee == isa::Space::shared) pointer += program.dynamic_shared.address;
  if (pointee == isa::Space::constant) pointer = bind_constant(pointer, memory);
  std::copy_n(reinterpret_cast<const std::byte*>(&pointer), size, argument.begin());
}

}  // namespace

Launch prepare_launch(const Program& program, Launch launch, memory::DeviceMemory& memory) {
  const bool may_read_workspace =
      program.is_machine_code() ? launch.cooperative : reads_any(program, isa::Special::envreg, isa::Special::envreg);
  if (may_read_workspace) clear_grid_workspace(memory);
  const isa::Function& kernel = program.kernel();
  for (std::size_t i = 0; i < kernel.parameters.size(); ++i) {
    const isa::Variable& parameter = kernel.variables[kernel.parameters[i].index];
    if (parameter.pointee && !program.is_machine_code())
      bind_pointer(parameter.pointee->space, launch.arguments[i], program, memory);
  }
  return launch;
}

}  // namespace ptxemu::emulator
