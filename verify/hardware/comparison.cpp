#include "verify/hardware/comparison.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <set>
#include <sstream>

#include "isa/architecture.h"
#include "isa/call_graph.h"
#include "isa/instruction.h"
#include "isa/mangled_names.h"
#include "isa/module.h"
#include "isa/runnable_module.h"
#include "isa/special_registers.h"
#include "memory/generic_addresses.h"
#include "memory/typed_array.h"
#include "support/diagnostic.h"
#include "support/files.h"
#include "support/process.h"
#include "support/progress.h"
#include "verify/closeness.h"
#include "verify/hardware/driver.h"
#include "verify/own_launches.h"
#include "verify/stored_types.h"
#include "workload/allocation.h"
#include "workload/arguments.h"
#include "workload/device.h"
#include "workload/differences.h"
#include "workload/machine_code.h"
#include "workload/modules.h"
#include "workload/outcome.h"
#include "workload/workload.h"

namespace ptxemu::verify {
namespace {

// Captures standard output, since the driver writes the kernels' printf output there and would mix it into our report.
class DivertedOutput {
 public:
  DivertedOutput() : saved_(dup(STDOUT_FILENO)) {
    std::fflush(stdout);
    const int file = creat((directory_ / "output").c_str(), S_IRUSR | S_IWUSR);
    dup2(file, STDOUT_FILENO);
    close(file);
  }
  DivertedOutput(const DivertedOutput&) = delete;
  DivertedOutput& operator=(const DivertedOutput&) = delete;
  ~DivertedOutput() {
    std::fflush(stdout);
    dup2(saved_, STDOUT_FILENO);
    close(saved_);
  }

  std::string text() const {
    std::fflush(stdout);
    return support::read_file(directory_ / "output", memory::largest_array);
  }

 private:
  support::TemporaryDirectory directory_;
  int saved_;
};

// Translates pointers from one device's addresses to another's. Any aligned word that points into an array, or just
// past it, is treated as a pointer.
class Relocation {
 public:
  void add(GpuRange from, std::uint64_t to) { moves_[from.address] = {from.size, to}; }

  void apply(std::span<std::byte> bytes) const {
    for (std::uint64_t word = 0; !moves_.empty() && bytes.size() >= sizeof(word); bytes = bytes.subspan(sizeof(word))) {
      std::memcpy(&word, bytes.data(), sizeof(word));
      const auto above = moves_.upper_bound(word);
      if (above == moves_.begin()) continue;
      const auto& [start, move] = *std::prev(above);
      if (word - start > move.size) continue;
      word += move.to - start;
      std::memcpy(bytes.data(), &word, sizeof(word));
    }
  }

 private:
  struct Move {
    std::uint64_t size = 0;
    std::uint64_t to = 0;
  };
  std::map<std::uint64_t, Move> moves_;  // by start
};

// A kernel finds the grid barrier through %envreg, which only a cooperative launch sets.
bool needs_cooperative_launch(const isa::Module& module, isa::FunctionId kernel) {
  for (const isa::FunctionId id : isa::CallGraph(module).reachable_from(kernel)) {
    for (const isa::Instruction& instruction : module.functions[id].body) {
      for (const isa::Operand& operand : instruction.operands) {
        const auto* special = operand.terms.empty() ? nullptr : operand.terms.front().as<isa::SpecialRegister>();
        if (special != nullptr && special->which == isa::Special::envreg) return true;
      }
    }
  }
  return false;
}

std::multiset<std::string> lines_of(const std::string& text) {
  std::multiset<std::string> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.insert(line);
  return lines;
}

workload::Failure mismatch(std::string message, std::string hint = {},
                           std::optional<workload::WrongElement> element = {}) {
  return {workload::Status::mismatch,
          {support::ErrorKind::mismatch, std::move(message), std::move(hint)},
          std::move(element)};
}

// One module's run on the GPU.
class GpuRun {
 public:
  // `emulated` has run the original's workload, which `stored` has observed if there are tolerances.
  GpuRun(const workload::Device& emulated, const StoredTypes& stored, const workload::Workload& workload,
         const isa::Module& module, const OnGpuOptions& options, std::string where)
      : workload_(workload),
        emulated_(emulated),
        stored_(stored),
        module_(module),
        options_(options),
        where_(std::move(where)),
        gpu_(module) {
    for (const workload::NamedArray& array : emulated.arrays()) place(array);
    for (const workload::Buffer& scratch : std::span(workload.buffers).subspan(emulated.workload().buffers.size()))
      buffers_[scratch.name] = {scratch.name, gpu_.allocate(scratch.data.size()).address, scratch.data.size()};
    for (const workload::Buffer& buffer : workload_.buffers) upload(buffers_.at(buffer.name).address, buffer);
    for (const workload::SymbolData& symbol : workload_.symbols) {
      if (const auto variable = gpu_.find_variable(symbol.name)) upload(variable->address, symbol);
    }
  }

