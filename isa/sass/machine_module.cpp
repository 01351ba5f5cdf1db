#include "isa/sass/machine_module.h"

#include <ranges>

#include "isa/containers/bytes.h"
#include "isa/sass/cubin_data.h"
#include "isa/sass/driver_constants.h"
#include "isa/sass/meanings/meanings.h"

namespace ptxemu::isa::sass {
namespace {

constexpr std::uint32_t most_registers = 255;
constexpr std::uint32_t stack_alignment = 16;
// A GPU gives recursion and alloca 1 KiB, unless the program asks for more.
constexpr std::uint32_t spare_stack_bytes = 16 << 10;

// Gives a function that the driver supplies its registers. Arguments start at R4, as does the result.
void give_signature(Function& function) {
  using enum Type;
  static const std::map<std::string_view, std::pair<std::vector<Type>, std::optional<Type>>> signatures{
      {"vprintf", {{b64, b64}, b32}},
      {"malloc", {{b64}, b64}},
      {"__cuda_syscall_aligned_malloc", {{b64, b64}, b64}},
      {"free", {{b64}, {}}},
      {"__assertfail", {{b64, b64, b32, b64, b64}, {}}},
      {"cudaGraphSetConditional", {{b64, b32}, {}}},
  };
  const auto found = signatures.find(function.name);
  if (found == signatures.end()) return;

  constexpr std::uint32_t first = 4;
  const auto add = [&](std::vector<Parameter>& list, Type type, std::uint32_t number) {
    list.push_back({Space::reg, static_cast<std::uint32_t>(function.registers.size())});
    function.registers.push_back({.name = fmt::format("R{}", number), .type = type, .physical = {{.number = number}}});
  };
  std::uint32_t next = first;
  for (const Type type : found->second.first) {
    next = static_cast<std::uint32_t>(round_up(next, words_of(type)));
    add(function.parameters, type, std::exchange(next, next + words_of(type)));
  }
  if (found->second.second) add(function.results, *found->second.second, first);
  function.allocated_registers = next;
}

void add_parameters(Function& kernel, const FunctionInfo& info, std::uint32_t sm, KernelLayout& layout) {
  for (const auto& [ordinal, parameter] : info.parameters) {
    const std::uint32_t offset = info.parameter_base.value_or(first_parameter_offset(sm)) + parameter.offset;
    if (offset < first_parameter_offset(sm) || offset + parameter.size > constant_bank_size)
      reject_damaged("a parameter lies outside its bank");
    layout.parameters.push_back(offset);
    const std::optional<Type> word =
        parameter.size <= 8 ? type_named(fmt::format("b{}", 8 * parameter.size)) : std::nullopt;
    kernel.parameters.push_back({Space::param, static_cast<std::uint32_t>(kernel.variables.size())});
    kernel.variables.push_back(
        {.name = fmt::format("{}_param_{}", kernel.name, ordinal),
         .space = Space::param,
         .type = word.value_or(Type::b8),
         .dimensions = word ? std::vector<std::uint64_t>{} : std::vector<std::uint64_t>{parameter.size}});
  }
}

// Whether the code has recursion or alloca, for which the cubin gives no bound, or may have.
bool may_outgrow_its_frame(const ListedSection& section) {
  return std::ranges::any_of(section.instructions, [](const ListedInstruction& each) {
    if (each.mnemonic.starts_with("CALL"))
      return !each.operands.starts_with("`($__internal") && !each.operands.starts_with("`(.L");
    const bool adds_constant = each.operands.starts_with("R1, R1, -0x") || each.operands.starts_with("R1, R1, 0xf") ||
                               each.operands.starts_with("R1, PT, PT, R1, -0x");
    return each.operands.starts_with("R1,") && each.operands.find("c[0x0]") == std::string_view::npos && !adds_constant;
  });
}

// A section ends with a branch to itself and some NOPs, which nothing reaches.
std::span<const ListedInstruction> without_padding(const ListedSection& section,
                                                   std::span<const ListedInstruction> code) {
  const auto last = std::ranges::find_if(code | std::views::reverse,
                                         [](const ListedInstruction& each) { return each.mnemonic != "NOP"; });
  if (std::distance(last, code.rend()) < 2 || last->mnemonic != "BRA" || last->guard) return code;
  const auto target = section.labels.find(
      last->operands.substr(std::min<std::size_t>(2, last->operands.size()), last->operands.size() - 3));
  const ListedInstruction& before = *std::next(last);
  const bool is_reached =
      before.guard || (before.mnemonic != "EXIT" && before.mnemonic != "BRA" && !before.mnemonic.starts_with("RET")) ||
      std::ranges::count(code, last->operands, &ListedInstruction::operands) > 1;
  if (is_reached || target == section.labels.end() || target->second != last->offset) return code;
  return code.first(std::distance(last, code.rend()) - 1);
}

class ModuleBuilder {
 public:
  ModuleBuilder(Module& module, const Cubin& cubin, Listing listing)
      : cubin_(cubin), module_(module), listing_(std::move(listing)) {
    if (listing_.target.ends_with('a') || listing_.target.ends_with('f'))
      module_.target->suffix = listing_.target.back();
    for (const ListedSection& section : listing_.sections) sections_[section.name] = &section;
  }

