#include "isa/text/operand_sums.h"
#include "isa/text/grammar.h"

#include <fmt/core.h>

#include <optional>
#include <utility>

namespace ptxemu::isa::text {
namespace {

// The width of the sum, or nothing if the instruction needs no help with it.
std::optional<std::uint32_t> width_of_sum(const Term& term, const Instruction& user, const Function& function) {
  if (const auto* reference = term.as<RegisterRef>()) {
    const Type type = function.registers[reference->id].type;
    const bool is_integer = kind_of(type) == TypeKind::bits || kind_of(type) == TypeKind::signed_integer ||
                            kind_of(type) == TypeKind::unsigned_integer;
    return is_integer && bits_of(type) >= 16 && bits_of(type) <= 64 ? std::optional(bits_of(type)) : std::nullopt;
  }
  if (takes_address_as_value(user.mnemonic.opcode()) || user.mnemonic.types().empty()) return std::nullopt;
  if (const auto* special = term.as<SpecialRegister>()) return bits_of(type_of(special->which));
  if (term.as<Symbol>() == nullptr) return std::nullopt;
  return bits_of(user.mnemonic.types().back()) == 64 ? 64 : 32;
}

// Only these have a source as their first operand.
bool has_no_result(const Mnemonic& mnemonic) {
  const std::string_view opcode = mnemonic.opcode();
  return opcode == "nanosleep" || opcode == "brx" || ((opcode == "bar" || opcode == "barrier") && !mnemonic.has("red"));
}

}  // namespace

void compute_sums_first(Instruction& next, Function& function) {
  for (std::size_t i = 0; i < next.operands.size(); ++i) {
    Operand& operand = next.operands[i];
    if (operand.offset == 0 || operand.shape != Operand::Shape::scalar) continue;
    const std::optional<std::uint32_t> width = width_of_sum(operand.terms.front(), next, function);
    if (!width || (i == 0 && !has_no_result(next.mnemonic))) continue;

    const auto scalar = [&](decltype(Term::value) value) {
      return Operand{.terms = {{std::move(value), operand.span}}, .span = operand.span};
    };
    const Operand sum = scalar(RegisterRef{static_cast<RegisterId>(function.registers.size())});
    function.registers.push_back({"%sum", *type_named(fmt::format("b{}", *width))});
    Instruction first{.operands = {sum, operand}, .span = next.span, .location = next.location};
    const bool adds = operand.terms.front().as<RegisterRef>() != nullptr;
    first.mnemonic = Mnemonic(fmt::format("{}.u{}", adds ? "add" : "mov", *width));
    if (adds) {
      const auto addend = static_cast<std::uint64_t>(std::exchange(first.operands.back().offset, 0));
      first.operands.push_back(scalar(Immediate{.bits = addend}));
    }
    function.body.push_back(std::move(first));
    operand = sum;
  }
}

}  // namespace ptxemu::isa::text
