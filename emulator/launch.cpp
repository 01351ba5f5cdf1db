#include "emulator/launch.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <limits>
#include <memory>
#include <variant>

#include "emulator/driver.h"
#include "emulator/machine/cluster_addresses.h"
#include "emulator/machine/launch_context.h"
#include "emulator/machine/local_memory.h"
#include "emulator/observer.h"
#include "emulator/sanitizer/sanitizer.h"
#include "emulator/scheduling/grid.h"
#include "memory/host_memory.h"

namespace ptxemu::emulator {
namespace {

std::string spell(isa::Dim3 shape) { return fmt::format("{} x {} x {}", shape.x, shape.y, shape.z); }

bool fits(isa::Dim3 shape, isa::Dim3 most) { return shape.x <= most.x && shape.y <= most.y && shape.z <= most.z; }

// More than 8 is not portable, and a program has to ask for it.
std::uint32_t largest_cluster_on(const isa::Architecture& gpu) {
  if (gpu.sm < 90) return 1;
  return gpu.sm < 120 ? largest_cluster : 8;
}

// The launch with the cluster that the kernel's directives give it, and its grid in blocks.
Launch in_clusters(Launch launch, const isa::Tuning& tuning) {
  if (!launch.cluster) launch.cluster = tuning.reqnctapercluster;
  if (!tuning.blocksareclusters || !launch.cluster) return launch;
  const auto blocks = [&](std::uint32_t axis) {
    const std::uint64_t product = std::uint64_t{launch.grid[axis]} * (*launch.cluster)[axis];
    return static_cast<std::uint32_t>(std::min<std::uint64_t>(product, std::numeric_limits<std::uint32_t>::max()));
  };
  launch.grid = {blocks(0), blocks(1), blocks(2)};
  return launch;
}

// For a kernel that uses setmaxnreg: the most registers that its threads can start with.
std::optional<std::uint32_t> most_at_entry(const Program& program, const Launch& launch, const isa::Architecture& gpu) {
  const auto resizes = [](const Segment& segment) {
    return std::holds_alternative<exits::RegisterCount>(segment.exit);
  };
  if (std::ranges::none_of(program.segments, resizes)) return std::nullopt;
  const isa::Tuning& tuning = program.kernel().tuning;
  const auto threads = static_cast<std::uint32_t>(launch.block.count());
  // A number of blocks that can never be resident is ignored.
  std::uint32_t most = isa::max_registers_for(gpu, threads, tuning.minnctapersm.value_or(1));
  if (most == 0) most = isa::max_registers_for(gpu, threads);
  return std::min(most, tuning.maxnreg.value_or(most));
}

std::optional<std::uint32_t> registers_at_entry(const Program& program, const Launch& launch,
                                                const isa::Architecture& gpu) {
  const isa::Tuning& tuning = program.kernel().tuning;
  const std::optional<std::uint32_t> most = most_at_entry(program, launch, gpu);
  if (!most || !(tuning.maxnreg || tuning.maxntid || tuning.reqntid)) return std::nullopt;
  return isa::round_up(*most, gpu.register_unit / warp_size);
}

// What a GPU would refuse, and how many blocks it would keep on an SM otherwise.
class Admission {
 public:
  Admission(const Program& program, const Launch& launch, const isa::Architecture& gpu)
      : program_(program), launch_(launch), gpu_(gpu) {}

  std::uint32_t blocks_per_sm() const {
    check_arguments();
    check_shape();
    check_tuning();
    check_cluster();
    check_memory();
    return check_registers();
  }

 private:
  [[noreturn]] void refuse(const std::string& why, std::string hint = {}) const {
    throw isa::Error(isa::ErrorKind::invalid_launch, fmt::format("cannot launch {}: {}", program_.kernel().name, why),
                     std::move(hint));
  }

  void check_arguments() const {
    const std::vector<memory::Allocation>& parameters = program_.parameters;
    if (launch_.arguments.size() != parameters.size()) {
      refuse(fmt::format("it takes {} arguments, not {}", parameters.size(), launch_.arguments.size()));
    }
    for (std::size_t i = 0; i < parameters.size(); ++i) {
      if (launch_.arguments[i].size() == parameters[i].size) continue;
      refuse(
          fmt::format("{} has {} bytes, not {}", parameters[i].name, parameters[i].size, launch_.arguments[i].size()));
    }
  }

