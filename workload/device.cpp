#include "workload/device.h"

#include <fmt/core.h>

#include <algorithm>

#include "emulator/decode/decoding.h"
#include "emulator/run.h"
#include "isa/allocated_form.h"
#include "isa/instruction.h"
#include "isa/mangled_names.h"
#include "isa/module.h"
#include "isa/types.h"
#include "memory/address_space.h"
#include "memory/element.h"
#include "memory/generic_addresses.h"
#include "sanitizer/sanitized_run.h"
#include "support/diagnostic.h"
#include "support/file_line.h"
#include "support/progress.h"
#include "support/spelling.h"
#include "support/stop_token.h"
#include "workload/footprint.h"
#include "workload/misread_data.h"
#include "workload/modules.h"

namespace ptxemu::workload {
namespace {

// What a variable's bytes are compared and shown as.
isa::Type element_type_of(const isa::Variable& variable, const Workload& workload) {
  const auto symbol = std::ranges::find(workload.symbols, variable.name, &SymbolData::name);
  if (symbol != workload.symbols.end() && symbol->data.size() == variable.size()) return symbol->data.type();
  const bool is_element = std::ranges::count(memory::element_type_names(), isa::name_of(variable.type)) != 0;
  const bool is_word = isa::kind_of(variable.type) == isa::TypeKind::bits && isa::bits_of(variable.type) <= 64;
  return is_element || is_word ? variable.type : isa::Type::b8;
}

void fill(const Buffer& buffer, const BufferMap& buffers) {
  const memory::Allocation& allocation = buffers.at(buffer.name);
  buffer.data.write_to(allocation.bytes());
  if (buffer.tensor_map) std::ranges::copy(bind_tensor_map(*buffer.tensor_map, buffers), allocation.host);
}

void add_findings(std::vector<sanitizer::Finding>& list, const std::vector<sanitizer::Finding>& findings,
                  const isa::RunnableModule& runnable) {
  for (sanitizer::Finding finding : findings) {
    finding.diagnostic = isa::in_users_terms(runnable, std::move(finding.diagnostic));
    if (finding.note) finding.note = isa::in_users_terms(runnable, *std::move(finding.note));
    list.push_back(std::move(finding));
  }
}

}  // namespace

std::string Execution::output() const {
  std::string text;
  for (const LaunchReport& launch : launches) {
    for (const emulator::PrintedText& printed : launch.output) text += printed.text;
  }
  return text;
}

template <class Action>
auto Device::located(const support::FileLine& file_line, Action action) const {
  try {
    return support::at_line(file_line, {}, action);
  } catch (const support::Error& error) {
    throw support::Error(isa::in_users_terms(runnable_, error.diagnostic()));
  }
}

Device::Device(const Workload& workload, const isa::RunnableModule& runnable, memory::AddressWidth width,
               emulator::LoadOptions options)
    : workload_(workload), runnable_(runnable), own_memory_(width), memory_(*own_memory_) {
  require_room_for(workload, runnable.module, 1);
  options.place = [fixed = place_fixed_variables()](const isa::Variable& variable) {
    return fixed.contains(&variable) ? std::optional(fixed.at(&variable)) : std::nullopt;
  };
  // Buffers come next, so that their addresses do not depend on the module.
  allocate_buffers();
  located({}, [&] { loaded_ = &own_module_.emplace(runnable.module, memory_, options); });
  set_up();
}

Device::Device(const Workload& workload, const isa::RunnableModule& runnable, emulator::LoadedModule& loaded)
    : workload_(workload), runnable_(runnable), memory_(loaded.memory()), loans_{&memory_}, loaded_(&loaded) {
  allocate_buffers();
  set_up();
}

Device::Loans::~Loans() {
  for (const std::uint64_t address : addresses) memory->release(isa::Space::global, address);
}

void Device::set_up() {
  for (const SymbolData& symbol : workload_.symbols) located(symbol.file_line, [&] { set_symbol(symbol); });
  for (const KernelCall& call : workload_.launches)
    launches_.push_back(located(call.file_line, [&] { return bind(call); }));
  for (const Buffer& buffer : workload_.buffers)
    located(buffer.file_line, [&] { refuse_misread(buffer, workload_, runnable_.module); });
  // Buffers are filled last, since that can take long, and a mistake should show at once.
  support::Activity filling("filling memory", "buffers", workload_.buffers.size());
  for (const Buffer& buffer : workload_.buffers) {
    if (buffer.in_place == nullptr) fill(buffer, buffers_);
    filling.advance();
  }
}

emulator::DeviceVariables Device::place_fixed_variables() {
  emulator::DeviceVariables placed;
  for (const SymbolData& symbol : workload_.symbols) {
    if (!symbol.address) continue;
    const auto variable = std::ranges::find(runnable_.module.variables, symbol.name, &isa::Variable::name);
    if (variable == runnable_.module.variables.end()) continue;
    placed[&*variable] = located(symbol.file_line, [&] {
      if (*symbol.address % variable->alignment() != 0) {
        throw support::Error(
            support::ErrorKind::invalid_launch,
            fmt::format("the address of '{}' must be a multiple of {}", symbol.name, variable->alignment()));
      }
      return variable->space == isa::Space::constant
                 ? memory_.allocate_constant_at(symbol.name, variable->size(), *symbol.address)
                 : memory_.allocate_at(symbol.name, variable->size(), *symbol.address);
    });
  }
  return placed;
}

void Device::allocate_buffers() {
  for (const bool fixed : {true, false}) {
    for (const Buffer& buffer : workload_.buffers) {
      if (buffer.address.has_value() != fixed) continue;
      buffers_.emplace(buffer.name, located(buffer.file_line, [&] { return allocate(buffer); }));
    }
  }
}

memory::Allocation Device::allocate(const Buffer& buffer) {
  const std::uint64_t size = buffer.data.size();
  if (buffer.address && buffer.in_place != nullptr)
    return {buffer.name, *buffer.address + buffer.skew, size, buffer.in_place};
  memory::Allocation made = buffer.address ? memory_.allocate_at(buffer.name, size, *buffer.address, buffer.skew)
                            : buffer.in_place != nullptr
                                ? memory_.map_apart(buffer.name, {buffer.in_place, size}, buffer.skew)
                                : memory_.allocate(buffer.name, size, 1, buffer.skew);
  if (loans_.memory != nullptr) loans_.addresses.push_back(made.address);
  return made;
}

void Device::set_symbol(const SymbolData& symbol) {
  const memory::Allocation* variable = loaded_->find_variable(symbol.name);
  if (variable == nullptr) {
    std::vector<std::string> names;
    for (const isa::Variable& other : runnable_.module.variables) {
      if (loaded_->find_variable(other.name) != nullptr) names.push_back(other.name);
    }
    const auto mangled = std::ranges::find_if(
        names, [&](const std::string& name) { return isa::match_of(name, symbol.name) != isa::NameMatch::none; });
    throw support::Error(support::ErrorKind::invalid_launch,
                         fmt::format("the module has no .const or .global variable '{}'", symbol.name),
                         support::suggest(mangled != names.end() ? *mangled : symbol.name, names, "variables"));
  }
  if (symbol.data.size() != variable->size) {
    support::Diagnostic misfit{.kind = support::ErrorKind::invalid_launch,
                               .message = fmt::format("the variable '{}' has {} bytes, but its data has {}",
                                                      symbol.name, variable->size, symbol.data.size()),
                               .file = symbol.file_line.file,
                               .where = {.line = symbol.file_line.line}};
    if (symbol.data.size() > variable->size) throw support::Error(std::move(misfit));
    misfit.hint = "the rest keeps its initial value";
    warnings_.push_back(std::move(misfit));
  }
  std::ranges::copy(symbol.tensor_map ? bind_tensor_map(*symbol.tensor_map, buffers_) : symbol.data.bytes(),
                    variable->host);
}

emulator::Launch Device::bind(const KernelCall& call) {
  const isa::FunctionId kernel = find_kernel(runnable_.module, call.kernel);
  return {.kernel = kernel,
          .grid = call.grid,
          .block = call.block,
          .dynamic_shared = call.dynamic_shared,
          .arguments = bind_arguments(runnable_.module.functions[kernel], call, buffers_, warnings_),
          .cluster = call.cluster};
}

void Device::run(const Plan& plan, Sanitizing sanitizing) {
  std::optional<sanitizer::SanitizedRun> sanitized;
  if (sanitizing) sanitized.emplace(*sanitizing);
  std::optional<support::Activity> launching;
  if (launches_.size() > 1) launching.emplace("launching", "kernels", launches_.size());
  std::map<isa::FunctionId, std::optional<std::uint32_t>> registers;
  for (std::size_t index = 0; index < launches_.size() && !execution_.fault; ++index) {
    const emulator::Launch& launch = launches_[index];
    const std::string& kernel = runnable_.module.functions[launch.kernel].name;
    if (!registers.contains(launch.kernel))
      registers[launch.kernel] = isa::allocated_registers(runnable_.module, launch.kernel);
    emulator::LaunchProgress progress;
    const support::Activity running("running " + isa::plain_name(kernel), "blocks", launch.grid.count(),
                                    [&](support::Progress& now) {
                                      now.done = progress.finished_clusters * progress.blocks_per_cluster;
                                      now.warp_instructions = progress.warp_instructions;
                                    });
    const support::Shield shield;  // so that an interrupted kernel can report where it was
    emulator::LaunchResult result = located(workload_.launches[index].file_line, [&] {
      emulator::LaunchOptions options = plan(index);
      options.stop = support::stop_flag();
      options.progress = &progress;
      if ((options.most_clusters = workload_.launches[index].last_clusters)) options.backwards_skipping = 0;
      return sanitized ? sanitized->run(*loaded_, launch, options) : emulator::run(*loaded_, launch, options);
    });
    execution_.launches.push_back({.kernel = kernel,
                                   .grid = launch.grid,
                                   .block = launch.block,
                                   .registers = registers[launch.kernel],
                                   .allocator = registers[launch.kernel] ? isa::allocator_of(runnable_.module) : "",
                                   .blocks_per_sm = result.blocks_per_sm,
                                   .counters = result.counters,
                                   .opcodes = std::move(result.opcodes),
                                   .seconds = result.seconds,
                                   .output = std::move(result.output)});
    if (result.fault) execution_.fault = isa::in_users_terms(runnable_, *std::move(result.fault));
    if (sanitized) {
      add_findings(execution_.findings, sanitized->findings(), runnable_);
      add_findings(execution_.unordered, sanitized->unordered(), runnable_);
    }
    if (execution_.fault && execution_.fault->kind == support::ErrorKind::interrupted)
      support::stop_at(*execution_.fault);
    if (launching) launching->advance();
  }
}

std::vector<NamedArray> Device::arrays() const {
  std::vector<NamedArray> result;
  result.reserve(workload_.buffers.size());
  for (const Buffer& each : workload_.buffers)
    result.push_back(
        {each.name, NamedArray::Kind::buffer, {each.data.type(), buffer(each.name)}, buffers_.at(each.name).address});
  for (const isa::Variable& variable : runnable_.module.variables) {
    const memory::Allocation* allocation = loaded_->find_variable(variable.name);
    if (variable.space != isa::Space::global || allocation == nullptr) continue;
    result.push_back({variable.name,
                      NamedArray::Kind::variable,
                      {element_type_of(variable, workload_), allocation->bytes()},
                      allocation->address});
  }
  return result;
}

}  // namespace ptxemu::workload
