// Buffers and variables keep their addresses, so that pointers in them need not be found.
#include "hosting/capture.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cstring>
#include <set>

#include "emulator/decode/decoding.h"
#include "emulator/machine/driver_memory.h"
#include "emulator/machine/launch.h"
#include "hosting/kernel_versions.h"
#include "isa/facts.h"
#include "isa/instruction.h"
#include "isa/module.h"
#include "isa/types.h"
#include "memory/address_space.h"
#include "memory/device_memory.h"
#include "memory/typed_array.h"
#include "support/diagnostic.h"
#include "verify/runner.h"
#include "workload/launch_file_writer.h"
#include "workload/workload.h"

namespace ptxemu::hosting {
namespace {

// A launch file's buffers start on a multiple of this.
constexpr std::uint64_t buffer_alignment = 256;

std::string_view as_text(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

// Strong accesses let blocks observe the order in which they run.
bool has_strong_accesses(const isa::Function& function) {
  return std::ranges::any_of(function.body, &isa::MemoryFacts::is_strong_access, &isa::Instruction::memory);
}

// Usually one allocation. Memory that the program registered may start anywhere, and so needs padding or a neighbour.
struct CapturedBuffer {
  std::string name;
  std::uint64_t address = 0;
  std::uint64_t size = 0;
  std::vector<std::uint64_t> parts;  // by address
};

class Capture {
 public:
  Capture(MemorySnapshot& snapshot, KernelVersions& kernel, support::Path directory)
      : snapshot_(snapshot), kernel_(kernel), directory_(std::move(directory)) {
    std::set<std::uint64_t> left_out{emulator::grid_workspace_address(snapshot.memory().generic())};
    for (const auto& [variable, allocation] : kernel.original().loaded.variables()) {
      if (variable->space == isa::Space::global) left_out.insert(allocation.address);
    }
    for (const memory::Allocation& allocation : snapshot.memory().global().allocations()) {
      if (allocation.size > 0 && !left_out.contains(allocation.address)) add_buffer(allocation);
    }
  }

  workload::LaunchDescription describe(const emulator::Launch& launch, const emulator::LaunchOptions& options) {
    workload::LaunchDescription file{
        .note = fmt::format("captured by ptxemu exec with --arch {}", options.architecture->name()),
        .module = module().cubin ? store(*module().cubin, ".cubin") : store(module().source->text, ".ptx"),
        .symbols = symbols(),
        .launches = {call_of(launch)}};
    for (const CapturedBuffer& buffer : buffers_) {
      file.buffers.push_back({buffer.name, data_of(contents(buffer, {})), buffer.address});
    }
    file.expectations = expectations(launch, options);
    return file;
  }

 private:
  const isa::Module& module() const { return kernel_.original().runnable.module; }

  void add_buffer(const memory::Allocation& allocation) {
    const std::uint64_t start = allocation.address / buffer_alignment * buffer_alignment;
    if (buffers_.empty() || buffers_.back().address + buffers_.back().size <= start) {
      std::string name = allocation.name;
      std::ranges::replace_if(name, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '_');
      while (!names_.insert(name).second) name += '_';
      buffers_.push_back({std::move(name), start});
    }
    buffers_.back().size = allocation.address + allocation.size - buffers_.back().address;
    buffers_.back().parts.push_back(allocation.address);
  }

  memory::Bytes contents(const CapturedBuffer& buffer, const RunDiff& diff) const {
    memory::Bytes bytes(buffer.size);
    for (const std::uint64_t part : buffer.parts) {
      std::ranges::copy(snapshot_.bytes_after(diff, part), &bytes[part - buffer.address]);
    }
    return bytes;
  }

  // Saves the bytes under a name derived from their hash, and returns that name.
  std::string store(std::string_view bytes, std::string_view extension) const {
    std::string name = fmt::format("data/{:016x}{}", std::hash<std::string_view>{}(bytes), extension);
    if (!std::filesystem::exists(directory_ / name)) {
      support::OutputFile file(directory_ / name, {});
      file.write(bytes);
      file.commit();
    }
    return name;
  }

  workload::DataDescription data_of(std::span<const std::byte> bytes) const {
    const isa::Type type = bytes.size() % 4 == 0 ? isa::Type::u32 : isa::Type::u8;
    if (as_text(bytes).find_first_not_of('\0') == std::string_view::npos) {
      return workload::GeneratedData{.type = type, .count = bytes.size() / isa::bytes_of(type)};
    }
    return workload::FileData{type, store(as_text(bytes), ".bin")};
  }

  std::vector<workload::NamedData> symbols() const {
    std::vector<workload::NamedData> symbols;
    const emulator::DeviceVariables& placed = kernel_.original().loaded.variables();
    for (const isa::Variable& variable : module().variables) {
      const auto found = placed.find(&variable);
      if (found == placed.end() || variable.size() == 0) continue;
      const memory::Allocation& allocation = found->second;
      const bool is_global = variable.space == isa::Space::global;
      symbols.push_back({variable.name,
                         data_of(is_global ? snapshot_.bytes_before(allocation.address) : allocation.bytes()),
                         allocation.address});
    }
    return symbols;
  }

  workload::ArgumentDescription argument_of(const memory::Bytes& bytes) const {
    std::uint64_t pointer = 0;
    if (bytes.size() == sizeof(pointer)) std::memcpy(&pointer, bytes.data(), sizeof(pointer));
    for (const CapturedBuffer& buffer : buffers_) {
      const std::uint64_t offset = pointer - buffer.address;
      if (offset < buffer.size) return workload::Pointer{buffer.name, static_cast<std::int64_t>(offset)};
    }
    return bytes;
  }

  workload::CallDescription call_of(const emulator::Launch& launch) const {
    workload::CallDescription call{.kernel = module().functions[launch.kernel].name,
                                   .grid = launch.grid,
                                   .block = launch.block,
                                   .cluster = launch.cluster,
                                   .dynamic_shared = launch.dynamic_shared};
    for (const memory::Bytes& argument : launch.arguments) call.arguments.push_back(argument_of(argument));
    return call;
  }

  // Returns expectations for the buffers that the launch changes, except where a correct replay could differ.
  std::vector<workload::NamedData> expectations(const emulator::Launch& launch, emulator::LaunchOptions options) {
    std::vector<workload::NamedData> expected;
    const auto is_strong = [&](isa::FunctionId id) { return has_strong_accesses(module().functions[id]); };
    if (launch.grid.count() > 1 &&
        std::ranges::any_of(isa::CallGraph(module()).reachable_from(launch.kernel), is_strong)) {
      return expected;
    }
    const RunDiff first = snapshot_.run(kernel_.original(), launch, options);
    options.garbage_seed = 1;
    options.schedule = emulator::Schedule::highest_warp_first;
    // Blocks may also race with weak stores.
    options.backwards_skipping = 0;
    options.max_instructions = verify::allowance_for(first.result.counters.warp_instructions);
    const RunDiff second = snapshot_.run(kernel_.original(), launch, options);
    if (first.result.fault || second.result.fault) return expected;
    for (const CapturedBuffer& buffer : buffers_) {
      if (std::ranges::none_of(buffer.parts, [&](std::uint64_t part) { return first.written.contains(part); }))
        continue;
      const memory::Bytes after = contents(buffer, first);
      if (as_text(after) == as_text(contents(buffer, second))) expected.push_back({buffer.name, data_of(after)});
    }
    return expected;
  }

  MemorySnapshot& snapshot_;
  KernelVersions& kernel_;
  support::Path directory_;
  std::vector<CapturedBuffer> buffers_;
  std::set<std::string> names_;
};

// Names any device state that a launch file cannot represent.
std::optional<std::string_view> missing_state(const memory::DeviceMemory& memory, const isa::Module& module) {
  if (!memory.heap().save().blocks.empty()) return "the blocks of the device's heap";
  const auto has_global = [](const isa::Function& function) {
    return std::ranges::count(function.variables, isa::Space::global, &isa::Variable::space) != 0;
  };
  if (std::ranges::any_of(module.functions, has_global)) return "the .global variables that are declared in functions";
  return std::nullopt;
}

}  // namespace

void capture_launch(MemorySnapshot& snapshot, KernelVersions& kernel, const emulator::Launch& launch,
                    const emulator::LaunchOptions& options, const support::Path& directory, std::uint64_t number,
                    support::Warnings& warnings) {
  if (const auto missing = missing_state(snapshot.memory(), kernel.module().runnable().module)) {
    warnings.push_back({.kind = support::ErrorKind::unsupported,
                        .message = fmt::format("a capture leaves out {}, so it may not replay", *missing)});
  }
  support::make_directory(directory / "data");
  const workload::LaunchDescription description = Capture(snapshot, kernel, directory).describe(launch, options);
  support::OutputFile file(directory / fmt::format("launch-{}.json", number), {});
  file.write(workload::launch_file_text(description));
  file.commit();
}

}  // namespace ptxemu::hosting