  void add_to_module() && {
    declare_functions();
    const CubinData data(cubin_, module_, symbols_);
    for (const auto& [symbol, id] : kernels_) lay_out(module_.functions[id], symbol, data);
    for (const auto& [section, functions] : functions_in_) {
      const auto listed = sections_.find(cubin_.sections()[section].name);
      for (auto each = functions.begin(); listed != sections_.end() && each != functions.end(); ++each) {
        const auto next = std::next(each);
        define(module_.functions[each->second], section, *listed->second, each->first,
               next == functions.end() ? ~0U : next->first);
      }
    }
  }

 private:
  void declare_functions() {
    for (std::uint32_t index = 0; index < cubin_.symbols().size(); ++index) {
      const ElfSymbol& symbol = cubin_.symbols()[index];
      if (!symbol.is_function || symbol.section >= cubin_.sections().size()) continue;
      const auto id = static_cast<FunctionId>(module_.functions.size());
      const bool is_kernel = Cubin::is_kernel(symbol);
      const bool is_listed = symbol.section != 0 && sections_.contains(cubin_.section_of(symbol).name);
      Function& function =
          module_.functions.emplace_back(Function{.name = std::string(symbol.name),
                                                  .is_kernel = is_kernel,
                                                  .is_defined = is_kernel || is_listed,
                                                  .linkage = symbol.is_local ? Linkage::internal : Linkage::visible});
      symbols_.emplace(symbol.name, Symbol{Symbol::Kind::function, id});
      if (symbol.section == 0) give_signature(function);
      if (is_kernel) kernels_.emplace_back(index, id);
      if (!is_kernel && symbol.value == 0) addressed_functions_.push_back(id);
      if (symbol.section == 0) continue;
      const auto [entry, added] = functions_in_[symbol.section].emplace(symbol.value, id);
      if (!added) function.alias_of = entry->second;
    }
  }

  void lay_out(Function& kernel, std::uint32_t symbol, const CubinData& data) const {
    const FunctionInfo& info = cubin_.info_of(symbol);
    const ElfSection* shared = cubin_.section_named(".nv.shared." + kernel.name);
    KernelLayout layout{.banks = data.banks_of(kernel.name),
                        .shared_end = static_cast<std::uint32_t>(std::clamp<std::uint64_t>(
                            shared != nullptr ? shared->size : 0, first_shared_address(cubin_.sm()), 1 << offset_bits)),
                        .registers = std::min(info.registers, most_registers),
                        .frame_bytes = info.stack_bytes == ~0U ? 0 : info.stack_bytes};
    add_parameters(kernel, info, cubin_.sm(), layout);
    kernel.tuning = info.tuning;
    kernel.tuning.maxnreg = layout.registers;
    kernel.allocated_registers = layout.registers;

    const auto listed = sections_.find(cubin_.section_of(cubin_.symbols()[symbol]).name);
    const bool needs_spare = listed != sections_.end() && may_outgrow_its_frame(*listed->second);
    const std::uint64_t stack =
        round_up(std::uint64_t{layout.frame_bytes} + (needs_spare ? spare_stack_bytes : 0), stack_alignment);
    if (stack != 0) kernel.variables.push_back({.name = "stack", .space = Space::local, .dimensions = {stack}});
    kernel.layout = std::make_shared<const KernelLayout>(std::move(layout));
  }

