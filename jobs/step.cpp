#include "jobs/step.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <optional>

#include "emulator/machine/launch.h"
#include "isa/architecture.h"
#include "isa/runnable_module.h"
#include "isa/types.h"
#include "jobs/json.h"
#include "support/diagnostic.h"
#include "traces/stepper.h"
#include "workload/buffer_files.h"
#include "workload/modules.h"
#include "workload/run_options.h"
#include "workload/workload.h"

namespace ptxemu::jobs {
namespace {

// Returns nothing if the position lies outside the extent.
std::optional<std::uint64_t> linear_index(const StepOptions::Position& position, isa::Dim3 extent) {
  if (const auto* index = std::get_if<std::uint64_t>(&position)) {
    return *index < extent.count() ? std::optional(*index) : std::nullopt;
  }
  const auto [x, y, z] = std::get<isa::Dim3>(position);
  if (x >= extent.x || y >= extent.y || z >= extent.z) return std::nullopt;
  return x + extent.x * (y + std::uint64_t{extent.y} * z);
}

void require_thread(const workload::Workload& workload, const StepOptions& options) {
  const auto has_it = [&](const workload::KernelCall& call) {
    return linear_index(options.block, call.grid) && linear_index(options.thread, call.block);
  };
  if (workload.launches.empty() || std::ranges::any_of(workload.launches, has_it)) return;
  const workload::KernelCall& first = workload.launches.front();
  throw support::Error(
      support::ErrorKind::usage, "no launch has the thread that --step names",
      fmt::format("indices count from 0, and the first launch has {}x{}x{} blocks of {}x{}x{} threads", first.grid.x,
                  first.grid.y, first.grid.z, first.block.x, first.block.y, first.block.z));
}

Json value_json(const traces::StepValue& value) {
  return {{"register", value.reg},
          {"virtual", known(value.virtual_name)},
          {"type", isa::name_of(value.type)},
          {"value", value.text},
          {"bits", value.bits}};
}

Json access_json(const traces::StepAccess& access) {
  return {{"access", access.kind},
          {"space", isa::name_of(access.space)},
          {"address", access.address},
          {"bytes", access.bytes}};
}

Json step_json(const traces::Step& step) {
  return {{"launch", step.launch},
          {"step", step.step},
          {"function", step.function},
          {"call_depth", step.call_depth},
          {"line", step.line},
          {"instruction", step.instruction},
          {"executed", step.executed},
          {"reads", list_of(step.reads, value_json)},
          {"writes", list_of(step.writes, value_json)},
          {"memory", list_of(step.accesses, access_json)}};
}

}  // namespace

StepResult step(const workload::Workload& workload, const StepOptions& step_options,
                const workload::RunOptions& options, support::Warnings& warnings) {
  require_thread(workload, step_options);
  const workload::BufferFiles files = options.buffer_files(workload);
  const isa::RunnableModule runnable = workload::module_to_run(workload, options, warnings);
  const isa::Architecture& architecture = workload::architecture_of(runnable.module, options.architecture);
  traces::Stepper stepper(runnable.module, step_options.limit);
  const auto plan = [&](std::size_t index) {
    emulator::LaunchOptions launch = options.launch_options(architecture);
    const auto block = linear_index(step_options.block, workload.launches[index].grid);
    const auto thread = linear_index(step_options.thread, workload.launches[index].block);
    if (block && thread) {
      stepper.begin_launch(static_cast<std::uint32_t>(index), *block, *thread);
      launch.observers.push_back(&stepper);
    }
    return launch;
  };
  StepResult result{.run = run(workload, runnable, plan, options.sanitize, files, warnings)};
  result.steps.assign(std::move_iterator(stepper.steps().begin()), std::move_iterator(stepper.steps().end()));
  result.omitted = stepper.omitted();
  return result;
}

Json json_of(const StepResult& result) {
  Json keys = json_of(result.run);
  keys["steps"] = list_of(result.steps, step_json);
  keys["omitted_steps"] = result.omitted;
  return keys;
}

}  // namespace ptxemu::jobs