  void check_shape() const {
    const auto has_zero = [](isa::Dim3 shape) { return shape.x == 0 || shape.y == 0 || shape.z == 0; };
    if (has_zero(launch_.grid)) refuse(fmt::format("a grid of {} has no blocks", spell(launch_.grid)));
    if (has_zero(launch_.block)) refuse(fmt::format("a block of {} has no threads", spell(launch_.block)));
    if (!fits(launch_.grid, gpu_.max_grid())) {
      refuse(fmt::format("a grid of {} is too large", spell(launch_.grid)),
             fmt::format("{} allows {}", gpu_.name(), spell(gpu_.max_grid())));
    }
    if (!fits(launch_.block, gpu_.max_block()) || launch_.block.count() > gpu_.max_threads_per_block()) {
      refuse(fmt::format("a block of {} threads is too large", spell(launch_.block)),
             fmt::format("{} allows {} threads, within {}", gpu_.name(), gpu_.max_threads_per_block(),
                         spell(gpu_.max_block())));
    }
  }

  void check_tuning() const {
    const isa::Tuning& tuning = program_.kernel().tuning;
    if (tuning.reqntid && *tuning.reqntid != launch_.block) {
      refuse(fmt::format("its .reqntid requires a block of {}, not {}", spell(*tuning.reqntid), spell(launch_.block)));
    }
    if (tuning.maxntid && launch_.block.count() > tuning.maxntid->count()) {
      refuse(fmt::format("its .maxntid allows a block of {} threads, not {}", tuning.maxntid->count(),
                         launch_.block.count()));
    }
  }

  void check_cluster() const {
    const isa::Tuning& tuning = program_.kernel().tuning;
    const isa::Dim3 cluster = launch_.cluster.value_or(isa::Dim3{});
    if (tuning.explicitcluster && !launch_.cluster) {
      refuse("its .explicitcluster requires a launch in clusters", "give the launch a `cluster`");
    }
    if (tuning.reqnctapercluster && *tuning.reqnctapercluster != cluster) {
      refuse(fmt::format("its .reqnctapercluster requires a cluster of {}, not {}", spell(*tuning.reqnctapercluster),
                         spell(cluster)));
    }
    const std::uint32_t most = largest_cluster_on(gpu_);
    if (!fits(cluster, {most, most, most}) || cluster.count() > most || cluster.count() == 0) {
      refuse(fmt::format("there is no cluster of {} blocks", spell(cluster)),
             most == 1 ? fmt::format("{} has no clusters", gpu_.name())
                       : fmt::format("{} allows 1 to {} blocks", gpu_.name(), most));
    }
    if (tuning.maxclusterrank && cluster.count() > *tuning.maxclusterrank) {
      refuse(fmt::format("its .maxclusterrank allows a cluster of {} blocks, not {}", *tuning.maxclusterrank,
                         cluster.count()));
    }
    const isa::Dim3 grid = launch_.grid;
    if (grid.x % cluster.x != 0 || grid.y % cluster.y != 0 || grid.z % cluster.z != 0) {
      refuse(fmt::format("a grid of {} does not divide into clusters of {}", spell(grid), spell(cluster)));
    }
  }

  void check_memory() const {
    const std::uint64_t declared = program_.static_shared_bytes;
    if (declared > gpu_.max_shared_per_block || launch_.dynamic_shared > gpu_.max_shared_per_block - declared) {
      refuse(fmt::format("{} bytes of static and {} of dynamic shared memory are too much", declared,
                         launch_.dynamic_shared),
             fmt::format("{} allows a block {} bytes", gpu_.name(), gpu_.max_shared_per_block));
    }
    if (const std::uint64_t frame = program_.routines.front().frame_size; frame > stack_limit) {
      refuse(fmt::format("its local variables take {} bytes", frame),
             fmt::format("a thread's stack holds {} KiB", stack_limit >> 10));
    }
  }

