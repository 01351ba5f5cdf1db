#include "isa/sass/cubin_data.h"

#include <fmt/format.h>

#include "isa/architecture.h"
#include "isa/containers/bytes.h"

namespace ptxemu::isa::sass {
namespace {

// These write an address of 64 bits: in the variable's own state space, and in the generic one.
constexpr std::uint32_t plain_relocation = 2;
constexpr std::uint32_t generic_relocation = 4;

// A section's alignment is that of its strictest variable.
std::uint32_t alignment_of(const ElfSymbol& symbol, const ElfSection& section) {
  constexpr std::uint64_t most = 1 << 12;
  return 1U << std::countr_zero(symbol.value | section.alignment | most);
}

Variable variable_of(const ElfSymbol& symbol, const ElfSection& section, Space space) {
  if (symbol.size > section.size || symbol.value > section.size - symbol.size)
    reject_damaged("a variable lies outside its section");
  constexpr std::uint8_t managed_flag = 0x4;
  Variable variable{.name = std::string(symbol.name),
                    .space = space,
                    .dimensions = {symbol.size},
                    .declared_alignment = alignment_of(symbol, section),
                    .linkage = symbol.is_local ? Linkage::internal : Linkage::visible,
                    .attributes = {.managed = (symbol.other & managed_flag) != 0}};
  const std::string_view bytes = section.bytes.empty() ? "" : section.bytes.substr(symbol.value, symbol.size);
  for (const char byte : bytes.substr(0, bytes.find_last_not_of('\0') + 1))
    variable.initializer.emplace_back(Immediate{.bits = static_cast<std::uint8_t>(byte)});
  return variable;
}

void add_address(Variable& variable, std::uint64_t offset, InitialAddress address) {
  variable.initializer.resize(std::max<std::size_t>(variable.initializer.size(), offset + 8));
  for (std::uint8_t byte = 0; byte < 8; ++byte) {
    address.byte = byte;
    variable.initializer[offset + byte] = address;
  }
}

}  // namespace

CubinData::CubinData(const Cubin& cubin, Module& module, std::map<std::string_view, Symbol>& symbols)
    : cubin_(cubin), symbols_(symbols) {
  std::uint64_t initialized = 0;
  for (const ElfSymbol& symbol : cubin.symbols()) {
    const ElfSection& section = cubin.section_of(symbol);
    const bool is_constant = section.name == ".nv.constant3";
    if (!symbol.is_object || symbol.size == 0 || !(is_constant || section.name.starts_with(".nv.global"))) continue;
    initialized += section.bytes.empty() ? 0 : symbol.size;
    if (initialized > cubin.size()) reject_damaged("its variables overlap");
    const auto index = static_cast<std::uint32_t>(module.variables.size());
    module.variables.push_back(variable_of(symbol, section, is_constant ? Space::constant : Space::global));
    symbols.emplace(symbol.name, Symbol{Symbol::Kind::module_variable, index});
    variables_in_[&section].push_back({static_cast<std::uint32_t>(symbol.value), index});
  }

  for (auto& [section, variables] : variables_in_) {
    std::ranges::sort(variables, {}, &ConstantBank::Contents::offset);
    for (const auto& [offset, address] : addresses_in(*section)) {
      const auto after = std::ranges::upper_bound(variables, offset, {}, &ConstantBank::Contents::offset);
      if (after == variables.begin()) continue;
      Variable& holder = module.variables[after[-1].variable];
      if (offset - after[-1].offset + 8 <= holder.size()) add_address(holder, offset - after[-1].offset, address);
    }
  }
  for (std::uint32_t bank = 1; bank < constant_banks; ++bank)
    common_banks_[bank] = bank_in(cubin.section_named(fmt::format(".nv.constant{}", bank)));
}

std::vector<ConstantBank::Address> CubinData::addresses_in(const ElfSection& section) const {
  std::vector<ConstantBank::Address> addresses;
  for (const ElfRelocation& relocation : cubin_.relocations_of(section)) {
    const std::string_view name = cubin_.symbols()[relocation.symbol].name;
    const auto target = symbols_.find(name);
    if (target == symbols_.end() || (relocation.type != plain_relocation && relocation.type != generic_relocation)) {
      throw support::Error(support::ErrorKind::unsupported,
                           fmt::format("{} refers to {} in a way that is not emulated", section.name, name),
                           "relocatable code must be linked first");
    }
    const auto held = read_at<std::int64_t>(section.bytes, relocation.offset);
    addresses.push_back({static_cast<std::uint32_t>(relocation.offset),
                         {.symbol = target->second,
                          .offset = relocation.addend.value_or(held),
                          .generic = relocation.type == generic_relocation}});
  }
  return addresses;
}

std::shared_ptr<const ConstantBank> CubinData::bank_in(const ElfSection* section) const {
  if (section == nullptr) return nullptr;
  if (section->size > constant_bank_size) reject_damaged("a constant bank is too large");
  ConstantBank bank{.bytes = std::string(section->bytes), .addresses = addresses_in(*section)};
  bank.bytes.resize(section->size);
  if (const auto found = variables_in_.find(section); found != variables_in_.end()) bank.variables = found->second;
  return std::make_shared<const ConstantBank>(std::move(bank));
}

decltype(KernelLayout::banks) CubinData::banks_of(const std::string& kernel) const {
  auto banks = common_banks_;
  for (std::uint32_t bank = 1; bank < constant_banks; ++bank) {
    if (auto own = bank_in(cubin_.section_named(fmt::format(".nv.constant{}.{}", bank, kernel))))
      banks[bank] = std::move(own);
  }
  return banks;
}

}  // namespace ptxemu::isa::sass
