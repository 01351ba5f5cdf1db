// The conventions of allocated PTX, which are all that the allocator and the emulator agree on.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "isa/module.h"

namespace ptxemu::isa {

inline constexpr std::string_view allocated_label_prefix = "$ptxemu_allocated_";
inline constexpr std::string_view spill_array_prefix = "__ptxemu_spill";
inline constexpr std::uint32_t physical_predicates = 7;

// The register that holds a value of this type from `number` on: %R5, %RH5, %RB5, %RD4, %RQ4 or %P0, of a bit type.
Register physical_register(Type type, std::uint32_t number);
// Computes Register::physical. Returns nothing unless the name is a physical register's and suits the type's width.
std::optional<PhysicalRegister> parse_physical_name(std::string_view name, Type type);

inline bool is_spill_array(const Variable& variable) { return variable.name.starts_with(spill_array_prefix); }
// Whether the allocator added this instruction to spill or reload a value: it names a spill array, or its origin
// is a spill or a reload.
bool is_spill_code(const Module& module, const Function& function, const Instruction& instruction);

bool has_allocated_code(const Module& module);
// Whose allocation a module's allocated code shows: "ptxas" or "ptxemu".
inline std::string_view allocator_of(const Module& module) { return module.is_machine_code ? "ptxas" : "ptxemu"; }
// The size of the register file that a kernel and its callees use; nothing unless they are all allocated.
std::optional<std::uint32_t> allocated_registers(const Module& module, FunctionId kernel);
// The same, given the functions that the kernel can reach.
std::optional<std::uint32_t> allocated_registers(const Module& module, std::span<const FunctionId> functions);

}  // namespace ptxemu::isa
