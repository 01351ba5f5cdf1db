#include "jobs/sweep.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "allocator/allocate.h"
#include "emulator/loaded_module.h"
#include "isa/architecture.h"
#include "isa/call_graph.h"
#include "isa/module.h"
#include "isa/types.h"
#include "jobs/json.h"
#include "support/diagnostic.h"
#include "support/progress.h"
#include "workload/allocation.h"
#include "workload/device.h"
#include "workload/modules.h"
#include "workload/workload.h"

namespace ptxemu::jobs {
namespace {

class Sweeper {
 public:
  Sweeper(const workload::Workload& workload, const SweepOptions& options, support::Warnings& warnings)
      : workload_(workload),
        options_(options),
        warnings_(warnings),
        module_(workload::read_launched(workload, options.run.architecture, warnings)),
        architecture_(workload::architecture_of(module_, options.run.architecture)),
        blocks_(workload::block_sizes_in(workload, module_)) {
    workload::require_code_as_chosen(options.run.architecture, {&module_});
  }

  SweepResult run() && {
    const bool chosen_by_us = options_.caps.empty();
    const std::set<std::uint32_t> caps =
        chosen_by_us ? caps_where_occupancy_changes() : std::set(options_.caps.begin(), options_.caps.end());
    support::Activity sweeping("sweeping", "caps", caps.size());
    for (auto cap = caps.begin(); cap != caps.end() && !result_.failure; ++cap) {
      try {
        try_cap(*cap);
      } catch (const allocator::CapError&) {
        if (!chosen_by_us || std::next(cap) == caps.end()) throw;
      }
      sweeping.advance();
    }
    result_.architecture = architecture_.name();
    result_.allocator = options_.run.allocation.by_ptxas ? "ptxas" : "ptxemu";
    std::ranges::stable_sort(result_.rows, {}, [&](const SweepRow& row) {
      return std::ranges::find(launched_, row.allocation.kernel) - launched_.begin();
    });
    return std::move(result_);
  }

 private:
  workload::AllocatedModule allocate_to(std::optional<std::uint32_t> cap, support::Warnings& warnings) const {
    workload::AllocationOptions allocation = options_.run.allocation;
    allocation.cap = cap;
    return workload::allocate(module_, allocation, architecture_, blocks_, warnings);
  }

  // For each number of resident blocks, the most registers that allow it, down from the first cap that holds
  // the uncapped allocation.
  std::set<std::uint32_t> caps_where_occupancy_changes() const {
    support::Warnings repeated_later;
    std::set<std::uint32_t> caps;
    const workload::AllocatedModule uncapped = allocate_to(std::nullopt, repeated_later);
    const isa::CallGraph calls(module_);
    for (const allocator::KernelReport& kernel : uncapped.kernels) {
      const auto block = blocks_.find(*module_.find_function(kernel.kernel));
      if (block == blocks_.end()) continue;
      const auto threads = static_cast<std::uint32_t>(
          std::clamp<std::uint64_t>(block->second.threads, 1, architecture_.max_threads_per_block()));
      const std::uint64_t shared =
          emulator::static_shared_bytes(module_, calls, block->first) + block->second.dynamic_shared_bytes;
      const std::uint32_t fewest = isa::resident_blocks(architecture_, {threads, kernel.registers, shared});
      const std::uint32_t most = isa::resident_blocks(architecture_, {threads, 0, shared});
      // A launch that never fits gets a cap too, so that running it gives the reason.
      for (std::uint32_t blocks = fewest; blocks <= most; ++blocks) {
        caps.insert(isa::max_registers_for(architecture_, threads, std::max(blocks, 1U)));
      }
    }
    for (const std::uint32_t cap : options_.further_caps) {
      if (caps.upper_bound(cap) != caps.end()) caps.insert(cap);
    }
    return caps;
  }

  void try_cap(std::uint32_t cap) {
    support::Warnings warnings;
    const workload::AllocatedModule allocated = allocate_to(cap, warnings);
    const workload::PtxasReport ptxas =
        options_.with_ptxas ? workload::ask_ptxas(module_, architecture_, allocated.kernels) : workload::PtxasReport{};
    const auto plan = [&](std::size_t) { return options_.run.launch_options(architecture_); };
    const RunResult run = jobs::run(workload_, allocated.runnable, plan, options_.run.sanitize, {}, warnings);
    for (support::Diagnostic& warning : warnings) {
      if (std::ranges::count(warnings_, warning.message, &support::Diagnostic::message) == 0) {
        warnings_.push_back(std::move(warning));
      }
    }
    if (run.failure) {
      result_.failure = run.failure;
      result_.failure->diagnostic.message.insert(0, fmt::format("at a cap of {}: ", cap));
      return;
    }

    std::map<std::string, SweepRow> rows;
    for (const workload::LaunchReport& launch : run.execution.launches) {
      if (std::ranges::count(launched_, launch.kernel) == 0) launched_.push_back(launch.kernel);
      if (!rows.contains(launch.kernel)) rows[launch.kernel] = start_row(cap, launch, allocated, ptxas);
      rows[launch.kernel].counters += launch.counters;
    }
    for (auto& [kernel, row] : rows) result_.rows.push_back(std::move(row));
  }

  SweepRow start_row(std::uint32_t cap, const workload::LaunchReport& launch,
                     const workload::AllocatedModule& allocated, const workload::PtxasReport& ptxas) const {
    for (const auto& [name, own] : options_.run.allocation.kernel_caps) {
      if (module_.functions[workload::find_kernel(module_, name)].name == launch.kernel) cap = own;
    }
    const std::uint64_t warps = isa::round_up(launch.block.count(), isa::warp_size) / isa::warp_size;
    return {.cap = cap,
            .allocation = *std::ranges::find(allocated.kernels, launch.kernel, &allocator::KernelReport::kernel),
            .blocks_per_sm = launch.blocks_per_sm,
            .occupancy = static_cast<double>(launch.blocks_per_sm * warps) / architecture_.warps_per_sm,
            .ptxas = ptxas.contains(launch.kernel) ? std::optional(ptxas.at(launch.kernel)) : std::nullopt};
  }

  const workload::Workload& workload_;
  const SweepOptions& options_;
  support::Warnings& warnings_;
  isa::Module module_;
  const isa::Architecture& architecture_;
  workload::BlockSizes blocks_;
  std::vector<std::string> launched_;
  SweepResult result_;
};

Json row_json(const SweepRow& row) {
  Json json{{"kernel", row.allocation.kernel},
            {"maxreg", row.cap},
            {"registers", row.allocation.registers},
            {"blocks_per_sm", row.blocks_per_sm},
            {"occupancy", row.occupancy},
            {"spill_load_bytes", row.spill_load_bytes()},
            {"spill_store_bytes", row.spill_store_bytes()},
            {"warp_instructions", row.counters.warp_instructions},
            {"static_spill_store_bytes", row.allocation.static_spill_store_bytes},
            {"static_spill_load_bytes", row.allocation.static_spill_load_bytes}};
  if (row.ptxas) json["ptxas"] = json_of(*row.ptxas);
  return json;
}

}  // namespace

SweepResult sweep(const workload::Workload& workload, const SweepOptions& options, support::Warnings& warnings) {
  return Sweeper(workload, options, warnings).run();
}

Json json_of(const SweepResult& result) {
  return {
      {"allocator", result.allocator}, {"architecture", result.architecture}, {"rows", list_of(result.rows, row_json)}};
}

}  // namespace ptxemu::jobs
