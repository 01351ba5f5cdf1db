// Allocating a module: its functions one at a time, callees first, each by the algorithm that was asked for.
#include "allocator/allocate.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "allocator/analysis/used_registers.h"
#include "allocator/budgets.h"
#include "allocator/calls.h"
#include "allocator/checker/checker.h"
#include "allocator/emit/emit.h"
#include "allocator/input_pressure.h"
#include "allocator/ir/lower.h"
#include "allocator/linear_scan/linear_scan.h"
#include "allocator/passes/allocatable_sets.h"
#include "allocator/passes/linkage.h"
#include "allocator/planning.h"
#include "allocator/report.h"
#include "allocator/source_terms.h"
#include "allocator/ssa/pipeline.h"
#include "isa/allocated_form.h"
#include "isa/text/origins.h"
#include "isa/validation/validator.h"

namespace ptxemu::allocator {
namespace {

// By Algorithm.
constexpr std::array<std::string_view, 2> names = {"ssa", "linear-scan"};

Clobbers operator|(Clobbers a, Clobbers b) {
  return {std::max(a.registers, b.registers), std::max(a.predicates, b.predicates)};
}

class ModuleAllocator {
 public:
  ModuleAllocator(const isa::Module& module, const Options& options)
      : input_(module),
        options_(options),
        graph_(module),
        budgets_(module, graph_, options),
        result_{.module = module},
        checker_(module, result_.module),
        functions_(module.functions.size()),
        clobbers_(module.functions.size()),
        caps_(module.functions.size()),
        reports_(module.functions.size()) {}

  Allocation run() && {
    for (isa::FunctionId id = 0; id < functions_.size(); ++id) {
      if (has_code(input_.functions[id])) functions_[id] = normalise(id);
    }
    plan_allocatable_sets(input_, graph_, budgets_, result_.module, functions_);
    for (const std::vector<isa::FunctionId>& component : graph_.components()) allocate_component(component);
    report_on_kernels();
    add_input_pressure(input_, graph_, result_.kernels);
    add_source_terms(input_, result_.kernels);
    return std::move(result_);
  }

 private:
  ir::Function normalise(isa::FunctionId id) {
    const isa::Function& input = input_.functions[id];
    result_.module.functions[id].body = std::vector<isa::Instruction>();
    ir::Function function = lower(input);
    for (isa::Instruction& instruction : function.ptx.body) {
      if (!instruction.origin)
        instruction.origin = isa::origin_quoting(input_, input, instruction, instruction.span.line);
    }
    if (!budgets_.kernels_reaching(id).empty()) require_known_instructions(function);
    move_module_registers_to_memory(result_.module, function);
    copy_signature_registers(result_.module, function);
    require_enough_predicates(function);
    return function;
  }

  void require_known_instructions(const ir::Function& function) const {
    for (const isa::BlockId id : function.input_flow.order) {
      for (std::uint32_t i = function.input_flow.blocks[id].begin; i < function.input_flow.blocks[id].end; ++i) {
        const isa::Instruction& instruction = function.ptx.body[i];
        if (instruction.form == nullptr) throw support::Error(isa::explain_unknown(input_, instruction));
      }
    }
  }

  void require_enough_predicates(const ir::Function& function) const {
    for (const Block& block : function.blocks) {
      for (const Op& op : block.ops) {
        const std::uint32_t width = operand_width(function, op, File::predicate);
        if (width <= isa::physical_predicates) continue;
        throw support::Error(
            input_.source->diagnose(support::ErrorKind::unsupported, function.instruction(op).span,
                                    fmt::format("this instruction needs {} predicates at once, but a thread has {}",
                                                width, isa::physical_predicates)));
      }
    }
  }

  void allocate_component(const std::vector<isa::FunctionId>& component) {
    // What these functions will clobber is not known yet, so a call among them is taken to clobber all.
    for (const isa::FunctionId id : component) clobbers_[id] = {most_registers, isa::physical_predicates};
    Clobbers all;
    for (const isa::FunctionId id : component) {
      if (functions_[id]) all = all | allocate_function(id, *std::exchange(functions_[id], {}));
    }
    for (const isa::FunctionId id : component) clobbers_[id] = {};
    for (const isa::FunctionId id : component) {
      for (const isa::FunctionId callee : graph_.callees(id)) all = all | clobbers_[callee];
    }
    for (const isa::FunctionId id : component) {
      clobbers_[id] = all;
      if (has_code(input_.functions[id])) result_.module.functions[id].allocated_registers = all.registers;
    }
  }

