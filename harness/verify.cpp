#include "harness/verify.h"

#include <fmt/core.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <array>
#include <deque>
#include <exception>

#include "harness/execution/buffer_files.h"
#include "harness/execution/differences.h"
#include "harness/input/modules.h"

namespace ptxemu::harness {
namespace {

// A rewrite that runs this much longer than the original is taken to be endless.
constexpr std::uint64_t instruction_factor = 100;
constexpr std::uint64_t instruction_allowance = 1'000'000;

// An element that hangs on one bit of garbage stays the same in half of the reruns. So once any element has changed,
// those that are left must last for many more.
constexpr std::uint64_t reruns_if_steady = 8;
constexpr std::uint64_t reruns_if_changing = 40;

constexpr std::array schedules = {emulator::Schedule::in_step, emulator::Schedule::lowest_warp_first,
                                  emulator::Schedule::highest_warp_first};

// Of two errors, the first task's is thrown, however many threads there are.
void run_in_parallel(std::size_t tasks, std::uint32_t threads, const std::function<void(std::size_t)>& task) {
  std::vector<std::exception_ptr> errors(tasks);
  const int cores = tbb::this_task_arena::max_concurrency();
  tbb::task_arena(threads == 0 ? cores : std::min(cores, static_cast<int>(threads))).execute([&] {
    tbb::parallel_for(std::size_t{0}, tasks, [&](std::size_t index) {
      try {
        task(index);
      } catch (...) {
        errors[index] = std::current_exception();
      }
    });
  });
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
}

// Addresses that suit both modules.
memory::AddressWidth common_width(const Code& a, const Code& b) {
  return std::min(memory::address_width_of(a.module), memory::address_width_of(b.module));
}

VerifiedSide report_side(const Device& device, const Code& code) {
  VerifiedSide side{.execution = device.execution()};
  for (const LaunchReport& launch : side.execution.launches) {
    if (side.registers.contains(launch.kernel)) continue;
    side.registers[launch.kernel] = register_use(code.module, *code.module.find_function(launch.kernel));
  }
  return side;
}

// One way of running the rewrite.
struct Side {
  Side(std::string description, const Workload& workload, const Code& code, memory::AddressWidth width,
       emulator::LoadOptions options)
      : when(std::move(description)), device(workload, code, width, options) {}

  std::string when;  // "after allocation"
  Device device;
};

class Verifier {
 public:
  Verifier(const Workload& workload, const Code& original, const Code& rewrite, const VerifyOptions& options,
           emulator::Schedule schedule)
      : workload_(workload),
        original_(original),
        rewrite_(rewrite),
        options_(options),
        schedule_(schedule),
        width_(common_width(original, rewrite)),
        before_(workload, original, width_) {
    const std::string when = options.against ? "in " + options.against->string() : "after allocation";
    sides_.emplace_back(when, workload, rewrite, width_, emulator::LoadOptions{});
    if (has_allocated_code(rewrite.module)) {
      sides_.emplace_back(when + ", when it runs as ordinary PTX", workload, rewrite, width_,
                          emulator::LoadOptions{.ignore_allocation = true});
    }
  }

  const Warnings& warnings() const { return before_.warnings(); }

  VerifyResult verify(const BufferFiles& files) {
    before_.run([&](std::size_t) { return repeatable(options_.run.max_instructions); });
    VerifyResult result{.before = report_side(before_, original_),
                        .buffers = workload_.buffers.size(),
                        .variables = before_.arrays().size() - workload_.buffers.size(),
                        .expectations = workload_.expectations.size()};
    if (const auto& fault = before_.execution().fault) {
      result.failure = Failure{Status::fault, *fault};
      return result;
    }
    run_in_parallel(sides_.size(), options_.run.threads,
                    [&](std::size_t side) { sides_[side].device.run(like_the_original(schedule_, 0)); });
    files.save(sides_.front().device);
    result.after = report_side(sides_.front().device, rewrite_);
    result.failure = judge();
    return result;
  }

 private:
  emulator::LaunchOptions repeatable(std::optional<std::uint64_t> max_instructions) const {
    return {.architecture = &architecture_of(original_.module, options_.run.architecture),
            .threads = 1,
            .schedule = schedule_,
            .max_instructions = max_instructions,
            .fresh_garbage = true};
  }

  Device::Plan like_the_original(emulator::Schedule schedule, std::uint64_t garbage_seed) const {
    return [this, schedule, garbage_seed](std::size_t index) {
      const LaunchReport& original = before_.execution().launches[index];
      auto launch = repeatable(instruction_factor * original.counters.warp_instructions + instruction_allowance);
      launch.blocks_per_sm = original.blocks_per_sm;
      launch.schedule = schedule;
      launch.garbage_seed = garbage_seed;
      return launch;
    };
  }