  void define(Function& function, std::uint32_t section, const ListedSection& listed, std::uint32_t begin,
              std::uint32_t end) {
    const auto position_of = [&](std::uint32_t offset) {
      return std::min<std::size_t>(offset / machine_instruction_size, listed.instructions.size());
    };
    const auto instructions = without_padding(
        listed, std::span(listed.instructions).subspan(position_of(begin), position_of(end) - position_of(begin)));
    FunctionContext context{.module = module_,
                            .function = function,
                            .section = listed,
                            .code = cubin_.sections()[section].bytes,
                            .symbols = symbols_,
                            .section_functions = functions_in_.at(section),
                            .addressed_functions = addressed_functions_};
    for (const auto& [name, offset] : listed.labels) {
      if (offset < begin || position_of(offset) >= position_of(begin) + instructions.size()) continue;
      if (context.label_ids.try_emplace(offset, function.labels.size()).second)
        function.labels.push_back(
            {std::string(name), static_cast<std::uint32_t>(position_of(offset) - position_of(begin))});
    }

    function.body.reserve(instructions.size());
    for (const ListedInstruction& each : instructions) {
      const Translate meaning = meaning_of(each.mnemonic.substr(0, each.mnemonic.find('.')));
      function.body.push_back(Translation(context, each).run(meaning));
      function.body.back().location = location_of(each, function);
    }
    if (!instructions.empty()) function.span = {.line = instructions.front().span.line};

    // With setmaxnreg, a kernel uses more registers than it starts with.
    std::uint32_t used = function.allocated_registers.value_or(0);
    for (const Register& reg : function.registers) {
      if (reg.physical->register_class == RegisterClass::general)
        used = std::max(used, reg.physical->number + words_of(reg.type));
    }
    function.allocated_registers = used;
  }

  SourceLocation::Position position_of(ListedLine place) {
    const auto [entry, added] = files_.try_emplace(place.file, module_.files.size() + 1);
    if (added) module_.files.push_back({.index = entry->second, .path = std::string(place.file)});
    return {.file = entry->second, .line = place.line};
  }

  std::optional<std::uint32_t> location_of(const ListedInstruction& listed, Function& function) {
    if (listed.source.line == 0) return std::nullopt;
    SourceLocation location{.position = position_of(listed.source)};
    if (listed.inlined_at.line != 0) location.inlined_at = position_of(listed.inlined_at);
    if (function.locations.empty() || function.locations.back() != location) function.locations.push_back(location);
    return function.locations.size() - 1;
  }

  const Cubin& cubin_;
  Module& module_;
  Listing listing_;
  std::map<std::string_view, const ListedSection*> sections_;
  std::map<std::string_view, Symbol> symbols_;
  std::vector<std::pair<std::uint32_t, FunctionId>> kernels_;                  // with their symbols
  std::map<std::uint32_t, std::map<std::uint32_t, FunctionId>> functions_in_;  // by section, and then by offset
  std::vector<FunctionId> addressed_functions_;
  std::map<std::string_view, std::uint32_t> files_;
};

}  // namespace

Module load_machine_code(const std::string& name, std::span<const ListedCubin> parts) {
  constexpr std::uint32_t oldest = 75;
  const std::uint32_t sm = parts.front().cubin.sm();
  if (sm < oldest) {
    throw support::Error(support::ErrorKind::unsupported,
                         fmt::format("{} holds machine code for sm_{}, which does not run here", name, sm),
                         fmt::format("build it for sm_{} or later, or with its PTX", oldest));
  }
  support::Source source{.file = name + " (disassembled)"};
  for (const ListedCubin& part : parts) source.text += part.listing;
  Module module{.source = std::make_shared<const support::Source>(std::move(source)),
                .is_machine_code = true,
                .target = Target{.sm = sm},
                .address_size = 64};
  // Lines of several texts would be taken for lines of one.
  if (std::optional<std::string> ptx = parts.size() == 1 ? parts.front().cubin.ptx() : std::nullopt)
    module.compiled_from =
        std::make_shared<const support::Source>(support::Source{name + " (its PTX)", *std::move(ptx)});

  std::size_t start = 0;
  for (const ListedCubin& part : parts) {
    Listing listing = parse_listing(*module.source, start, part.listing.size());
    start += part.listing.size();
    for (ListedSection& section : listing.sections) {
      for (ListedInstruction& instruction : section.instructions)
        instruction.ptx_line = module.compiled_from ? instruction.ptx_line : 0;
    }
    ModuleBuilder(module, part.cubin, std::move(listing)).add_to_module();
  }
  return module;
}

}  // namespace ptxemu::isa::sass