  std::uint32_t check_registers() const {
    const auto threads = static_cast<std::uint32_t>(launch_.block.count());
    const std::uint32_t used = program_.physical_registers;
    const std::uint32_t registers = std::min(used, most_at_entry(program_, launch_, gpu_).value_or(used));
    const std::uint64_t shared = program_.static_shared_bytes + launch_.dynamic_shared;
    // Only a GPU that was changed can have an SM too small for a block that it allows.
    if (isa::resident_blocks(gpu_, {.threads = threads, .shared_bytes = shared}) == 0) {
      refuse(fmt::format("a block of {} threads and {} bytes of shared memory does not fit on an SM", threads, shared),
             fmt::format("this {} has warps_per_sm {} and shared_per_sm {}, and reserves {} bytes for a block",
                         gpu_.name(), gpu_.warps_per_sm, gpu_.shared_per_sm, gpu_.reserved_shared_per_block));
    }
    const std::uint32_t most = isa::max_registers_for(gpu_, threads);
    if (registers > most) {
      refuse(fmt::format("it uses {} registers a thread", registers),
             fmt::format("{} allows {} in a block of {} threads", gpu_.name(), most, threads));
    }
    return isa::resident_blocks(gpu_, {threads, registers, shared});
  }

  const Program& program_;
  const Launch& launch_;
  const isa::Architecture& gpu_;
};

// Each host thread holds the registers and stacks of a cluster, so huge ones leave room for fewer threads.
std::uint32_t workers_for(const LaunchContext& context) {
  constexpr std::uint64_t usual_cluster_bytes = 64 << 20;
  const Program& program = context.program;
  const std::uint64_t rows = program.rows + program.routines.front().frame_size / 4;
  const std::uint64_t bytes = rows * sizeof(Row) * context.warps_per_block() * context.cluster().count();
  const std::uint32_t asked = context.options.observers.empty() ? context.options.threads : 1;
  if (bytes < usual_cluster_bytes) return asked;
  memory::require_host_memory(bytes, fmt::format("a block of {}", program.kernel().name));
  const std::uint64_t most = asked == 0 ? std::numeric_limits<std::uint32_t>::max() : asked;
  return static_cast<std::uint32_t>(std::clamp<std::uint64_t>(memory::available_host_memory() / bytes, 1, most));
}

// Enough for other findings to come to light, and about a second.
constexpr std::uint64_t instructions_after_finding = 1 << 21;

LaunchResult run_sanitized(LoadedModule& module, const Launch& launch, LaunchOptions options) {
  std::shared_ptr<Sanitizer>& sanitizer = module.sanitizer();
  if (!sanitizer) sanitizer = std::make_shared<Sanitizer>(instructions_after_finding);
  options.sanitize = false;
  options.observers.push_back(sanitizer.get());
  LaunchResult result = run(module, launch, options);
  result.findings = sanitizer->take_findings();
  if (result.findings.empty()) return result;
  // Any other fault came later, and may be the finding's doing.
  result.fault = result.findings.front().diagnostic;
  result.faulting_instruction = nullptr;
  sanitizer.reset();  // so that the same launch would fault again
  return result;
}

}  // namespace

Traffic& Traffic::operator+=(const Traffic& other) {
  load_bytes += other.load_bytes;
  store_bytes += other.store_bytes;
  spill_load_bytes += other.spill_load_bytes;
  spill_store_bytes += other.spill_store_bytes;
  return *this;
}

Counters& Counters::operator+=(const Counters& other) {
  warp_instructions += other.warp_instructions;
  thread_instructions += other.thread_instructions;
  local += other.local;
  shared += other.shared;
  return *this;
}

LaunchResult run(LoadedModule& module, const Launch& launch, const LaunchOptions& options) {
  if (options.sanitize) return run_sanitized(module, launch, options);
  const Program& program = module.program(launch.kernel);
  const isa::Architecture& gpu =
      options.architecture != nullptr ? *options.architecture : isa::architecture_for(module.module().sm());
  const Launch clustered = in_clusters(launch, program.kernel().tuning);
  const std::uint32_t own_occupancy = Admission(program, clustered, gpu).blocks_per_sm();
  const Launch prepared = prepare_launch(program, clustered, module.memory());
  LaunchContext context{.program = program,
                        .launch = prepared,
                        .options = options,
                        .architecture = gpu,
                        .memory = module.memory(),
                        .blocks_per_sm = options.blocks_per_sm.value_or(own_occupancy),
                        .grid_id = module.next_grid_id(),
                        .registers_at_entry = registers_at_entry(program, prepared, gpu)};

  const std::uint32_t workers = workers_for(context);
  for (Observer* observer : options.observers) {
    observer->on_launch({module.module(), prepared, gpu, module.memory(), context.blocks_per_sm, &context});
  }

  const auto start = std::chrono::steady_clock::now();
  LaunchResult result = run_grid(context, workers);
  result.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  result.blocks_per_sm = context.blocks_per_sm;
  return result;
}

}  // namespace ptxemu::emulator