  // A sure failure comes before a doubt.
  std::optional<Failure> judge() {
    std::optional<Failure> doubt;
    for (const Side& side : sides_) {
      std::optional<Failure> failure = compare(side);
      if (failure && failure->status == Status::mismatch) return failure;
      if (!doubt) doubt = std::move(failure);
    }
    if (auto failure = check_expectations(before_, "in the original")) return failure;
    for (const Side& side : sides_) {
      if (auto failure = check_expectations(side.device, side.when)) return failure;
    }
    return doubt;
  }

  std::optional<Failure> compare(const Side& side) {
    if (const auto& fault = side.device.execution().fault) {
      Failure failure{Status::mismatch, *fault};
      failure.diagnostic.message += fmt::format("; the fault is only {}", side.when);
      return failure;
    }
    Differences differences(before_, counterparts_in(side.device), side.device.execution(), options_.tolerance);
    if (differences.empty()) return std::nullopt;
    const Failure first = differences.first(side.when);
    discard_what_is_not_repeatable(differences);
    if (!differences.empty()) return differences.first(side.when);
    return Failure{Status::inconclusive,
                   {.kind = isa::ErrorKind::inconclusive,
                    .message = "the sides differ only where the original's own result is not repeatable: " +
                               first.diagnostic.message,
                    .hint = "the original depends on the order of its warps, or reads a register, local memory or "
                            "shared memory before it writes it"},
                   first.element};
  }

  // For each of the original's arrays, the one to compare it with.
  std::vector<NamedArray> counterparts_in(const Device& other) {
    std::map<std::pair<bool, std::string>, std::span<const std::byte>> theirs;
    for (const NamedArray& array : other.arrays()) theirs[{array.is_buffer, array.name}] = array.contents.bytes;
    std::vector<NamedArray> arrays = before_.arrays();
    for (std::size_t i = 0; i < arrays.size(); ++i) {
      std::span<const std::byte>& bytes = arrays[i].contents.bytes;
      const auto found = theirs.find({arrays[i].is_buffer, arrays[i].name});
      if (found == theirs.end()) {
        // A rewrite may drop a variable, but only one that the original leaves as it was.
        if (!untouched_) untouched_.emplace(workload_, original_, width_);
        bytes = untouched_->arrays()[i].contents.bytes;
      } else if (found->second.size() == bytes.size()) {
        bytes = found->second;
      } else {
        throw isa::Error(isa::ErrorKind::invalid_launch,
                         fmt::format("the variable '{}' has {} bytes in the original, but {} in the rewrite",
                                     arrays[i].name, bytes.size(), found->second.size()));
      }
    }
    return arrays;
  }

  // Reruns the original on other garbage and schedules. If it then faults, none of its results can be relied on.
  void discard_what_is_not_repeatable(Differences& differences) const {
    std::uint64_t reruns = reruns_if_steady;
    for (std::uint64_t seed = 1; seed <= reruns && !differences.empty(); ++seed) {
      Device again(workload_, original_, width_);
      again.run(like_the_original(schedules[seed % schedules.size()], seed));
      if (again.execution().fault) {
        differences.clear();
      } else if (differences.subtract(Differences(before_, again.arrays(), again.execution(), options_.tolerance))) {
        reruns = reruns_if_changing;
      }
    }
  }

  const Workload& workload_;
  const Code& original_;
  const Code& rewrite_;
  const VerifyOptions& options_;
  emulator::Schedule schedule_;
  memory::AddressWidth width_;
  Device before_;
  std::deque<Side> sides_;
  std::optional<Device> untouched_;
};

}  // namespace

VerifyResult verify(Workload workload, const VerifyOptions& options, Warnings& warnings) {
  const Code original{.module = read_module(workload.module, warnings)};
  Code rewrite;
  if (options.against) {
    workload.inputs.push_back(*options.against);
    rewrite.module = read_module(*options.against, warnings);
  } else {
    const isa::Architecture& architecture = architecture_of(original.module, options.run.architecture);
    const BlockSizes blocks = block_sizes_in(workload, original.module);
    rewrite = allocate(original.module, options.run.allocation, architecture, blocks, warnings).code;
  }
  const BufferFiles files(options.run.save, workload);
  const auto verify_under = [&](emulator::Schedule schedule) {
    Verifier verifier(workload, original, rewrite, options, schedule);
    if (schedule == schedules.front())
      warnings.insert(warnings.end(), verifier.warnings().begin(), verifier.warnings().end());
    return verifier.verify(files);
  };
  VerifyResult in_step = verify_under(emulator::Schedule::in_step);
  if (!options.against || (in_step.failure && in_step.failure->status != Status::inconclusive)) return in_step;
  // Allocation cannot change a schedule, but another rewrite can lose a barrier, which warps in step would hide.
  VerifyResult apart = verify_under(emulator::Schedule::lowest_warp_first);
  if (!apart.failure) return in_step;
  apart.failure->diagnostic.message += ", when a block's warps run one at a time";
  return apart;
}

}  // namespace ptxemu::harness