  void note_clobbers(ir::Function& function) const {
    for (Block& block : function.blocks) {
      for (Op& op : block.ops) {
        if (!op.has_instruction()) continue;
        for (const isa::FunctionId callee : callees_of(input_, graph_, function.instruction(op))) {
          op.clobbers = op.clobbers | clobbers_[callee];
        }
      }
    }
  }

  void prepare(ir::Function& function) const {
    (options_.algorithm == Algorithm::ssa ? prepare_ssa : prepare_linear_scan)(result_.module, function);
  }

  void assign(ir::Function& function) const {
    (options_.algorithm == Algorithm::ssa ? assign_on_ssa : assign_by_linear_scan)(function);
  }

  Clobbers allocate_function(isa::FunctionId id, ir::Function function) {
    // Shared slots cost a register for their address, so they are used only where that leaves enough.
    const SharedBudget shared = budgets_.shared_budget(id);
    std::optional<SharedBase> base;
    if (shared.rows() > 0 && !graph_.is_recursive(id)) base = reserve_shared_base(function);
    note_clobbers(function);
    prepare(function);

    Recording recording = start_recording(function);
    recording.record.function = id;
    std::vector<Block> unassigned = base ? function.blocks : std::vector<Block>();
    assign(function);
    SpillFrame frame = lay_out_frame(function, {}, 0);
    if (frame.local_bytes > 0 && base) {
      function.blocks = std::move(unassigned);
      function.allocatable_sets = std::move(base->allocatable_sets);
      assign(function);
      frame = lay_out_frame(function, shared, base->reg);
      budgets_.take_shared(id, frame.shared_bytes);
    }
    const Clobbers named = emit(result_.module, function, frame, recording);

    checker_.check(
        recording.record,
        {.registers = function.cap, .threads = shared.threads, .registers_at_entry = budgets_.cap(id).registers});
    caps_[id] = function.cap;
    if (options_.on_assignment) options_.on_assignment(recording.record);
    reports_[id] = report_on(result_.module, function, recording.record);
    result_.module.functions[id] = std::move(recording.record.allocated);
    return named;
  }

  void report_on_kernels() {
    for (isa::FunctionId id = 0; id < functions_.size(); ++id) {
      isa::Function& kernel = result_.module.functions[id];
      if (!kernel.is_kernel || !has_code(kernel)) continue;
      KernelReport report{.kernel = kernel.name, .cap = caps_[id], .registers = clobbers_[id].registers};
      sum_up(graph_, reports_, id, report);
      if (options_.spill_to == SpillSpace::shared) bound_block(kernel, budgets_.threads(id), report);
      result_.kernels.push_back(std::move(report));
    }
  }

  // Bounds the block size with .maxntid, since a larger block would overrun the rows of a shared spill array.
  void bound_block(isa::Function& kernel, std::optional<std::uint32_t> threads, const KernelReport& report) {
    isa::Tuning& tuning = kernel.tuning;
    if (!threads && !report.spilled.empty()) {
      result_.warnings.push_back(input_.source->diagnose(
          support::ErrorKind::usage, kernel.span,
          fmt::format("{} spills to local memory, since the size of its blocks is not known", kernel.name),
          "give it with --block, .reqntid or .maxntid"));
    } else if (threads && report.shared_spill_bytes > 0 && !tuning.reqntid &&
               (!tuning.maxntid || tuning.maxntid->count() > *threads)) {
      tuning.maxntid = {.x = *threads};
    }
  }

  const isa::Module& input_;
  const Options& options_;
  isa::CallGraph graph_;
  Budgets budgets_;
  Allocation result_;
  Checker checker_;
  // By function.
  std::vector<std::optional<ir::Function>> functions_;
  std::vector<Clobbers> clobbers_;
  std::vector<std::uint32_t> caps_;
  std::vector<FunctionReport> reports_;
};

}  // namespace

std::span<const std::string_view> algorithm_names() { return names; }

std::string_view name_of(Algorithm algorithm) { return names[static_cast<std::size_t>(algorithm)]; }

std::optional<Algorithm> algorithm_named(std::string_view name) {
  const auto* const found = std::ranges::find(names, name);
  if (found == names.end()) return std::nullopt;
  return static_cast<Algorithm>(found - names.begin());
}

Allocation allocate(const isa::Module& module, const Options& options) {
  return ModuleAllocator(module, options).run();
}

}  // namespace ptxemu::allocator