  GpuComparison run() {
    const support::Activity waiting("waiting for the GPU");
    const DivertedOutput output;
    std::optional<workload::Failure> failure = launch_all();
    for (const auto& [array, range] : arrays_) {
      if (!failure) failure = compare(array, range);
    }
    if (!failure && lines_of(output.text()) != lines_of(emulated_.execution().output())) {
      failure = mismatch(fmt::format("the kernels print other lines {} than in the emulator", where_));
    }
    return {gpu_.name(), std::move(failure)};
  }

 private:
  void place(const workload::NamedArray& array) {
    const std::uint64_t size = array.contents.bytes.size();
    const std::optional<GpuRange> range = array.is_buffer() ? gpu_.allocate(size) : gpu_.find_variable(array.name);
    if (!range || range->size != size) return;
    if (array.is_buffer() || !workload::holds_functions(module_, array.name)) arrays_.emplace_back(array, *range);
    from_gpu_.add(*range, array.address);
    if (array.is_buffer()) buffers_[array.name] = {array.name, range->address, size};
    // Only an array with a fixed address can be pointed to by a launch file's data.
    const auto is_fixed = [&](const auto& each) { return each.name == array.name && each.address; };
    if (array.is_buffer() ? std::ranges::any_of(workload_.buffers, is_fixed)
                          : std::ranges::any_of(workload_.symbols, is_fixed)) {
      to_gpu_.add({array.address, size}, range->address);
    }
  }

  memory::Bytes encode(workload::TensorMapSource source) const {
    source.map.address += buffers_.at(source.buffer).address;
    return gpu_.encode(source.map);
  }

  // `contents` is a Buffer or a SymbolData.
  void upload(std::uint64_t address, const auto& contents) {
    if (contents.tensor_map) {
      // A map is opaque, so it is not compared.
      std::erase_if(arrays_, [&](const auto& array) { return array.second.address == address; });
      return gpu_.write(address, encode(*contents.tensor_map));
    }
    memory::Bytes bytes = contents.data.bytes();
    to_gpu_.apply(bytes);
    gpu_.write(address, bytes);
  }

  std::optional<workload::Failure> launch_all() const {
    for (workload::KernelCall call : workload_.launches) {
      for (workload::Argument& argument : call.arguments) {
        if (auto* bytes = std::get_if<memory::Bytes>(&argument)) to_gpu_.apply(*bytes);
        if (auto* scalar = std::get_if<workload::Scalar>(&argument))
          to_gpu_.apply(std::as_writable_bytes(std::span(&scalar->bits, 1)));
        if (const auto* map = std::get_if<workload::TensorMapSource>(&argument)) argument = encode(*map);
      }
      const isa::FunctionId kernel = workload::find_kernel(module_, call.kernel);
      const isa::Function& function = module_.functions[kernel];
      support::Warnings already_given;
      const auto fault = gpu_.launch(function.name,
                                     {.grid = call.grid,
                                      .block = call.block,
                                      .dynamic_shared = call.dynamic_shared,
                                      .arguments = workload::bind_arguments(function, call, buffers_, already_given),
                                      .cluster = call.cluster},
                                     needs_cooperative_launch(module_, kernel));
      if (fault)
        return mismatch(fmt::format("{} faults only {}, with {}", isa::plain_name(function.name), where_, *fault));
    }
    return std::nullopt;
  }

