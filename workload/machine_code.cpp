#include "workload/machine_code.h"

#include <map>

#include "isa/sass/machine_module.h"
#include "isa/sass/spilled_values.h"
#include "workload/nvdisasm.h"

namespace ptxemu::workload {
namespace {

bool holds_addresses(const isa::Variable& variable) {
  return std::ranges::any_of(variable.initializer, [](const isa::InitialValue& value) {
    return std::holds_alternative<isa::InitialAddress>(value);
  });
}

// Keeps the variable's initial bytes.
void retype(isa::Variable& bytes, const isa::Variable& typed) {
  const std::uint32_t size = isa::bytes_of(typed.type);
  if (bytes.type != isa::Type::b8 || bytes.size() != typed.size() || size > 8 || holds_addresses(bytes)) return;
  using Kind = isa::Immediate::Kind;
  const Kind kind = typed.type == isa::Type::f32   ? Kind::f32
                    : typed.type == isa::Type::f64 ? Kind::f64
                                                   : Kind::unsigned_integer;
  std::vector<isa::InitialValue> values((bytes.initializer.size() + size - 1) / size, isa::Immediate{kind});
  for (std::size_t i = 0; i < bytes.initializer.size(); ++i)
    std::get<isa::Immediate>(values[i / size]).bits |= std::get<isa::Immediate>(bytes.initializer[i]).bits
                                                       << i % size * 8;
  bytes.type = typed.type;
  bytes.vector_size = typed.vector_size;
  bytes.dimensions = typed.dimensions;
  bytes.initializer = std::move(values);
}

void retype_parameters(isa::Function& kernel, const isa::Function& typed) {
  for (std::size_t i = 0; kernel.parameters.size() == typed.parameters.size() && i < kernel.parameters.size(); ++i) {
    isa::Variable& ours = kernel.variables[kernel.parameters[i].index];
    const isa::Variable& theirs = typed.variables[typed.parameters[i].index];
    if (ours.size() == theirs.size()) ours = theirs;
  }
}

}  // namespace

MachineCode::MachineCode(std::string name, std::vector<std::string> cubins) : name_(std::move(name)) {
  for (std::string& cubin : cubins) cubins_.push_back(std::make_shared<const std::string>(std::move(cubin)));
}

MachineCode::MachineCode(const isa::Module& ptx, std::string cubin)
    : name_(ptx.source->file), cubins_{std::make_shared<const std::string>(std::move(cubin))}, ptx_(&ptx) {}

template <class Predicate>
isa::Module MachineCode::load(Predicate is_wanted) const {
  std::vector<isa::sass::ListedCubin> parts;
  for (const auto& bytes : cubins_) {
    isa::sass::Cubin cubin(*bytes);
    std::vector<std::uint32_t> kernels = cubin.kernels();
    std::erase_if(kernels, [&](std::uint32_t symbol) { return !is_wanted(cubin.symbols()[symbol].name); });
    std::string listing = kernels.empty() ? "" : disassemble(name_, *bytes, cubin.sections_reached_by(kernels));
    parts.push_back({std::move(cubin), std::move(listing)});
  }
  isa::Module module = isa::sass::load_machine_code(name_, parts);
  if (cubins_.size() == 1) module.cubin = cubins_.front();
  if (ptx_ == nullptr) return module;
  module.compiled_from = ptx_->source;
  adopt_types(module, *ptx_);
  isa::sass::name_spilled_values(module, *ptx_);
  return module;
}

isa::Module MachineCode::declarations() const {
  return load([](std::string_view) { return false; });
}

isa::Module MachineCode::with_kernels(std::span<const std::string> mangled_names) const {
  return load([&](std::string_view name) { return std::ranges::count(mangled_names, name) != 0; });
}

isa::Module MachineCode::with_all_kernels() const {
  return load([](std::string_view) { return true; });
}

bool holds_functions(const isa::Module& module, std::string_view name) {
  const auto variable = std::ranges::find(module.variables, name, &isa::Variable::name);
  return variable != module.variables.end() && std::ranges::any_of(variable->initializer, [](const auto& value) {
           const auto* address = std::get_if<isa::InitialAddress>(&value);
           return address != nullptr && address->symbol.kind == isa::Symbol::Kind::function;
         });
}

void adopt_types(isa::Module& machine_code, const isa::Module& ptx) {
  if (!machine_code.is_machine_code || ptx.is_machine_code) return;
  std::map<std::string_view, const isa::Function*> kernels;
  for (const isa::Function& function : ptx.functions) kernels[function.name] = &function;
  for (isa::Function& function : machine_code.functions) {
    if (function.is_kernel && kernels.contains(function.name)) retype_parameters(function, *kernels.at(function.name));
  }
  std::map<std::string_view, const isa::Variable*> variables;
  for (const isa::Variable& variable : ptx.variables) variables[variable.name] = &variable;
  for (isa::Variable& variable : machine_code.variables) {
    if (variables.contains(variable.name)) retype(variable, *variables.at(variable.name));
  }
}

}  // namespace ptxemu::workload
