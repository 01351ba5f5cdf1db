#include "emulator/decode/machine_storage.h"

#include <cstring>

#include "isa/machine_code.h"
#include "isa/sass/driver_constants.h"

namespace ptxemu::emulator {
namespace {

using isa::RegisterClass;

BankImage image_of(const isa::ConstantBank& bank, const isa::Module& module, const DeviceVariables& variables,
                   memory::GenericAddresses generic) {
  const auto allocation_of = [&](std::uint32_t index) {
    const auto found = variables.find(&module.variables[index]);
    return found == variables.end() ? memory::Allocation{} : found->second;
  };
  const auto bytes = std::as_bytes(std::span(bank.bytes));
  BankImage image{.bytes = {bytes.begin(), bytes.end()}};
  for (const auto& [offset, of] : bank.addresses) {
    const std::uint32_t index = of.symbol.index;
    const std::uint64_t address =
        of.offset +
        (of.symbol.kind == isa::Symbol::Kind::function
             ? memory::address_of_function(module.resolve_alias(index))
             : allocation_of(index).address + (of.generic ? generic.window_of(module.variables[index].space) : 0));
    std::memcpy(&image.bytes[offset], &address, sizeof(address));
  }
  for (const auto& [offset, variable] : bank.variables) image.variables.emplace_back(offset, allocation_of(variable));
  return image;
}

}  // namespace

MachineRegisters::MachineRegisters(SlotAllocator& slots, const isa::Module& module,
                                   std::span<const isa::FunctionId> functions)
    : slots_(slots) {
  for (const RegisterClass kind : {RegisterClass::uniform, RegisterClass::scratch}) {
    std::uint32_t count = 0;
    for (const isa::FunctionId id : functions) {
      for (const isa::Register& reg : module.functions[id].registers) {
        if (reg.physical->register_class == kind)
          count = std::max(count, reg.physical->number + isa::words_of(reg.type));
      }
    }
    first_rows_[kind] = slots.fresh_words(count);
  }
}

Slot MachineRegisters::slot_of(const isa::Register& reg) {
  const isa::PhysicalRegister place = *reg.physical;
  const auto words = static_cast<std::uint8_t>(isa::words_of(reg.type));
  if (place == isa::true_predicate) return slots_.constant(1, 0);
  switch (place.register_class) {
    case RegisterClass::general:
    case RegisterClass::predicate: return SlotAllocator::physical(place.number, words);
    case RegisterClass::uniform:
    case RegisterClass::scratch: return first_rows_.at(place.register_class).part(place.number, words);
    case RegisterClass::constant: return slots_.bank_words({place.number >> 16, place.number & 0xffff}, words);
    case RegisterClass::uniform_predicate:
    case RegisterClass::scratch_predicate: break;
  }
  const auto [entry, added] = predicates_.try_emplace(place);
  if (added) entry->second = slots_.fresh(0);
  return entry->second;
}

void lay_out_machine_kernel(Program& program, const DeviceVariables& variables, memory::GenericAddresses generic) {
  const isa::KernelLayout* layout = program.kernel().layout.get();
  if (layout == nullptr) return;
  const std::uint32_t first = isa::sass::first_shared_address(program.module->sm());
  program.static_shared_bytes = layout->shared_end - first;
  program.dynamic_shared = {.name = "shared memory", .address = first};
  for (const auto& bank : layout->banks)
    program.banks.push_back(bank ? image_of(*bank, *program.module, variables, generic) : BankImage{});
}

}  // namespace ptxemu::emulator
