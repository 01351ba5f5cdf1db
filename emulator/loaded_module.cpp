#include "emulator/loaded_module.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <iterator>
#include <numeric>

#include "emulator/decode/program_builder.h"
#include "emulator/instructions/control/system_calls.h"
#include "emulator/instructions/decoders.h"
#include "emulator/machine/dump.h"
#include "isa/call_graph.h"

namespace ptxemu::emulator {
namespace {

bool is_device_variable(const isa::Variable& variable) {
  return (variable.space == isa::Space::global || variable.space == isa::Space::constant) &&
         variable.linkage != isa::Linkage::external && isa::kind_of(variable.type) != isa::TypeKind::opaque;
}

// Calls `visit(variable, scope)`, where `scope` resolves the names in the variable's initialiser.
template <class Visitor>
void for_each_device_variable(const isa::Module& module, Visitor visit) {
  const auto visit_all = [&](const std::vector<isa::Variable>& variables, const isa::Function& scope) {
    for (const isa::Variable& variable : variables) {
      if (is_device_variable(variable)) visit(variable, scope);
    }
  };
  visit_all(module.variables, isa::Function{});
  for (const isa::Function& function : module.functions) visit_all(function.variables, function);
}

std::vector<isa::FunctionId> with_bodies(const isa::Module& module, std::vector<isa::FunctionId> functions) {
  std::erase_if(functions,
                [&](isa::FunctionId id) { return !module.functions[id].is_defined || module.functions[id].alias_of; });
  return functions;
}

// A direct call of a system function is a single op, but a call through a pointer needs a routine as its target.
std::vector<isa::FunctionId> routines_for(const isa::Module& module, const isa::CallGraph& calls,
                                          isa::FunctionId kernel) {
  std::vector<isa::FunctionId> functions = with_bodies(module, calls.reachable_from(kernel));
  std::ranges::copy_if(calls.address_taken(), std::back_inserter(functions),
                       [&](isa::FunctionId id) { return is_system_function(module.functions[id]); });
  return functions;
}

DeviceVariables unplaced_variables(const isa::Module& module) {
  DeviceVariables variables;
  for_each_device_variable(module,
                           [&](const isa::Variable& variable, const isa::Function&) { variables[&variable] = {}; });
  return variables;
}

// A builder for queries about a module that is not loaded on a device. Its addresses are meaningless.
ProgramBuilder unloaded_builder(const isa::Module& module, const isa::CallGraph& calls,
                                std::span<const isa::FunctionId> functions, const DeviceVariables& variables = {}) {
  return {module,
          calls,
          functions,
          variables,
          memory::GenericAddresses(memory::address_width_of(module)),
          {.instruction_set = ptx, .host = best_host_target()}};
}

}  // namespace

LoadedModule::LoadedModule(const isa::Module& module, memory::DeviceMemory& memory, LoadOptions options)
    : module_(module), memory_(memory), options_(std::move(options)) {
  // The key includes the function's name, since different functions may have variables of the same name.
  std::map<std::pair<std::string, std::string>, memory::Allocation> shared;
  if (const LoadedModule* sibling = options_.sibling) {
    for_each_device_variable(sibling->module_, [&](const isa::Variable& variable, const isa::Function& scope) {
      shared[{scope.name, variable.name}] = sibling->variables_.at(&variable);
    });
  }
  for_each_device_variable(module, [&](const isa::Variable& variable, const isa::Function& scope) {
    if (const auto found = shared.find({scope.name, variable.name}); found != shared.end()) {
      variables_[&variable] = found->second;
    } else if (const auto placed = options_.place ? options_.place(variable) : std::nullopt) {
      variables_[&variable] = *placed;
    } else {
      const std::uint64_t skew = options_.stress.barely_aligned ? variable.alignment() : 0;
      const std::uint64_t alignment = skew + variable.alignment();
      variables_[&variable] = variable.space == isa::Space::global
                                  ? memory.allocate(variable.name, variable.size(), alignment, skew)
                                  : memory.allocate_constant(variable.name, variable.size(), alignment, skew);
    }
  });
  for_each_device_variable(module, [&](const isa::Variable& variable, const isa::Function& scope) {
    if (!shared.contains({scope.name, variable.name})) initialize(variable, scope);
  });
}

LoadedModule::~LoadedModule() = default;

void LoadedModule::initialize(const isa::Variable& variable, const isa::Function& scope) {
  const std::uint32_t size = isa::bytes_of(variable.type);
  std::byte* next = variables_.at(&variable).host;
  for (const isa::InitialValue& value : variable.initializer) {
    const auto* address = std::get_if<isa::InitialAddress>(&value);
    std::uint64_t bits = address != nullptr ? address_of(*address, variable, scope)
                                            : std::get<isa::Immediate>(value).bits_as(variable.type);
    if (address != nullptr && address->byte) bits >>= 8 * *address->byte;
    std::memcpy(next, &bits, std::min<std::size_t>(address != nullptr && address->byte ? 1 : size, sizeof(bits)));
    next += size;
  }
}

std::uint64_t LoadedModule::address_of(const isa::InitialAddress& initial, const isa::Variable& holder,
                                       const isa::Function& scope) const {
  if (initial.symbol.kind == isa::Symbol::Kind::function) {
    return memory::address_of_function(module_.resolve_alias(initial.symbol.index)) + initial.offset;
  }
  const auto target = variables_.find(module_.variable(scope, initial.symbol));
  if (target == variables_.end()) {
    throw support::Error(module_.source->diagnose(
        support::ErrorKind::unsupported, holder.span,
        fmt::format("{} is initialised with the address of something that the module does not define in memory",
                    holder.name)));
  }
  const std::uint64_t window = initial.generic ? memory_.generic().window_of(target->first->space) : 0;
  return window + target->second.address + initial.offset;
}

const memory::Allocation* LoadedModule::find_variable(std::string_view name) const {
  const auto variable = std::ranges::find(module_.variables, name, &isa::Variable::name);
  const auto found = variable == module_.variables.end() ? variables_.end() : variables_.find(&*variable);
  return found == variables_.end() ? nullptr : &found->second;
}

const Program& LoadedModule::program(isa::FunctionId kernel) {
  std::unique_ptr<const Program>& program = programs_[kernel];
  if (program) return *program;
  const isa::Function& function = module_.functions[kernel];
  if (!function.is_kernel || !function.is_defined) {
    throw support::Error(support::ErrorKind::invalid_launch,
                         fmt::format("{} is not a kernel that the module defines", function.name));
  }
  if (module_.is_machine_code && function.body.empty())
    throw support::Error(support::ErrorKind::internal, fmt::format("{} has not been disassembled", function.name));
  const isa::CallGraph calls(module_);
  program = std::make_unique<const Program>(
      ProgramBuilder(module_, calls, routines_for(module_, calls, kernel), variables_, memory_.generic(),
                     {ptx, options_.ignore_allocation, options_.host, options_.stress})
          .build());
  return *program;
}

std::vector<UnsupportedInstruction> unsupported_instructions(const isa::Module& module) {
  std::vector<isa::FunctionId> all(module.functions.size());
  std::iota(all.begin(), all.end(), 0);
  const isa::CallGraph calls(module);
  const DeviceVariables variables = unplaced_variables(module);
  std::vector<UnsupportedInstruction> unsupported;
  for (const isa::FunctionId id : with_bodies(module, std::move(all))) {
    std::ranges::move(unloaded_builder(module, calls, std::span(&id, 1), variables).survey(),
                      std::back_inserter(unsupported));
  }
  std::ranges::stable_sort(unsupported, {},
                           [](const UnsupportedInstruction& entry) { return entry.instruction->span.line; });
  return unsupported;
}

std::string dump_ops(const isa::Module& module, isa::FunctionId kernel) {
  const isa::CallGraph calls(module);
  return dump(unloaded_builder(module, calls, routines_for(module, calls, kernel), unplaced_variables(module)).build());
}

std::uint64_t static_shared_bytes(const isa::Module& module, const isa::CallGraph& calls, isa::FunctionId kernel) {
  return unloaded_builder(module, calls, with_bodies(module, calls.reachable_from(kernel)))
      .program()
      .static_shared_bytes;
}

}  // namespace ptxemu::emulator
