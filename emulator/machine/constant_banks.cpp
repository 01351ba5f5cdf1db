#include "emulator/machine/constant_banks.h"

#include <cmath>
#include <cstring>

#include "emulator/machine/presets.h"
#include "isa/machine_code.h"
#include "isa/sass/driver_constants.h"

namespace ptxemu::emulator {
namespace {

using isa::sass::DriverConstant;

// Code truncates its product with a block's index, so it must not be too small.
std::uint32_t reciprocal_of(std::uint64_t count) {
  const float nearest = 1.0F / static_cast<float>(count);
  const bool is_short = double{nearest} * static_cast<double>(count) < 1;
  return std::bit_cast<std::uint32_t>(nearest) + (is_short ? 1 : 0);
}

std::uint64_t value_of(const DriverConstant& field, const LaunchContext& context) {
  using enum DriverConstant::Kind;
  const auto address_in = [&](std::uint32_t bank) {
    return context.memory.generic().window_of(isa::Space::param) + isa::sass::bank_address(bank);
  };
  const std::uint64_t of_special = value_in_launch(field.special, context);
  switch (field.kind) {
    case special: return isa::type_of(field.special.which) == isa::Type::pred ? of_special & 1 : of_special;
    case special_reciprocal: return reciprocal_of(of_special);
    case all_ones: return ~0U;
    case stack_top: {
      const auto& variables = context.program.routines.front().locals.allocations();
      return variables.empty() ? 0 : variables.front().size;
    }
    case reserved_shared_size: return context.architecture.reserved_shared_per_block;
    case shared_window: return isa::sass::shared_window_base;
    case local_window: return isa::sass::local_window_base;
    case bank0_address: return address_in(0);
    case bank3_address: return address_in(3);
    case parameters_address: return address_in(0) + isa::sass::first_parameter_offset(context.program.module->sm());
    case zero:
    case descriptor: break;
  }
  return 0;
}

std::vector<std::byte> drivers_bank(const LaunchContext& context) {
  const std::uint32_t sm = context.program.module->sm();
  std::vector<std::byte> bank(isa::sass::first_parameter_offset(sm));
  for (const DriverConstant& field : isa::sass::driver_constants(sm)) {
    const std::uint64_t value = value_of(field, context);
    std::memcpy(&bank[field.offset], &value, field.size());
  }
  const std::vector<std::uint32_t>& offsets = context.program.kernel().layout->parameters;
  for (std::size_t i = 0; i < offsets.size(); ++i) {
    const std::vector<std::byte>& argument = context.launch.arguments[i];
    bank.resize(std::max(bank.size(), offsets[i] + argument.size()));
    std::ranges::copy(argument, bank.begin() + offsets[i]);
  }
  return bank;
}

}  // namespace

std::vector<std::vector<std::byte>> fill_constant_banks(const LaunchContext& context) {
  std::vector<std::vector<std::byte>> banks;
  for (const BankImage& image : context.program.banks) {
    std::vector<std::byte>& bank = banks.emplace_back(banks.empty() ? drivers_bank(context) : image.bytes);
    for (const auto& [offset, variable] : image.variables)
      std::memcpy(&bank[offset], variable.host, std::min(variable.size, bank.size() - offset));
    // Code may read a whole word, or vector, for the sake of its first bytes.
    bank.resize(isa::round_up(bank.size(), 16));
  }
  return banks;
}

}  // namespace ptxemu::emulator
