// Allocating a module: its functions one at a time, callees first, each by the algorithm that was asked for.
#include "allocator/allocate.h"

#include <fmt/core.h>

#include <array>
#include <utility>

#include "allocator/budgets.h"
#include "allocator/calls.h"
#include "allocator/checker/checker.h"
#include "allocator/code/emit.h"
#include "allocator/code/linkage.h"
#include "allocator/code/lower.h"
#include "allocator/code/occupancy.h"
#include "allocator/input_pressure.h"
#include "allocator/linear_scan.h"
#include "allocator/report.h"
#include "allocator/source_terms.h"
#include "allocator/ssa/pipeline.h"
#include "isa/allocated_form.h"
#include "isa/printer.h"
#include "isa/validator.h"

namespace ptxemu::allocator {
namespace {

// By Algorithm.
constexpr std::array<std::string_view, 2> names = {"ssa", "linear-scan"};

Clobbers operator|(Clobbers a, Clobbers b) {
  return {std::max(a.registers, b.registers), std::max(a.predicates, b.predicates)};
}

// The operation with the most operands. No cap below that can work, and both algorithms manage with it.
struct Need {
  std::uint32_t registers = 1;  // predicates spill through one
  std::optional<std::uint32_t> instruction;
};

Need need_of(const Code& code, File file) {
  Need need;
  for (const Block& block : code.blocks) {
    for (const Op& op : block.ops) {
      const std::uint32_t width = operand_width(code, op, file);
      if (width > need.registers && op.has_instruction()) need = {width, op.instruction};
    }
  }
  return need;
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
        codes_(module.functions.size()),
        clobbers_(module.functions.size()),
        reports_(module.functions.size()) {}

  Allocation run() && {
    for (isa::FunctionId id = 0; id < codes_.size(); ++id) {
      if (has_code(input_.functions[id])) codes_[id] = normalise(id);
    }
    require_workable_caps();
    for (const std::vector<isa::FunctionId>& component : graph_.components()) allocate_component(component);
    report_on_kernels();
    add_source_terms(input_, result_.kernels);
    return std::move(result_);
  }

 private:
  isa::Diagnostic diagnose(isa::ErrorKind kind, isa::Span where, std::string message, std::string hint = {}) const {
    if (input_.source) return input_.source->diagnose(kind, where, std::move(message), std::move(hint));
    return {.kind = kind, .message = std::move(message), .hint = std::move(hint), .where = where};
  }

  Code normalise(isa::FunctionId id) {
    const isa::Function& function = input_.functions[id];
    result_.module.functions[id].body = std::vector<isa::Instruction>();
    Code code = lower(function);
    for (isa::Instruction& instruction : code.function.body) {
      if (!instruction.origin) instruction.origin = {instruction.span.line, isa::print(input_, function, instruction)};
    }
    if (!budgets_.kernels_reaching(id).empty()) require_known_instructions(code);
    move_module_registers_to_memory(result_.module, code);
    copy_signature_registers(result_.module, code);
    return code;
  }

  void require_known_instructions(const Code& code) const {
    for (const isa::BlockId id : code.input_flow.order) {
      for (std::uint32_t i = code.input_flow.blocks[id].begin; i < code.input_flow.blocks[id].end; ++i) {
        const isa::Instruction& instruction = code.function.body[i];
        if (instruction.form == nullptr) throw isa::Error(isa::explain_unknown(input_, instruction));
      }
    }
  }

  void require_workable_caps() const {
    std::uint32_t least = 0;
    std::optional<std::pair<isa::FunctionId, Need>> worst;
    for (isa::FunctionId id = 0; id < codes_.size(); ++id) {
      if (!codes_[id]) continue;
      if (const Need need = need_of(*codes_[id], File::predicate); need.registers > isa::physical_predicates) {
        throw isa::Error(diagnose(isa::ErrorKind::unsupported, codes_[id]->function.body[*need.instruction].span,
                                  fmt::format("this instruction needs {} predicates at once, but a thread has {}",
                                              need.registers, isa::physical_predicates)));
      }
      const Need need = need_of(*codes_[id], File::general);
      least = std::max(least, need.registers);
      if (need.registers > budgets_.cap(id).registers && (!worst || need.registers > worst->second.registers)) {
        worst = {id, need};
      }
    }
    if (worst) throw CapError(explain_cap(worst->first, worst->second, least), least);
  }

  isa::Diagnostic explain_cap(isa::FunctionId id, const Need& need, std::uint32_t least) const {
    const isa::Function& function = codes_[id]->function;
    const isa::Instruction* instruction = need.instruction ? &function.body[*need.instruction] : nullptr;
    const Cap& cap = budgets_.cap(id);
    return diagnose(
        isa::ErrorKind::register_cap, instruction != nullptr ? instruction->span : function.span,
        fmt::format("a cap of {} is too small for {}: {} needs {} registers at once", cap.registers, function.name,
                    instruction != nullptr ? instruction->mnemonic.text() : "it", need.registers),
        fmt::format("the least cap that works is {}{}", least,
                    cap.directive.empty() ? "" : "; this one comes from the " + cap.directive));
  }

  void allocate_component(const std::vector<isa::FunctionId>& component) {
    // What these functions will clobber is not known yet, so a call among them is taken to clobber all.
    for (const isa::FunctionId id : component) clobbers_[id] = {most_registers, isa::physical_predicates};
    Clobbers all;
    for (const isa::FunctionId id : component) {
      if (codes_[id]) all = all | allocate_function(id, *std::exchange(codes_[id], {}));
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

  void note_clobbers(Code& code) const {
    for (Block& block : code.blocks) {
      for (Op& op : block.ops) {
        for (const isa::FunctionId callee : callees_of(input_, graph_, code.instruction(op))) {
          op.clobbers = op.clobbers | clobbers_[callee];
        }
      }
    }
  }

  // Shared slots cost a register for their address, so they are used only where that leaves enough.
  SharedRoom shared_room(isa::FunctionId id, const Code& code) const {
    constexpr std::uint32_t prologue_registers = 2;
    const SharedRoom room = budgets_.shared_room(id);
    if (room.rows() == 0 || graph_.is_recursive(id)) return {};
    const std::uint32_t need = std::max(need_of(code, File::general).registers, prologue_registers);
    return need < budgets_.cap(id).registers ? room : SharedRoom{};
  }

  void prepare(Code& code, std::uint32_t cap) const {
    if (options_.algorithm == Algorithm::ssa) {
      prepare_ssa(result_.module, code, cap);
    } else {
      prepare_linear_scan(result_.module, code);
    }
  }

  void assign(Code& code, std::uint32_t cap) const {
    (options_.algorithm == Algorithm::ssa ? assign_on_ssa : assign_by_linear_scan)(code, cap);
  }

  Clobbers allocate_function(isa::FunctionId id, Code code) {
    const std::uint32_t cap = budgets_.cap(id).registers;
    const SharedRoom room = shared_room(id, code);
    note_clobbers(code);
    prepare(code, cap);

    Recording recording = start_recording(code);
    recording.record.function = id;
    std::vector<Block> unassigned = room.rows() > 0 ? code.blocks : std::vector<Block>();
    assign(code, cap);
    Frame frame = lay_out_frame(code, {}, 0);
    if (frame.local_bytes > 0 && room.rows() > 0) {
      code.blocks = std::move(unassigned);
      assign(code, cap - 1);
      frame = lay_out_frame(code, room, cap - 1);
      budgets_.take_shared(id, frame.shared_bytes);
    }
    const Clobbers named = emit(result_.module, code, frame, recording);

    checker_.check(recording.record, {.registers = cap, .threads = room.threads});
    if (options_.on_assignment) options_.on_assignment(recording.record);
    reports_[id] = report_on(result_.module, code, recording.record);
    result_.module.functions[id] = std::move(recording.record.allocated);
    return named;
  }

  void report_on_kernels() {
    std::vector<bool> reached(codes_.size());
    for (isa::FunctionId id = 0; id < reached.size(); ++id) reached[id] = !budgets_.kernels_reaching(id).empty();
    const std::vector<InputPressure> pressures = input_pressures(input_, graph_, reached);
    for (isa::FunctionId id = 0; id < reached.size(); ++id) {
      isa::Function& kernel = result_.module.functions[id];
      if (!kernel.is_kernel || !has_code(kernel)) continue;
      KernelReport report{.kernel = kernel.name,
                          .cap = budgets_.cap(id).registers,
                          .registers = clobbers_[id].registers,
                          .max_live = pressures[id].max_live,
                          .peak = pressures[id].peak};
      sum_up(graph_, reports_, id, report);
      if (options_.spill_to == SpillSpace::shared) bound_block(kernel, budgets_.threads(id), report);
      result_.kernels.push_back(std::move(report));
    }
  }

  // A larger block would run past the rows of a shared spill array.
  void bound_block(isa::Function& kernel, std::optional<std::uint32_t> threads, const KernelReport& report) {
    isa::Tuning& tuning = kernel.tuning;
    if (!threads && !report.spilled.empty()) {
      result_.warnings.push_back(
          diagnose(isa::ErrorKind::usage, kernel.span,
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
  std::vector<std::optional<Code>> codes_;
  std::vector<Clobbers> clobbers_;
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
