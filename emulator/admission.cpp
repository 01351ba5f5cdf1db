#include "emulator/admission.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <utility>
#include <variant>

#include "emulator/machine/local_memory.h"
#include "emulator/machine/program.h"
#include "isa/dim3_text.h"

namespace ptxemu::emulator {
namespace {

[[noreturn]] void refuse_launch(const std::string& kernel, const std::string& why, std::string hint = {}) {
  throw support::Error(support::ErrorKind::invalid_launch, fmt::format("cannot launch {}: {}", kernel, why),
                       std::move(hint));
}

bool fits(isa::Dim3 shape, isa::Dim3 most) { return shape.x <= most.x && shape.y <= most.y && shape.z <= most.z; }

// Applies the kernel's cluster directives to the launch, and converts its grid to blocks.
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

// Checks a launch as a GPU would, and computes how many of its blocks fit on an SM.
class Admission {
 public:
  Admission(const Program& program, const Launch& launch, const isa::Architecture& gpu)
      : program_(program), launch_(launch), gpu_(gpu) {}

  std::uint32_t blocks_per_sm() const {
    check_arguments();
    check_shape(program_.kernel().name, launch_.grid, launch_.block, gpu_);
    check_tuning();
    check_cluster();
    check_memory();
    return check_registers();
  }

 private:
  [[noreturn]] void refuse(const std::string& why, std::string hint = {}) const {
    refuse_launch(program_.kernel().name, why, std::move(hint));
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

  void check_tuning() const {
    const isa::Tuning& tuning = program_.kernel().tuning;
    if (tuning.reqntid && *tuning.reqntid != launch_.block) {
      refuse(fmt::format("its .reqntid requires a block of {}, not {}", isa::shape_text(*tuning.reqntid),
                         isa::shape_text(launch_.block)));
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
      refuse(fmt::format("its .reqnctapercluster requires a cluster of {}, not {}",
                         isa::shape_text(*tuning.reqnctapercluster), isa::shape_text(cluster)));
    }
    const std::uint32_t most = gpu_.max_cluster_size();
    if (!fits(cluster, {most, most, most}) || cluster.count() > most || cluster.count() == 0) {
      refuse(fmt::format("there is no cluster of {} blocks", isa::shape_text(cluster)),
             most == 1 ? fmt::format("{} has no clusters", gpu_.name())
                       : fmt::format("{} allows 1 to {} blocks", gpu_.name(), most));
    }
    if (tuning.maxclusterrank && cluster.count() > *tuning.maxclusterrank) {
      refuse(fmt::format("its .maxclusterrank allows a cluster of {} blocks, not {}", *tuning.maxclusterrank,
                         cluster.count()));
    }
    const isa::Dim3 grid = launch_.grid;
    if (grid.x % cluster.x != 0 || grid.y % cluster.y != 0 || grid.z % cluster.z != 0) {
      refuse(fmt::format("a grid of {} does not divide into clusters of {}", isa::shape_text(grid),
                         isa::shape_text(cluster)));
    }
  }

  void check_memory() const {
    const std::uint64_t declared = program_.static_shared_bytes;
    if (declared > gpu_.max_shared_per_block || launch_.dynamic_shared > gpu_.max_shared_per_block - declared) {
      refuse(fmt::format("{} bytes of static and {} of dynamic shared memory are too much", declared,
                         launch_.dynamic_shared),
             fmt::format("{} allows a block {} bytes", gpu_.name(), gpu_.max_shared_per_block));
    }
    if (declared > gpu_.max_declared_shared()) {
      refuse(fmt::format("it declares {} bytes of static shared memory, but ptxas allows {} for {}", declared,
                         gpu_.max_declared_shared(), gpu_.name()),
             "only dynamic shared memory, an .extern array, may be larger");
    }
    if (program_.constant_bytes > isa::constant_bank_size) {
      refuse(fmt::format("it reads {} bytes of .const variables, but ptxas allows {}", program_.constant_bytes,
                         isa::constant_bank_size),
             "move the largest to .global");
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
    // This can happen only with a customised architecture, whose SM is too small for a block that it allows.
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

}  // namespace

void check_shape(const std::string& kernel, isa::Dim3 grid, isa::Dim3 block, const isa::Architecture& gpu) {
  const auto has_zero = [](isa::Dim3 shape) { return shape.x == 0 || shape.y == 0 || shape.z == 0; };
  if (has_zero(grid)) refuse_launch(kernel, fmt::format("a grid of {} has no blocks", isa::shape_text(grid)));
  if (has_zero(block)) refuse_launch(kernel, fmt::format("a block of {} has no threads", isa::shape_text(block)));
  if (!fits(grid, gpu.max_grid())) {
    refuse_launch(kernel, fmt::format("a grid of {} is too large", isa::shape_text(grid)),
                  fmt::format("{} allows {}", gpu.name(), isa::shape_text(gpu.max_grid())));
  }
  if (!fits(block, gpu.max_block()) || block.count() > gpu.max_threads_per_block()) {
    refuse_launch(kernel, fmt::format("a block of {} threads is too large", isa::shape_text(block)),
                  fmt::format("{} allows {} threads, within {}", gpu.name(), gpu.max_threads_per_block(),
                              isa::shape_text(gpu.max_block())));
  }
}

AdmittedLaunch admit(const Program& program, const Launch& launch, const isa::Architecture& gpu) {
  AdmittedLaunch admitted{in_clusters(launch, program.kernel().tuning)};
  admitted.blocks_per_sm = Admission(program, admitted.launch, gpu).blocks_per_sm();
  admitted.registers_at_entry = registers_at_entry(program, admitted.launch, gpu);
  return admitted;
}

}  // namespace ptxemu::emulator