  std::optional<workload::Failure> compare(const workload::NamedArray& array, GpuRange range) const {
    workload::NamedArray want = array;
    Tolerances tolerances = options_.tolerances;
    const auto expectation = std::ranges::find(workload_.expectations, array.name, &workload::Expectation::buffer);
    if (!tolerances.any() && array.is_buffer() && expectation != workload_.expectations.end() &&
        expectation->tolerance) {
      tolerances.named[array.name] = *expectation->tolerance;
      want.contents.type = expectation->data.type();
    }
    memory::Bytes got = gpu_.read(range);
    from_gpu_.apply(got);
    workload::Differences differences({want}, {}, {{.contents = {.bytes = got}}}, {});
    excuse_within(tolerances, stored_, differences);
    if (differences.empty()) return std::nullopt;
    const workload::WrongElement wrong = *differences.first({}).element;
    return mismatch(fmt::format("{}[{}] is {} in the emulator, but {} {}; {} of {} elements differ", wrong.array,
                                wrong.index, wrong.want, wrong.got, where_, wrong.differing, wrong.count),
                    "a GPU fuses mul and add, and has its own approximations and order of atomics; for floats, give "
                    "--rtol or --atol",
                    wrong);
  }

  const workload::Workload& workload_;
  const workload::Device& emulated_;
  const StoredTypes& stored_;
  const isa::Module& module_;
  const OnGpuOptions& options_;
  std::string where_;
  RealGpu gpu_;
  std::vector<std::pair<workload::NamedArray, GpuRange>> arrays_;
  workload::BufferMap buffers_;
  Relocation to_gpu_;
  Relocation from_gpu_;
};

}  // namespace

GpuComparison compare_with_gpu(const workload::Workload& workload, const OnGpuOptions& options) {
  support::Warnings already_given;
  isa::RunnableModule original{.module = workload::read_launched(workload, options.run.architecture, already_given)};
  const isa::Architecture& architecture = workload::architecture_of(original.module, options.run.architecture);
  WorkloadPair workloads{workload, workload};
  isa::Module against;
  if (options.against) {
    const Rewritten rewritten(*options.against, workload);
    against = workload::read_rewrite(rewritten.module(), original.module, already_given, options.run.architecture);
    workloads =
        rewritten.workloads(workload, original.module, against, architecture, options.against_kernel, already_given);
  }
  workload::Device emulated(workloads.original, original, memory::address_width_of(original.module));
  StoredTypes stored;
  emulated.run([&](std::size_t) {
    emulator::LaunchOptions launch = options.run.launch_options(architecture);
    if (options.tolerances.any()) launch.observers = {&stored};
    return launch;
  });

  const bool has_rewrite = options.against || options.run.allocation.is_asked_for();
  if (options.with_original || !has_rewrite) {
    GpuComparison comparison =
        GpuRun(emulated, stored, workloads.original, original.module, options, "on the GPU").run();
    if (comparison.failure || !has_rewrite) return comparison;
  }
  if (options.against) {
    return GpuRun(emulated, stored, workloads.rewrite, against, options,
                  fmt::format("in {} on the GPU", options.against->string()))
        .run();
  }
  const workload::AllocatedModule rewrite =
      workload::allocate(original.module, options.run.allocation, architecture,
                         workload::block_sizes_in(workload, original.module), already_given);
  return GpuRun(emulated, stored, workload, rewrite.runnable.module, options, "after allocation on the GPU").run();
}

}  // namespace ptxemu::verify
